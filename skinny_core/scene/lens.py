"""Thick lenses, and their first-order optics. Lengths are in millimetres."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skinny_core.scene.arrays import Doubles


@dataclass(frozen=True)
class LensSurface:
    """One refracting surface, or the aperture stop."""

    radius: float
    """Positive when it bulges towards the scene; 0 for a plane."""
    thickness: float
    """To the next surface."""
    ior: float
    """Of what lies behind it."""
    aperture: float
    """Clear diameter."""
    is_stop: bool = False

    @property
    def curvature(self) -> float:
        return 1 / self.radius if self.radius else 0.0


@dataclass(frozen=True)
class Lens:
    surfaces: tuple[LensSurface, ...]
    """Scene side first. The last one's thickness is ignored: focusing sets it."""

    @cached_property
    def _transfers(self) -> list[Doubles]:
        """For each surface, the matrix that takes a ray's (height, index times slope) from the front past it."""
        transfers = []
        matrix, ior, gap = np.eye(2), 1.0, 0.0
        for surface in self.surfaces:
            power = (surface.ior - ior) * surface.curvature
            matrix = np.array([[1, 0], [-power, 1]]) @ np.array([[1, gap / ior], [0, 1]]) @ matrix
            transfers.append(matrix)
            ior, gap = surface.ior, surface.thickness
        return transfers

    @property
    def power(self) -> float:
        """1 / focal length. Only a lens with positive power forms an image."""
        return float(-self._transfers[-1][1, 0])

    @property
    def length(self) -> float:
        return sum(surface.thickness for surface in self.surfaces[:-1])

    @property
    def stop(self) -> int:
        """The surface that fStop closes: the aperture stop, or else the one that limits the beam."""
        numbers = range(len(self.surfaces))
        stops = [number for number in numbers if self.surfaces[number].is_stop]
        return max(stops or numbers, key=lambda n: abs(self._transfers[n][0, 0]) / self.surfaces[n].aperture)

    def depths(self, film_distance: float) -> Doubles:
        """Each surface's z, with the film at 0 and the scene towards -z."""
        gaps = [surface.thickness for surface in self.surfaces[:-1]] + [film_distance]
        return -np.cumsum(gaps[::-1])[::-1]

    def stop_diameter(self, f_stop: float) -> float:
        """The stop's opening at that f-number. 0, or one faster than the lens, leaves it wide open."""
        widest = self.surfaces[self.stop].aperture
        beam = abs(float(self._transfers[self.stop][0, 0]))
        return min(widest, beam / (self.power * f_stop)) if f_stop > 0 and beam > 0 else widest

    def film_distance(self, focus_distance: float) -> float:
        """From the last surface to the film, to focus that far from the film (0: infinity), or as near as it can."""
        (a, _), (_, d) = self._transfers[-1].tolist()
        focal_length = 1 / self.power
        back_focus: float = a * focal_length
        if focus_distance <= 0:
            return back_focus
        # Newton: the subject's and the image's distances from their focal points multiply to f squared.
        both: float = max(focus_distance - self.length - back_focus - d * focal_length, 2 * focal_length)
        return back_focus + 2 * focal_length**2 / (
            both + math.sqrt((both - 2 * focal_length) * (both + 2 * focal_length))
        )
