"""Renders a stage to numpy arrays, by the stage source."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Self, TypeAlias

import numpy as np
from pxr import Gf, Sdf, Usd

from skinny_core.engine import Engine
from skinny_core.intake.records import Batch
from skinny_core.intake.stage import StageSource
from skinny_core.intake.stage.moment import Time
from skinny_core.intake.stage.opening import choose_camera, open_stage, render_settings, shutter_of
from skinny_core.render.renderer import Renderer
from skinny_core.scene.cameras import Camera
from skinny_core.scene.problems import Problem, SkinnyError, log_problem
from skinny_core.scene.view import View, check_aovs, check_size

StageLike: TypeAlias = Usd.Stage | str | os.PathLike[str]
Size: TypeAlias = tuple[int, int] | int | None
"""Width and height; or a width, for the camera's shape; or None, for the stage's resolution, else a width of 960."""

_WIDTH = 960
_FRAMED_ASPECT = 16 / 9
_PURPOSES = frozenset({"geometry", "render"})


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
        """`camera` is a path or a name. `settings` beat the stage's. `report` hears once of each faulty prim."""
        self._aovs = tuple(aovs)
        check_aovs(frozenset(self._aovs))
        if size is not None:
            check_size(*((size, 1) if isinstance(size, int) else size))
        self.stage: Usd.Stage = stage if isinstance(stage, Usd.Stage) else open_stage(stage)
        self._camera = choose_camera(self.stage, camera)
        self.camera_path: str | None = self._camera.GetPath().pathString if self._camera else None
        """None for the default camera, which frames the scene."""
        self.asset_paths: set[str] = set()
        """The textures and other assets read so far, resolved. That of a UDIM set holds `<UDIM>`."""
        self._size = size
        self._engine = Engine(settings or {}, report)
        self._source = StageSource(self.stage)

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

    def update(self, frame: Time = None) -> None:
        """Catches up with the stage. No frame means its start time code, as in usdrecord."""
        time = Usd.TimeCode(self.stage.GetStartTimeCode() if frame is None else frame)
        batch = self._source.read(time, shutter_of(self._camera, time), self._engine.furnace_for)
        self.asset_paths.update(_asset_paths(batch))
        self._engine.feed(batch, _PURPOSES)
        self._engine.renderer.set_view(self._view())

    def render(self, frame: Time = None, progress: Callable[[float], None] | None = None) -> dict[str, np.ndarray]:
        """Each AOV as (height, width, channels), top row first. `progress` is told the fraction done."""
        self.update(frame)
        renderer = self._engine.renderer
        renderer.finish(progress)
        return {name: image for name in self._aovs if (image := renderer.image(name)) is not None}

    def close(self) -> None:
        self._source.close()
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _view(self) -> View:
        renderer, camera = self._engine.renderer, None
        if self.camera_path and (camera := renderer.cameras.get(self.camera_path)) is None:
            raise SkinnyError(f"the camera {self.camera_path} cannot be used: mend it, or choose another")
        width, height = self._pixels(camera)
        camera = camera.fitted(width / height) if camera else renderer.default_camera(width / height, _PURPOSES)
        return View(camera, width, height, frozenset(self._aovs), _PURPOSES)

    def _pixels(self, camera: Camera | None) -> tuple[int, int]:
        size, settings = self._size, render_settings(self.stage)
        if size is None and settings and settings.GetResolutionAttr().HasAuthoredValue():
            resolution = settings.GetResolutionAttr().Get(Usd.TimeCode.EarliestTime())
            size = (resolution[0], resolution[1]) if isinstance(resolution, Gf.Vec2i) else None
        if size is None or isinstance(size, int):
            width = size or _WIDTH
            size = width, max(round(width / (camera.aspect if camera else _FRAMED_ASPECT)), 1)
        check_size(*size)
        return size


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


def _asset_paths(batch: Batch) -> Iterator[str]:
    for _, fields in batch.records.values():
        network = fields.get("network")
        nodes = network.nodes.values() if network else ()
        for parameters in (fields.get("parameters"), fields.get("light"), *(node.parameters for node in nodes)):
            if parameters:
                yield from (value.resolvedPath for value in parameters.values() if isinstance(value, Sdf.AssetPath))
