"""The kinds of shader node: USD's own, and those of MaterialX's standard library."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from pxr import Sdf, Sdr

from skinny_core.scene.materialx import SIZES, standard_library

_TYPES = Sdf.ValueTypeNames
_USD_TYPES = {
    "boolean": _TYPES.Bool,
    "integer": _TYPES.Int,
    "float": _TYPES.Float,
    "vector2": _TYPES.Float2,
    "vector3": _TYPES.Float3,
    "vector4": _TYPES.Float4,
    "color3": _TYPES.Color3f,
    "color4": _TYPES.Color4f,
    "matrix33": _TYPES.Matrix3d,
    "matrix44": _TYPES.Matrix4d,
    "string": _TYPES.String,
    "filename": _TYPES.Asset,
}
_SURFACES = ("open_pbr_surface", "standard_surface", "gltf_pbr", "skinny_skin", "surface_unlit")


@dataclass(frozen=True)
class PortType:
    type_name: Sdf.ValueTypeName
    """A token stands for a shader, as in a surface's output."""
    default: Any = None
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class NodeType:
    inputs: Mapping[str, PortType]
    outputs: Mapping[str, PortType]


def is_materialx(identifier: str) -> bool:
    return identifier.startswith("ND_")


@cache
def node_type(identifier: str) -> NodeType | None:
    if is_materialx(identifier):
        if not (nodedef := standard_library().getNodeDef(identifier)):
            return None
        inputs, outputs = nodedef.getActiveInputs(), nodedef.getActiveOutputs()
        return NodeType(*({port.getName(): _materialx_port(port) for port in ports} for ports in (inputs, outputs)))
    if not (node := Sdr.Registry().GetShaderNodeByIdentifier(identifier)):
        return None
    return NodeType(
        {name: _usd_port(node.GetShaderInput(name)) for name in node.GetShaderInputNames()},
        {name: _usd_port(node.GetShaderOutput(name)) for name in node.GetShaderOutputNames()},
    )


@cache
def catalogue() -> Mapping[str, list[str]]:
    """The identifiers of the nodes that can be added, by group."""
    groups = defaultdict(list)
    groups["USD"] = sorted(name for name in Sdr.Registry().GetShaderNodeIdentifiers() if name.startswith("Usd"))
    for nodedef in sorted(standard_library().getNodeDefs(), key=lambda nodedef: nodedef.getName()):
        is_pattern = all(port.getType() in SIZES for port in nodedef.getActiveOutputs())
        if is_pattern or nodedef.getNodeString() in _SURFACES:
            groups[f"MaterialX {nodedef.getNodeGroup() or 'other'}"].append(nodedef.getName())
    return groups


def _usd_port(port: Any) -> PortType:
    choices = tuple(name for name, _ in port.GetOptions())
    return PortType(port.GetTypeAsSdfType().GetSdfType(), port.GetDefaultValueAsSdfType(), choices)


def _materialx_port(port: Any) -> PortType:
    kind, text = port.getType(), port.getValueString()
    default: Any = text or None
    if text and kind == "boolean":
        default = text == "true"
    elif text and kind in SIZES:
        numbers = tuple(map(float, text.split(",")))
        default = numbers if len(numbers) > 1 else int(numbers[0]) if kind == "integer" else numbers[0]
    choices = tuple(choice.strip() for choice in port.getAttribute("enum").split(",") if choice)
    return PortType(_USD_TYPES.get(kind, _TYPES.Token), default, choices)
