"""The scene graph: the stage's prims as a tree to browse, and what may be done to each."""

from dataclasses import dataclass
from enum import StrEnum

from pxr import Sdf, Tf, Usd, UsdGeom, UsdLux, UsdShade

from skinny_core.editing.runtime_state import RuntimeState
from skinny_core.editing.session_layer import is_hidden
from skinny_core.scene.fallback import SKY_PATH, SUN_PATH

SHOWN = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimIsDefined & ~Usd.PrimIsAbstract)
FALLBACK_LIGHTS = {SUN_PATH: "DistantLight", SKY_PATH: "DomeLight"}
"""The type of each."""


class Role(StrEnum):
    GROUP = "group"
    SHAPE = "shape"
    LIGHT = "light"
    CAMERA = "camera"
    MATERIAL = "material"
    OTHER = "other"


_TOGGLED = (Role.GROUP, Role.SHAPE, Role.LIGHT)


@dataclass(frozen=True)
class Node:
    path: str
    name: str
    type_name: str
    role: Role
    enabled: bool | None
    """Not so if it is switched off or hidden. None: it has no toggle."""
    editable: bool
    """Not so a fallback light, nor a prim inside an instance."""


def role_of(prim: Usd.Prim) -> Role:
    if prim.IsA(UsdGeom.Gprim) or prim.IsA(UsdGeom.PointInstancer):
        return Role.SHAPE
    if prim.HasAPI(UsdLux.LightAPI):
        return Role.LIGHT
    if prim.IsA(UsdGeom.Camera):
        return Role.CAMERA
    if prim.IsA(UsdShade.Material):
        return Role.MATERIAL
    return Role.GROUP if prim.IsA(UsdGeom.Imageable) or not prim.GetTypeName() else Role.OTHER


def node_of(prim: Usd.Prim, runtime: RuntimeState) -> Node:
    path, role, editable = str(prim.GetPath()), role_of(prim), is_editable(prim)
    toggles = editable and role in _TOGGLED
    enabled = not (path in runtime.disabled or is_hidden(prim)) if toggles else None
    return Node(path, prim.GetName(), prim.GetTypeName(), role, enabled, editable)


def fallback_nodes(runtime: RuntimeState) -> list[Node]:
    return [
        Node(path, f"Fallback {Sdf.Path(path).name.lower()}", kind, Role.LIGHT, path not in runtime.disabled, False)
        for path, kind in FALLBACK_LIGHTS.items()
    ]


def is_editable(prim: Usd.Prim) -> bool:
    return bool(prim) and not (prim.IsPseudoRoot() or prim.IsInstanceProxy() or prim.IsInPrototype())


def visibility_holders(prim: Usd.Prim) -> list[Usd.Prim]:
    """Those whose visibility hides a prim: itself and, as that of a prim with no type counts for nothing, its children.

    There are none for a fallback light, a part of an instance, or a PointInstancer's prototype.
    """
    if not is_editable(prim):
        return []
    path, holders = prim.GetPath(), [prim]
    for holder in holders:
        if not holder.GetTypeName():
            holders += [child for child in holder.GetFilteredChildren(SHOWN) if role_of(child) in _TOGGLED]
    instancers = filter(None, (UsdGeom.PointInstancer.Get(prim.GetStage(), each) for each in path.GetPrefixes()[:-1]))
    prototypes = (target for instancer in instancers for target in instancer.GetPrototypesRel().GetTargets())
    return holders if all(map(is_editable, holders)) and not any(each.HasPrefix(path) for each in prototypes) else []


def editable_ancestor(prim: Usd.Prim) -> Usd.Prim:
    """The prim itself, or the instance that it is part of."""
    while prim.IsInstanceProxy():
        prim = prim.GetParent()
    return prim


def add_parent(prim: Usd.Prim) -> Sdf.Path:
    """Where new prims go while that one is selected: in the nearest group that is not part of an asset."""
    parent = Sdf.Path.absoluteRootPath
    for path in prim.GetPath().GetPrefixes():
        group = prim.GetStage().GetPrimAtPath(path)
        is_asset = group.HasAuthoredReferences() or group.HasAuthoredPayloads() or group.IsInstance()
        if role_of(group) != Role.GROUP or is_asset or not is_editable(group):
            break
        parent = path
    return parent


def free_path(stage: Usd.Stage, parent: Sdf.Path, name: str) -> Sdf.Path:
    """A child's path that no prim has, with a name like that one."""
    name = Tf.MakeValidIdentifier(name if name[:1].isalpha() else f"_{name}")
    path, number = parent.AppendChild(name), 1
    while stage.GetPrimAtPath(path):
        number += 1
        path = parent.AppendChild(f"{name}_{number}")
    return path


def material_of(prim: Usd.Prim, most_searched: int = 64) -> UsdShade.Material | None:
    """The material that the prim is or is part of, or else the first that is bound to it or just below it."""
    for path in reversed(prim.GetPath().GetPrefixes()):
        if material := UsdShade.Material(prim.GetStage().GetPrimAtPath(path)):
            return material
    if prim.IsPseudoRoot():
        return None
    for member, _ in zip(Usd.PrimRange(prim, SHOWN), range(most_searched), strict=False):
        if member.IsA(UsdGeom.Gprim) or member.IsA(UsdGeom.Subset):
            material, _ = UsdShade.MaterialBindingAPI(member).ComputeBoundMaterial(UsdShade.Tokens.full)
            if material:
                return material
    return None
