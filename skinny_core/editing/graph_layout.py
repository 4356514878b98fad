"""Lays a material's nodes out in columns, so that wires run from left to right."""

from collections import defaultdict
from collections.abc import Mapping

from skinny_core.editing.shading import NodeGraphView

_GAP = 16.0


def lay_out(graph: NodeGraphView, heights: Mapping[str, float], pitch: float) -> dict[str, tuple[float, float]]:
    """The top left corner of each node, by its key. `pitch` is from one column to the next."""
    consumers: dict[str, list[tuple[str, float]]] = defaultdict(list)
    for origin, _, node, target in graph.wires():
        rank = [port.path for port in node.inputs].index(target)
        consumers[origin.key].append((node.key, (rank + 0.5) / len(node.inputs)))

    places: dict[str, tuple[float, float]] = {}
    waiting, x = [node.key for node in graph.nodes], 0.0
    while waiting:
        # The material stands alone. Where wires loop no node is ready, and one of them must go first.
        fed = [key for key in waiting if places and all(other in places for other, _ in consumers[key])]
        ready = fed or waiting[:1]
        wanted = {}
        for key in ready:
            levels = [places[other][1] + share * heights[other] for other, share in consumers[key] if other in places]
            wanted[key] = sum(levels) / len(levels) if levels else None
        wired = sorted((level, key) for key, level in wanted.items() if level is not None)
        middle = sum(level for level, _ in wired) / max(len(wired), 1)
        y = middle - sum(heights[key] + _GAP for _, key in wired) / 2 + _GAP / 2
        for key in [key for _, key in wired] + [key for key in ready if wanted[key] is None]:
            places[key] = (x, y)
            y += heights[key] + _GAP
        waiting, x = [key for key in waiting if key not in places], x - pitch
    return places
