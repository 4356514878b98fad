"""Decides which corners share a shading normal."""

import math

import numpy as np

from skinny_core.intake.geometry.arrays import Array, Mask, unit_vectors
from skinny_core.scene.arrays import Floats, Indices

HARD_ANGLE = math.radians(75)
"""Keeps the edges of a box, and rounds a tube of five sides."""


def edge_keys(first: Array, second: Array) -> Array:
    """One number for each pair of points, whichever way round."""
    return np.asarray(np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second))


def split_at_edges(triangles: Indices, sharp_edges: Array, point_count: int) -> Indices:
    """`Topology.smoothing` that is smooth except across (edges, 2) pairs of points."""
    if not sharp_edges.size:
        return triangles
    affected = np.zeros(point_count, bool)
    affected[sharp_edges] = True
    first, second, keys = _corners_across_edges(triangles, affected)
    smooth = ~np.isin(keys, edge_keys(sharp_edges[:, 0], sharp_edges[:, 1]))
    return _join(triangles, affected, first[smooth], second[smooth])


def split_at_hard_angles(triangles: Indices, points: Floats) -> Indices:
    """`Topology.smoothing` that is smooth except where triangles meet at more than `HARD_ANGLE`."""
    a, b, c = points.take(triangles.T, axis=0)
    normals = unit_vectors(np.cross(b - a, c - a))
    # Two faces at a hard angle cannot both be within half of it of any one direction, such as a third face's normal.
    reference = np.zeros_like(points)
    reference[triangles] = normals[:, None]
    strays = np.einsum("tci,ti->tc", reference.take(triangles, axis=0), normals) < math.cos(HARD_ANGLE / 2)
    affected = np.zeros(len(points), bool)
    affected[triangles[strays]] = True
    first, second, _ = _corners_across_edges(triangles, affected)
    left, right = normals[first // 3], normals[second // 3]
    smooth = (np.einsum("ni,ni->n", left, right) > math.cos(HARD_ANGLE)) | ~left.any(axis=1) | ~right.any(axis=1)
    return triangles if smooth.all() else _join(triangles, affected, first[smooth], second[smooth])


def _corners_across_edges(triangles: Indices, affected: Mask) -> tuple[Array, Array, Array]:
    """Pairs of corners at one affected point whose triangles share an edge, and that edge's key."""
    points = triangles.ravel()
    corners = np.flatnonzero(affected[points])
    far_ends = points[np.concatenate([corners - corners % 3 + (corners + step) % 3 for step in (1, 2)])]
    corners = np.tile(corners, 2)
    spokes = points[corners].astype(np.int64) << 32 | far_ends
    order = np.argsort(spokes)
    shared = np.flatnonzero(np.diff(spokes[order]) == 0)
    first, second = order[shared], order[shared + 1]
    return corners[first], corners[second], edge_keys(points[corners[first]], far_ends[first])


def _join(triangles: Indices, affected: Mask, first: Array, second: Array) -> Indices:
    """Numbers each connected fan of corners at an affected point, following on from the points' own numbers."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    split = affected[triangles].ravel()
    node = np.cumsum(split) - 1
    size = int(node[-1]) + 1
    graph = coo_array((np.ones(len(first), bool), (node[first], node[second])), shape=(size, size))
    groups = triangles.ravel().copy()
    groups[split] = len(affected) + connected_components(graph, directed=False)[1]
    return groups.reshape(-1, 3)
