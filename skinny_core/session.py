"""Renders a stage to numpy arrays or files, by the stage source."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
from pxr import Usd, UsdGeom

from skinny_core import products
from skinny_core.engine import Engine
from skinny_core.intake.products import read_render_settings
from skinny_core.intake.stage import StageSource
from skinny_core.intake.stage.moment import Time
from skinny_core.intake.stage.opening import choose_camera, open_stage, render_settings, shutter_of
from skinny_core.output import Header
from skinny_core.output.images import holds_layers
from skinny_core.output.inputs import InputGuard
from skinny_core.render.renderer import Renderer
from skinny_core.scene.problems import Problem, log_problem, once_each
from skinny_core.scene.products import Product
from skinny_core.scene.view import LIGHT_GROUPS, check_aovs, check_size

StageLike: TypeAlias = Usd.Stage | str | os.PathLike[str]
Size: TypeAlias = tuple[int, int] | int | None
"""Width and height; or a width, which keeps the shape; or None, for the stage's resolution, else a width of 960."""
Progress: TypeAlias = Callable[[float], None] | None
"""It is told the fraction done."""


class Session:
    """Follows one stage. Each render takes in only what edits, or another frame, have changed."""

    def __init__(
        self,
        stage: StageLike,
        *,
        camera: str | None = None,
        size: Size = None,
        aovs: Iterable[str] = ("color",),
        settings: Mapping[str, object] | None = None,
        report: Callable[[Problem], None] = log_problem,
    ) -> None:
        """`camera` is a path or a name. What is given here beats the stage. `report` hears once of each fault."""
        self._layers = {name: name for name in aovs}
        check_aovs(frozenset(self._layers) - {LIGHT_GROUPS})
        if size is not None:
            check_size(*((size, 1) if isinstance(size, int) else size))
        self.stage: Usd.Stage = stage if isinstance(stage, Usd.Stage) else open_stage(stage)
        chosen = choose_camera(self.stage, camera)
        self.camera_path: str | None = chosen.GetPath().pathString if chosen else None
        """For products that name no camera. None for the default one, which frames the scene."""
        self._insists_on_camera = camera is not None
        self._size = size
        self._report = once_each(report)
        self._purposes: frozenset[str] = frozenset()
        self._engine = Engine(settings or {}, report)
        self._source = StageSource(self.stage)
        self._engine.renderer.stage_path = self._source.stage_path
        self.guard = InputGuard(self.stage, self._engine.asset_paths)

    @property
    def renderer(self) -> Renderer:
        return self._engine.renderer

    @property
    def device_name(self) -> str:
        return self._engine.renderer.device_name

    @property
    def prim_paths(self) -> list[str]:
        """By the numbers in the `primId` AOV."""
        return self._source.drawn_paths

    def configure(self, settings: Mapping[str, object]) -> None:
        """Replaces the settings that were given explicitly."""
        self._engine.configure(settings)

    def main_product(self, frame: Time = None, file: Path | None = None) -> Product:
        """The session's AOVs, framed as the stage's first product in colour is, else as its render settings say.

        For a `file` that holds layers, that product's own vars are kept as well.
        """
        base, authored = self._read_products(frame)
        product = next((each for each in authored if "color" in each.layers), None)
        layers = {**product.layers, **self._layers} if product and file and holds_layers(file) else self._layers
        return replace(self._as_asked(product or base), layers=layers)

    def stage_products(self, frame: Time = None) -> dict[Path, Product]:
        """By the file that each goes to, whose folder this makes. An EXR also gets the session's AOVs."""
        extra = {name: name for name in self._layers if name != "color"}
        authored = [
            replace(self._as_asked(each), layers={**each.layers, **(extra if holds_layers(Path(each.file)) else {})})
            for each in self._read_products(frame)[1]
        ]
        return products.destinations(authored, self._time(frame), self.guard, self._report)

    def update(self, frame: Time = None, product: Product | None = None) -> Header:
        """Catches up with the stage, and aims at the product. No frame means the start time code, as in usdrecord."""
        time, product = self._time(frame), product or self.main_product(frame)
        camera = UsdGeom.Camera.Get(self.stage, product.camera) if product.camera and product.motion_blur else None
        # Intake starts again when its purposes change, which products that take turns must not cause.
        self._purposes |= product.purposes
        batch = self._source.read(time, shutter_of(camera, time), self._engine.furnace_for)
        self._engine.feed(batch, self._purposes)
        return products.aim(self.renderer, product)

    def render(self, frame: Time = None, progress: Progress = None) -> dict[str, np.ndarray]:
        """Each AOV as (height, width, channels), top row first."""
        return products.finish(self.renderer, self.update(frame), progress)

    def close(self) -> None:
        self._source.close()
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _time(self, frame: Time) -> Usd.TimeCode:
        return Usd.TimeCode(self.stage.GetStartTimeCode() if frame is None else frame)

    def _read_products(self, frame: Time) -> tuple[Product, list[Product]]:
        if settings := render_settings(self.stage):
            return read_render_settings(settings.GetPrim(), self._time(frame), self._report)
        return Product(), []

    def _as_asked(self, product: Product) -> Product:
        if self._insists_on_camera or product.camera is None:
            product = replace(product, camera=self.camera_path)
        return product.resized(self._size) if self._size else product


def render(
    stage: StageLike,
    *,
    frame: Time = None,
    camera: str | None = None,
    size: Size = None,
    aovs: Iterable[str] = ("color",),
    **settings: object,
) -> dict[str, np.ndarray]:
    """One frame of a stage: `render("shot.usd", size=(640, 360), samples=16)["color"]`."""
    with Session(stage, camera=camera, size=size, aovs=aovs, settings=settings) as session:
        return session.render(frame)
