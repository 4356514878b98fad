"""The benchmark's scenes. `detail` scales their triangle, light or instance counts."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks.description import Description, Mesh, Surface
from benchmarks.shapes import cards, leaf_image, pebble, sky_image, slab, tetrahedra

_PAINTS = [Surface(color=c) for c in ((0.7, 0.25, 0.2), (0.25, 0.55, 0.3), (0.25, 0.35, 0.7), (0.75, 0.7, 0.55))]
_GROUND = slab((-60, -1, -60), (60, 0, 60), Surface(color=(0.5, 0.5, 0.5)))


def _pebbles(
    rng: np.random.Generator, count: int, triangles: float, reach: float, height: float, surfaces: list[Surface]
) -> list[Mesh]:
    centres = rng.uniform((-reach, 0.1, -reach), (reach, height, reach), (count, 3))
    radii = rng.uniform(0.15, 0.5, count)
    return [
        pebble(rng, int(triangles / count), tuple(centres[i]), radii[i], surfaces[i % len(surfaces)])
        for i in range(count)
    ]


def clutter(rng: np.random.Generator, detail: float) -> Description:
    """1M triangles in 500 meshes under an HDRI."""
    meshes = [_GROUND, *_pebbles(rng, 500, 1.03e6 * detail, 6, 1.6, _PAINTS)]
    return Description((0, 5, 10.5), (0, 0, 0.8), meshes, sky_image())


def interior(rng: np.random.Generator, detail: float) -> Description:
    """A closed room, lit by a lamp in a trough that shines at the ceiling."""
    white = Surface(color=(0.75, 0.73, 0.7))
    walls = [
        slab((-4, -1, -5), (4, 0, 5), white),
        slab((-4, 3, -5), (4, 4, 5), white),
        slab((-5, -1, -6), (-4, 4, 6), _PAINTS[0]),
        slab((4, -1, -6), (5, 4, 6), _PAINTS[1]),
        slab((-4, -1, -6), (4, 4, -5), white),
        slab((-4, -1, 5), (4, 4, 6), white),
        slab((-1.4, 2.2, -2.4), (1.4, 2.25, -0.6), white),
    ]
    lamp = slab((-0.6, 2.26, -1.8), (0.6, 2.28, -1.2), Surface(color=(0, 0, 0), emission=(50, 45, 38)))
    return Description(
        (0, 1.6, 4.8), (0, 1.2, 0), [*walls, lamp, *_pebbles(rng, 60, 2e5 * detail, 3, 0.9, _PAINTS)], None, 70
    )


def lights(rng: np.random.Generator, detail: float) -> Description:
    """10,000 small lamps over a field."""
    count = max(int(2500 * detail), 1)
    colors = 0.15 * 2500 / count * np.array([(900, 500, 200), (200, 500, 900), (400, 900, 400), (800, 800, 800)])
    lamps = [
        tetrahedra(
            rng.uniform((-40, 1.0, -50), (40, 2.5, 10), (count, 3)), 0.03, Surface(color=(0, 0, 0), emission=tuple(c))
        )
        for c in colors
    ]
    return Description((0, 9, 16), (0, 0, -1), [_GROUND, *lamps, *_pebbles(rng, 300, 2e5 * detail, 12, 0.4, _PAINTS)])


def _scattered(rng: np.random.Generator, mesh: Mesh, count: int, reach: float, height: float) -> Mesh:
    placements = rng.uniform((-reach, 0, -reach, 0, 0.6), (reach, height, reach, 2 * np.pi, 1.4), (max(count, 1), 5))
    return replace(mesh, instances=placements)


def instances(rng: np.random.Generator, detail: float) -> Description:
    """100,000 instances of four meshes of 256 triangles."""
    # Faceted, as Mitsuba loses 2% of the light on such coarse meshes if they have smooth normals.
    stones = (replace(pebble(rng, 256, (0, 0, 0), 0.1, paint), normals=None) for paint in _PAINTS)
    meshes = [_scattered(rng, stone, int(25000 * detail), 25, 0.6) for stone in stones]
    return Description((0, 6, 22), (0, 0, 9), [_GROUND, *meshes], sky_image())


def foliage(rng: np.random.Generator, detail: float) -> Description:
    """200 trees of 4,000 textured, cut-out leaves."""
    crown = rng.normal(size=(max(int(4000 * detail), 1), 3)) * (0.6, 0.75, 0.6) + (0, 2.6, 0)
    tree = cards(rng, crown, 0.22, Surface(cutout=leaf_image()))
    return Description((0, 8, 24), (0, 1, 6), [_GROUND, _scattered(rng, tree, 200, 16, 0)], sky_image())


def glossy(rng: np.random.Generator, detail: float) -> Description:
    """Rough metal and smooth glass, apart from one another, under a broad lamp and a cloudy sky."""
    surfaces = [Surface("metal", (0.95, 0.7, 0.35), 0.3), Surface("glass"), Surface("metal", (0.8, 0.8, 0.85), 0.2)]
    spots = (np.indices((10, 10)).reshape(2, -1).T - 4.5) * 1.3 + rng.uniform(-0.05, 0.05, (100, 2))
    balls = [pebble(rng, int(5000 * detail), (x, 0.6, z), 0.44, surfaces[i % 3]) for i, (x, z) in enumerate(spots)]
    lamp = slab((-3, 9, -3), (3, 9.1, 3), Surface(color=(0, 0, 0), emission=(10, 9, 8)))
    return Description((0, 5, 10), (0, 0, 1), [_GROUND, lamp, *balls], np.minimum(sky_image(), 2))


def dense(rng: np.random.Generator, detail: float) -> Description:
    """10M triangles in 200 meshes under an HDRI."""
    meshes = [_GROUND, *_pebbles(rng, 200, 1e7 * detail, 4, 1.4, _PAINTS)]
    return Description((0, 3.6, 7.4), (0, 0, 0.5), meshes, sky_image())


SCENES: dict[str, Callable[[np.random.Generator, float], Description]] = {
    scene.__name__: scene for scene in (clutter, interior, lights, instances, foliage, glossy, dense)
}
