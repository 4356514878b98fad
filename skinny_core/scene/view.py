"""What to make a picture of, and which images to make."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from skinny_core.scene import cryptomatte
from skinny_core.scene.automaton import Automaton, compile_expressions
from skinny_core.scene.cameras import Camera
from skinny_core.scene.lights import DEFAULT_GROUP
from skinny_core.scene.problems import SkinnyError

LONGEST_SIDE = 32768
MOST_PIXELS = 1 << 28
MOST_AOVS = 128
"""integrator/passes.slang has a bit for each."""
HOST_CHANNELS = 4
"""The most that a Hydra buffer has."""
FINAL_PURPOSES = frozenset({"geometry", "render"})
"""Those that are drawn unless others are asked for, as Hydra's render tags."""


_ONE, _RGB, _XYZ = ("",), (".R", ".G", ".B"), (".X", ".Y", ".Z")


@dataclass(frozen=True)
class Aov:
    dtype: str
    parts: tuple[str, ...]
    """What follows the layer's name in that of each channel of a file."""
    clear: float
    averaged: bool
    """Averaged over the samples, or else taken from the ray through the pixel's centre."""
    description: str
    is_color: bool = False
    """Whether its first three channels depend on the colour space."""
    expression: str | None = None
    """The light path expression of the light that it holds."""

    @property
    def channels(self) -> int:
        return len(self.parts)


def _light(description: str, expression: str) -> Aov:
    return Aov("float32", _RGB, 0, True, description, is_color=True, expression=expression)


# They add up to the colour.
LIGHT_PATHS: Mapping[str, Aov] = {
    "emission": _light("What the camera sees shine, domes included", "C[LO]"),
    "directDiffuse": _light("Light that one diffuse, subsurface or volume scattering sends to the camera", "C[DV][LO]"),
    "indirectDiffuse": _light("Light whose last scattering of several is of those kinds", "C[DV].+[LO]"),
    "directSpecular": _light("Light that one specular reflection or refraction sends to the camera", "C[GS][LO]"),
    "indirectSpecular": _light("Light whose last scattering of several is of those kinds", "C[GS].+[LO]"),
}
# In the order of `Mattes` in film/matte.slang.
MATTES: Mapping[str, Aov] = {
    "cryptoMaterial": Aov("float32", cryptomatte.PARTS, 0, True, "Cryptomatte by material"),
    "cryptoObject": Aov("float32", cryptomatte.PARTS, 0, True, "Cryptomatte by prim"),
    "cryptoAsset": Aov("float32", cryptomatte.PARTS, 0, True, "Cryptomatte by model"),
}
DEEP_SAMPLES = 16
"""The most in a pixel, as in observers/deep.slang."""
DEEP_CHANNELS = ("R", "G", "B", "A", "Z", "ZBack")
AOVS: Mapping[str, Aov] = {
    "color": Aov("float32", tuple("RGBA"), 0, True, "Scene-linear colour, premultiplied by alpha", is_color=True),
    "depth": Aov("float32", _ONE, 1, False, "Window depth: 0 on the near plane and 1 on the far one"),
    "cameraDepth": Aov("float32", _ONE, 0, False, "Distance along the camera's axis, or 0"),
    "position": Aov("float32", _XYZ, 0, False, "World-space position"),
    "primId": Aov("int32", _ONE, -1, False, "The prim's number"),
    "instanceId": Aov("int32", _ONE, -1, False, "The instance's number within its prim"),
    "elementId": Aov("int32", _ONE, -1, False, "The authored face, curve or point"),
    "normal": Aov("float32", _XYZ, 0, True, "World-space shading normal"),
    "Neye": Aov("float32", _XYZ, 0, True, "Camera-space shading normal"),
    "albedo": Aov("float32", _RGB, 0, True, "Surface reflectance", is_color=True),
    "motion": Aov("float32", _XYZ[:2], 0, False, "Motion in the picture, in pixels a frame, to the right and up"),
    "occlusion": Aov("float32", _ONE, 0, True, "Ambient occlusion: 1 in the open, and 0 where all is blocked"),
    "variance": Aov("float32", _RGB, 0, True, "Variance of the pixel's colour, as its samples estimate it"),
    "plateMultiplier": Aov("float32", _RGB, 0, True, "One less alpha, with the colour of caught shadows"),
    "sampleCount": Aov("float32", _ONE, 0, True, "The samples that the pixel got"),
    "deep": Aov(
        "float32",
        DEEP_CHANNELS * DEEP_SAMPLES,
        0,
        True,
        "The colour by depth, which makes the file a deep EXR",
        is_color=True,
    ),
    "bvhCost": Aov("float32", _RGB, 0, False, "BVH nodes and leaves tested: blue for 4, green for 32, red for 256"),
    **LIGHT_PATHS,
    **MATTES,
}
SHOWN_AOVS = tuple(name for name, aov in AOVS.items() if aov.channels <= HOST_CHANNELS)
"""Those that a viewport can show."""

LIGHT_GROUP = "lightGroup_"
"""With a group's name after it, the AOV of the light that comes from that group."""
LIGHT_GROUPS = "lightGroups"
"""In a product, it stands for the AOVs of all the scene's groups."""
EXPRESSION = "lpe:"
"""With a light path expression after it, the AOV of that light. This and the next are Hydra's prefixes."""
PRIMVAR = "primvars:"
FAMILIES = {
    f"{EXPRESSION}EXPRESSION": "The light whose paths match an expression",
    f"{PRIMVAR}NAME": "A primvar, such as st",
    f"{LIGHT_GROUP}NAME": "Light from one group",
    LIGHT_GROUPS: "All of the scene's groups",
}
"""For help and messages."""


@lru_cache(maxsize=1024)  # Each picture of a moving view asks a hundred times.
def find_aov(name: str) -> Aov | None:
    """An expression may yet prove malformed."""
    if name.startswith(EXPRESSION):
        return _light("Light by an expression", name.removeprefix(EXPRESSION))
    if name.startswith(PRIMVAR) and name != PRIMVAR:
        return Aov("float32", _RGB, 0, False, "A primvar")
    if group := re.fullmatch(LIGHT_GROUP + r"(\w+)", name):
        return _light("Light from one group", f"C.*[<L.'{group[1]}'>{'O' * (group[1] == DEFAULT_GROUP)}]")
    return AOVS.get(name)


def aov_named(name: str) -> Aov:
    if aov := find_aov(name):
        return aov
    raise SkinnyError(f"there is no AOV {name!r}: choose from {', '.join([*AOVS, *FAMILIES])}")


def holds_ids(name: str) -> bool:
    """They must be stored exactly."""
    return name in MATTES or aov_named(name).dtype != "float32"


def light_aovs(names: Iterable[str]) -> dict[str, str]:
    """Those that are a part of the light, in order, with their expressions."""
    return {name: text for name in sorted(names) if (text := aov_named(name).expression) is not None}


def automaton_of(names: Iterable[str]) -> Automaton:
    return compile_expressions(tuple(light_aovs(names).values()))


def may_name(layer: str, aov: str) -> bool:
    """The colour's channels are a file's own R, G, B and A."""
    return (layer == "color") == (aov == "color") and layer not in ("R", "G", "B", "A")


def read_layers(asked: Iterable[str] | Mapping[str, str]) -> dict[str, str]:
    """The AOV in each layer, checked. One that is asked for as `LAYER=AOV` is not named after itself."""
    if isinstance(asked, Mapping):
        asked = [aov if layer == aov else f"{layer}={aov}" for layer, aov in asked.items()]
    layers: dict[str, str] = {}
    for text in [asked] if isinstance(asked, str) else asked:
        layer, aov = match.groups() if (match := re.fullmatch(r"(\w+)=(.*)", text)) else (text, text)
        if aov != LIGHT_GROUPS or match:
            aov_named(aov)
        if layers.setdefault(layer, aov) != aov or not may_name(layer, aov):
            raise SkinnyError(f"{aov} cannot go to the layer {layer}: choose another name")
    check_aovs(frozenset(layers.values()) - {LIGHT_GROUPS})
    return layers


@dataclass(frozen=True)
class View:
    camera: Camera
    """Its window spans the whole image, whose rows run from the top down."""
    width: int
    height: int
    aovs: frozenset[str] = frozenset({"color"})
    purposes: frozenset[str] = FINAL_PURPOSES
    show_domes: bool = True
    shutter: tuple[float, float] = (0.0, 0.0)
    """In frames."""
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Of the device's space. The renderer sets it."""

    def __post_init__(self) -> None:
        check_size(self.width, self.height)
        check_aovs(self.aovs)

    @property
    def sampled_shutter(self) -> tuple[float, float]:
        return sampled_shutter(self.shutter, self.aovs)

    @property
    def is_frozen(self) -> bool:
        """Whether the scene has motion that is only for motion vectors, and is drawn as it is when that starts."""
        return self.sampled_shutter != self.shutter

    @property
    def primvars(self) -> frozenset[str]:
        return frozenset(name.removeprefix(PRIMVAR) for name in self.aovs if name.startswith(PRIMVAR))


def sampled_shutter(shutter: tuple[float, float], aovs: Iterable[str]) -> tuple[float, float]:
    """What a scene is read over. Without motion blur, motion vectors reach to the next frame."""
    return (shutter[0], shutter[0] + 1) if shutter[0] >= shutter[1] and "motion" in aovs else shutter


def check_size(width: int, height: int) -> None:
    if min(width, height) < 1 or max(width, height) > LONGEST_SIDE or width * height > MOST_PIXELS:
        raise SkinnyError(
            f"an image cannot be {width}x{height}: choose sides from 1 to {LONGEST_SIDE}, "
            f"and at most {MOST_PIXELS:,} pixels"
        )


def check_aovs(names: frozenset[str]) -> None:
    for name in sorted(names):
        aov_named(name)
    if len(names) > MOST_AOVS:
        raise SkinnyError(f"a picture cannot have {len(names)} AOVs: ask for at most {MOST_AOVS}")
    automaton_of(names)
