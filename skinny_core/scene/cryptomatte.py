"""Ids and metadata by the Cryptomatte specification, version 1.2."""

import json
from collections.abc import Iterable

import numpy as np

RANKS = 8
"""Pairs of id and coverage in a pixel, as in film/matte.slang."""
PARTS = tuple(f"{pair:02}.{channel}" for pair in range(RANKS // 2) for channel in "RGBA")


def ids_of(names: Iterable[str]) -> np.ndarray:
    """As uint32. Read as floats they are normal numbers, which compositors leave alone."""
    import mmh3

    hashes = np.array([mmh3.hash(name.encode(), signed=False) for name in names], np.uint32)
    return np.where(np.isin(hashes >> 23 & 255, (0, 255)), hashes ^ np.uint32(1 << 23), hashes)


def metadata(layer: str, names: Iterable[str]) -> dict[str, str]:
    names = sorted(set(names))
    manifest = {name: f"{number:08x}" for name, number in zip(names, ids_of(names).tolist(), strict=True)}
    values = {"name": layer, "hash": "MurmurHash3_32", "conversion": "uint32_to_float32"}
    values["manifest"] = json.dumps(manifest, separators=(",", ":"))
    key = f"{ids_of([layer])[0]:08x}"[:7]
    return {f"cryptomatte/{key}/{field}": value for field, value in values.items()}
