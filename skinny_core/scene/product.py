"""A picture to make, in UsdRender's terms."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from skinny_core.scene.arrays import Float4
from skinny_core.scene.cameras import Camera
from skinny_core.scene.color import REC709, ColorSpace
from skinny_core.scene.problems import SkinnyError
from skinny_core.scene.view import FINAL_PURPOSES, check_size

Size: TypeAlias = tuple[int, int] | int
"""Width and height, or a width for the camera's shape."""
Metadatum: TypeAlias = str | int | float | tuple[float, ...]
"""A tuple is a vector of 2 or 3, or the rows of a 4x4 matrix."""

DEEP_COMPRESSIONS = ("none", "zips")
LOSSY_COMPRESSIONS = ("pxr24", "b44", "b44a", "dwaa", "dwab")
COMPRESSIONS = (*DEEP_COMPRESSIONS, "rle", "zip", "piz", *LOSSY_COMPRESSIONS)

# usdrecord drops a part of a row, even where rounded apertures have made 1079.98 of 1080.
_NEARLY_A_ROW = 0.05

# The factors on an aperture's width and height, given the picture's aspect over the aperture's.
CONFORM_POLICIES: Mapping[str, Callable[[float], tuple[float, float]]] = {
    "expandAperture": lambda excess: (max(excess, 1), max(1 / excess, 1)),
    "cropAperture": lambda excess: (min(excess, 1), min(1 / excess, 1)),
    "adjustApertureWidth": lambda excess: (excess, 1),
    "adjustApertureHeight": lambda excess: (1, 1 / excess),
    "adjustPixelAspectRatio": lambda _: (1, 1),
}


@dataclass(frozen=True)
class Raster:
    """The pixels to render, counted from the top left of the whole picture. They may reach past it."""

    size: tuple[int, int]
    left: int
    top: int
    width: int
    height: int
    pixel_aspect: float

    @property
    def aspect(self) -> float:
        """Of the whole picture."""
        return self.size[0] * self.pixel_aspect / self.size[1]


@dataclass(frozen=True)
class Encoding:
    """How an EXR stores what was rendered."""

    half_layers: frozenset[str] = frozenset()
    color_space: ColorSpace = REC709
    compression: str = ""
    """One of `COMPRESSIONS`, perhaps with a level as in `dwaa:45`. Empty for zip."""
    metadata: tuple[tuple[str, Metadatum], ...] = ()


@dataclass(frozen=True)
class Product:
    path: str = ""
    """Of its prim, if it has one."""
    file: str = ""
    layers: Mapping[str, str] = field(default_factory=lambda: {"color": "color"})
    """The AOV in each layer of the file. Colour is always in the layer `color`."""
    camera: str | None = None
    viewpoint: Camera | None = None
    """A camera that is not on the stage, for a product that names none."""
    size: Size = 960
    pixel_aspect: float = 1.0
    conform: str = "expandAperture"
    window: Float4 = (0.0, 0.0, 1.0, 1.0)
    """Left, bottom, right and top, as fractions of the picture."""
    purposes: frozenset[str] = FINAL_PURPOSES
    motion_blur: bool = True
    depth_of_field: bool = True
    encoding: Encoding = Encoding()
    turn: float | None = None
    """On a turntable, how far round the scene the camera has gone, from 0 to 1."""

    def resized(self, size: Size) -> "Product":
        """A width alone keeps the shape."""
        if isinstance(size, int) and not isinstance(self.size, int):
            size = size, max(round(size * self.size[1] / self.size[0]), 1)
        return replace(self, size=size)

    def raster(self, camera_aspect: float) -> Raster:
        size, pixel_aspect = self.size, self.pixel_aspect
        if isinstance(size, int):
            size = size, max(int(size * pixel_aspect / camera_aspect + _NEARLY_A_ROW), 1)
        width, height = size
        check_size(width, height)
        if self.conform == "adjustPixelAspectRatio":
            pixel_aspect = camera_aspect * height / width
        # A pixel counts if its centre is in the window.
        edges = zip(self.window, (width, height) * 2, strict=True)
        left, bottom, right, top = (math.ceil(fraction * pixels - 0.5) for fraction, pixels in edges)
        if left >= right or bottom >= top:
            window = f"the region or dataWindowNDC of {self.path}" if self.path else "the region"
            raise SkinnyError(f"{window} holds no pixel of {width}x{height}: widen it")
        return Raster((width, height), left, height - top, right - left, top - bottom, pixel_aspect)

    def framed(self, camera: Camera, raster: Raster) -> Camera:
        """With a window that spans just the raster's pixels."""
        across, up = CONFORM_POLICIES[self.conform](raster.aspect / camera.aspect)
        camera = camera.cropped(0.5 - across / 2, 0.5 + across / 2, 0.5 - up / 2, 0.5 + up / 2)
        (width, height), right, bottom = raster.size, raster.left + raster.width, raster.top + raster.height
        camera = camera.cropped(raster.left / width, right / width, 1 - bottom / height, 1 - raster.top / height)
        return camera if self.depth_of_field else replace(camera, f_stop=0.0, lens=None)
