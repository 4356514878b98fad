"""Closed meshes leak no rays, and no ray meets the surface that it leaves, at any scale and place."""

import numpy as np
import pytest
from accel_probe import distances, random_transforms, scene_of, trace, transformed
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from benchmarks.bare_scene import IDENTITY, BareShape, make_rays
from benchmarks.shapes import unit

pytestmark = pytest.mark.usefixtures("tracer")

# The size and offset of the points, and then the scale, offset and unevenness of the transform.
PLACINGS = {
    "plain": (1, 0, 1, 0, 1),
    "tiny": (1e-6, 0, 1, 0, 1),
    "huge": (1e7, 0, 1, 0, 1),
    "shrunk": (1, 0, 1e-6, 0, 2),
    "grown": (1e-3, 0, 1e7, 0, 2),
    "far points": (1, 1e4, 1, 0, 1),
    "far instance": (1, 0, 1, 1e4, 2),
    "far points brought back": (1, 3e3, 1, None, 2),
    "stretched": (1, 0, 1, 0, 30),
}
placings = pytest.mark.parametrize("placing", PLACINGS.values(), ids=PLACINGS)


def placed(gpu, rng, placing, points, elements, radii=None, keys=1):
    """The scene, and the transform from `points` to the world."""
    size, offset, scale, shift, stretch = placing
    centre = offset * unit(rng.normal(size=3))
    transform = (
        random_transforms(rng, 1, 0, stretch)[0] * scale if (scale, shift, stretch) != (1, 0, 1) else IDENTITY.copy()
    )
    transform[:, 3] = -transform[:, :3] @ centre if shift is None else shift * unit(rng.normal(size=3))
    keyed = [points * size * (1 + 0.1 * key) + centre for key in range(keys)]
    shape = BareShape(gpu, keyed, elements, None if radii is None else radii * size)
    return scene_of(gpu, shape, transform), np.c_[transform[:, :3] * size, transformed(transform, centre)]


def ball(rng, count=300):
    points = unit(rng.normal(size=(count, 3)))
    return points, ConvexHull(points).simplices


@placings
@pytest.mark.parametrize("keys", [1, 2])
@pytest.mark.usefixtures("needs_watertight_driver")
def test_rays_aimed_at_edges_and_corners_do_not_leak(request, gpu, placing, keys):
    if keys > 1:
        request.getfixturevalue("needs_motion")
    rng = np.random.default_rng(0)
    points, triangles = ball(rng)
    scene, world_from_ball = placed(gpu, rng, placing, points, triangles, keys=keys)
    shape, transforms = scene.objects[0]
    stored = shape.points.astype(float).mean(axis=0)
    first, second = stored[triangles[rng.integers(len(triangles), size=8000), :2]].transpose(1, 0, 2)
    along = rng.uniform(-0.3, 1, (8000, 1)).clip(0)
    targets = transformed(transforms[0, 0], first + along * (second - first))
    origins = transformed(world_from_ball, rng.uniform(-0.4, 0.4, (8000, 3))).astype(np.float32)
    rays = make_rays(gpu, origins, targets - origins, time=0.5)
    assert np.isfinite(distances(trace(scene, rays, any_hit=keys == 1))).all()


@pytest.mark.parametrize("distance", [10, 1e3, 1e5])
@pytest.mark.usefixtures("needs_watertight_driver")
def test_a_ball_has_no_cracks_from_far_away(gpu, distance):
    rng = np.random.default_rng(1)
    points, triangles = ball(rng, 3000)
    eye = np.float32(distance * unit(np.array([1.0, 2, 3])))
    targets = np.tile(points[points @ unit(eye) > 0.5], (5, 1))
    targets += rng.normal(0, 1e-7 * distance, targets.shape)
    found = distances(trace(scene_of(gpu, BareShape(gpu, points, triangles)), make_rays(gpu, eye, targets - eye)))
    assert (found < distance - 0.3).all()


def leave(scene, world_from_local, rng, targets, eye_distance, side):
    """Hits the targets from all around, and traces on from there: half of the rays at a grazing angle."""
    origins = transformed(world_from_local, targets + eye_distance * unit(rng.normal(size=targets.shape)))
    origins = origins.astype(np.float32)
    first = trace(scene, make_rays(scene.gpu, origins, transformed(world_from_local, targets) - origins))
    first = first[np.isfinite(distances(first))]
    assert len(first) > len(targets) / 8
    normals = first["normal"] * (1 if side == "outside" else -1)
    heights = np.where(rng.random((len(first), 1)) < 0.5, 0.01, rng.uniform(0.01, 3, (len(first), 1)))
    directions = unit(np.cross(normals, rng.normal(size=normals.shape))) + heights * normals
    return first, trace(scene, make_rays(scene.gpu, first[side], directions))


@placings
@pytest.mark.parametrize("side", ["outside", "inside"])
@pytest.mark.parametrize("width", [1, 1e-3])
@pytest.mark.parametrize("tilt", [0, 1e-4, 1])
def test_rays_leave_triangles(gpu, placing, side, width, tilt):
    rng = np.random.default_rng(2)
    # A strip of slivers, or of plump triangles, in one plane.
    heights = np.linspace(0, 8 * width, 9)
    corners = np.c_[np.tile([-1, 1], 9), np.repeat(heights, 2), np.zeros(18)]
    points = Rotation.from_euler("zxy", [0.6, 0.9 * tilt, -0.5 * tilt]).apply(corners)
    strip = np.arange(16)[:, None] + np.arange(3)
    scene, world_from_local = placed(gpu, rng, placing, points, strip)
    targets = rng.dirichlet(np.ones(3), 4000)[:, None] @ points[strip[rng.integers(16, size=4000)]]
    first, second = leave(scene, world_from_local, rng, targets[:, 0], 3, side)
    again = np.isfinite(distances(second))
    assert not (second["hit"]["site"]["element"] == first["hit"]["site"]["element"])[again].any()


ROUND_SHAPES = {
    "sphere": ([[0, 0]], [0.5, 0.5], 5),
    "cone": ([[0, 1]], [0.5, 0.1], 5),
    "hair": ([[0, 1]], [2e-3, 1e-3], 5),
    "distant hair": ([[0, 1]], [2e-3, 1e-3], 1000),
}


@placings
@pytest.mark.parametrize(("segments", "radii", "eye_distance"), ROUND_SHAPES.values(), ids=ROUND_SHAPES)
def test_rays_leave_segments(gpu, placing, segments, radii, eye_distance):
    rng = np.random.default_rng(3)
    points = np.array([[0.1, -0.2, 0.1], [0.6, 0.5, -0.4]])
    scene, world_from_local = placed(gpu, rng, placing, points, segments, np.array(radii))
    first, last = points[segments[0]]
    targets = (
        first + rng.uniform(-0.1, 1.1, (3000, 1)).clip(0, 1) * (last - first) + rng.normal(0, radii[0] / 3, (3000, 3))
    )
    _, second = leave(scene, world_from_local, rng, targets, eye_distance, "outside")
    assert np.isinf(distances(second)).all()


@pytest.mark.parametrize("placing", ["plain", "tiny", "huge", "shrunk", "grown"])
@pytest.mark.parametrize("segments", [[[0, 0]], [[0, 1]]])
def test_rays_that_go_into_a_segment_come_out(gpu, placing, segments):
    rng = np.random.default_rng(4)
    points = np.array([[0.1, -0.2, 0.1], [0.6, 0.5, -0.4]])
    scene, world_from_local = placed(gpu, rng, PLACINGS[placing], points, segments, np.array([0.5, 0.2]))
    _, second = leave(scene, world_from_local, rng, rng.normal(0, 0.2, (3000, 3)), 5, "inside")
    assert np.isfinite(distances(second)).all()
    assert distances(second).min() > 1e-4 * np.abs(world_from_local[:, :3]).max()


@pytest.mark.parametrize("height", [0, 0.3])
def test_a_huge_floor_is_hit_and_left_as_precisely_as_a_small_one(gpu, height):
    rng = np.random.default_rng(6)
    corners = [[x, height, z] for x in (-1e6, 1.1e6) for z in (-1.2e6, 1e6)]
    scene = scene_of(gpu, BareShape(gpu, corners, [[0, 1, 2], [1, 3, 2]]))
    rays = make_rays(gpu, np.array([0, 2, 0]), rng.uniform((-1, -1, -1), (1, -0.05, 1), (2000, 3)))
    first = trace(scene, rays)
    np.testing.assert_allclose(distances(first), (height - 2) / rays["direction"][:, 1], rtol=2e-6)
    assert np.abs(first["outside"][:, 1] - height).max() < 1e-6
    assert np.isinf(distances(trace(scene, make_rays(gpu, first["outside"], rays["direction"] * [1, -1, 1])))).all()


def test_the_clearance_is_small(gpu):
    rng = np.random.default_rng(5)
    scene, world_from_ball = placed(gpu, rng, PLACINGS["plain"], *ball(rng))
    first, _ = leave(scene, world_from_ball, rng, np.zeros((500, 3)), 3, "outside")
    assert np.linalg.norm(first["outside"] - first["inside"], axis=1).max() < 1e-5
