"""The kinds of shader node: USD's own, and those of MaterialX's standard library."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from pxr import Sdf, Sdr

from skinny_core.scene.materialx import SIZES, USD_TYPES, parse_value, standard_library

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
    type_name = Sdf.ValueTypeNames.Find(USD_TYPES.get(kind, "token"))
    choices = tuple(choice.strip() for choice in port.getAttribute("enum").split(",") if choice)
    return PortType(type_name, parse_value(kind, text) if text else None, choices)
