"""The order of a light tree's leaves, and the launches that fill its nodes (lights/tree.slang)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skinny_core.render.gpu.gpu import Gpu
from skinny_core.scene.arrays import Floats, Indices, run_starts

NO_LEAF = 0xFFFFFFFF
ALWAYS_SORTED = 1024
"""Up to this many leaves are put in order again after any change, so that history leaves no trace in the noise."""

_POINTS_THAT_PICK_AN_AXIS = 32


def depth_of(item_count: int) -> int:
    return (item_count - 1).bit_length()


def arrange(points: Floats) -> Indices:
    """The point at each leaf, or NO_LEAF: each node splits its points in equal halves across their longest side.

    Repeats of some points fill the leaves up to a power of two, so a level is one partition of an array.
    """
    count, depth = len(points), depth_of(len(points))
    spare = (1 << depth) - count
    order = np.arange(1 << depth)
    repeated = np.arange(spare) * count // max(spare, 1)
    columns = np.nan_to_num(np.concatenate([points, points[repeated]]).T.astype(np.float32, order="C"))
    # The four leaves under one node are weighed together, so their order does not matter.
    for level in range(depth - 2):
        groups = order.reshape(1 << level, -1)
        stride = max(groups.shape[1] // _POINTS_THAT_PICK_AN_AXIS, 1)
        some = columns[:, groups[:, ::stride].T]
        axes = (some.max(axis=1) / 2 - some.min(axis=1) / 2).argmax(axis=0)
        keys = columns.take(groups + (axes << depth)[:, None])
        order = np.take_along_axis(groups, keys.argpartition(groups.shape[1] // 2, axis=1), axis=1).ravel()
    return np.where(order < count, order, NO_LEAF).astype(np.uint32)


def leaves_of(items: Indices, item_count: int) -> Indices:
    """The inverse of an arrangement."""
    leaves = np.full(item_count, NO_LEAF, np.uint32)
    used = np.flatnonzero(items != NO_LEAF)
    leaves[items[used]] = used
    return leaves


def cluster_bytes(gpu: Gpu, depth: int) -> int:
    return gpu.dtype("lights.tree", "Cluster").itemsize << depth + 1


class Jobs:
    """Trees that are filled together, each given as the address of its clusters, its depth and its emitter's row."""

    def __init__(self, gpu: Gpu, trees: Sequence[tuple[int, int, int]]) -> None:
        self._gpu = gpu
        self._jobs = np.zeros(len(trees), gpu.dtype("lights.tree_build", "Job"))
        tree = self._jobs["tree"]
        tree["clusters"], tree["depth"], self._jobs["emitter"] = np.array(trees, np.uint64).T

    def launch(self, entry: str, height: int, **uniforms: Any) -> None:
        """A thread for each node that many steps above the leaves."""
        jobs = self._jobs.copy()
        depths = jobs["tree"]["depth"].astype(np.int64)
        # A tree that is already whole gets no threads.
        counts = np.where(2 * height <= depths + 1, 1 << np.maximum(depths - 2 * height, 0), 0)
        jobs["first_thread"] = run_starts(counts)
        count, kernel = int(counts.sum()), self._gpu.kernel("lights.tree_build", entry)
        self._gpu.launch(kernel, count, jobs=self._gpu.upload(jobs), job_count=len(jobs), count=count, **uniforms)

    def merge(self, boxes: int = 0) -> None:
        """Fills every node above the leaves."""
        for step in range(1, (int(self._jobs["tree"]["depth"].max()) + 1) // 2 + 1):
            self.launch("merge_level", step, step=step, boxes=boxes)
