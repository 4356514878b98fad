"""Ties intake to the renderer, for the Hydra delegate and the stage source alike."""

from collections.abc import Callable, Mapping

from skinny_core.intake.intake import Intake
from skinny_core.intake.records import Batch
from skinny_core.render.renderer import Renderer
from skinny_core.scene.problems import Problem, SkinnyError
from skinny_core.scene.settings import Settings, parse_settings, resolve_settings
from skinny_core.scene.updates import SceneUpdate


class Engine:
    def __init__(self, settings: Mapping[str, object], report: Callable[[Problem], None]) -> None:
        """`settings` are those set explicitly, which beat the stage's."""
        self._explicit = parse_settings(settings)
        self._from_stage: dict[str, object] = {}
        self._report = report
        self.intake = Intake()
        self.renderer = Renderer(self.settings, report)

    @property
    def settings(self) -> Settings:
        return resolve_settings(self._explicit, self._from_stage)

    def configure(self, settings: Mapping[str, object]) -> None:
        self._explicit = parse_settings(settings)
        self.renderer.configure(self.settings)

    def feed(self, batch: Batch, purposes: frozenset[str] | None = None) -> None:
        """Prims of other `purposes` are left unmade until they are asked for."""
        if batch.info:
            self._take_stage_settings(batch.info.settings)
        self.intake.images.texture_memory = self.settings.texture_memory
        change = self.intake.ingest(batch, purposes=purposes)
        if isinstance(change, SceneUpdate):
            self.renderer.apply_scene_update(change)
        else:
            self.renderer.apply_time_sample(change)

    def close(self) -> None:
        self.renderer.close()

    def _take_stage_settings(self, settings: Mapping[str, object]) -> None:
        self._from_stage = {}
        for name, value in settings.items():
            try:
                self._from_stage |= parse_settings({name: value})
            except SkinnyError as error:
                self._report(Problem("the stage's render settings", f"skinny:{name} is ignored, as {error}"))
        self.renderer.configure(self.settings)
