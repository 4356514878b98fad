"""Materials: OpenPBR parameters, each a constant, a primvar or a texture."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TypeAlias

from skinny_core.scene.images import Image

Constant: TypeAlias = tuple[float, ...]

PARAMETERS: Mapping[str, Constant] = {
    "base_weight": (1.0,),
    "base_color": (0.8, 0.8, 0.8),
    "base_diffuse_roughness": (0.0,),
    "base_metalness": (0.0,),
    "specular_weight": (1.0,),
    "specular_color": (1.0, 1.0, 1.0),
    "specular_roughness": (0.3,),
    "specular_roughness_anisotropy": (0.0,),
    "specular_ior": (1.5,),
    "transmission_weight": (0.0,),
    "transmission_color": (1.0, 1.0, 1.0),
    "transmission_depth": (0.0,),
    "transmission_scatter": (0.0, 0.0, 0.0),
    "transmission_scatter_anisotropy": (0.0,),
    "subsurface_weight": (0.0,),
    "subsurface_color": (0.8, 0.8, 0.8),
    "subsurface_radius": (1.0,),
    "subsurface_radius_scale": (1.0, 0.5, 0.25),
    "subsurface_scatter_anisotropy": (0.0,),
    "coat_weight": (0.0,),
    "coat_color": (1.0, 1.0, 1.0),
    "coat_roughness": (0.0,),
    "coat_roughness_anisotropy": (0.0,),
    "coat_ior": (1.6,),
    "coat_darkening": (1.0,),
    "fuzz_weight": (0.0,),
    "fuzz_color": (1.0, 1.0, 1.0),
    "fuzz_roughness": (0.5,),
    "thin_film_weight": (0.0,),
    "thin_film_thickness": (0.5,),
    "thin_film_ior": (1.4,),
    "emission_luminance": (0.0,),
    "emission_color": (1.0, 1.0, 1.0),
    "geometry_opacity": (1.0,),
    "geometry_thin_walled": (0.0,),
    # Directions are in tangent space.
    "geometry_normal": (0.0, 0.0, 1.0),
    "geometry_coat_normal": (0.0, 0.0, 1.0),
    "geometry_tangent": (1.0, 0.0, 0.0),
    # The rest is what UsdPreviewSurface has and OpenPBR lacks.
    # Above 0, geometry_opacity is a hard mask: solid at or over the threshold, absent under it.
    "opacity_threshold": (0.0,),
    # As it falls, light passes the base unbent, while highlights and emission stay.
    "base_opacity": (1.0,),
    # At weight 1, specular_f0 is the reflectance of the dielectric at normal incidence.
    "specular_f0_weight": (0.0,),
    "specular_f0": (0.0, 0.0, 0.0),
}
"""Every surface parameter with its default."""


class Wrap(IntEnum):
    BLACK = 0
    CLAMP = 1
    REPEAT = 2
    MIRROR = 3


@dataclass(frozen=True)
class PrimvarRead:
    name: str
    fallback: Constant


@dataclass(frozen=True)
class TextureRead:
    """`(texel * scale + bias)[channels]` at the transformed coordinates; (0, 0) is the lower left."""

    image: Image
    coordinates: PrimvarRead
    channels: tuple[int, ...]
    transform: Constant = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
    """The two rows of an affine map of the coordinates."""
    wrap: tuple[Wrap, Wrap] = (Wrap.REPEAT, Wrap.REPEAT)
    scale: Constant = (1.0, 1.0, 1.0, 1.0)
    bias: Constant = (0.0, 0.0, 0.0, 0.0)


Input: TypeAlias = Constant | PrimvarRead | TextureRead


@dataclass(frozen=True)
class Material:
    inputs: Mapping[str, Input] = field(default_factory=dict)
    """By the names in `PARAMETERS`, whose defaults fill the rest."""

    def input(self, name: str) -> Input:
        return self.inputs.get(name, PARAMETERS[name])

    @property
    def primvar_names(self) -> frozenset[str]:
        reads = (i.coordinates if isinstance(i, TextureRead) else i for i in self.inputs.values())
        return frozenset(read.name for read in reads if isinstance(read, PrimvarRead))

    @property
    def emits(self) -> bool:
        factors = (self.input("emission_luminance"), self.input("emission_color"))
        return all(not isinstance(factor, tuple) or max(factor) > 0 for factor in factors)


DISPLAY_MATERIAL = Material(
    {
        "base_color": PrimvarRead("displayColor", (0.5, 0.5, 0.5)),
        "geometry_opacity": PrimvarRead("displayOpacity", (1.0,)),
        "specular_roughness": (0.5,),
    }
)
"""For geometry with no material, or with one that cannot be read."""
