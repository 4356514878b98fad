"""Which records a change of frame can alter."""

from collections.abc import Iterable

from skinny_core.intake.stage.nodes import Node
from skinny_core.intake.stage.shared import BoundMaterial
from skinny_core.intake.stage.tracking import Derived, Reader


def records_following(readers: Iterable[Reader]) -> set[str]:
    """The paths of all that those readers put out, or that inherit from them or are repeated by them."""
    paths, seen = set(), set(readers)
    waiting = list(seen)
    while waiting:
        following: list[Reader] = []
        match waiting.pop():
            case Derived() as derived:
                following += derived.readers
            case BoundMaterial() as material:
                paths.add(material.path)
            case Node() as node:
                if node.record:
                    paths.add(node.path)
                following += (node.children or {}).values()
                following += node.point_instancer.roots.values() if node.point_instancer else ()
                following += [node.group.root] if node.group and node.group.root else ()
        waiting += set(following) - seen
        seen.update(following)
    return paths
