"""Hands an editor's runtime state to a live renderer."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from pxr import Sdf, Usd, UsdGeom

from skinny_core.editing.history import History
from skinny_core.editing.nodes import FALLBACK_LIGHTS, editable_ancestor
from skinny_core.editing.runtime_state import RuntimeState
from skinny_core.editing.session_layer import SWITCHED_OFF, attach_sublayer, hide_in
from skinny_core.scene.light_mix import Level
from skinny_core.scene.materials import Constant
from skinny_core.scene.updates import Scene


class Switchable(Protocol):
    """What runtime state needs of a renderer, whose paths may differ from the stage's."""

    scene_version: int

    @property
    def scene(self) -> Scene: ...

    def set_enabled(self, path: str, enabled: bool) -> None: ...

    def override_material(self, path: str, name: str, value: Constant | None) -> None: ...

    def set_light_mix(self, mix: Mapping[str, Level]) -> None: ...


class RuntimeSync:
    """For one renderer. Without a stage, an override reaches only the copies that `stage_path` gives its path."""

    def __init__(self, stage: Usd.Stage | None, renderer: Switchable, stage_path: Callable[[str], str]) -> None:
        self._stage_path = stage_path
        self._renderer = renderer
        self._stage = stage
        self._applied: object = None
        self._disabled: set[str] = set()
        self._overrides: dict[tuple[str, str], Constant] = {}
        self._mix: Mapping[str, Level] = {}
        self._materials: dict[Sdf.Path, list[str]] = {}
        self._materials_version = -1

    def apply(self, state: RuntimeState) -> bool:
        """After a change to the state or to the renderer's scene. True if anything changed."""
        if self._applied == (state, self._renderer.scene_version):
            return False
        self._applied = state, self._renderer.scene_version
        disabled = self._records_below(state.disabled) if state.disabled else set()
        overrides = {
            (held, name): value for (path, name), value in state.overrides.items() for held in self.copies_of(path)
        }
        toggled = disabled ^ self._disabled
        changed = {key for key, _ in overrides.items() ^ self._overrides.items()}
        for path in toggled:
            self._renderer.set_enabled(path, path not in disabled)
        for key in changed:
            self._renderer.override_material(*key, overrides.get(key))
        self._renderer.set_light_mix(state.mix)
        is_remixed = state.mix != self._mix
        self._disabled, self._overrides, self._mix = disabled, overrides, state.mix
        return bool(toggled or changed or is_remixed)

    def copies_of(self, material: str) -> list[str]:
        """The renderer keeps the materials of instances and prototypes under paths of its own."""
        renderer = self._renderer
        if self._materials_version != renderer.scene_version:
            self._materials_version, self._materials = renderer.scene_version, defaultdict(list)
            for held in renderer.scene.materials:
                self._materials[shared_path(self._stage, self._stage_path(held))].append(held)
        return self._materials.get(shared_path(self._stage, material), [])

    def _records_below(self, prims: Iterable[str]) -> set[str]:
        """A space follows the path of a point instancer's prototype."""
        scene, starts = self._renderer.scene, tuple(path + following for path in prims for following in "/ ")
        below = (path for path in (*scene.objects, *scene.lights, *FALLBACK_LIGHTS) if f"{path}/".startswith(starts))
        return {path for path in below if not self._is_shared(path, starts)}

    def _is_shared(self, record: str, starts: tuple[str, ...]) -> bool:
        """What native instances share stays on, unless the outermost is a prototype that is switched off whole."""
        prim = self._stage and self._stage.GetPrimAtPath(record.partition(" ")[0])
        if not prim or not prim.IsInstanceProxy():
            return False
        instance = editable_ancestor(prim).GetPath()
        prototypes = (
            UsdGeom.PointInstancer.Get(self._stage, instancer).GetPrototypesRel().GetTargets()[int(number) :][:1]
            for instancer, number in re.findall(r" in (\S+)\[(\d+)\]", record)
            if UsdGeom.PointInstancer.Get(self._stage, instancer)
        )
        return not (f"{instance}/".startswith(starts) and [instance] in prototypes)


class InstanceHider:
    """Instances share the renderer's objects, so those switched off are hidden by a layer that is never saved."""

    def __init__(self, stage: Usd.Stage) -> None:
        self._stage = stage
        self._layer = Sdf.Layer.CreateAnonymous(SWITCHED_OFF)
        self._applied: object = None

    def apply(self, history: History) -> None:
        """An edit may make or unshare instances, so the layers' revision counts too."""
        state = history.runtime
        if (state.disabled, history.revision) == self._applied or (self._layer.empty and not state.disabled):
            return
        self._applied = state.disabled, history.revision
        wanted = Sdf.Layer.CreateAnonymous()
        for root in filter(None, map(self._stage.GetPrimAtPath, state.disabled)):
            for instance in filter(_draws_from_elsewhere, Usd.PrimRange(root, Usd.PrimIsActive)):
                hide_in(wanted, instance.GetPath())
        if not wanted.empty:
            attach_sublayer(self._stage, self._layer)
        self._layer.TransferContent(wanted)


def _draws_from_elsewhere(prim: Usd.Prim) -> bool:
    """Whether the renderer has its objects under other paths than its own."""
    if prim.IsA(UsdGeom.PointInstancer):
        prototypes = UsdGeom.PointInstancer(prim).GetPrototypesRel().GetTargets()
        return not all(path.HasPrefix(prim.GetPath()) for path in prototypes)
    return bool(prim.IsInstance())


def shared_path(stage: Usd.Stage | None, path: str) -> Sdf.Path:
    """The same for a prim in every instance of one prototype."""
    prim = stage and stage.GetPrimAtPath(path)
    return prim.GetPrimInPrototype().GetPath() if prim and prim.IsInstanceProxy() else Sdf.Path(path)
