"""Cameras. Camera space looks down -Z with +Y up."""

from dataclasses import dataclass

from skinny_core.scene.arrays import Doubles, Float4


@dataclass(frozen=True)
class LensSurface:
    """One refracting surface, or the aperture stop, in millimetres."""

    radius: float
    thickness: float
    """To the next surface."""
    ior: float
    """Of what lies behind it."""
    aperture: float
    """Clear diameter."""
    is_stop: bool = False


@dataclass(frozen=True, eq=False)
class Camera:
    world_from_camera: Doubles
    """(keys, 3, 4)."""
    window: Float4
    """Left, right, bottom and top of the picture, on the plane at distance 1."""
    near: float
    far: float
    orthographic: bool = False
    exposure_scale: float = 1.0
    focal_length: float = 0.0
    """In scene units."""
    f_stop: float = 0.0
    """0 means no depth of field."""
    focus_distance: float = 0.0
    clip_planes: tuple[Float4, ...] = ()
    """In camera space; what lies on the negative side of one is cut away."""
    lens: tuple[LensSurface, ...] = ()
    """Scene side first. Empty: a thin lens."""
