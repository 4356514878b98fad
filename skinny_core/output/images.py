"""Writes rendered AOVs to image files."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from skinny_core.output.display import Display, display_encoded
from skinny_core.output.files import check_writable, replacing
from skinny_core.scene import cryptomatte
from skinny_core.scene.problems import SkinnyError
from skinny_core.scene.products import Raster
from skinny_core.scene.view import aov_named

_LINEAR, _WITH_ALPHA, _OPAQUE = (".exr",), (".png",), (".jpg", ".jpeg")
_JPEG_QUALITY = 95


@dataclass(frozen=True)
class Header:
    """What a file needs beside its pixels."""

    layers: Mapping[str, str] = field(default_factory=dict)
    """The AOV in each layer. One that is not here has its AOV's name."""
    raster: Raster | None = None
    display: Display = field(default_factory=Display)
    matte_names: Mapping[str, Collection[str]] = field(default_factory=dict)
    """What each Cryptomatte AOV tells apart."""

    def check_for(self, path: Path) -> None:
        """Tells of a mistake in the display transform before the render, and not after it."""
        if not holds_layers(path):
            self.display.transform()


def holds_layers(path: Path) -> bool:
    return path.suffix.lower() in _LINEAR


def check_format(path: Path, aovs: Collection[str]) -> None:
    if path.suffix.lower() not in (*_LINEAR, *_WITH_ALPHA, *_OPAQUE):
        raise SkinnyError(f"cannot write {path}: end its name in .exr, .png or .jpg")
    if not holds_layers(path) and set(aovs) != {"color"}:
        raise SkinnyError(f"{path} can hold only colour: write an .exr for the other AOVs")


def check_output(path: Path, aovs: Collection[str]) -> None:
    """Raises what `write_image` would, as far as that is known before rendering."""
    check_writable(path)
    check_format(path, aovs)


def write_image(path: Path, images: Mapping[str, np.ndarray], header: Header | None = None) -> None:
    """An EXR holds every layer as it is. A PNG or JPEG holds the colour, display-encoded."""
    header = header or Header()
    if holds_layers(path):
        image = _layered(images, header)
    else:
        image = _encoded(images["color"], header.display, with_alpha=path.suffix.lower() in _WITH_ALPHA)
    image.specmod().attribute("Software", "hdSkinny")
    if header.raster and header.raster.pixel_aspect != 1:
        image.specmod().attribute("PixelAspectRatio", float(header.raster.pixel_aspect))
    with replacing(path) as partial:
        if not image.write(str(partial)):
            raise OSError(" ".join(image.geterror().split()))


def _layered(images: Mapping[str, np.ndarray], header: Header) -> Any:
    import OpenImageIO as oiio

    image = oiio.ImageBuf(np.concatenate(list(images.values()), axis=-1, dtype=np.float32))
    if raster := header.raster:
        image.set_origin(raster.left, raster.top)
        image.set_full(0, raster.size[0], 0, raster.size[1], 0, 1)
    spec, names = image.specmod(), []
    for layer in images:
        aov = header.layers.get(layer, layer)
        names += _channel_names(layer, aov)
        if aov in header.matte_names:
            for name, value in cryptomatte.metadata(layer, header.matte_names[aov]).items():
                spec.attribute(name, value)
    spec.channelnames = names
    return image


def _encoded(color: np.ndarray, display: Display, *, with_alpha: bool) -> Any:
    import OpenImageIO as oiio

    image = oiio.ImageBuf(display_encoded(color, with_alpha=with_alpha, display=display))
    spec = image.specmod()
    spec.attribute("oiio:UnassociatedAlpha", 1)
    if display.is_plain:
        spec.attribute("oiio:ColorSpace", "sRGB")
    if not with_alpha:
        spec.attribute("Compression", f"jpeg:{_JPEG_QUALITY}")
    return image


def _channel_names(layer: str, name: str) -> list[str]:
    return [part if name == "color" else layer + part for part in aov_named(name).parts]
