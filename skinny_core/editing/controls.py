"""The controls that a stage declares with `skinny:ui:*` attributes, and what each is bound to."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from pxr import Sdf, Usd, UsdShade

from skinny_core.editing.fields import SCALAR_KINDS, Kind, kind_of
from skinny_core.editing.node_types import is_materialx
from skinny_core.editing.nodes import SHOWN, is_editable
from skinny_core.editing.shading import surface_of
from skinny_core.scene.materials import DIRECTIONS, PARAMETERS
from skinny_core.scene.settings import SETTINGS

PREFIX = "skinny:ui:"

_NUMBERS = (Kind.NUMBER, Kind.INTEGER)
# What each type of control can drive.
_DRIVES = {
    "slider": _NUMBERS,
    "toggle": (Kind.TOGGLE, *_NUMBERS),
    "combo": (Kind.TEXT, *_NUMBERS),
    "color": (Kind.COLOR,),
}
_PREVIEW_INPUTS = {
    "diffuseColor": "base_color",
    "roughness": "specular_roughness",
    "metallic": "base_metalness",
    "ior": "specular_ior",
    "opacity": "base_opacity",
    "emissiveColor": "emission_color",
    "clearcoat": "coat_weight",
    "clearcoatRoughness": "coat_roughness",
}


@dataclass(frozen=True)
class ControlSpec:
    path: str
    type: str
    target: str
    label: str
    span: tuple[float, float] = (0.0, 1.0)
    choices: tuple[str, ...] = ()
    default: Any = None
    order: float = 0.0


@dataclass(frozen=True)
class ControlBinding:
    """What a control drives: a setting, a material's parameter or attributes. With a `problem`, nothing."""

    kind: Kind = Kind.NUMBER
    """Of the value that is driven."""
    setting: str = ""
    override: tuple[str, str] | None = None
    attributes: tuple[tuple[Sdf.Path, Sdf.ValueTypeName, Any], ...] = ()
    """The path, type and default of each, as it need not exist yet."""
    problem: str = ""


class _Unbound(Exception):
    pass


def extract_ui_controls(root: Usd.Stage | Usd.Prim) -> list[ControlSpec]:
    """Those of a stage, or at and below a prim, in their order."""
    top = root.GetPseudoRoot() if isinstance(root, Usd.Stage) else root
    prims = top.GetStage().Traverse() if top.IsPseudoRoot() else Usd.PrimRange(top)
    marker = f"{PREFIX}type"
    return _in_order(_spec(prim) for prim in prims if prim.HasProperty(marker))


class ControlIndex:
    """A stage's controls, kept up to date at a cost that follows what has changed."""

    def __init__(self, stage: Usd.Stage) -> None:
        self._stage = stage
        self._specs: list[ControlSpec] = []
        self._stale = {Sdf.Path.absoluteRootPath}
        self._bound: list[tuple[ControlSpec, ControlBinding]] = []

    def note(self, resynced: Iterable[Sdf.Path], changed: Iterable[Sdf.Path]) -> None:
        """Takes the paths of an ObjectsChanged notice."""
        self._stale.update(path for path in resynced if not path.IsPropertyPath())
        self._stale.update(path.GetPrimPath() for path in (*resynced, *changed) if path.name.startswith(PREFIX))

    def bound(self) -> list[tuple[ControlSpec, ControlBinding]]:
        if self._stale:
            roots, self._stale = self._stale, set()
            specs = [s for s in self._specs if roots.isdisjoint([Sdf.Path("/"), *Sdf.Path(s.path).GetPrefixes()])]
            for prim in filter(None, map(self._stage.GetPrimAtPath, Sdf.Path.RemoveDescendentPaths(list(roots)))):
                specs += extract_ui_controls(prim)
            self._specs = _in_order(specs)
            self._bound = list(zip(self._specs, resolve_control_bindings(self._specs, self._stage), strict=True))
        return self._bound


def _in_order(specs: Iterable[ControlSpec]) -> list[ControlSpec]:
    return sorted(specs, key=lambda spec: (spec.order, spec.path))


def resolve_control_binding(spec: ControlSpec, stage: Usd.Stage) -> ControlBinding:
    """Describes, and never writes."""
    return resolve_control_bindings([spec], stage)[0]


def resolve_control_bindings(specs: Iterable[ControlSpec], stage: Usd.Stage) -> list[ControlBinding]:
    """Searches the stage for materials at most once."""
    materials = cache(partial(_materials, stage))
    bindings = []
    for spec in specs:
        try:
            bindings.append(_checked(spec, _binding(spec.target, stage, materials)))
        except _Unbound as problem:
            bindings.append(ControlBinding(problem=str(problem)))
    return bindings


def _spec(prim: Usd.Prim) -> ControlSpec:
    attributes = (a for a in prim.GetAuthoredPropertiesInNamespace(PREFIX) if isinstance(a, Usd.Attribute))
    values = {a.GetBaseName(): value for a in attributes if (value := a.Get()) is not None}
    choices = values.get("choices", ())
    if not isinstance(choices, Iterable) or isinstance(choices, str):
        choices = str(choices).split(",")
    return ControlSpec(
        str(prim.GetPath()),
        str(values.get("type", "")).strip().lower(),
        str(values.get("target", "")).strip(),
        str(values.get("label") or prim.GetName()),
        (_number(values, "min", 0.0), _number(values, "max", 1.0)),
        tuple(str(choice).strip() for choice in choices),
        values.get("default"),
        _number(values, "order", 0.0),
    )


def _number(values: Mapping[str, Any], name: str, fallback: float) -> float:
    value = values.get(name)
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else fallback


def _checked(spec: ControlSpec, binding: ControlBinding) -> ControlBinding:
    if spec.type not in _DRIVES:
        raise _Unbound(f"its type is {spec.type!r}, not one of {', '.join(_DRIVES)}")
    if binding.kind not in _DRIVES[spec.type]:
        raise _Unbound(f"a {spec.type} cannot drive {spec.target}, which is a {binding.kind.name.lower()}")
    if spec.type == "slider" and not spec.span[0] < spec.span[1]:
        raise _Unbound("its min is not below its max")
    if spec.type == "combo" and not spec.choices:
        raise _Unbound("it has no choices")
    return binding


def _binding(target: str, stage: Usd.Stage, materials: Callable[[], list[UsdShade.Material]]) -> ControlBinding:
    scheme, _, rest = target.partition(":")
    if scheme == "renderer":
        if rest not in SETTINGS:
            raise _Unbound(f"there is no setting {rest!r}")
        return ControlBinding(SCALAR_KINDS[type(SETTINGS[rest].default)], setting=rest)
    if scheme == "usd":
        attribute = Sdf.Path.IsValidPathString(rest) and rest.startswith("/") and stage.GetAttributeAtPath(rest)
        if not attribute:
            raise _Unbound(f"there is no attribute {rest}")
        return _on_attributes([(attribute.GetPath(), attribute.GetTypeName(), None)], stage)
    if scheme == "material":
        name, _, wanted = rest.partition(":")
        return _on_material(_material_named(name, materials()), wanted)
    if scheme == "mtlx":
        surfaces = ((material, surface_of(material)) for material in materials() if is_editable(material.GetPrim()))
        inputs = [_input(material, rest) for material, surface in surfaces if surface and is_materialx(surface.kind)]
        if not any(inputs):
            raise _Unbound(f"no MaterialX material has an input {rest!r}")
        return _on_attributes(list(filter(None, inputs)), stage)
    raise _Unbound(f"its target {target!r} does not start with renderer:, mtlx:, material: or usd:")


def _materials(stage: Usd.Stage) -> list[UsdShade.Material]:
    return [UsdShade.Material(prim) for prim in stage.Traverse(SHOWN) if prim.GetTypeName() == "Material"]


def _material_named(name: str, materials: list[UsdShade.Material]) -> UsdShade.Material:
    found = [material for material in materials if name in (str(material.GetPath()), material.GetPath().name)]
    if not found:
        raise _Unbound(f"there is no material {name}")
    if len(found) > 1:
        raise _Unbound(f"{len(found)} materials are named {name}: give a path, such as {found[0].GetPath()}")
    return found[0]


def _on_material(material: UsdShade.Material, name: str) -> ControlBinding:
    parameter = _PREVIEW_INPUTS.get(name, name)
    if parameter in PARAMETERS and parameter not in DIRECTIONS:
        kind = Kind.COLOR if len(PARAMETERS[parameter]) == 3 else Kind.NUMBER
        return ControlBinding(kind, override=(str(material.GetPath()), parameter))
    if found := _input(material, name):
        return _on_attributes([found], material.GetPrim().GetStage())
    raise _Unbound(f"{material.GetPath()} has no input {name!r}")


def _input(material: UsdShade.Material, name: str) -> tuple[Sdf.Path, Sdf.ValueTypeName, Any] | None:
    """The material's own input of that name, or else its surface's unless a wire drives it."""
    if Sdf.Path.IsValidNamespacedIdentifier(name) and (own := material.GetInput(name)):
        return own.GetAttr().GetPath(), own.GetTypeName(), None
    surface = surface_of(material)
    ports = (port for port in (surface.inputs if surface else ()) if port.name == name and not port.source)
    return next(((port.path, port.type.type_name, port.type.default) for port in ports), None)


def _on_attributes(attributes: list[tuple[Sdf.Path, Sdf.ValueTypeName, Any]], stage: Usd.Stage) -> ControlBinding:
    path, type_name, _ = attributes[0]
    kind = kind_of(type_name)
    if kind is None:
        raise _Unbound(f"{path} is a {type_name}, which no control can drive")
    if not is_editable(stage.GetPrimAtPath(path.GetPrimPath())):
        raise _Unbound(f"{path} is part of an instance")
    is_triple = kind == Kind.VECTOR and len(type_name.defaultValue) == 3
    alike = tuple(attribute for attribute in attributes if attribute[1].type == type_name.type)
    return ControlBinding(Kind.COLOR if is_triple else kind, attributes=alike)
