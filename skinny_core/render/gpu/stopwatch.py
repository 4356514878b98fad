"""Times a stretch of commands by the device's own clock."""

from collections.abc import Iterator
from contextlib import contextmanager

import slangpy as spy

from skinny_core.render.gpu.gpu import Gpu


class Stopwatch:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._pool = gpu.device.create_query_pool(spy.QueryType.timestamp, 2)

    @contextmanager
    def timing(self) -> Iterator[None]:
        self._gpu.stamp(self._pool, 0)
        yield
        self._gpu.stamp(self._pool, 1)

    @property
    def seconds(self) -> float:
        """Of the last timing, once its submit has finished."""
        start, end = self._pool.get_timestamp_results(0, 2)
        return float(end - start)
