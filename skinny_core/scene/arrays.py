"""Array types, content hashing, and the arithmetic that every layer needs."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import xxhash
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.uint32]
Color: TypeAlias = tuple[float, float, float]
Float4: TypeAlias = tuple[float, float, float, float]

BOX_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
"""(8, 3) those of the box from 0 to 1. The bits of an index say which end of x, y and z."""
BOX_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])
"""(12, 2) pairs of those corners. The first three meet at the origin."""


def content_key(*parts: np.ndarray | int | str | None) -> int:
    """A 128-bit hash that is equal for equal contents."""
    digest = xxhash.xxh3_128()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype.char}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part))  # type: ignore[arg-type]
        else:
            digest.update(f"{part!r};".encode())
    return digest.intdigest()


def run_starts(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where each of consecutive runs starts."""
    return np.cumsum(lengths, dtype=np.int64) - lengths


def run_members(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each member of consecutive runs, its run and its place in that run."""
    runs = np.repeat(np.arange(len(lengths)), lengths)
    return runs, np.arange(len(runs)) - run_starts(lengths)[runs]


def unit_vectors(vectors: np.ndarray) -> np.ndarray:
    """Along the last axis. A zero vector stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))
