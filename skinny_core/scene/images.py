"""Decoded texture images."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from skinny_core.scene.arrays import Floats

_RGBA_FROM = {1: [0, 0, 0], 2: [0, 0, 0, 1], 3: [0, 1, 2], 4: [0, 1, 2, 3]}
_TEXELS_IN_A_MEAN = 1 << 16


class Wrap(IntEnum):
    BLACK = 0
    CLAMP = 1
    REPEAT = 2
    MIRROR = 3


@dataclass(frozen=True, eq=False)
class Image:
    key: str
    """Equal keys mean equal images: the resolved path, its time stamp and the colour space."""
    pixels: np.ndarray
    """(height, width, 1 to 4 channels) of uint8, uint16, float16 or float32, top row first; all finite.

    One channel is grey, and two are grey and alpha. Alpha is not multiplied in.
    """
    srgb: bool = False
    """Whether the colour channels are sRGB-encoded rather than linear."""
    wrap: tuple[Wrap | None, Wrap | None] = (None, None)
    """What the file's metadata asks for."""
    note: str = ""
    """A warning for whoever uses the image: how it falls short of its file."""

    def linear(self, texels: np.ndarray) -> Floats:
        """Any selection of `pixels` as linear RGBA."""
        stored = texels[..., _RGBA_FROM[texels.shape[-1]]]
        rgba = np.ones((*texels.shape[:-1], 4), np.float32)
        rgba[..., : stored.shape[-1]] = stored / np.iinfo(stored.dtype).max if stored.dtype.kind == "u" else stored
        if self.srgb:
            rgb = rgba[..., :3]
            rgb[...] = np.where(rgb <= 0.04045, rgb / 12.92, ((np.abs(rgb) + 0.055) / 1.055) ** 2.4)
        return rgba

    @cached_property
    def is_flat(self) -> tuple[bool, ...]:
        """For red, green, blue and alpha: whether every texel has the same."""
        stored = np.moveaxis(self.pixels, -1, 0)
        # A sparse look settles it for most channels.
        flat = [all((c[::step, ::step] == c[0, 0]).all() for step in (16, 1)) for c in stored]
        return (*(flat[channel] for channel in _RGBA_FROM[len(stored)]), True)[:4]

    @cached_property
    def mean(self) -> tuple[float, ...]:
        """Linear RGBA, estimated from a sample of a large image."""
        texels = self.pixels.reshape(-1, self.pixels.shape[-1])
        if len(texels) > _TEXELS_IN_A_MEAN:
            texels = texels[np.random.default_rng(0).integers(len(texels), size=_TEXELS_IN_A_MEAN)]
        return tuple(self.linear(texels).mean(axis=0, dtype=np.float64).tolist())


@dataclass(frozen=True)
class Tiles:
    """A UDIM set."""

    images: Mapping[int, Image]
    """The tile that covers the unit square at (u, v) has the number u + 10 v, which is its UDIM less 1001."""

    def __hash__(self) -> int:
        return hash(self.key)

    @cached_property
    def key(self) -> str:
        return "|".join(f"{number}:{image.key}" for number, image in self.images.items())

    @cached_property
    def mean(self) -> tuple[float, ...]:
        return tuple(np.mean([image.mean for image in self.images.values()], axis=0).tolist())
