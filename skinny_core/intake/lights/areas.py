"""World-space areas, which `normalize` divides by. A surface is given as patches: normals scaled by area."""

import numpy as np

from skinny_core.scene.arrays import Doubles
from skinny_core.scene.geometry import Geometry

_NEXT, _LAST = [1, 2, 0], [2, 0, 1]


def triangle_patches(geometry: Geometry) -> Doubles:
    """Of a skin, at rest."""
    points = geometry.approximate_points.astype(np.float64)
    first, second, third = points[geometry.topology.elements.T]
    return np.asarray(np.cross(second - first, third - first) / 2)


def world_areas(patches: Doubles, transforms: np.ndarray) -> Doubles:
    """The area under each of (instances, 3, 4) transforms."""
    linear = transforms[..., :3].astype(np.float64)
    second, third = linear[:, _NEXT], linear[:, _LAST]
    cofactors = second[..., _NEXT] * third[..., _LAST] - second[..., _LAST] * third[..., _NEXT]
    squares = np.einsum("nij,nik->njk", cofactors, cofactors).reshape(-1, 9)
    outer = np.einsum("pj,pk->jkp", patches, patches).reshape(9, -1)
    return np.asarray(np.sqrt(np.abs(squares @ outer)).sum(axis=1))
