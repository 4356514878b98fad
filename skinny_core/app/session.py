"""Renders a stage to numpy arrays or files, by the stage source."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from time import sleep
from typing import Self, TypeAlias

from pxr import Usd

from skinny_core.app import products
from skinny_core.app.engine import Engine
from skinny_core.app.planning import Planner
from skinny_core.editing.defaults import take_defaults
from skinny_core.editing.runtime_state import RuntimeState
from skinny_core.intake.stage import StageSource
from skinny_core.intake.stage.choosing import choose_render_settings, settings_with, shutter_of
from skinny_core.intake.stage.models import leaf_models
from skinny_core.intake.stage.moment import Time, time_code
from skinny_core.intake.stage.opening import open_stage
from skinny_core.intake.stage.render_pass import choose_render_pass
from skinny_core.output import Header
from skinny_core.output.inputs import InputGuard
from skinny_core.output.rendered import Images
from skinny_core.render.renderer import Renderer
from skinny_core.scene.problems import Cancelled, Note, Problem, Report, SkinnyError, log_problem, once_each
from skinny_core.scene.product import Product, Size
from skinny_core.scene.settings import parse_settings
from skinny_core.scene.view import sampled_shutter

StageLike: TypeAlias = Usd.Stage | str | os.PathLike[str]
Progress: TypeAlias = Callable[[float], None] | None
"""It is told the fraction done."""

_NAP = 0.002


class Session:
    """Follows one stage. Each render takes in only what edits, or another frame, have changed.

    Threads that share one take turns, apart from `cancel`. Different sessions render side by side.
    """

    def __init__(
        self,
        stage: StageLike,
        *,
        camera: str | None = None,
        size: Size | None = None,
        aovs: Iterable[str] = ("color",),
        settings: Mapping[str, object] | None = None,
        report: Report = log_problem,
        control_defaults: bool = False,
        render_pass: str | None = None,
        is_viewport: bool = False,
    ) -> None:
        """`camera` is a path or a name. What is given here beats the stage. `report` hears once of each fault.

        A width alone keeps the shape. With no `size`, it is the stage's resolution, else a width of 960.
        A stage that is opened here gets its controls' defaults, and with `control_defaults` so does one that is given.
        `render_pass` is a path or a name. Its render settings become the stage's, in the session layer.
        If it `is_viewport`, its previews are in half floats, and follow the setting `denoise_previews`.
        """
        self._is_viewport = is_viewport
        self._settings = parse_settings(settings or {})
        self.losses: dict[Problem, None] = {}
        """Each fault so far that took something from the picture or changed it."""
        self._report = report = partial(_note_loss, self.losses, report)
        self._report_once = once_each(report)
        self._purposes: frozenset[str] = frozenset()
        self._loaded: tuple[StageSource, Engine] | None = None
        self._closed = False
        self._cancelled = threading.Event()
        self._busy = threading.RLock()
        self._frame: Time = None
        self.cameras_used: set[str | None] = set()
        self.stage: Usd.Stage = stage if isinstance(stage, Usd.Stage) else open_stage(stage)
        self._render_pass, of_pass = choose_render_pass(self.stage, render_pass) if render_pass else ("", "")
        if of_pass:
            choose_render_settings(self.stage, of_pass)
        self._runtime = take_defaults(self.stage, report) if control_defaults or self.stage is not stage else None
        self.asset_paths: set[str] = set()
        """The textures and other assets named so far, resolved. That of a UDIM set holds `<UDIM>`."""
        self.guard = InputGuard(self.stage, self.asset_paths)
        self.look(camera=camera, size=size, aovs=aovs)

    @property
    def engine(self) -> Engine:
        return self._load()[1]

    @property
    def renderer(self) -> Renderer:
        return self.engine.renderer

    @property
    def device_name(self) -> str:
        return self.renderer.device_name

    @property
    def meters_exposure(self) -> bool:
        return settings_with(self.stage, "auto_exposure", self._settings).auto_exposure

    @property
    def prim_paths(self) -> list[str]:
        """By the numbers in the `primId` AOV."""
        return self._load()[0].drawn_paths

    def configure(self, settings: Mapping[str, object]) -> None:
        """Replaces the settings that were given explicitly."""
        with self._busy:
            self.engine.configure(settings)
            before, self._settings = self._settings, parse_settings(settings)
            if before.get("conventions") != self._settings.get("conventions") and not self.planner.insists_on_camera:
                self.look(size=self.planner.size, aovs=self.planner.layers)

    def set_runtime(self, state: RuntimeState) -> None:
        """An editor's toggles, overrides and settings, in the place of the controls' defaults."""
        with self._busy:
            self.engine.set_runtime(self.stage, state)
            self._runtime = state

    def look(self, *, camera: str | None = None, size: Size | None = None, aovs: Iterable[str] = ("color",)) -> None:
        """Replaces all three, and keeps the loaded scene. Where there is no camera, the scene is framed anew."""
        planner = Planner.of(self.stage, camera, size, aovs, self._report_once, self._settings)
        with self._busy:
            self.planner = planner
            if self._loaded:
                self.renderer.forget_framing()
                self.engine.exposures.clear()

    def update(self, frame: Time = None, product: Product | None = None, streams: bool = False) -> Header:
        """Catches up with the stage, and aims at the product. No frame means the start time code, as in usdrecord.

        If it `streams`, the geometry of a slow load is left for the engine to make bit by bit.
        """
        with self._busy:
            time = time_code(self.stage.GetStartTimeCode() if frame is None else frame)
            product = product or self.planner.main_product(time)
            # Intake starts again when its purposes change, which products that take turns must not cause.
            self._purposes |= product.purposes
            self._frame = frame
            self.cameras_used.add(product.camera)
            source, engine = self._load()
            # The source tells of each change once, so any that the engine has missed call for a fresh load.
            with self._interruptible((KeyboardInterrupt, SkinnyError, MemoryError)):
                shutter = shutter_of(product, self.stage, time)
                batch = source.read(
                    time, sampled_shutter(shutter, product.layers.values()), engine.furnace_for, product.camera or ""
                )
                # The default camera frames the whole scene.
                engine.feed(batch, self._purposes, streams and bool(product.camera or product.viewpoint))
            with self._interruptible():
                return products.aim(engine, product, time, shutter, partial(leaf_models, self.stage))

    def render(self, frame: Time = None, progress: Progress = None) -> Images:
        """The finished picture. Its arrays are read-only, as the session may hand them out again."""

        def tell(fraction: float) -> None:
            if progress:
                progress(fraction)
            self._stop_if_cancelled()

        with self._busy:
            self._cancelled.clear()
            header = self.update(frame)
            self._stop_if_cancelled()
            with self._interruptible():
                self.engine.finish(tell)
            return self._images(header)

    def progressive(self, frame: Time = None) -> Iterator[Images]:
        """Ever better pictures, up to the finished one. An edit between two of them starts the picture again."""
        self._cancelled.clear()
        return self._refine(frame)

    def cancel(self) -> None:
        """From any thread: makes the render under way, if any, raise `Cancelled`. The next goes on from there."""
        self._cancelled.set()

    def close(self) -> None:
        """Cancels the render under way, and frees the device's memory."""
        self._closed = True
        self.cancel()
        with self._busy:
            self._unload()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _repr_png_(self) -> bytes | None:
        """A notebook shows the stage as it is now, at the frame last asked for."""
        return None if self._closed else self.render(self._frame)._repr_png_()

    def _load(self) -> tuple[StageSource, Engine]:
        """Only when needed, so that a machine without a device can plan a sequence."""
        if self._closed:
            raise SkinnyError("the session is closed: make a new one")
        if not self._loaded:
            engine = Engine(
                self._settings, self._report, stage_path=StageSource.stage_path, is_viewport=self._is_viewport
            )
            self._loaded, engine.asset_paths = (StageSource(self.stage, self._render_pass), engine), self.asset_paths
            if self._runtime:
                engine.set_runtime(self.stage, self._runtime)
        return self._loaded

    def _unload(self) -> None:
        loaded, self._loaded = self._loaded, None
        for part in loaded or ():
            part.close()

    @contextmanager
    def _interruptible(self, by: tuple[type[BaseException], ...] = (KeyboardInterrupt,)) -> Iterator[None]:
        """Ctrl-C, or a notebook's stop button, can leave anything half done. The next render then loads afresh."""
        try:
            yield
        except by:
            self._unload()
            raise

    def _stop_if_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled

    def _refine(self, frame: Time) -> Iterator[Images]:
        while not (images := self._next_picture(frame)).final:
            yield images
        yield images

    def _next_picture(self, frame: Time) -> Images:
        with self._busy:
            header, renderer = self.update(frame, streams=True), self.renderer
            self._stop_if_cancelled()
            with self._interruptible():
                while not (renderer.converged or (self.engine.advance() and renderer.shows_what_has_loaded)):
                    sleep(_NAP)
                    self._stop_if_cancelled()
            return self._images(header)

    def _images(self, header: Header) -> Images:
        renderer, arrays = self.renderer, {}
        for name, image in products.layers_of(renderer, header).items():
            arrays[name] = image.view()
            arrays[name].flags.writeable = False
        return Images(arrays, renderer.samples_done, renderer.converged, header)


def _note_loss(losses: dict[Problem, None], report: Report, problem: Problem) -> None:
    if not isinstance(problem, Note):
        losses[problem] = None
    report(problem)


def render(
    stage: StageLike,
    *,
    frame: Time = None,
    camera: str | None = None,
    size: Size | None = None,
    aovs: Iterable[str] = ("color",),
    render_pass: str | None = None,
    **settings: object,
) -> Images:
    """One frame of a stage: `render("shot.usd", size=(640, 360), samples=16)["color"]`."""
    with Session(stage, camera=camera, size=size, aovs=aovs, settings=settings, render_pass=render_pass) as session:
        images = session.render(frame)
    return replace(images, arrays={name: array.copy() for name, array in images.items()})
