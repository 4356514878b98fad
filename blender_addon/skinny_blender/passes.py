"""Blender's render passes, and the AOVs that fill them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .child import Picture

_DEPTH_OF_NOTHING = 1e10


@dataclass(frozen=True)
class Pass:
    name: str
    switch: str | None
    """The view layer's property that turns it on."""
    aov: str
    channels: str
    socket: str


PASSES = (
    Pass("Combined", None, "color", "RGBA", "COLOR"),
    Pass("Depth", "use_pass_z", "cameraDepth", "Z", "VALUE"),
    Pass("Position", "use_pass_position", "position", "XYZ", "VECTOR"),
    Pass("Normal", "use_pass_normal", "normal", "XYZ", "VECTOR"),
    Pass("Albedo", "use_pass_diffuse_color", "albedo", "RGB", "COLOR"),
    # These add up to Combined. Unlike those of Cycles, they include the surface's colour, and the world is emission.
    Pass("Emission", "use_pass_emit", "emission", "RGB", "COLOR"),
    Pass("Diffuse Direct", "use_pass_diffuse_direct", "directDiffuse", "RGB", "COLOR"),
    Pass("Diffuse Indirect", "use_pass_diffuse_indirect", "indirectDiffuse", "RGB", "COLOR"),
    Pass("Glossy Direct", "use_pass_glossy_direct", "directSpecular", "RGB", "COLOR"),
    Pass("Glossy Indirect", "use_pass_glossy_indirect", "indirectSpecular", "RGB", "COLOR"),
)


def wanted_passes(view_layer: Any) -> list[Pass]:
    return [row for row in PASSES if row.switch is None or view_layer.path_resolve(row.switch)]


def fill(layer: Any, passes: list[Pass], picture: Picture) -> None:
    for row in passes:
        if (image := picture.images.get(row.aov)) is not None:
            pixels = image[::-1, :, : len(row.channels)].astype(np.float32)
            if row.aov == "cameraDepth":
                pixels[pixels == 0] = _DEPTH_OF_NOTHING
            layer.passes[row.name].rect.foreach_set(pixels.ravel())
