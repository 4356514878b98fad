"""Times a stretch of commands by the device's own clock."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import slangpy as spy

from skinny_core.render.gpu.gpu import Gpu


class Stopwatch:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._pool = gpu.device.create_query_pool(spy.QueryType.timestamp, 2)
        # Asking the pool itself makes lavapipe wait for every submit.
        self._ticks = gpu.readback_buffer(16)

    @contextmanager
    def timing(self) -> Iterator[None]:
        self._gpu.stamp(self._pool, 0)
        yield
        self._gpu.stamp(self._pool, 1)
        self._gpu.fetch_stamps(self._ticks, self._pool)

    @property
    def seconds(self) -> float:
        """Of the last timing, once its submit has finished."""
        start, end = self._ticks.to_numpy().view(np.int64)
        return float((end - start) / self._gpu.device.info.timestamp_frequency)
