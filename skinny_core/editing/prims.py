"""Searches a stage's prims, and says which of them show, and to which rays."""

from itertools import islice

from pxr import Sdf, Usd, UsdGeom

from skinny_core.editing.editor import Editor, PrimPath
from skinny_core.editing.errors import EditError
from skinny_core.editing.nodes import SHOWN, Role, add_parent, role_of
from skinny_core.editing.runtime_state import RuntimeState

RAY_FLAGS = {
    **{f"visibility:{ray}": True for ray in ("camera", "shadow", "diffuse", "specular", "transmission")},
    **{"holdout": False, "shadowCatcher": False},
}
"""The `skinny:` primvars that say how rays treat a prim, with their fallbacks."""


def find_prims(stage: Usd.Stage, text: str, most: int) -> list[Usd.Prim]:
    """The first with each word of `text` in their name or type, in any case. A word with a / is sought in paths."""
    words = text.casefold().split()

    def matches(prim: Usd.Prim) -> bool:
        own = f"{prim.GetName()} {prim.GetTypeName()}".casefold()
        return all(word in (str(prim.GetPath()).casefold() if "/" in word else own) for word in words)

    return list(islice(filter(matches, stage.Traverse(SHOWN)), most))


def rig_parent(selected: Usd.Prim) -> Sdf.Path:
    """Where a new light or camera goes: in a selected group, or beside a selected light or camera.

    With geometry selected it goes at the root, as it should not move and hide with that geometry's group.
    """
    parent = add_parent(selected)
    is_meant = parent == selected.GetPath() or role_of(selected) in (Role.LIGHT, Role.CAMERA)
    return parent if is_meant else Sdf.Path.absoluteRootPath


def is_shown(prim: Usd.Prim, runtime: RuntimeState, time: Usd.TimeCode) -> bool:
    """Not if it or an ancestor is invisible at that time, or is switched off."""
    is_invisible = UsdGeom.Imageable(prim).ComputeVisibility(time) == UsdGeom.Tokens.invisible
    return not is_invisible and runtime.disabled.isdisjoint(map(str, prim.GetPath().GetPrefixes()))


def ray_flag(prim: Usd.Prim, flag: str, time: Usd.TimeCode) -> bool:
    """Its own, or that which it inherits."""
    primvar = UsdGeom.PrimvarsAPI(prim).FindPrimvarWithInheritance(f"skinny:{flag}")
    value = primvar.Get(time) if primvar else None
    return bool(value) if isinstance(value, int | float) else RAY_FLAGS[flag]


def set_ray_flag(editor: Editor, path: PrimPath, flag: str, value: bool) -> None:
    """One of `RAY_FLAGS`, for a prim and for all below it that have none of their own."""
    if flag not in RAY_FLAGS:
        raise EditError(f"there is no ray flag {flag!r}: choose from {', '.join(RAY_FLAGS)}")
    editor.set_attribute(f"{editor.prim(path).GetPath()}.primvars:skinny:{flag}", bool(value), Sdf.ValueTypeNames.Bool)


def variant_sets_above(prim: Usd.Prim) -> list[Usd.VariantSet]:
    """Its own, and then those of its ancestors: a click selects a mesh, and the variants are its asset's."""
    lineage = map(prim.GetStage().GetPrimAtPath, reversed(prim.GetPath().GetPrefixes()))
    owners = (each for each in lineage if not each.IsInstanceProxy())
    return [owner.GetVariantSet(name) for owner in owners for name in owner.GetVariantSets().GetNames()]
