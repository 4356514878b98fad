"""MaterialX's names, types and values in USD's terms."""

import re
from typing import Any

from pxr import Gf, Sdf, Tf

from skinny_core.intake.assets import with_slashes
from skinny_core.intake.mtlx.documents import anchored, resolve_from
from skinny_core.scene.materialx import SIZES
from skinny_core.scene.problems import Warn

_TYPES = {
    "boolean": Sdf.ValueTypeNames.Bool,
    "integer": Sdf.ValueTypeNames.Int,
    "float": Sdf.ValueTypeNames.Float,
    "color3": Sdf.ValueTypeNames.Color3f,
    "color4": Sdf.ValueTypeNames.Color4f,
    "vector2": Sdf.ValueTypeNames.Float2,
    "vector3": Sdf.ValueTypeNames.Float3,
    "vector4": Sdf.ValueTypeNames.Float4,
    "matrix33": Sdf.ValueTypeNames.Matrix3d,
    "matrix44": Sdf.ValueTypeNames.Matrix4d,
    "string": Sdf.ValueTypeNames.String,
    "geomname": Sdf.ValueTypeNames.String,
    "filename": Sdf.ValueTypeNames.Asset,
}
_MATRICES = {"matrix33": Gf.Matrix3d, "matrix44": Gf.Matrix4d}
_COLORED = ("color3", "color4", "filename")


def usd_name(name: str) -> str:
    """A MaterialX name may have a namespace, or start with a digit."""
    legal = re.sub(r"\W", "_", name.replace(":", "__"), flags=re.ASCII)
    return legal if legal.isidentifier() else f"_{legal}"


def define(layer: Sdf.Layer, path: Sdf.Path, type_name: str = "") -> Sdf.PrimSpec:
    """Defines any missing ancestor too."""
    if not layer.GetPrimAtPath(path.GetParentPath()):
        define(layer, path.GetParentPath())
    prim = Sdf.CreatePrimInLayer(layer, path)
    prim.specifier = Sdf.SpecifierDef
    if type_name:
        prim.typeName = type_name
    return prim


def refer(prim: Sdf.PrimSpec, target: Sdf.Path) -> None:
    prim.referenceList.Append(Sdf.Reference(primPath=target))


def declare(prim: Sdf.PrimSpec, side: str, name: str, kind: str) -> Sdf.AttributeSpec:
    """`side` is "inputs" or "outputs". Shaders and other types that USD lacks are tokens."""
    full_name = f"{side}:{usd_name(name)}"
    existing = prim.attributes.get(full_name)
    return existing or Sdf.AttributeSpec(prim, full_name, _TYPES.get(kind, Sdf.ValueTypeNames.Token))


def copy_value(port: Any, attribute: Sdf.AttributeSpec, warn: Warn) -> None:
    kind = port.getType()
    if kind not in _TYPES or not port.hasValueString() or (kind in SIZES and not port.getValueString()):
        return
    try:
        attribute.default = _file(port) if kind == "filename" else _parse(kind, port.getValueString())
    except (ValueError, OverflowError, Tf.ErrorException):
        warn(f"the value of {port.getNamePath()} is not a {kind}")
        return
    if kind in _COLORED and (color_space := port.getActiveColorSpace()):
        attribute.colorSpace = color_space


def _parse(kind: str, text: str) -> Any:
    if kind not in SIZES:
        return text
    if kind == "boolean":
        return bool(("false", "true", "0", "1").index(text.strip()) % 2)
    numbers = [float(word) for word in text.replace(",", " ").split()]
    if len(numbers) != SIZES[kind]:
        raise ValueError(text)
    if len(numbers) == 1:
        return int(numbers[0]) if kind == "integer" else numbers[0]
    return _MATRICES[kind](*numbers) if kind in _MATRICES else tuple(numbers)


def _file(port: Any) -> Sdf.AssetPath:
    if not port.getValueString():
        return Sdf.AssetPath()
    path, bare = with_slashes(port.getResolvedValueString()), with_slashes(port.getValueString())
    source = port.getActiveSourceUri()
    # usdMtlx once ignored fileprefix, and documents written for it repeat the prefix in each name.
    if path != bare and not resolve_from(path, source) and resolve_from(bare, source):
        path = bare
    return Sdf.AssetPath(path if source == port.getDocument().getSourceUri() else anchored(path, source))
