"""Lights, with UsdLux's units already worked into radiance."""

from dataclasses import dataclass
from enum import IntEnum

from skinny_core.scene.arrays import Color, Floats
from skinny_core.scene.images import Image


class LightKind(IntEnum):
    DISTANT = 0
    DOME = 1
    SPHERE = 2
    RECT = 3
    DISK = 4
    CYLINDER = 5


@dataclass(frozen=True)
class Influence:
    """What a light affects. A link names a collection in `Links.sets`; the empty one means all."""

    diffuse: float = 1.0
    specular: float = 1.0
    light_link: str = ""
    shadow_link: str = ""


@dataclass(frozen=True, eq=False)
class Light:
    kind: LightKind
    world_from_light: Floats
    """(instances, 3, 4), from the shape of unit size."""
    radiance: Floats
    """(instances, 3)."""
    visible: bool = True
    from_host: bool = False
    """The host's own camera light or dome, which is not an authored light."""
    image: Image | None = None
    influence: Influence = Influence()


@dataclass(frozen=True)
class MeshLight:
    """MeshLightAPI on an object: it emits `radiance + material_scale * the material's emission`."""

    radiance: Color = (0.0, 0.0, 0.0)
    material_scale: Color = (1.0, 1.0, 1.0)
    influence: Influence = Influence()
