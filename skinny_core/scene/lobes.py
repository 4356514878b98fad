"""A surface's response to light from one direction. The normal is +Z, and the tangent +X."""

from dataclasses import dataclass

import numpy as np

from skinny_core.scene.arrays import Doubles, Floats


@dataclass(frozen=True, eq=False)
class Lobes:
    """Values are the BSDF times the cosine, in RGB."""

    incident: Doubles
    slice_angles: Doubles
    """(n,) from the normal, in the plane of incidence. Negative ones lie on the incident side."""
    slice_diffuse: Floats
    """(n, 3)."""
    slice_specular: Floats
    reflected: Floats
    """(side, side, 3): the upper hemisphere from above, +Y first, with the radius going as the angle."""
    transmitted: Floats
    """The lower hemisphere, also from above."""
    spikes: tuple[tuple[Doubles, Doubles], ...]
    """The direction and albedo of each smooth lobe, which has no value to plot."""
    reflectance: Doubles
    transmittance: Doubles
    subsurface: Doubles
    """The share that enters the body to be scattered there."""

    @property
    def albedo(self) -> Doubles:
        return self.reflectance + self.transmittance + self.subsurface


def direction(tilt: float | Doubles, turn: float | Doubles) -> Doubles:
    """Radians from the normal, and about it from the tangent."""
    sine = np.sin(tilt)
    return np.stack(np.broadcast_arrays(sine * np.cos(turn), sine * np.sin(turn), np.cos(tilt)), axis=-1)
