"""MaterialX's pattern nodes. What is constant or affine in one source is worked out here; the rest is compiled."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from skinny_core.intake.materials import sources
from skinny_core.intake.materials.affine import fold, have_one_source, mix, resize, turn
from skinny_core.intake.materials.definitions import GEOMETRY, Definition
from skinny_core.intake.materials.network import BadNetwork, Network, Node, Value
from skinny_core.scene.materials import Input, NodeSource, Read, typical, whole
from skinny_core.scene.materialx import SIZES


class _Rule(NamedTuple):
    function: Callable[..., Any]
    """Of the node's inputs, in the order of its definition."""
    affine_in: tuple[str, ...] = ()
    """Each entry names inputs that may vary together."""


def _joined(*parts: np.ndarray) -> np.ndarray:
    return np.concatenate(parts)


def _turned_about(vector: np.ndarray, degrees: np.ndarray, axis: np.ndarray) -> Any:
    """Rodrigues' formula, clockwise as MaterialX has it."""
    axis = axis / np.linalg.norm(axis)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return vector * cos + np.cross(vector, axis) * sin + axis * (axis @ vector) * (1 - cos)


_RULES: Mapping[str, _Rule] = {
    "add": _Rule(np.add, ("in1 in2",)),
    "subtract": _Rule(np.subtract, ("in1 in2",)),
    "multiply": _Rule(np.multiply, ("in1", "in2")),
    "divide": _Rule(np.divide, ("in1",)),
    "invert": _Rule(lambda value, amount: amount - value, ("in amount",)),
    "mix": _Rule(mix, ("fg bg", "mix")),
    "remap": _Rule(lambda v, low, high, start, end: start + (v - low) * (end - start) / (high - low), ("in",)),
    "dotproduct": _Rule(np.dot, ("in1", "in2")),
    "luminance": _Rule(lambda color, weights: [*[color[:3] @ weights] * 3, *color[3:]], ("in",)),
    "extract": _Rule(lambda value, index: value.take(int(index[0]), mode="clip"), ("in",)),
    "combine2": _Rule(_joined, ("in1 in2",)),
    "combine3": _Rule(_joined, ("in1 in2 in3",)),
    "combine4": _Rule(_joined, ("in1 in2 in3 in4",)),
    "rotate2d": _Rule(lambda point, degrees: turn(point, -degrees), ("in",)),
    "rotate3d": _Rule(_turned_about, ("in",)),
    "crossproduct": _Rule(np.cross, ("in1", "in2")),
    "absval": _Rule(np.abs),
    "clamp": _Rule(np.clip),
    "floor": _Rule(np.floor),
    "ceil": _Rule(np.ceil),
    "min": _Rule(np.minimum),
    "max": _Rule(np.maximum),
    "power": _Rule(np.power),
    "sqrt": _Rule(np.sqrt),
    "sin": _Rule(np.sin),
    "cos": _Rule(np.cos),
    "modulo": _Rule(np.mod),
    "magnitude": _Rule(np.linalg.norm),
    "normalize": _Rule(lambda vector: vector / np.linalg.norm(vector)),
}
_COMPARISONS = {"ifgreater": np.greater, "ifgreatereq": np.greater_equal, "ifequal": np.equal}
# The generator's Slang for flakes and hair does not compile, and materials are not told the time.
_UNSUPPORTED = ("flake", "chiang_hair", "deon_hair", "time", "frame")
_GEOMETRY_LETTERS = {"position": "P", "normal": "N", "tangent": "T", "bitangent": "B", "viewdirection": "V"}
_UNIT_VECTORS = [read for name, read in GEOMETRY.items() if not name.startswith("P")]


def pattern(node: Node, definition: Definition, output: str) -> Value:
    if len(definition.outputs) == 1:
        (output,) = definition.outputs
    if output not in definition.outputs:
        raise BadNetwork(f"{node.name} has no output {output}")
    kind = definition.outputs[output]
    if (passed := _passed_input(node, definition)) and (value := node.value(passed)) is not None:
        return resize(value, SIZES[kind]) if kind in SIZES and isinstance(value, tuple | Read) else value
    if SIZES.get(kind, 5) > 4:
        raise BadNetwork(f"{node.name} ({definition.name}) makes a {kind}, which cannot feed a surface here")
    if read := _read_geometry(node, definition.category, kind):
        return read
    if definition.graph and output in definition.graph.terminals and definition.category not in _RULES:
        # Reading the inputs from out here keeps the nodes inside from adding to the depth of what is upstream.
        for name in node.record.connections:
            node.value(name)
        node.inside = node.inside or Network(definition.graph.nodes, node.network.walk, owner=node)
        return node.inside.output(*definition.graph.terminals[output])
    return _compute(node, definition, output)


def _passed_input(node: Node, definition: Definition) -> str | None:
    """The input that the node merely hands on, if there is one."""
    category = definition.category
    if category in ("dot", "convert") or (category == "normalize" and node.value("in") in _UNIT_VECTORS):
        return "in"
    if category == "constant":
        return "value"
    if category == "switch" and isinstance(which := node.input("which", (0.0,)), tuple):
        return f"in{min(max(int(which[0]), 0), 9) + 1}"
    if category in _COMPARISONS and "in1" in definition.inputs:
        first, second = node.input("value1", (0.0,)), node.input("value2", (0.0,))
        if isinstance(first, tuple) and isinstance(second, tuple):
            return "in1" if _COMPARISONS[category](first[0], second[0]) else "in2"
    return None


def _read_geometry(node: Node, category: str, kind: str) -> Input | None:
    size = SIZES[kind]
    if category == "image":
        return sources.materialx_image(node, kind.startswith("color"), size)
    if category in ("geompropvalue", "geompropvalueuniform"):
        return sources.primvar(node.text("geomprop"), node.constant("default", (0.0,) * size))
    if category == "texcoord":
        return sources.primvar(f"st{int(node.constant('index', (0.0,))[0]) or ''}", (0.0,) * size)
    if category == "geomcolor":
        return sources.primvar("displayColor", (0.0,) * size)
    if category in _GEOMETRY_LETTERS:
        return GEOMETRY[_GEOMETRY_LETTERS[category] + ("world" if node.text("space") == "world" else "object")]
    if category in ("transformpoint", "transformvector", "transformnormal"):
        spaces = ["world" if node.text(name) == "world" else "object" for name in ("fromspace", "tospace")]
        value = node.input("in", (0.0, 0.0, 0.0))
        unmoved = spaces[0] == spaces[1] or not (node.text("fromspace") and node.text("tospace"))
        return value if unmoved else whole(NodeSource(f"{category}_to_{spaces[1]}", "out", {"in": value}), 3)
    return None


def _compute(node: Node, definition: Definition, output: str) -> Input:
    if definition.category.startswith(_UNSUPPORTED) or not {*definition.inputs.values()} <= {*SIZES, "string"}:
        raise BadNetwork(f"{node.name} ({definition.name}) is not supported")
    inputs = {name: node.input(name, (0.0,) * SIZES[kind]) for name, kind in definition.inputs.items() if kind in SIZES}
    size = SIZES[definition.outputs[output]]
    rule = _RULES.get(definition.category)
    if rule is None or any(SIZES[definition.inputs[name]] > 4 for name in inputs):
        return whole(NodeSource(definition.name, output, inputs), size)
    varying = {name for name, value in inputs.items() if isinstance(value, Read)}
    affine = not varying or any(varying <= set(names.split()) for names in rule.affine_in)
    if affine and have_one_source(inputs.values()):
        return resize(fold(rule.function, *inputs.values()), size)
    estimate = typical(resize(fold(rule.function, *map(typical, inputs.values())), 4))
    return whole(NodeSource(definition.name, output, inputs, estimate), size)
