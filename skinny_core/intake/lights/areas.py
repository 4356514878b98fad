"""World-space areas, which `normalize` divides by. A surface is given as patches: normals scaled by area."""

import math

import numpy as np

from skinny_core.scene.arrays import Doubles
from skinny_core.scene.geometry import Geometry
from skinny_core.scene.lights import LightKind

_NEXT, _LAST = [1, 2, 0], [2, 0, 1]


def _round_patches(heights: np.ndarray, turns: np.ndarray) -> Doubles:
    """Opposite patches stay equal under any linear map, so half of a sphere or a tube stands for all its 4 pi."""
    radii = np.sqrt(1 - heights**2)
    normals: Doubles = np.column_stack([heights, radii * np.cos(turns), radii * np.sin(turns)])
    return normals * (4 * math.pi / len(turns))


UNIT_PATCHES = {
    LightKind.RECT: np.array([[0, 0, 4.0]]),
    LightKind.DISK: np.array([[0, 0, math.pi]]),
    LightKind.CYLINDER: _round_patches(np.zeros(16), (np.arange(16) + 0.5) * math.pi / 16),
    LightKind.SPHERE: _round_patches((np.arange(55) + 0.5) / 55, np.arange(55) * math.pi * (3 - math.sqrt(5))),
}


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
