"""The node definitions of MaterialX's standard libraries, as plain values."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from pxr import Sdf

from skinny_core.intake.materials.network import INTERFACE, Value
from skinny_core.intake.records import NetworkRecord, NodeRecord
from skinny_core.scene.materials import DEFAULT_UVS, NodeSource, Read, whole
from skinny_core.scene.materialx import SIZES, parse_numbers, standard_library

GEOMETRY: Mapping[str, Read] = {
    f"{letter}{space}": whole(NodeSource(f"{letter}{space}", "out", {}), 3)
    for letter in "PNTBV"
    for space in ("world", "object")
}
"""Position, normal, tangent, bitangent and view direction, by the names of MaterialX's geompropdefs."""


@dataclass(frozen=True)
class Definition:
    name: str
    category: str
    inputs: Mapping[str, str]
    """The type of each, in order."""
    outputs: Mapping[str, str]
    defaults: Mapping[str, Value]


@cache
def find_definition(name: str) -> Definition | None:
    nodedef = standard_library().getNodeDef(name)
    if nodedef is None:
        return None
    inputs = nodedef.getActiveInputs()
    outputs = {output.getName(): output.getType() for output in nodedef.getActiveOutputs()}
    defaults = {port.getName(): value for port in inputs if (value := _value(port)) is not None}
    types = {port.getName(): port.getType() for port in inputs}
    return Definition(name, nodedef.getNodeString(), types, outputs, defaults)


def _value(port: Any) -> Value | None:
    if geometry := port.getDefaultGeomPropString():
        return GEOMETRY.get(geometry, DEFAULT_UVS)
    if not port.hasValueString():
        return None
    text, kind = port.getValueString(), port.getType()
    if kind in SIZES:
        return parse_numbers(kind, text) if text else None
    return Sdf.AssetPath(text) if kind == "filename" else str(text)


def _connection(port: Any) -> tuple[str, str] | None:
    if port.getNodeName():
        return port.getNodeName(), port.getOutputString() or "out"
    return (INTERFACE, port.getAttribute("interfacename")) if port.hasAttribute("interfacename") else None


@cache
def graph_of(definition: str) -> NetworkRecord | None:
    """What a compound node is made of. The terminals are its outputs."""
    nodegraph = standard_library().getNodeDef(definition).getImplementation("genslang")
    if not nodegraph or nodegraph.getCategory() != "nodegraph":
        return None
    nodes = {}
    for node in nodegraph.getNodes():
        ports = node.getInputs()
        nodedef = node.getNodeDef("", True)
        nodes[node.getName()] = NodeRecord(
            nodedef.getName() if nodedef else node.getCategory(),
            {port.getName(): _value(port) for port in ports},
            {port.getName(): link for port in ports if (link := _connection(port))},
        )
    return NetworkRecord(
        nodes, {port.getName(): link for port in nodegraph.getOutputs() if (link := _connection(port))}
    )
