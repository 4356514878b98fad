"""The table of materials that materials/material.slang reads."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from skinny_core.render.gpu.gpu import Gpu
from skinny_core.render.gpu.memory import Block, address_of
from skinny_core.render.gpu.table import Table
from skinny_core.render.lookups import LookupWriter, primvar_of
from skinny_core.render.textures import DeviceTexture, Textures
from skinny_core.scene.geometry import Primvar
from skinny_core.scene.materials import PARAMETERS, Material, PrimvarSource, Read, typical

HAS_CUTOUTS, PASSES_LIGHT = 1, 2  # As in geometry/object.slang.

_OPACITIES = ("geometry_opacity", "base_opacity")
_EMISSION = ("emission_luminance", "emission_color")
# What `shadow_transmittance` and `emitted` in bsdf/ read.
_OVER_BASE = ("geometry_opacity", "coat_", "fuzz_")
_THROUGH_BASE = ("base_opacity", "base_metalness", "specular_", "transmission_", "geometry_thin_walled", *_OVER_BASE)


def object_flags(material: Material, primvars: Mapping[str, Primvar] | None = None) -> int:
    """What rays must ask of an object with this material. Knowing its primvars can rule questions out."""
    opacity, base_opacity = (_least(material, name, primvars) for name in _OPACITIES)
    threshold = material.typical("opacity_threshold")[0]
    cut_out = opacity < threshold if threshold > 0 else opacity <= 0
    see_through = (threshold <= 0 and opacity < 1) or base_opacity < 1
    return HAS_CUTOUTS * cut_out | PASSES_LIGHT * (see_through or material.may_be_positive("transmission_weight"))


def _least(material: Material, name: str, primvars: Mapping[str, Primvar] | None) -> float:
    value = material.input(name)
    if isinstance(value, tuple):
        return value[0]
    if primvars is None or not isinstance(value.source, PrimvarSource):
        return 0.0
    if (primvar := primvars.get(value.source.name)) is None:
        return typical(value)[0]
    if primvar.values.shape[1] > 1:
        return 0.0
    return min(value.given((x, x, x, 1.0))[0] for x in (float(primvar.values.min()), float(primvar.values.max())))


@dataclass(frozen=True)
class _Held:
    """What a row points to."""

    programs: Block | None
    textures: list[DeviceTexture]


class MaterialTable:
    def __init__(self, gpu: Gpu, textures: Textures) -> None:
        self._gpu = gpu
        self._textures = textures
        self._table = Table(gpu, gpu.dtype("materials.material", "Material"))
        self._held: dict[int, _Held] = {}
        self._primvar_names: dict[str, int] = {}
        self._textured: set[int] = set()

    @property
    def switches(self) -> dict[str, bool]:
        return {"HAS_TEXTURES": bool(self._textured)}

    def primvar_name(self, name: str) -> int:
        """The number by which the device knows a primvar."""
        return self._primvar_names.setdefault(name, len(self._primvar_names) + 1)

    def add(self, material: Material) -> int:
        row = self._table.add()
        self.set(row, material)
        return row

    def set(self, row: int, material: Material) -> None:
        reads = {name: value for name, value in material.inputs.items() if isinstance(value, Read)}
        # A mask that varies has been read by the time a hit is shaded, and left it solid.
        constants = {name: PARAMETERS[name] if name in reads else material.input(name) for name in PARAMETERS}
        # Rays must agree on opacity whatever their cones. A colour from the same texels stays as sharp, which
        # keeps what lies in a leaf's holes from bleeding into it.
        finest = {reads[name].source for name in _OPACITIES if name in reads}
        computed = list({read.source: None for read in reads.values() if primvar_of(read.source) is None})

        writer = LookupWriter(self._gpu, self._textures, self.primvar_name)
        packed, spans = bytearray(), {}
        for program, names in _programs(material, reads).items():
            tangent_uvs = material.tangent_uvs if program == "surface" else None
            lookups, count = writer.program({name: reads[name] for name in names}, finest, tangent_uvs, computed)
            spans[program] = len(packed), count
            packed += lookups
        block = self._gpu.upload(np.frombuffer(packed, np.uint8)) if packed else None
        fields = {name: (address_of(block) + start, count, 0) for name, (start, count) in spans.items()}
        flat = tuple(value if len(value) > 1 else value[0] for value in constants.values())
        self._table.update(row, {**fields, "constants": flat})
        self._held[row] = _Held(block, writer.held)
        (self._textured.add if writer.held else self._textured.discard)(row)

    def remove(self, row: int) -> None:
        self._table.remove(row)
        del self._held[row]
        self._textured.discard(row)

    def commit(self) -> int:
        """Uploads what changed, and returns the table's address."""
        return self._table.commit()


def _programs(material: Material, reads: Mapping[str, Read]) -> dict[str, list[str]]:
    """The varying parameters that each question needs."""

    def varying(*beginnings: str) -> list[str]:
        return [name for name in reads if name.startswith(beginnings)]

    masked = material.may_be_positive("opacity_threshold")
    clear = material.may_be_positive("transmission_weight") or material.input("base_opacity") != (1.0,)
    return {
        "surface": [name for name in reads if name not in _EMISSION and not (masked and name == "geometry_opacity")],
        "cut_out": varying("geometry_opacity"),
        "transmittance": varying(*_THROUGH_BASE) if clear else varying("geometry_opacity"),
        "emission": varying(*_EMISSION, *_OVER_BASE) if material.emits else [],
    }
