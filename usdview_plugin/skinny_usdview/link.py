"""The Skinny renderer that usdview is running, in the stage's terms."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from pxr import Sdf

from skinny_core.editing.history import RuntimeState
from skinny_core.editing.runtime import RuntimeSync, shared_path
from skinny_core.live import Live
from skinny_core.scene.materials import Material
from skinny_core.scene.settings import SETTINGS, Value
from skinny_usdview.usdview import Usdview


class Link:
    def __init__(self, usdview: Usdview, live: Live | None, on_change: Callable[[], None]) -> None:
        self.live = live
        """None until it has drawn. Its settings can be changed even so, which may be the cure."""
        self._usdview = usdview
        self._on_change = on_change
        self._sync = RuntimeSync(usdview.model.stage, live.renderer) if live else None
        self._applied: object = None
        self._materials: dict[Sdf.Path, list[str]] = {}
        self._materials_version = -1

    def setting(self, name: str) -> Value:
        value: Value | None = self._usdview.viewport.GetRendererSetting(f"skinny:{name}")
        return SETTINGS[name].default if value is None else value

    def set_setting(self, name: str, value: object) -> None:
        self._usdview.set_renderer_setting(f"skinny:{name}", SETTINGS[name].parse(value))
        self._on_change()

    def restore(self, chosen: Mapping[str, Value]) -> None:
        """The settings of the delegate before this one, but for those that have been set since."""
        for name in chosen.keys() - (self.live.explicit.keys() if self.live else ()):
            # It is read first, as a delegate takes only a value that differs from the one it has shown.
            if self.setting(name) != chosen[name]:
                self.set_setting(name, chosen[name])

    def material(self, path: str) -> Material | None:
        """None for one that no shown prim is bound to, which the renderer has not read."""
        held = self._material_paths(path)
        return self.live.renderer.material(held[0]) if self.live and held else None

    def apply(self, state: RuntimeState) -> None:
        if not self.live or not self._sync or self._applied == (state, self.live.renderer.scene_version):
            return
        self._applied = (state, self.live.renderer.scene_version)
        if self._sync.apply(state, {path: self._material_paths(path) for path, _ in state.overrides}):
            self._usdview.redraw()

    def _material_paths(self, path: str) -> list[str]:
        """Hydra keeps the materials of instances and prototypes under paths of its own."""
        live, stage = self.live, self._usdview.model.stage
        if not live:
            return []
        if self._materials_version != live.renderer.scene_version:
            self._materials_version, self._materials = live.renderer.scene_version, defaultdict(list)
            for held in live.renderer.scene.materials:
                self._materials[shared_path(stage, live.stage_path(held))].append(held)
        return self._materials.get(shared_path(stage, path), [])
