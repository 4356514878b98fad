"""The renderer: scene values in, progressive pictures out."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from skinny_core.render.film import denoising
from skinny_core.render.film.labels import Labels
from skinny_core.render.furnace import with_gain_marked
from skinny_core.render.gpu.device import open_gpu
from skinny_core.render.gpu.lock import device_lock
from skinny_core.render.gpu.physical import Physical
from skinny_core.render.job import RenderJob
from skinny_core.render.request import Request
from skinny_core.render.runner import JobRunner
from skinny_core.render.startup import order_common_kernels
from skinny_core.render.world import World
from skinny_core.scene.cameras import Camera, camera_at, framing_camera
from skinny_core.scene.light_mix import Level
from skinny_core.scene.materials import Constant, Material
from skinny_core.scene.memory import OUT_OF_MEMORY
from skinny_core.scene.objects import InstanceNames, Object
from skinny_core.scene.problems import Problem, SkinnyError
from skinny_core.scene.settings import Settings
from skinny_core.scene.updates import Scene, SceneUpdate, TimeSample
from skinny_core.scene.view import LIGHT_GROUP, View
from skinny_core.scene.view_table import ViewTable


class Renderer:
    """Changes only take note; the device hears of them all at once, when a picture is next asked for."""

    def __init__(self, settings: Settings, is_viewport: bool = False) -> None:
        """A viewport's previews are in half floats, and follow the setting `denoise_previews`."""
        self._request = Request(settings, is_viewport)
        self._unmixed_view: View | None = None
        self._problems: list[Problem] = []
        self._world = World()
        self._framed: tuple[np.ndarray, np.ndarray] | None = None
        self.matte_names: dict[str, Mapping[str, InstanceNames]] = {}
        """By Cryptomatte AOV, and then by the paths of objects or materials. A matte gives any other its own path."""
        self.is_loading = False
        """Whether more of the scene is on its way. A picture then gets a preview pass and no more."""
        self.scene_version = 0
        """Goes up by one with each `SceneUpdate`."""
        self._open_device()

    @property
    def device_name(self) -> str:
        return self._runner.gpu.name

    @property
    def physical(self) -> Physical:
        return self._runner.gpu.physical

    @property
    def tracer_name(self) -> str:
        """The one that the last picture was started with: compute or hardware."""
        return self._runner.scene.tracer_choice.name

    @property
    def uses_default_lights(self) -> bool:
        return not self._world.has_authored_light

    @property
    def cameras(self) -> Mapping[str, Camera]:
        return self._world.cameras

    @property
    def scene(self) -> Scene:
        """What it holds, to look at: the mappings are its own."""
        world = self._world
        return Scene(world.objects, world.materials, world.lights, world.cameras, world.info)

    @property
    def disabled(self) -> frozenset[str]:
        return frozenset(self._world.disabled)

    @property
    def view(self) -> View | None:
        return self._request.view

    @property
    def settings(self) -> Settings:
        return self._request.settings

    @property
    def labels(self) -> Labels:
        return Labels(self._world, self._runner.scene, self.matte_names)

    @property
    def memory_used(self) -> int:
        """Bytes on the device."""
        return self._runner.gpu.heap.used

    @property
    def tiles_loaded(self) -> int:
        """How many tiles of textures have been sent to the device. One that comes again counts again."""
        return self._runner.scene.tiles.loaded

    @property
    def converged(self) -> bool:
        """Whether the last picture is ready."""
        return bool(self._job and self._job.converged) and not (self.is_compiling or self.is_loading)

    @property
    def is_compiling(self) -> bool:
        """Whether the picture lacks something until a kernel is ready."""
        return self._runner.is_compiling

    @property
    def is_loading_textures(self) -> bool:
        return bool(self._job and not self._job.converged and self._job.sharpening.is_loading)

    @property
    def picture_is_current(self) -> bool:
        """Whether the picture at hand shows every change so far, however noisily."""
        return self.shows_what_has_loaded and not self.is_loading

    @property
    def shows_what_has_loaded(self) -> bool:
        """The same, but of a scene that may still be loading."""
        return bool(self._job and self._job.pictured)

    @property
    def samples_done(self) -> float:
        """For each pixel, on average."""
        return self._job.samples_kept if self._job else 0.0

    @property
    def progress(self) -> float:
        """From 0 to 1, by the samples or by the time limit, whichever ends the picture first."""
        return self._job.progress if self._job else 0.0

    def apply_scene_update(self, update: SceneUpdate) -> None:
        """The one way in for prims: runtime state, then removals, then what came or changed."""
        world = self._world
        if not update.carries_runtime_state:
            world.clear_runtime_state()
        elif update.removed is None:
            world.carry_overrides_to(update.scene)
        if not update.keeps_camera:
            self._framed = None
            self._runner.forget_origin()
        world.remove(world.paths_missing_from(update.scene) if update.removed is None else update.removed)
        self._merge(update.scene)
        self.scene_version += 1

    def apply_time_sample(self, sample: TimeSample) -> None:
        """The one way in for movement: lights that went, if they were read, then the new values."""
        if sample.lights is not None:
            self._world.remove(self._world.lights.keys() - sample.lights.keys())
        self._merge(
            Scene(sample.objects, sample.materials, sample.lights or {}, sample.cameras, columns=sample.columns)
        )

    def take_problems(self) -> list[Problem]:
        """Those that it has met since the last call."""
        taken = self._problems.copy()
        self._problems.clear()
        return taken

    def take_bad_graphs(self) -> list[Problem]:
        """Materials that did not compile. No picture starts until they are taken, so that others can replace them."""
        taken, self._runner.scene.bad_graphs = self._runner.scene.bad_graphs, []
        return taken

    def set_enabled(self, path: str, enabled: bool) -> None:
        """Switches an object or a light, without touching the stage."""
        self._world.set_enabled(path, enabled)
        self._runner.job = None

    def override_material(self, path: str, name: str, value: Constant | None) -> None:
        """Sets one of a material's `PARAMETERS`, without touching the stage. None gives it back."""
        self._world.override_material(path, name, value)
        self._runner.job = None

    def material(self, path: str) -> Material:
        """As it is drawn, overrides included."""
        return self._world.material(path)

    @device_lock()
    def configure(self, settings: Settings) -> None:
        if settings == self.settings:
            return
        moves = open_gpu(settings.device) is not self._runner.gpu
        self._request = replace(self._request, settings=settings)
        if moves:
            self._world.touch_all()
            self._open_device()
        self._prepare_denoiser()
        self._runner.follow(self._request)

    def set_view(self, view: View) -> None:
        """The AOVs of the mixed light groups are added to it."""
        self._unmixed_view = view
        if self._request.gains:
            view = replace(view, aovs=view.aovs.union(dict(self._request.gains)))
        if view != self.view:
            self._ask(view=view)

    def set_light_mix(self, mix: Mapping[str, Level]) -> None:
        """Scales light groups in the colour. It keeps the samples, as long as it names the same groups."""
        gains = tuple((LIGHT_GROUP + group, mix[group].gain) for group in sorted(mix))
        if gains != self._request.gains:
            self._ask(gains=gains)
            if self._unmixed_view:
                self.set_view(self._unmixed_view)

    def set_view_table(self, table: ViewTable | None) -> None:
        """For `viewed_color`. It keeps the samples."""
        if table is not self._request.view_table:
            self._ask(view_table=table)

    def set_furnace(self, ball: Object | None) -> None:
        """Shows that object alone in white light, in place of the scene, and marks what is brighter than white."""
        self._runner.job = None
        self._ask(ball=ball)

    @device_lock()
    def framed_bounds(self, purposes: frozenset[str]) -> np.ndarray:
        """The low and high corner of the scene, as it was when first asked."""
        if self._framed is None:
            with self._working() as runner:
                runner.commit(self._request, None, purposes)
                self._framed = runner.scene.bounds()
        return np.array(self._framed or ((-1, -1, -1), (1, 1, 1)), np.float64)

    def default_camera(self, aspect: float, purposes: frozenset[str], orbits: bool = False) -> Camera:
        """The stage's saved view, or else one that frames those bounds; from any side, if it `orbits`."""
        low, high = self.framed_bounds(purposes)
        info = self._world.info
        if info.viewport and info.viewport.sight:
            eye, target = np.array(info.viewport.sight)
            return camera_at(eye, target, info.up_axis, aspect)
        return framing_camera(low, high, info.up_axis, aspect, orbits)

    def forget_framing(self) -> None:
        """The next default camera frames the scene as it is then."""
        self._framed = None

    @device_lock()
    def commit(self) -> None:
        """Sends the changes to the device now, rather than with the next picture."""
        assert self.view, "set_view comes first"
        with self._working() as runner:
            runner.commit(self._request, self.view.camera, self.view.purposes)

    @device_lock()
    def advance(self) -> bool:
        """Keeps the device at work, and hardly waits. True when there is a newer picture."""
        with self._working() as runner:
            return runner.advance(self._request, self.labels, self.is_loading)

    def finish(self) -> None:
        """Renders every sample."""
        for _ in self.steps():
            pass

    def steps(self) -> Iterator[float]:
        """As `finish`, yielding the fraction done now and then."""
        with self._working() as runner:
            yield from runner.steps(self._request, self.labels)

    @device_lock()
    def image(self, aov: str, lent: bool = False) -> np.ndarray | None:
        """The last finished (height, width, channels) image, top row first, if it has the view's size.

        One that is `lent` is not copied, and holds only until the renderer next works.
        """
        picture, view = self._runner.pacer.presenter.picture, self.view
        if not (picture and view and picture.fits(view) and aov in view.aovs):
            return None
        if self._request.ball and aov == "color" and self.picture_is_current:
            return with_gain_marked(picture.image(aov), 2**self.settings.exposure)
        return picture.image(aov, lent)

    @device_lock()
    def pixel(self, x: float, y: float, aovs: Sequence[str]) -> tuple[View, list[np.ndarray]] | None:
        """The values at those fractions of the last picture, from its top left, and the view that it shows.

        That may be an earlier view than the one under way. None if it lacks an AOV, or that place.
        """
        presenter = self._runner.pacer.presenter
        picture, view = presenter.picture, presenter.pictured_view
        if not (picture and view and view.aovs.issuperset(aovs) and 0 <= x < 1 and 0 <= y < 1):
            return None
        return view, [picture.image(aov, True)[int(y * view.height), int(x * view.width)].copy() for aov in aovs]

    @device_lock()
    def viewed_color(self, lent: bool = False) -> np.ndarray | None:
        """As `image("color")`, but such that the sRGB curve turns it into what the view's table gives, if any."""
        picture, image = self._runner.pacer.presenter.picture, self.image("color", lent)
        viewed = picture.viewed(lent) if picture and image is not None and not self._request.ball else None
        return image if viewed is None else viewed

    @device_lock()
    def close(self) -> None:
        """Frees the scene's device memory. The renderer is empty afterwards."""
        self._world, self._request = World(), replace(self._request, ball=None)
        self.scene_version += 1
        self._open_device()
        self._runner.gpu.trim()

    @property
    def _job(self) -> RenderJob | None:
        return self._runner.job

    @device_lock()
    def _open_device(self) -> None:
        gpu = open_gpu(self.settings.device)
        order_common_kernels(gpu.background, drafts=False)
        self._runner = JobRunner(gpu, self._world, self._problems.append)
        self._prepare_denoiser()
        self._failed = False

    @contextmanager
    def _working(self) -> Iterator[JobRunner]:
        """A device that is full or lost leaves its tables half made, so the next try makes them all again."""
        if self._failed or self._runner.gpu.submits.is_lost:
            self._world.touch_all()
            self._open_device()
        try:
            yield self._runner
        except SkinnyError:
            self._failed = True
            raise
        except MemoryError:
            self._failed = True
            raise SkinnyError(OUT_OF_MEMORY) from None

    def _merge(self, scene: Scene) -> None:
        self._world.merge(scene)
        if self._world.has_changes:
            self._runner.job = None

    def _ask(self, **changes: Any) -> None:
        self._request = replace(self._request, **changes)
        self._runner.follow(self._request)

    def _prepare_denoiser(self) -> None:
        if self._request.needs_denoiser:
            denoising.open_denoiser(self._runner.gpu)
