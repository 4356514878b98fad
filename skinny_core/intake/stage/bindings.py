"""Material bindings, resolved as `UsdShade.MaterialBindingAPI.ComputeBoundMaterial` does.

That call starts from nothing for each prim, and cannot say what its answer depends on or which instances share it.
"""

from typing import NamedTuple, TypeAlias

from skinny_core.intake.stage.collections import Collection, read_collection
from skinny_core.intake.stage.tracking import Prim

_PURPOSES = ("full", "", "preview")
"""In order of preference."""


class Binding(NamedTuple):
    purpose: str
    material: str
    beats_descendants: bool
    collection: Collection | None


Bindings: TypeAlias = tuple[tuple[Binding, ...], ...]
"""Those of a prim and of each ancestor that has any, nearest first; each prim's strongest first."""


def own_bindings(prim: Prim) -> tuple[Binding, ...]:
    direct, by_collection = [], []
    names = [name for name in prim.names if name.startswith("material:binding")]
    for name in names:
        targets = prim.targets(name)
        if not targets:
            continue
        strong = prim.usd.GetRelationship(name).GetMetadata("bindMaterialAs") == "strongerThanDescendants"
        match name.split(":")[2:], sorted(targets, key=lambda target: "." in target):
            case ["collection", *purpose, _], [material, collection] if "." in collection:
                members = prim.tracker.derive(read_collection, collection)
                by_collection.append(Binding(":".join(purpose), material, strong, members))
            case purpose, [material]:
                direct.append(Binding(":".join(purpose), material, strong, None))
    return (*by_collection, *direct)


def bound_material(bindings: Bindings, path: str) -> str:
    """The material's path; empty for none."""
    for purpose in _PURPOSES:
        material = ""
        for level in bindings:
            for binding in level:
                if binding.purpose != purpose or (material and not binding.beats_descendants):
                    continue
                if binding.collection is None or binding.collection.holds(path):
                    material = binding.material
                    break
        if material:
            return material
    return ""
