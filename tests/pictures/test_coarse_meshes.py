"""Coarse meshes with smooth normals are lit as the curved surfaces that they stand for."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from stages import add_light, add_material, add_prim, add_quad, stage_with_camera


def add_ball(stage, path, **options):
    """White, of radius 1 and 60 triangles."""
    heights, turns = (np.arange(32) + 0.5) / 16 - 1, np.arange(32) * np.pi * (3 - np.sqrt(5))
    radii = np.sqrt(1 - heights**2)
    points = np.column_stack([radii * np.cos(turns), radii * np.sin(turns), heights])
    faces = ConvexHull(points).simplices
    faces = np.where(np.linalg.det(points[faces])[:, None] > 0, faces, faces[:, ::-1])
    mesh = {"points": points, "normals": points, "faceVertexCounts": [3] * 60, "faceVertexIndices": faces.ravel()}
    white = add_material(stage, "/White", diffuseColor=(1, 1, 1))
    return add_prim(stage, path, "Mesh", material=white, subdivisionScheme="none", **mesh, **options)


@pytest.mark.parametrize("kind", ["Distant", "Sphere"])
def test_the_light_ends_on_a_smooth_line(render, kind):
    stage = stage_with_camera()
    add_ball(stage, "/Ball", scale=(2, 2, 2))
    sizes = {"angle": 0, "intensity": np.pi}
    if kind == "Sphere":
        sizes = {"radius": 1, "intensity": 1e6}
    add_light(stage, kind=kind, at=(1000, 0, 0), rotate=(0, 90, 0), **sizes)
    x, y = np.meshgrid(*[(np.arange(32) + 0.5) / 16 - 1] * 2)
    middle = np.hypot(x, y) < 0.6
    assert render(stage, max_bounces=1)[middle, 0] == pytest.approx(1.07 * x[middle].clip(0), abs=0.04)


def test_a_white_ball_loses_no_light(render):
    stage = stage_with_camera()
    add_ball(stage, "/Ball", scale=(2, 2, 2))
    add_light(stage)
    assert render(stage)[8:24, 8:24, :3].mean() == pytest.approx(1, abs=0.003)


def test_no_light_comes_through_a_wall_that_a_ball_is_sunk_in(render):
    """The wall's far side is the lit one."""
    stage = stage_with_camera()
    add_ball(stage, "/Ball", scale=(2, 2, 2), at=(0, 0, -1))
    add_quad(stage, "/Wall", size=1000)
    add_light(stage, kind="Distant", rotate=(0, 100, 0), angle=0, intensity=10)
    add_light(stage, "/Lamp", "Sphere", at=(1.9, 0, -0.06), radius=0.05, intensity=1000)
    assert render(stage)[..., :3].max() == 0
