"""Learns, without waiting, which trees refitting has worn out."""

import weakref
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import slangpy as spy

from skinny_core.render.accel.tree import Tree
from skinny_core.render.gpu.gpu import Gpu
from skinny_core.render.gpu.memory import Block

_MOST_WEAR = 1.5
_MOST_SPARE_BUFFERS = 8


@dataclass(frozen=True)
class _Reading:
    ticket: int
    buffer: spy.Buffer
    trees: list[tuple[weakref.ref[Tree], weakref.ref[Block]]]
    """Each tree and the storage that was measured, which a rebuild drops."""


class WearWatch:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._readings: deque[_Reading] = deque()
        # Making a read-back buffer can cost more than a refit.
        self._spare: deque[spy.Buffer] = deque(maxlen=_MOST_SPARE_BUFFERS)

    def watch(self, trees: Sequence[Tree], wear: Block) -> None:
        """`wear` is what fitting `trees` returned."""
        buffer = self._buffer(4 * len(trees))
        self._gpu.fetch(buffer, wear)
        watched = [(weakref.ref(tree), weakref.ref(tree.block)) for tree in trees]
        self._readings.append(_Reading(self._gpu.submit(), buffer, watched))

    def worn(self) -> list[Tree]:
        """The trees found worn since the last call."""
        found: dict[Tree, None] = {}
        while self._readings and self._gpu.finished(self._readings[0].ticket):
            reading = self._readings.popleft()
            for index in np.flatnonzero(np.frombuffer(reading.buffer.to_numpy(), np.float32) > _MOST_WEAR):
                tree_ref, block_ref = reading.trees[index]
                if (tree := tree_ref()) and tree.block is block_ref():
                    found[tree] = None
            self._spare.append(reading.buffer)
        return list(found)

    def _buffer(self, size: int) -> spy.Buffer:
        for index, buffer in enumerate(self._spare):
            if buffer.size == size:
                del self._spare[index]
                return buffer
        return self._gpu.readback_buffer(size)
