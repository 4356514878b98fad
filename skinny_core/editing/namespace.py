"""Duplicates, renames, reparents and groups prims. Each call is one undo step, and returns the new paths.

A stronger layer cannot move a prim of a weaker one. So a move is a copy, and the original is deactivated.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import TypeAlias

from pxr import Sdf, Usd, UsdGeom, UsdRender

from skinny_core.editing.copying import copied
from skinny_core.editing.editor import Editor, PrimPath, prim_path
from skinny_core.editing.errors import EditError
from skinny_core.editing.nodes import free_path
from skinny_core.editing.runtime_state import RuntimeState, Solo

Moves: TypeAlias = Mapping[Sdf.Path, Sdf.Path]
"""The new path of each prim, by its old one."""


def duplicate(editor: Editor, path: PrimPath, parent: PrimPath | None = None) -> str:
    """In the original's place in the world, and by default under its parent. Neither depends on the other."""
    old = editor.prim(path).GetPath()
    group = old.GetParentPath() if parent is None else _new_parent(editor, parent).GetPath()
    stem, _, number = old.name.rpartition("_")
    with editor.editing("Duplicate", old):
        return str(_copy(editor, old, free_path(editor.stage, group, stem if stem and number.isdigit() else old.name)))


def rename(editor: Editor, path: PrimPath, name: str) -> str:
    """Spaces in the name become underscores."""
    old, name = editor.prim(path).GetPath(), "_".join(name.split())
    if not Sdf.Path.IsValidIdentifier(name):
        raise EditError(f"{name!r} cannot name a prim: use letters, digits and _, and start with no digit")
    with editor.editing("Rename", path):
        if (new := old.ReplaceName(name)) != old:
            if other := editor.stage.GetPrimAtPath(new):
                raise EditError(f"{new} is {'another' if other.IsActive() else 'a deleted'} prim: choose another name")
            _replace_originals(editor, {old: _copy(editor, old, new)})
    return str(new)


def reparent(editor: Editor, paths: Sequence[PrimPath], parent: PrimPath) -> list[str]:
    """The prims stay where they are in the world. One that is below another of them goes along with it."""
    group, olds = _new_parent(editor, parent).GetPath(), [editor.prim(path).GetPath() for path in paths]
    moves: dict[Sdf.Path, Sdf.Path] = {}
    with editor.history.step(f"Reparent {named(olds)}"):
        for old in Sdf.Path.RemoveDescendentPaths(olds):
            if group.HasPrefix(old):
                raise EditError(f"{old} cannot go under itself")
            if group != old.GetParentPath():
                moves[old] = _copy(editor, old, free_path(editor.stage, group, old.name))
        _replace_originals(editor, moves)
    return [str(_moved(old, moves)) for old in olds]


def group(editor: Editor, paths: Sequence[PrimPath], name: str = "Group") -> str:
    """Puts the prims under a new Xform, which lies under the ancestor that they share."""
    members = Sdf.Path.RemoveDescendentPaths([prim_path(path) for path in paths if str(path) != "/"])
    parent = members[0].GetParentPath() if members else Sdf.Path.absoluteRootPath
    for member in members:
        parent = parent.GetCommonPrefix(member)
    with editor.adding("Xform", parent, name) as prim:
        path = prim.GetPath()
        reparent(editor, members, path)
    return str(path)


def named(paths: Sequence[Sdf.Path]) -> str:
    """For the label of a step."""
    return str(paths[0].name) if len(paths) == 1 else f"{len(paths)} prims"


def _new_parent(editor: Editor, path: PrimPath) -> Usd.Prim:
    parent = editor.prim(path)
    if parent.IsInstance() or parent.IsInstanceProxy() or not parent.IsActive():
        raise EditError(f"nothing can be added to {path}, which is an instance or has been deleted")
    return parent


def _topmost_xformables(prim: Usd.Prim) -> list[Usd.Prim]:
    if prim.IsA(UsdGeom.Xformable):
        return [prim]
    return [each for child in prim.GetChildren() for each in _topmost_xformables(child)]


def _copy(editor: Editor, old: Sdf.Path, new: Sdf.Path) -> Sdf.Path:
    """In the same place in the world."""
    with editor.editing("Copy", old) as prim:
        transforms, parent = UsdGeom.XformCache(editor.time), editor.prim(new.GetParentPath())
        shifts = transforms.GetParentToWorldTransform(prim) != transforms.GetLocalToWorldTransform(parent)
        placed = _topmost_xformables(prim) if shifts else []
        worlds = {each.GetPath().ReplacePrefix(old, new): transforms.GetLocalToWorldTransform(each) for each in placed}
        source = copied(prim)
        editor.history.touch(editor.layer, new)
        with Sdf.ChangeBlock():
            Sdf.CreatePrimInLayer(editor.layer, new)
            Sdf.CopySpec(source, old, editor.layer, new)
        for path, world in worlds.items():
            editor.set_world_transform(path, world)
    return new


def _replace_originals(editor: Editor, moves: Moves) -> None:
    """By their copies. The stage is searched once for all of them."""
    if not moves:
        return
    _check_movable(editor.stage, moves)
    with Sdf.ChangeBlock():
        for layer, old in product((editor.layer, editor.stage.GetSessionLayer()), moves):
            if layer.GetPrimAtPath(old):
                editor.history.touch(layer, old)
                del layer.GetPrimAtPath(old.GetParentPath()).nameChildren[old.name]
    for old in filter(editor.stage.GetPrimAtPath, moves):
        editor.remove_node(old)
    _retarget(editor, moves)
    _rewrite_expressions(editor, moves)
    editor.history.runtime = _with_moved(editor.history.runtime, moves)


def _moved(path: Sdf.Path, moves: Moves) -> Sdf.Path:
    old = next((each for each in path.GetPrefixes() if each in moves), None)
    return path.ReplacePrefix(old, moves[old]) if old else path


def _check_movable(stage: Usd.Stage, moves: Moves) -> None:
    """What names a prim in a layer's metadata, or in an arc, cannot follow it."""
    for path, key in product(moves, ("defaultPrim", UsdRender.Tokens.renderSettingsPrimPath)):
        if f"/{(stage.GetMetadata(key) or '').lstrip('/')}/".startswith(f"{path}/"):
            raise EditError(f"{path} must keep its path, as the stage's {key} names it")
    own_layers = stage.GetLayerStack()
    for other in stage.TraverseAll():
        if other.HasAuthoredReferences() or other.HasAuthoredInherits() or other.HasAuthoredSpecializes():
            sources = {spec.path for spec in other.GetPrimStack() if spec.layer in own_layers} - {other.GetPath()}
            for source, path in product(sources, moves):
                if (path.HasPrefix(source) or source.HasPrefix(path)) and not other.GetPath().HasPrefix(path):
                    raise EditError(f"{path} must keep its path, as {other.GetPath()} is made from it")


def _retarget(editor: Editor, moves: Moves) -> None:
    """Has relationships and connections follow the prims that have moved."""
    root = editor.stage.GetPseudoRoot()
    # USD searches the stage in parallel, which spares most moves a visit to every property.
    has_targets, has_connections = (
        any(_moved(path, moves) != path for path in paths)
        for paths in (root.FindAllRelationshipTargetPaths(), root.FindAllAttributeConnectionPaths())
    )
    for prim in list(editor.stage.Traverse(Usd.PrimIsActive)) if has_targets or has_connections else ():
        links = [(each.GetTargets(), each.SetTargets) for each in prim.GetAuthoredRelationships()]
        if has_connections:
            links += [(each.GetConnections(), each.SetConnections) for each in prim.GetAuthoredAttributes()]
        for paths, author in links:
            if (followed := [_moved(path, moves) for path in paths]) != paths:
                with editor.editing("Retarget", prim.GetPath()):
                    author(followed)


def _rewrite_expressions(editor: Editor, moves: Moves) -> None:
    """Has collections, such as light links, follow the prims that their expressions name by path."""
    prims = editor.stage.Traverse(Usd.PrimIsActive)
    for collection in [each for prim in prims for each in Usd.CollectionAPI.GetAllCollections(prim)]:
        attribute = collection.GetMembershipExpressionAttr()
        if followed := (expression := attribute.Get()):
            for old, new in moves.items():
                followed = followed.ReplacePrefix(old, new)
            if followed != expression:
                editor.set_attribute(attribute.GetPath(), followed)


def _with_moved(runtime: RuntimeState, moves: Moves) -> RuntimeState:
    def moved(path: str) -> str:
        return str(_moved(Sdf.Path(path), moves))

    return replace(
        runtime,
        disabled=frozenset(map(moved, runtime.disabled)),
        overrides={(moved(path), name): value for (path, name), value in runtime.overrides.items()},
        solo=Solo(moved(runtime.solo.light), frozenset(map(moved, runtime.solo.others))) if runtime.solo else None,
    )
