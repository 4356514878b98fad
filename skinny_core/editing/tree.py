"""The rows of a scene tree. It holds only the branches that are open, a page at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pxr import Sdf, Usd

from skinny_core.editing.nodes import FALLBACK_LIGHTS, SHOWN, Node, node_of
from skinny_core.editing.runtime_state import RuntimeState

_PAGE = 200


@dataclass(frozen=True)
class Row:
    node: Node
    depth: int
    has_children: bool = False


@dataclass(frozen=True)
class More:
    """It stands for a prim's children that are on later pages."""

    parent: str
    depth: int
    count: int


def tree_rows(prim: Usd.Prim, runtime: RuntimeState, pages: Mapping[str, int], selected: str) -> Iterator[Row | More]:
    """Those below a prim, parents first. `pages` has the paths of the open branches, and how many each shows."""
    path = prim.GetPath()
    names = prim.GetFilteredChildrenNames(SHOWN)
    shown = names[: _PAGE * pages.get(str(path), 1)]
    # The way to the selected prim is shown whatever its page.
    way = Sdf.Path(selected).GetPrefixes()
    shown += [step.name for step in way if step.GetParentPath() == path and step.name in names[len(shown) :]]
    for child in map(prim.GetChild, shown):
        walk = iter(Usd.PrimRange(child, SHOWN))
        row = Row(node_of(child, runtime), path.pathElementCount, bool(next(walk, None) and next(walk, None)))
        yield row
        if row.has_children and row.node.path in pages:
            yield from tree_rows(child, runtime, pages, selected)
    if len(names) > len(shown):
        yield More(str(path), path.pathElementCount, len(names) - len(shown))


def selectable(stage: Usd.Stage, path: str) -> str:
    """The path if a row may have it, and else that of the root. A selected prim may have been deleted since."""
    is_prim_path = Sdf.Path.IsValidPathString(path) and path.startswith("/") and Sdf.Path(path).IsPrimPath()
    prim = is_prim_path and stage.GetPrimAtPath(path)
    return path if path in FALLBACK_LIGHTS or (prim and prim.IsActive()) else "/"


def changes_tree(notice: Usd.Notice.ObjectsChanged) -> bool:
    """Whether prims have come or gone, or been hidden or shown."""
    resynced = notice.GetResyncedPaths()
    hiding = (path.name == "visibility" for path in (*resynced, *notice.GetChangedInfoOnlyPaths()))
    return any(map(Sdf.Path.IsAbsoluteRootOrPrimPath, resynced)) or any(hiding)
