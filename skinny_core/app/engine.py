"""Ties intake to the renderer, for the Hydra delegate and the stage source alike."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING, Any

from skinny_core.app.metering import exposure_scale_for, metering_settings, metering_view
from skinny_core.editing.runtime_state import RuntimeState
from skinny_core.intake.records import Asset, Batch
from skinny_core.intake.translate.furnace import furnace_ball
from skinny_core.intake.translate.intake import Intake
from skinny_core.output.display import check_display_names
from skinny_core.render.gpu.device import open_gpu
from skinny_core.render.gpu.yielding import give_way
from skinny_core.render.renderer import Renderer
from skinny_core.scene.materials import Material, authored_material
from skinny_core.scene.objects import InstanceNames
from skinny_core.scene.problems import Problem, Report, SkinnyError
from skinny_core.scene.settings import Settings, parse_settings, resolve_settings
from skinny_core.scene.updates import SceneUpdate, StageInfo, TimeSample
from skinny_core.scene.view import MATTES, View

if TYPE_CHECKING:
    from pxr import Usd

    from skinny_core.editing.runtime import RuntimeSync

_SECONDS_BETWEEN_FILE_CHECKS = 1.0
_SECONDS_BEFORE_STREAMING = 0.3
"""What loads within this appears at once. Instalments then come as far apart as the load is old, as each rebuilds."""
_SECONDS_OF_LOADING_IN_A_STEP = 0.03
_SHARE_FOR_FILE_CHECKS = 0.02
"""Of the time, at most, goes to looking for changed files while a picture is under way."""


class Engine:
    def __init__(
        self,
        settings: Mapping[str, object],
        report: Report,
        interactive: bool = False,
        stage_path: Callable[[str], str] = str,
        is_viewport: bool = False,
    ) -> None:
        """`settings` are those set explicitly, which beat the stage's. An `interactive` process has windows, and
        shows geometry as it loads.
        """
        self._explicit = _checked(settings)
        self._from_stage: dict[str, object] = {}
        self._runtime = RuntimeState()
        self._sync: RuntimeSync | None = None
        self._report = report
        self.stage_path = stage_path
        """From a record's path to where a user finds that prim."""
        self.matte_name: Callable[[str], str] | None = None
        """From a prim's path to what Cryptomattes call it, if not by that path."""
        self._furnace_name = ""
        """The setting as it was last acted on."""
        self._in_furnace: tuple[str, Material] | None = None
        self.asset_paths: set[str] = set()
        """The textures and other assets named so far, resolved. That of a UDIM set holds `<UDIM>`."""
        self._next_file_check = 0.0
        self._is_interactive = interactive
        self._load_began = self._next_instalment = 0.0
        self._lacks_first_picture = True
        """Of the scene, or of a large part that has joined it."""
        self._models: frozenset[str] = frozenset()
        self.exposures: dict[str | None, float] = {}
        """What automatic exposure has found, by camera."""
        self.intake = Intake(self.stage_path)
        if interactive:
            give_way(open_gpu(self.settings.device))
        self.renderer = Renderer(self.settings, is_viewport or interactive)

    @property
    def settings(self) -> Settings:
        return self._settings_over(self._from_stage)

    @property
    def waiting_for(self) -> str:
        """What the picture still lacks, in words for a viewport. Empty when that is only samples."""
        if count := self.intake.pending_count:
            return f"Loading geometry: {count:,} to go"
        if self.renderer.is_compiling:
            return "Compiling shaders"
        if self._lacks_first_picture and not self.renderer.picture_is_current:
            return (
                "Compiling shaders"
                if open_gpu(self.renderer.settings.device).background.is_busy
                else "Building the scene"
            )
        return "Loading textures" if self.renderer.is_loading_textures else ""

    def configure(self, settings: Mapping[str, object]) -> None:
        self._explicit = _checked(settings)
        self.renderer.configure(self.settings)

    def set_runtime(self, stage: "Usd.Stage | None", state: RuntimeState) -> None:
        """It holds for prims that come later too. Its settings beat the stage's, and yield to explicit ones."""
        from skinny_core.editing.runtime import RuntimeSync  # Most of USD, which a worker may never need.

        self._runtime, self._sync = state, self._sync or RuntimeSync(stage, self.renderer, self.stage_path)
        self._sync.apply(state)
        self.renderer.configure(self.settings)

    def furnace_for(self, info: StageInfo) -> str:
        """What the setting will be once that has been fed."""
        from_stage = {name: value for name, value in info.settings.items() if name == "furnace"}
        return self._settings_over(from_stage).furnace

    def feed(self, batch: Batch, purposes: frozenset[str] | None = None, streams: bool = False) -> None:
        """Prims of other `purposes` are left unmade until they are asked for.

        If it `streams`, as an interactive engine always does, `advance` makes the geometry of a slow load bit by bit.
        """
        self.asset_paths.update(_asset_paths(batch))
        if batch.info:
            self._check_metadata(batch.info)
            self._take_stage_settings(batch.info.settings)
        self.intake.configure(self.renderer.settings)
        self._files_changed()
        was_loading = self.intake.pending_count
        self._apply(self.intake.ingest(batch, stream=streams or self._is_interactive, purposes=purposes))
        if self.intake.pending_count and not was_loading:
            self._load_began = self._next_instalment = monotonic()
            self._load(_SECONDS_BEFORE_STREAMING)
            self._lacks_first_picture |= self.renderer.is_loading

    def feed_nothing(self) -> None:
        """Says that the stage is as it was, so that its changed files, and settings on how it is read, take effect."""
        if self.intake.configure(self.renderer.settings) | self._files_changed():
            self._apply(self.intake.refresh())
        elif self.renderer.settings.furnace != self._furnace_name:
            self._tend_furnace()

    def set_view(self, view: View) -> None:
        self.renderer.set_view(view)
        if self.intake.provide_for(view):
            self._apply(self.intake.refresh())
        self._name_mattes()

    def metered(self, view: View, camera: str | None = None) -> View:
        """With automatic exposure, if that is on. A camera keeps its first, so that a sequence does not flicker."""
        settings = self.renderer.settings
        if not settings.auto_exposure:
            self.exposures.clear()
            return view
        if camera not in self.exposures:
            self.renderer.configure(metering_settings(settings))
            try:
                self.set_view(metering_view(view))
                self.finish()
                color = self.renderer.image("color")
            finally:
                self.renderer.configure(settings)
            self.exposures[camera] = (color is not None and exposure_scale_for(color)) or view.camera.exposure_scale
        return replace(view, camera=replace(view.camera, exposure_scale=self.exposures[camera]))

    def set_models(self, paths: frozenset[str]) -> None:
        """Those that the Cryptomatte by asset tells apart."""
        if paths != self._models:
            self._models, self.renderer.matte_names = paths, {}
            self._name_mattes()

    def advance(self) -> bool:
        """Keeps the device at work, and hardly waits. True when there is a newer picture."""
        if self.intake.pending_count:
            self._load(_SECONDS_OF_LOADING_IN_A_STEP)
        newer = self.renderer.advance()
        self._lacks_first_picture &= not self.renderer.picture_is_current
        self._take_problems()
        return newer

    def finish(self, progress: Callable[[float], None] | None = None) -> None:
        """Renders every sample. `progress` is told the fraction done."""
        if self.intake.pending_count:
            self._load(None)
        for fraction in self.renderer.steps():
            if progress:
                progress(fraction)
            if self.intake.images.has_failures:
                break
        if self._take_problems():
            self.finish(progress)

    def close(self) -> None:
        self.renderer.close()
        self.intake.close()
        self.intake = Intake(self.stage_path)

    def _load(self, seconds: float | None) -> None:
        self.intake.make_pending(seconds)
        if not self.intake.pending_count or monotonic() >= self._next_instalment:
            self._apply(self.intake.take_update())
            self._next_instalment = 2 * monotonic() - self._load_began

    def _files_changed(self) -> bool:
        """It looks whenever the picture is finished, and now and then while it is not."""
        start = monotonic()
        if start < self._next_file_check and not self.renderer.converged:
            return False
        changed = self.intake.check_files()
        self._next_file_check = start + max(
            _SECONDS_BETWEEN_FILE_CHECKS, (monotonic() - start) / _SHARE_FOR_FILE_CHECKS
        )
        return changed

    def _settings_over(self, from_stage: Mapping[str, object]) -> Settings:
        return resolve_settings({**self._runtime.settings, **self._explicit}, from_stage)

    def _apply(self, change: SceneUpdate | TimeSample) -> None:
        self.renderer.is_loading = bool(self.intake.pending_count)
        self.asset_paths |= self.intake.images.files.found
        for problem in change.scene.problems if isinstance(change, SceneUpdate) else change.problems:
            self._report(problem)
        if isinstance(change, SceneUpdate):
            self.renderer.apply_scene_update(change)
        else:
            self.renderer.apply_time_sample(change)
        if self._sync:
            self._sync.apply(self._runtime)
        if isinstance(change, SceneUpdate) or change.objects:
            self.renderer.matte_names = {}
        self._name_mattes()
        self._tend_furnace()

    def _take_problems(self) -> bool:
        """True if there were graphs that did not compile or damaged images, which their prims now do without."""
        for problem in self.renderer.take_problems():
            self._report(problem)
        bad_graphs = self.renderer.take_bad_graphs()
        for problem in bad_graphs:
            self._apply(self.intake.reject_surface(problem))
        if has_bad_images := self.intake.check_images():
            self._apply(self.intake.refresh())
        return bool(bad_graphs) or has_bad_images

    def _name_mattes(self) -> None:
        """Only for a view that has any, as there may be a name for each instance."""
        renderer = self.renderer
        if renderer.view and not renderer.view.aovs.isdisjoint(MATTES) and not renderer.matte_names:
            objects = renderer.scene.objects
            paths = {*objects, *(path for obj in objects.values() for path in obj.materials if path)}
            names = {path: InstanceNames.only(self.stage_path(authored_material(path))) for path in paths}
            names |= self.intake.name_instances(self.stage_path)
            if rename := self.matte_name:
                names = {path: replace(each, names=list(map(rename, each.names))) for path, each in names.items()}
            renderer.matte_names = dict.fromkeys(MATTES, names)
            if self._models:
                assets = {path: names[path].by_model(self._models) for path in objects}
                renderer.matte_names["cryptoAsset"] = assets

    def _tend_furnace(self) -> None:
        name = self.renderer.settings.furnace
        paths = self.intake.materials.find(name) if name else []
        if name and len(paths) != 1 and (name != self._furnace_name or (self._in_furnace and not paths)):
            fault = f"{len(paths)} materials, so {paths[0]} is shown" if paths else "no material, so the stage is shown"
            self._report(Problem("the setting furnace", f"{name!r} is the path or name of {fault}"))
        if paths and (update := self.intake.require_material(paths[0])):
            self.renderer.apply_scene_update(update)
            for problem in update.scene.problems:
                self._report(problem)
        shown = (paths[0], self.renderer.material(paths[0])) if paths else None
        if shown != self._in_furnace:
            self.renderer.set_furnace(furnace_ball(*shown) if shown else None)
        self._furnace_name, self._in_furnace = name, shown

    def _check_metadata(self, info: StageInfo) -> None:
        repaired = info.repaired()
        for name, authored, used in (
            ("metersPerUnit", info.meters_per_unit, repaired.meters_per_unit),
            ("upAxis", info.up_axis, repaired.up_axis),
        ):
            if authored != used:
                self._report(Problem("the stage", f"its {name} cannot be {authored!r}; {used} is used"))

    def _take_stage_settings(self, settings: Mapping[str, object]) -> None:
        self._from_stage = {}
        for name, value in settings.items():
            try:
                self._from_stage |= parse_settings({name: value})
            except SkinnyError as error:
                self._report(Problem("the stage's render settings", f"skinny:{name} is ignored, as {error}"))
        self.renderer.configure(self.settings)


def _checked(settings: Mapping[str, object]) -> dict[str, Any]:
    parsed = parse_settings(settings)
    check_display_names(parsed)
    return parsed


def _asset_paths(batch: Batch) -> Iterator[str]:
    for _, attributes in batch.records.values():
        network = attributes.get("network")
        nodes = network.nodes.values() if network else ()
        for parameters in (attributes.get("parameters"), attributes.get("light"), *(node.parameters for node in nodes)):
            if parameters:
                yield from (value.resolved for value in parameters.values() if isinstance(value, Asset))
