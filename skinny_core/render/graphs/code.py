"""Splits a graph into Slang that holds its wiring and an array that holds its values.

Nothing from a stage reaches the Slang: its only names are MaterialX's own and numbered variables.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skinny_core.render.graphs.library import function_name, node_functions, signature
from skinny_core.render.lookups import LookupWriter
from skinny_core.scene.materials import (
    Component,
    Input,
    NodeSource,
    Read,
    Source,
    TextureSource,
    primvar_of,
    sources_of,
    whole,
)
from skinny_core.scene.materialx import SIZES

_WORD = 16
_BUMP = "ND_heighttonormal_vector3"
_SLANG_TYPES = {"boolean": "bool", "integer": "int", "float": "float", "matrix33": "float3x3", "matrix44": "float4x4"}

_GRAPH = """\
import materials.graph;

struct Graph : IGraph
{{
    static const uint STEPS = {steps};
{members}
    [mutating]
    void evaluate(GraphPoint at, float4* inputs, float4* outputs)
    {{
{body}
    }}
}}
"""


@dataclass(frozen=True)
class Topology:
    """Equal for graphs that differ only in their values."""

    graph: str
    nodes: tuple[tuple[str, str], ...]
    output_count: int

    def module(self, entry_point: str) -> str:
        # MaterialX's part comes last, because it defines macros with such names as `material`.
        return f"{self.graph}\n{entry_point}\n{node_functions(self.nodes)}"


def split_graph(outputs: Sequence[Source], tangent_uvs: Read, lookups: LookupWriter) -> tuple[Topology, np.ndarray]:
    coder = _Coder(lookups)
    coder.store(lookups.lookup(tangent_uvs.source, uvs=tangent_uvs))
    for source in sources_of(map(whole, outputs), into_plain_textures=False):
        coder.add(source)
    lines = coder.lines + [f"put(outputs + {i}, {coder.names[source]});" for i, source in enumerate(outputs)]
    graph = _GRAPH.format(
        steps=3 if coder.bumps else 1,
        members="".join(f"    Bump {bump};\n" for bump in coder.bumps),
        body="\n".join(f"        {line}" for line in lines),
    )
    return Topology(graph, tuple(sorted(coder.nodes)), len(outputs)), np.frombuffer(coder.inputs, np.uint8)


class _Coder:
    """Gives each source a float4 variable."""

    def __init__(self, lookups: LookupWriter) -> None:
        self._lookups = lookups
        self.inputs = bytearray()
        self.lines: list[str] = []
        self.names: dict[Source, str] = {}
        self.nodes: set[tuple[str, str]] = set()
        self.bumps: list[str] = []

    def store(self, values: np.ndarray) -> str:
        """An expression for the address that they get."""
        address = f"inputs + {len(self.inputs) // _WORD}"
        self.inputs += values.tobytes() + bytes(-values.nbytes % _WORD)
        return address

    def add(self, source: Source) -> None:
        name = self.names[source] = f"value{len(self.names)}"
        if isinstance(source, NodeSource):
            value = f"widen({self._node(source, name)})"
        elif not isinstance(source, TextureSource):
            value = f"at.primvar({self.store(self._lookups.lookup(source))})"
        elif primvar_of(source):
            value = f"at.texture({self.store(self._lookups.lookup(source, uvs=source.coordinates))})"
        else:
            uv = self._argument(source.coordinates, "vector2")
            value = f"at.texture({self.store(self._lookups.lookup(source))}, {uv})"
        self.lines.append(f"float4 {name} = {value};")

    def _node(self, node: NodeSource, name: str) -> str:
        if node.reads_geometry:
            return f"at.{node.definition}({', '.join(self._argument(v, 'vector3') for v in node.inputs.values())})"
        kinds, result = signature(node.definition, node.output)
        arguments = "".join(f"{self._argument(node.inputs[port], kind)}, " for port, kind in kinds.items())
        if node.definition == _BUMP:
            self.bumps.append(f"{name}_bump")
            return f"{name}_bump.normal(at.step, {arguments[:-2]})"
        self.nodes.add((node.definition, node.output))
        self.lines.append(f"{_slang_type(result)} {name}_out;")
        self.lines.append(f"{function_name(node.definition, node.output)}({arguments}{name}_out);")
        return f"{name}_out"

    def _argument(self, value: Input, kind: str) -> str:
        if isinstance(value, Read):
            source = self.names[value.source]
            parts = [
                f"{source}[{row.index(1)}]"
                if isinstance(row, Component)
                else f"affine({self.store(np.array(row, np.float32))}, {source})"
                for row in value.rows
            ]
        else:
            width = {9: 3}.get(len(value), min(len(value), 4))
            rows = np.array(value, np.float32).reshape(-1, width)
            parts = [f"load_wide({self.store(row)}).{'xyzw'[:width]}" for row in rows]
        return f"{_slang_type(kind)}({', '.join(parts)})"


def _slang_type(kind: str) -> str:
    return _SLANG_TYPES.get(kind, f"float{SIZES[kind]}")
