"""Exact rays through a lens, in float64: for drawing it, and as the reference for cameras/lens.slang."""

import numpy as np

from skinny_core.scene.arrays import Doubles
from skinny_core.scene.lens import Lens


def trace_from_film(
    lens: Lens, film_distance: float, f_stop: float, origins: Doubles, directions: Doubles
) -> tuple[Doubles, Doubles]:
    """Each (n, 3) ray's points on the surfaces, (surfaces, n, 3) from the film side, and its way out.

    The film is the plane z = 0, the scene lies towards -z, and lengths are millimetres. A ray is NaN
    from where it is stopped.
    """
    points = []
    directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    depths = lens.depths(film_distance)
    with np.errstate(invalid="ignore"):
        for number, surface in reversed(list(enumerate(lens.surfaces))):
            if surface.radius:
                from_centre = origins - (0, 0, depths[number] + surface.radius)
                along = np.sum(from_centre * directions, axis=1, keepdims=True)
                half_chord = np.sqrt(along**2 - np.sum(from_centre**2, axis=1, keepdims=True) + surface.radius**2)
                distance = np.sign(surface.radius) * half_chord - along
                normals = -(from_centre + distance * directions) / surface.radius
            else:
                distance = (depths[number] - origins[:, 2:]) / directions[:, 2:]
                normals = np.array([[0.0, 0.0, 1.0]])
            origins = origins + distance * directions
            opening = lens.stop_diameter(f_stop) if number == lens.stop else surface.aperture
            origins[np.hypot(origins[:, 0], origins[:, 1]) > opening / 2] = np.nan
            points.append(origins)

            eta = surface.ior / (lens.surfaces[number - 1].ior if number else 1)
            cosine = -np.sum(directions * normals, axis=1, keepdims=True)
            directions = eta * directions + (eta * cosine - np.sqrt(1 - eta**2 * (1 - cosine**2))) * normals
    return np.stack(points), np.where(np.isnan(origins), np.nan, directions)
