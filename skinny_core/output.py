"""Writes rendered AOVs to image files, whole or not at all."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from skinny_core.scene.problems import SkinnyError

_LINEAR, _WITH_ALPHA, _OPAQUE = (".exr",), (".png",), (".jpg", ".jpeg")
_CHANNELS = {"color": ("R", "G", "B", "A"), "normal": ("normal.X", "normal.Y", "normal.Z")}
_JPEG_QUALITY = 95


def check_output(path: Path, aovs: Collection[str]) -> None:
    """Raises what `write_image` would, as far as that is known before rendering."""
    suffix = path.suffix.lower()
    if path.is_dir():
        raise SkinnyError(f"{path} is a folder: name a file in it, such as {path / 'image.png'}")
    if suffix not in (*_LINEAR, *_WITH_ALPHA, *_OPAQUE):
        raise SkinnyError(f"cannot write {path}: end its name in .exr, .png or .jpg")
    if suffix not in _LINEAR and set(aovs) != {"color"}:
        raise SkinnyError(f"{path} can hold only colour: write an .exr for the other AOVs")
    if not path.parent.is_dir():
        raise SkinnyError(f"there is no folder {path.parent}: make it, or write somewhere else")
    if not os.access(path.resolve().parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise SkinnyError(f"{path} is read-only: change the permissions, or write somewhere else")


def write_image(path: Path, images: Mapping[str, np.ndarray]) -> None:
    """An EXR holds every AOV as it is. A PNG or JPEG holds the colour, sRGB-encoded."""
    import OpenImageIO as oiio

    suffix = path.suffix.lower()
    if suffix in _LINEAR:
        pixels = np.concatenate(list(images.values()), axis=-1, dtype=np.float32)
    else:
        pixels = display_encoded(images["color"], with_alpha=suffix in _WITH_ALPHA)
    image = oiio.ImageBuf(pixels)
    spec = image.specmod()
    spec.attribute("Software", "hdSkinny")
    if suffix in _LINEAR:
        spec.channelnames = [name for aov, each in images.items() for name in _channel_names(aov, each.shape[-1])]
    else:
        spec.attribute("oiio:ColorSpace", "sRGB")
        spec.attribute("oiio:UnassociatedAlpha", 1)
    if suffix in _OPAQUE:
        spec.attribute("Compression", f"jpeg:{_JPEG_QUALITY}")

    target = path.resolve()
    partial = target.with_name(f".skinny-{os.urandom(6).hex()}{suffix}")
    try:
        if not image.write(str(partial)):
            raise OSError(" ".join(image.geterror().split()))
        partial.replace(target)
    except OSError as error:
        raise SkinnyError(f"cannot write {path}; check the disk's space and permissions: {error}") from None
    finally:
        partial.unlink(missing_ok=True)


def display_encoded(color: np.ndarray, *, with_alpha: bool) -> np.ndarray:
    """8-bit sRGB from premultiplied linear RGBA: with straight alpha, or else over black."""
    rgb, alpha = color[..., :3].astype(np.float32), np.clip(color[..., 3:], 0, 1)
    if with_alpha:
        np.divide(rgb, alpha, out=rgb, where=alpha > 0)
    rgb = np.clip(rgb, 0, 1, out=rgb)
    encoded = np.where(rgb <= 0.0031308, 12.92 * rgb, 1.055 * rgb ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * (np.dstack([encoded, alpha]) if with_alpha else encoded)), np.uint8)


def _channel_names(aov: str, count: int) -> tuple[str, ...]:
    return _CHANNELS.get(aov) or ((aov,) if count == 1 else tuple(f"{aov}.{part}" for part in "RGBA"[:count]))
