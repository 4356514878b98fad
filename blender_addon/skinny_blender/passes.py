"""Blender's render passes, and the AOVs that fill them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .child import Picture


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
    Pass("Normal", "use_pass_normal", "normal", "XYZ", "VECTOR"),
    Pass("Diffuse Color", "use_pass_diffuse_color", "albedo", "RGB", "COLOR"),
)


def wanted_passes(view_layer: Any) -> list[Pass]:
    return [row for row in PASSES if row.switch is None or view_layer.path_resolve(row.switch)]


def fill(layer: Any, passes: list[Pass], picture: Picture) -> None:
    for row in passes:
        if (image := picture.images.get(row.aov)) is not None:
            pixels = image[::-1, :, : len(row.channels)].astype(np.float32)
            layer.passes[row.name].rect.foreach_set(pixels.ravel())
