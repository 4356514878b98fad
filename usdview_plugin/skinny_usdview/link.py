"""The Skinny renderer that usdview is running, in the stage's terms."""

from collections.abc import Mapping

from skinny_core.app.live import Live
from skinny_core.editing.renderer_fields import Controllable, Menus
from skinny_core.editing.runtime import shared_path
from skinny_core.editing.runtime_state import RuntimeState
from skinny_core.scene.materials import Material
from skinny_core.scene.settings import Value
from skinny_usdview.usdview import Usdview


class Link(Controllable):
    def __init__(self, usdview: Usdview, live: Live | None) -> None:
        self.live = live
        """None until there is a delegate."""
        self._usdview = usdview
        self._sent: Mapping[str, Value] = {}

    def setting(self, name: str) -> Value:
        value: Value | None = self._usdview.viewport.GetRendererSetting(f"skinny:{name}")
        return super().setting(name) if value is None else value

    def material(self, path: str) -> Material | None:
        """None for one that no shown prim is bound to, which the renderer has not read."""
        copies = self.copies_of(path)
        return self.live.material(copies[0]) if self.live and copies else None

    def menus(self) -> Menus | None:
        return self.live.menus() if self.live and "update" in self.live.status else None

    def copies_of(self, material: str) -> list[str]:
        """The paths by which the worker knows a material. For one in a prototype, they lie in any of its instances."""
        stage = self._usdview.model.stage
        if not (self.live and material):
            return []
        if (shared := shared_path(stage, material)) == material:
            return [material]
        return [path for path in self.live.materials() if shared_path(stage, path) == shared]

    def take_settings_from_elsewhere(self) -> dict[str, Value]:
        """Those that have been changed in usdview's own menu, or by a script. They will not be sent back."""
        changed = dict(self.live.chosen_settings.items() - self._sent.items()) if self.live else {}
        self._sent = {**self._sent, **changed}
        return changed

    def apply(self, state: RuntimeState) -> None:
        for name in dict(state.settings.items() ^ self._sent.items()):
            self._usdview.set_renderer_setting(f"skinny:{name}", state.settings.get(name))
        self._sent = state.settings
        overrides = [(copy, name, x) for (path, name), x in state.overrides.items() for copy in self.copies_of(path)]
        mix = {group: tuple(level) for group, level in state.mix.items()}
        if self.live and self.live.tell(disabled=state.disabled, overrides=overrides, mix=mix):
            self._usdview.redraw()
