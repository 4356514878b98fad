"""What to make a picture of, and which images to make."""

from collections.abc import Mapping
from dataclasses import dataclass

from skinny_core.scene.cameras import Camera
from skinny_core.scene.problems import SkinnyError

LONGEST_SIDE = 32768
MOST_PIXELS = 1 << 28


@dataclass(frozen=True)
class Aov:
    dtype: str
    channels: int
    clear: float
    averaged: bool
    """Averaged over the samples, or else taken from the ray through the pixel's centre."""
    description: str


AOVS: Mapping[str, Aov] = {
    "color": Aov("float32", 4, 0, True, "Scene-linear colour, premultiplied by the coverage in alpha"),
    "depth": Aov("float32", 1, 1, False, "Window depth: 0 on the near plane and 1 on the far one"),
    "primId": Aov("int32", 1, -1, False, "The prim's number"),
    "instanceId": Aov("int32", 1, -1, False, "The instance's number within its prim"),
    "elementId": Aov("int32", 1, -1, False, "The authored face, curve or point"),
    "normal": Aov("float32", 3, 0, True, "World-space shading normal"),
    "albedo": Aov("float32", 3, 0, True, "Surface reflectance"),
    "bvhCost": Aov("float32", 3, 0, False, "BVH nodes and leaves tested: blue for 4, green for 32, red for 256"),
}


@dataclass(frozen=True)
class View:
    camera: Camera
    """Its window spans the whole image, whose rows run from the top down."""
    width: int
    height: int
    aovs: frozenset[str] = frozenset({"color"})
    purposes: frozenset[str] = frozenset({"geometry", "render"})
    show_domes: bool = True

    def __post_init__(self) -> None:
        check_size(self.width, self.height)
        check_aovs(self.aovs)


def check_size(width: int, height: int) -> None:
    if min(width, height) < 1 or max(width, height) > LONGEST_SIDE or width * height > MOST_PIXELS:
        raise SkinnyError(
            f"an image cannot be {width}x{height}: choose sides from 1 to {LONGEST_SIDE}, "
            f"and at most {MOST_PIXELS:,} pixels"
        )


def check_aovs(names: frozenset[str]) -> None:
    if unknown := names - AOVS.keys():
        raise SkinnyError(f"there is no AOV {min(unknown)!r}: choose from {', '.join(AOVS)}")
