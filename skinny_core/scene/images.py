"""Decoded texture images."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Image:
    key: str
    """Equal keys mean equal images: the resolved path, its time stamp and the colour space."""
    pixels: np.ndarray
    """(height, width, 1 to 4 channels) of uint8, uint16, float16 or float32, top row first.

    One channel is grey, and two are grey and alpha. Alpha is not multiplied in.
    """
    srgb: bool = False
    """Whether the colour channels are sRGB-encoded rather than linear."""
