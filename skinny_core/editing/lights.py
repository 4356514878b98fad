"""Edits what a light does: its inputs, links and filters, and solo. Each call is one undo step."""

import math
from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from pxr import Gf, Sdf, Usd, UsdLux

from skinny_core.editing.editor import Editor, PrimPath, asset_path, prim_path
from skinny_core.editing.errors import EditError
from skinny_core.editing.light_prims import NO_CONE, cone_angle, lights_of
from skinny_core.editing.nodes import is_editable
from skinny_core.editing.runtime_state import Solo
from skinny_core.editing.targets import frame_of, target_of

FILTER_INPUT = "inputs:ri:lightFilter:"
FILTER_ID = "lightFilter:shaderId"
_FLOAT, _FLAG = Sdf.ValueTypeNames.Float, Sdf.ValueTypeNames.Bool
_SHARED = {"width": (_FLOAT, 1.0), "height": (_FLOAT, 1.0), "density": (_FLOAT, 1.0), "invert": (_FLAG, False)}
FILTERS: dict[str, tuple[str, dict[str, tuple[Sdf.ValueTypeName, Any]]]] = {
    "BarnDoors": ("PxrBarnLightFilter", {**_SHARED, "radius": (_FLOAT, 0.5), "edge": (_FLOAT, 0.0)}),
    "Gobo": ("PxrCookieLightFilter", {"map": (Sdf.ValueTypeNames.Asset, ""), **_SHARED}),
}
"""The shader of each, and its main inputs with their types and fallbacks."""
_FILTER_PLACE = 0.5  # Of the way from the light to its target.
_SCHEMAS = {"shaping": UsdLux.ShapingAPI, "shadow": UsdLux.ShadowAPI}


class Link(StrEnum):
    """The collections of what a light shines on, and of what casts its shadows."""

    LIGHT = "lightLink"
    SHADOW = "shadowLink"


def add_hdri(editor: Editor, file: str | Path, parent: PrimPath = "/", name: str = "") -> str:
    """A dome light with that image, by default named after it. Returns its path."""
    with editor.history.step(f"Add {Path(file).name}"):
        path = editor.add_light("DomeLight", parent, name or Path(file).stem)
        editor.set_attribute(f"{path}.inputs:texture:file", asset_path(file))
    return path


def set_light_input(editor: Editor, path: PrimPath, name: str, value: Any) -> None:
    """By a name such as `shaping:ies:file`. It applies ShapingAPI or ShadowAPI if the input is one of theirs."""
    with editor.editing(f"Set {name} of", _light(editor, path).GetPath()) as prim:
        schema, cone = _SCHEMAS.get(name.partition(":")[0]), cone_angle(prim, editor.time)
        if schema and not prim.HasAPI(schema):
            schema.Apply(prim)
            if cone == NO_CONE != cone_angle(prim, editor.time):  # The schema's own cone is a hemisphere.
                UsdLux.ShapingAPI(prim).CreateShapingConeAngleAttr(NO_CONE)
        editor.set_attribute(f"{path}.inputs:{name}", value)


def link_collection(light: Usd.Prim, link: Link) -> Usd.CollectionAPI:
    return Usd.CollectionAPI(light, link.value)


def is_linked(light: Usd.Prim, link: Link, path: PrimPath) -> bool:
    """By the collection's includes and excludes."""
    return bool(link_collection(light, link).ComputeMembershipQuery().IsPathIncluded(Sdf.Path(path)))


def set_links(
    editor: Editor, light: PrimPath, link: Link, only: Iterable[PrimPath] = (), but: Iterable[PrimPath] = ()
) -> None:
    """Links the light to the prims `only`, or to all if there are none, and in either case not to the prims `but`."""
    includes, excludes = ([editor.prim(path).GetPath() for path in paths] for paths in (only, but))
    with editor.editing("Link", _light(editor, light).GetPath()) as prim:
        collection = link_collection(prim, link)
        collection.CreateIncludeRootAttr(not includes)
        collection.CreateIncludesRel().SetTargets(includes)
        collection.CreateExcludesRel().SetTargets(excludes)
        if (expression := collection.GetMembershipExpressionAttr()).HasAuthoredValue():
            expression.Set(Sdf.PathExpression())


def set_linked(editor: Editor, light: PrimPath, link: Link, path: PrimPath, linked: bool) -> None:
    """For one prim and all below it. The light's other links stay."""
    member = editor.prim(path).GetPath()
    with editor.editing(f"{'Link' if linked else 'Unlink'} {member.name} and", _light(editor, light).GetPath()) as prim:
        collection = link_collection(prim, link)
        if (
            collection.GetMembershipExpressionAttr().Get()
            and not collection.ComputeMembershipQuery().UsesPathExpansionRuleMap()
        ):
            raise EditError(f"{prim.GetName()} is linked by an expression: type its links to replace that")
        (collection.IncludePath if linked else collection.ExcludePath)(member)


def filters_of(light: Usd.Prim) -> list[Usd.Prim]:
    prims = map(light.GetStage().GetPrimAtPath, UsdLux.LightAPI(light).GetFiltersRel().GetTargets())
    return [prim for prim in prims if prim and prim.IsActive()]


def add_filter(editor: Editor, light: PrimPath, kind: str) -> str:
    """One of `FILTERS`, halfway from the light to its target. Returns its path."""
    if kind not in FILTERS:
        raise EditError(f"cannot add a {kind}: choose from {', '.join(FILTERS)}")
    owner, time = _light(editor, light), editor.time
    frame = frame_of(owner, time)
    distance = _FILTER_PLACE * (target_of(owner, time) - frame.ExtractTranslation()).GetLength()
    cone = cone_angle(owner, time)
    across = 2 * distance * math.tan(math.radians(cone if cone < 60 else 35))
    sizes = {"width": across, "height": across}
    if kind == "BarnDoors":
        sizes = {"width": across / 2, "height": across / 2, "radius": 0, "edge": across / 10}
    with editor.editing(f"Add {kind} to", light), editor.adding("LightFilter", light, kind) as prim:
        prim.GetAttribute(FILTER_ID).Set(FILTERS[kind][0])
        for name, size in sizes.items():
            editor.set_attribute(f"{prim.GetPath()}.{FILTER_INPUT}{name}", float(f"{size:.2g}"), _FLOAT)
        editor.set_world_transform(prim.GetPath(), Gf.Matrix4d().SetTranslate((0, 0, -distance)) * frame)
        UsdLux.LightAPI(owner).CreateFiltersRel().AddTarget(prim.GetPath())
    return str(prim.GetPath())


def remove_filter(editor: Editor, light: PrimPath, path: PrimPath) -> None:
    """Takes it off the light. One that lies under the light is deleted too."""
    target = prim_path(path)
    with editor.editing(f"Remove {target.name} from", _light(editor, light).GetPath()) as prim:
        UsdLux.LightAPI(prim).GetFiltersRel().RemoveTarget(target)
        if target.GetParentPath() == prim.GetPath():
            editor.remove_node(target)


def soloed(editor: Editor) -> str | None:
    solo = editor.history.runtime.solo
    return solo.light if solo else None


def set_solo(editor: Editor, path: PrimPath | None) -> None:
    """Switches all other lights off. None switches on again those that this switched off."""
    runtime = editor.history.runtime
    disabled, solo = runtime.disabled - (runtime.solo.others if runtime.solo else frozenset()), None
    if path is not None:
        light = _light(editor, path).GetPath()
        others = (each.GetPath() for each in lights_of(editor.stage) if is_editable(each))
        solo = Solo(str(light), frozenset(str(each) for each in others if not light.HasPrefix(each)) - disabled)
        disabled = (disabled | solo.others) - {solo.light}
    with editor.history.step(f"Solo {Sdf.Path(solo.light).name}" if solo else "End solo"):
        editor.history.runtime = replace(runtime, disabled=disabled, solo=solo)


def _light(editor: Editor, path: PrimPath) -> Usd.Prim:
    prim = editor.prim(path)
    if not prim.HasAPI(UsdLux.LightAPI):
        raise EditError(f"{path} is not a light")
    return prim
