"""Generated meshes and images for the benchmark scenes."""

import numpy as np

from benchmarks.description import Mesh, Surface, Triple


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-20)


def grid_triangles(rows: int, columns: int) -> np.ndarray:
    """Over (rows + 1, columns + 1) points."""
    corner = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).reshape(-1, 1)
    return (corner + np.array([0, 1, columns + 2, 0, columns + 2, columns + 1])).reshape(-1, 3)


def _directions(polar: np.ndarray, azimuth: np.ndarray) -> np.ndarray:
    return np.stack([np.sin(polar) * np.cos(azimuth), np.cos(polar), np.sin(polar) * np.sin(azimuth)], axis=-1)


def pebble(rng: np.random.Generator, triangles: int, centre: Triple, radius: float, surface: Surface) -> Mesh:
    """A lumpy closed ball with normals and UVs. No two are alike."""
    rows = max(round((triangles / 4) ** 0.5), 3)
    v, u = np.meshgrid(np.linspace(0, 1, rows + 1), np.linspace(0, 1, 2 * rows + 1), indexing="ij")
    direction = _directions(np.pi * v, 2 * np.pi * u).reshape(-1, 3)
    waves = rng.normal(0, 2.5, (3, 5))
    phase = direction @ waves + rng.uniform(0, 7, 5)
    height = 1 + 0.07 * np.sin(phase).sum(axis=1, keepdims=True)
    slope = 0.07 * np.cos(phase) @ waves.T
    slope -= direction * (slope * direction).sum(axis=1, keepdims=True)
    uvs = np.stack([u, v], axis=-1).reshape(-1, 2)
    normals = unit(direction * height - slope)
    return Mesh(radius * height * direction + centre, grid_triangles(rows, 2 * rows), surface, normals, uvs)


def slab(low: Triple, high: Triple, surface: Surface) -> Mesh:
    """A box, facing outwards."""
    points = np.where(np.indices((2, 2, 2)).reshape(3, -1).T, high, low).astype(float)
    quads = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
    return Mesh(points, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), surface)


def tetrahedra(centres: np.ndarray, radius: float, surface: Surface) -> Mesh:
    corners = radius * unit(np.array([[1.0, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]))
    faces = np.array([[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]])
    triangles = 4 * np.arange(len(centres))[:, None, None] + faces
    return Mesh((centres[:, None] + corners).reshape(-1, 3), triangles.reshape(-1, 3), surface)


def cards(rng: np.random.Generator, centres: np.ndarray, size: float, surface: Surface) -> Mesh:
    """A square, turned at random, at each centre."""
    across = unit(rng.normal(size=centres.shape))
    along = unit(np.cross(across, rng.normal(size=centres.shape)))
    uvs = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
    points = centres[:, None] + size * (uvs - 0.5) @ np.stack([across, along], axis=1)
    triangles = 4 * np.arange(len(centres))[:, None] + np.array([0, 1, 2, 0, 2, 3])
    return Mesh(points.reshape(-1, 3), triangles.reshape(-1, 3), surface, uvs=np.tile(uvs, (len(centres), 1)))


def leaf_image(size: int = 256) -> np.ndarray:
    y, x = np.meshgrid(*[np.linspace(-1, 1, size)] * 2, indexing="ij")
    inside = np.abs(x) < 0.6 * (1 - y**2) * (1 + 0.15 * np.sin(24 * y))
    vein = 0.85 + 0.15 * np.sin(40 * (y - np.abs(x)))
    return np.stack([0.15 * vein, 0.45 * vein, 0.08 * vein, inside], axis=-1).astype(np.float32)


def sky_image(width: int = 1024) -> np.ndarray:
    """A blue sky with clouds, and a sun four degrees wide that gives most of the light."""
    v, u = np.meshgrid((np.arange(width // 2) + 0.5) * 2 / width, (np.arange(width) + 0.5) / width, indexing="ij")
    direction = _directions(np.pi * v, 2 * np.pi * u)
    up = direction[..., 1:2]
    sky = np.where(up > 0, np.array([0.2, 0.33, 0.6]) + (1 - up) ** 4 * np.array([0.5, 0.42, 0.2]), 0.12)
    clouds = np.sin(direction @ np.random.default_rng(0).normal(0, 5, (3, 8))).sum(axis=-1, keepdims=True)
    sky += np.clip(clouds - 1, 0, 2) * np.clip(up, 0, 0.3)
    from_sun = np.arccos(np.clip(direction @ unit(np.array([0.6, 0.65, 0.45])), -1, 1))[..., None]
    return (sky + np.exp(-((from_sun / np.radians(2)) ** 2)) * np.array([700, 620, 500])).astype(np.float32)
