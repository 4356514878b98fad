"""Renders a stage to numpy arrays or files, by the stage source."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from time import sleep
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np
from pxr import Usd, UsdRender

from skinny_core import products
from skinny_core.engine import Engine
from skinny_core.intake.products import read_render_settings
from skinny_core.intake.stage import StageSource
from skinny_core.intake.stage.choosing import choose_camera, render_settings, shutter_of
from skinny_core.intake.stage.moment import Time, time_code
from skinny_core.intake.stage.opening import open_stage
from skinny_core.output import Header
from skinny_core.output.images import holds_layers
from skinny_core.output.inputs import InputGuard
from skinny_core.output.rendered import Images
from skinny_core.render.renderer import Renderer
from skinny_core.scene.problems import Cancelled, Problem, Report, SkinnyError, log_problem, once_each
from skinny_core.scene.products import Product
from skinny_core.scene.settings import parse_settings
from skinny_core.scene.view import LIGHT_GROUPS, check_aovs, check_size

if TYPE_CHECKING:
    from skinny_core.editing.defaults import Defaults

StageLike: TypeAlias = Usd.Stage | str | os.PathLike[str]
Size: TypeAlias = tuple[int, int] | int | None
"""Width and height; or a width, which keeps the shape; or None, for the stage's resolution, else a width of 960."""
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
        size: Size = None,
        aovs: Iterable[str] = ("color",),
        settings: Mapping[str, object] | None = None,
        report: Report = log_problem,
        control_defaults: bool = False,
    ) -> None:
        """`camera` is a path or a name. What is given here beats the stage. `report` hears once of each fault.

        A stage that is opened here gets its controls' defaults, and with `control_defaults` so does one that is given.
        """
        self._settings = parse_settings(settings or {})
        self._report = report
        self._report_once = once_each(report)
        self._purposes: frozenset[str] = frozenset()
        self._loaded: tuple[StageSource, Engine] | None = None
        self._closed = False
        self._cancelled = threading.Event()
        self._busy = threading.RLock()
        self._frame: Time = None
        self.stage: Usd.Stage = stage if isinstance(stage, Usd.Stage) else open_stage(stage)
        self._defaults = _take_defaults(self.stage, report) if control_defaults or self.stage is not stage else None
        self.asset_paths: set[str] = set()
        """The textures and other assets named so far, resolved. That of a UDIM set holds `<UDIM>`."""
        self.guard = InputGuard(self.stage, self.asset_paths)
        self.look(camera=camera, size=size, aovs=aovs)

    @property
    def renderer(self) -> Renderer:
        return self._load()[1].renderer

    @property
    def device_name(self) -> str:
        return self.renderer.device_name

    @property
    def prim_paths(self) -> list[str]:
        """By the numbers in the `primId` AOV."""
        return self._load()[0].drawn_paths

    def configure(self, settings: Mapping[str, object]) -> None:
        """Replaces the settings that were given explicitly."""
        with self._busy:
            self._load()[1].configure(self._over_defaults(settings))
            self._settings = parse_settings(settings)

    def look(self, *, camera: str | None = None, size: Size = None, aovs: Iterable[str] = ("color",)) -> None:
        """Replaces all three, and keeps the loaded scene. Where there is no camera, the scene is framed anew."""
        layers = {name: name for name in ([aovs] if isinstance(aovs, str) else aovs)}
        check_aovs(frozenset(layers) - {LIGHT_GROUPS})
        size = None if size is None else _checked(size)
        chosen = choose_camera(self.stage, None if camera is None else str(camera))
        with self._busy:
            self.camera_path: str | None = chosen.GetPath().pathString if chosen else None
            """For products that name no camera. None for the default one, which frames the scene."""
            self._insists_on_camera, self._size, self._layers = camera is not None, size, layers
            if self._loaded:
                self.renderer.forget_framing()

    def main_product(self, frame: Time = None, file: Path | None = None) -> Product:
        """The session's AOVs, framed as the stage's first product in colour is, else as its render settings say.

        For a `file` that holds layers, that product's own vars are kept as well.
        """
        problems: list[Problem] = []
        base, authored = self._read_products(frame, problems.append)
        product = next((each for each in authored if "color" in each.layers), base)
        keeps_vars = product is not base and file and holds_layers(file)
        for problem in problems:
            is_of_a_var = self.stage.GetPrimAtPath(problem.path).IsA(UsdRender.Var)
            if problem.path in (base.path, product.path) or (keeps_vars and is_of_a_var):
                self._report_once(problem)
        layers = {**product.layers, **self._layers} if keeps_vars else self._layers
        return replace(self._as_asked(product), layers=layers)

    def stage_products(self, frame: Time = None) -> dict[Path, Product]:
        """By the file that each goes to, whose folder this makes. An EXR also gets the session's AOVs."""
        extra = {name: name for name in self._layers if name != "color"}
        authored = [
            replace(self._as_asked(each), layers={**each.layers, **(extra if holds_layers(Path(each.file)) else {})})
            for each in self._read_products(frame, self._report_once)[1]
        ]
        return products.destinations(authored, self._time(frame), self.guard, self._report_once)

    def update(self, frame: Time = None, product: Product | None = None) -> Header:
        """Catches up with the stage, and aims at the product. No frame means the start time code, as in usdrecord."""
        with self._busy:
            time, product = self._time(frame), product or self.main_product(frame)
            # Intake starts again when its purposes change, which products that take turns must not cause.
            self._purposes |= product.purposes
            self._frame = frame
            source, engine = self._load()
            # The source tells of each change once, so any that the engine has missed call for a fresh load.
            with self._interruptible((KeyboardInterrupt, SkinnyError, MemoryError)):
                engine.feed(
                    source.read(time, shutter_of(product, self.stage, time), engine.furnace_for), self._purposes
                )
            with self._interruptible():
                if self._defaults:
                    self._defaults.override_materials(engine.renderer)
                return products.aim(engine.renderer, product)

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
                self.renderer.finish(tell)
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
            settings = self._over_defaults(self._settings)
            self._loaded = source, engine = StageSource(self.stage), Engine(settings, self._report)
            engine.asset_paths, engine.renderer.stage_path = self.asset_paths, source.stage_path
        return self._loaded

    def _over_defaults(self, settings: Mapping[str, object]) -> Mapping[str, object]:
        return {**self._defaults.settings, **settings} if self._defaults else settings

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
            header, renderer = self.update(frame), self.renderer
            self._stop_if_cancelled()
            with self._interruptible():
                while not (renderer.converged or (renderer.advance() and renderer.picture_is_current)):
                    sleep(_NAP)
                    self._stop_if_cancelled()
            return self._images(header)

    def _images(self, header: Header) -> Images:
        renderer, arrays = self.renderer, {}
        for name, image in products.layers_of(renderer, header).items():
            arrays[name] = image.astype(np.float32) if image.dtype == np.float16 else image.view()
            arrays[name].flags.writeable = False
        return Images(arrays, renderer.samples_done, renderer.converged, header)

    def _time(self, frame: Time) -> Usd.TimeCode:
        return time_code(self.stage.GetStartTimeCode() if frame is None else frame)

    def _read_products(self, frame: Time, report: Report) -> tuple[Product, list[Product]]:
        if settings := render_settings(self.stage):
            return read_render_settings(settings.GetPrim(), self._time(frame), report)
        return Product(), []

    def _as_asked(self, product: Product) -> Product:
        if self._insists_on_camera or product.camera is None:
            product = replace(product, camera=self.camera_path)
        return product.resized(self._size) if self._size else product


def _checked(size: tuple[int, int] | int) -> tuple[int, int] | int:
    """In Python's own integers, as sizes are often worked out with numpy or by dividing."""
    numbers = np.asarray(size)
    if numbers.dtype.kind not in "iuf" or numbers.shape not in ((), (2,)) or not np.isfinite(numbers).all():
        raise SkinnyError(f"{size!r} is not a size: give (width, height) in pixels, or just a width")
    width, height = map(round, numbers.tolist() if numbers.shape else (numbers.item(), 1))
    check_size(width, height)
    return (width, height) if numbers.shape else width


def render(
    stage: StageLike,
    *,
    frame: Time = None,
    camera: str | None = None,
    size: Size = None,
    aovs: Iterable[str] = ("color",),
    **settings: object,
) -> Images:
    """One frame of a stage: `render("shot.usd", size=(640, 360), samples=16)["color"]`."""
    with Session(stage, camera=camera, size=size, aovs=aovs, settings=settings) as session:
        images = session.render(frame)
    return replace(images, arrays={name: array.copy() for name, array in images.items()})


def _take_defaults(stage: Usd.Stage, report: Report) -> "Defaults | None":
    if not any(prim.HasProperty("skinny:ui:default") for prim in stage.Traverse()):
        return None
    from skinny_core.editing.defaults import Defaults

    return Defaults(stage, report)
