"""A progressive picture of an open scene, for a front end that has no Hydra host to own the camera and the time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from time import monotonic
from typing import Any

import numpy as np
from pxr import Gf, Tf, Usd, UsdGeom

from skinny_core.app.inspection import machine_menus
from skinny_core.app.open_scene import OpenScene
from skinny_core.app.session import Session
from skinny_core.editing.free_camera import FreeCamera, projection_of
from skinny_core.editing.playback import build_playback_clock
from skinny_core.editing.presets import Spot
from skinny_core.editing.renderer_fields import Controllable, Menus
from skinny_core.editing.runtime import shared_path
from skinny_core.output import Header
from skinny_core.scene.arrays import BOX_EDGES, Doubles
from skinny_core.scene.materials import Material
from skinny_core.scene.problems import Problem, Report, SkinnyError, once_each
from skinny_core.scene.product import Product
from skinny_core.scene.settings import Value
from skinny_core.scene.view import View

_PICKING_AOVS = ("primId", "instanceId", "cameraDepth")
_SECONDS_BETWEEN_FILE_CHECKS = 1.0
_DEPTH_STRIDE = 8


@dataclass(frozen=True)
class Picture:
    aov: str
    image: np.ndarray
    """Linear. A colour has been through the display's view, so that the sRGB curve is all that it lacks."""
    is_final: bool


@dataclass(frozen=True)
class Hit:
    path: str
    point: Doubles


class Viewport(Controllable):
    """Set its attributes and edit the scene, and call `step` until it is no longer busy. For one thread."""

    def __init__(self, scene: OpenScene, camera: str | None, settings: Mapping[str, object], report: Report) -> None:
        """The `settings` count as the user's own, so that its fields can change them."""
        self.window: tuple[int, int] | None = None
        """The pixels that there is room for."""
        self.size: tuple[int, int] | str = "window"
        """The picture's: that of the `window`, the resolution of the `stage`, or a width and a height."""
        self.aov = "color"
        self._shown_aov: str | None = None
        """Of the last picture that `step` gave."""
        self.clock = build_playback_clock(scene.stage)
        self.error = ""
        """Why there is no picture. The next change tries again."""
        self.problems: list[Problem] = []
        self.edits_taken = 0
        """Goes up when the renderer has heard of an edit."""
        self._scene, self._editor = scene, scene.editor
        self._report = once_each(partial(_keep, self.problems, report))
        self._notices = 0
        self._listener = Tf.Notice.Register(Usd.Notice.ObjectsChanged, self._note, scene.stage)
        self._menus = cache(machine_menus)
        self._wanted: object = None
        self._next_file_check = self._last_tick = 0.0
        self._header = Header()
        with self._editor.history.unrecorded():
            for name, value in settings.items():
                self._editor.set_setting(name, value)
        for problem in scene.problems:
            self._report(problem)
        self._open_session(camera)
        self.camera: str | FreeCamera | None = self._session.planner.camera
        """None for the default one, which frames the scene."""

    @property
    def frame(self) -> float:
        return float(max(math.floor(self.clock.time), self.clock.start))

    @property
    def cameras(self) -> list[str]:
        return sorted(filter(self._is_camera, self._session.renderer.cameras))

    @property
    def is_busy(self) -> bool:
        return self.clock.playing or not (self.error or self._session.renderer.converged)

    @property
    def is_loading(self) -> bool:
        """Whether the renderer has yet to hear of some of the scene."""
        return self._session.renderer.is_loading or not self.view

    @property
    def uses_default_lights(self) -> bool:
        return bool(self.view) and self._session.renderer.uses_default_lights

    @property
    def view(self) -> View | None:
        return self._session.renderer.view

    @property
    def progress(self) -> dict[str, Any]:
        renderer = self._session.renderer
        return {
            "device": renderer.device_name,
            "waiting_for": self._session.engine.waiting_for,
            "samples_done": int(renderer.samples_done),
            "samples": renderer.settings.samples,
            "fraction": round(renderer.progress, 3),
            "converged": renderer.converged,
        }

    def setting(self, name: str) -> Value:
        value: Value = getattr(self._session.renderer.settings, name)
        return value

    def material(self, path: str) -> Material | None:
        stage, engine = self._scene.stage, self._session.engine
        held, shared = engine.renderer.scene.materials, shared_path(stage, path)
        copies = (
            [path] if path in held else (each for each in held if shared_path(stage, engine.stage_path(each)) == shared)
        )
        return next(map(engine.renderer.material, copies), None)

    def menus(self) -> Menus:
        return self._menus()

    def step(self) -> Picture | None:
        """Takes in what has changed, and renders for a moment. It gives the picture if there is a newer one."""
        self._tick()
        try:
            self._catch_up()
            renderer = self._session.renderer
            is_newer = not (self.error or renderer.converged) and self._session.engine.advance()
            self._admit_assets()
        except SkinnyError as error:
            self.error = str(error)
            return None
        # Another AOV may be in the picture at hand already.
        if self.error or not (is_newer or self.aov != self._shown_aov):
            return None
        if (image := renderer.viewed_color() if self.aov == "color" else renderer.image(self.aov)) is None:
            return None
        self._shown_aov = self.aov
        return Picture(self.aov, image, renderer.converged)

    def snapshot(self) -> tuple[dict[str, np.ndarray], Header]:
        """The AOV on show as far as it has come, for `write_image`."""
        if self.error or (image := self._session.renderer.image(self.aov)) is None:
            raise SkinnyError("there is no picture to save yet")
        return {self.aov: image}, self._header

    def pick(self, x: float, y: float) -> Hit | None:
        """At those fractions of the last picture, from its top left. It does not wait for a newer one."""
        engine = self._session.engine
        if not (pixel := engine.renderer.pixel(x, y, _PICKING_AOVS)):
            return None
        view, ((prim,), (instance,), (depth,)) = pixel
        if prim < 0:
            return None
        record = self._session.prim_paths[int(prim)]
        names = engine.intake.name_instances(engine.stage_path).get(record)
        is_named = names and 0 <= instance < len(names.name_of_instance)
        path = names.names[names.name_of_instance[int(instance)]] if names and is_named else engine.stage_path(record)
        origin, direction = projection_of(view.camera, 1, 1).ray(np.array([x, y]))
        return Hit(path, origin + float(depth) * direction)

    def spot(self) -> Spot | None:
        """What the middle of the picture shows, and about as much of it as is seen."""
        if not ((view := self.view) and (hit := self.pick(0.5, 0.5))):
            return None
        projection = projection_of(view.camera, view.width, view.height)
        radius = projection.pixel_size(hit.point) * min(view.width, view.height) / 2
        return Spot(Gf.Vec3d(*hit.point), radius, tuple(projection.world_from_eye[0, :3]))

    def outline(self, box: Doubles) -> Doubles:
        """The edges of a box of `box_of`, as (n, 2, 2) fractions of the picture."""
        if not (view := self.view):
            return np.empty((0, 2, 2))
        return projection_of(view.camera, 1, 1).segments(box[BOX_EDGES], max(view.camera.near, 1e-9))

    def frame_prim(self, prim: Usd.Prim) -> None:
        spot = Spot.around(prim, self._editor.time)
        self.camera = self.free_camera().framing(np.array(spot.centre), spot.radius)

    def free_camera(self) -> FreeCamera:
        """The one in use, or else one that takes over from where the view is now."""
        if isinstance(self.camera, FreeCamera):
            return self.camera
        if not (view := self.view):
            raise SkinnyError("there is no view to move yet")
        up_axis = self._session.engine.intake.info.up_axis
        return FreeCamera.leaving(view.camera, self._distance_ahead(view), up_axis)

    def frustum(self) -> tuple[Gf.Frustum, float]:
        """What is seen, and how far ahead the view turns about."""
        distance, view = self.free_camera().orbit.distance, self.view
        assert view
        left, right, bottom, top = view.camera.window
        frustum = Gf.Frustum()
        frustum.SetPositionAndRotationFromMatrix(Gf.Matrix4d(projection_of(view.camera, 1, 1).world_from_eye))
        frustum.window = Gf.Range2d((left, bottom), (right, top))
        frustum.projectionType = Gf.Frustum.Orthographic if view.camera.orthographic else Gf.Frustum.Perspective
        return frustum, distance

    def close(self) -> None:
        self._listener.Revoke()
        self._session.close()

    @property
    def _fixed_size(self) -> tuple[int, int] | None:
        return self.size if isinstance(self.size, tuple) else self.window if self.size == "window" else None

    def _open_session(self, camera: str | None = None) -> None:
        settings = self._editor.history.runtime.settings
        self._session = Session(
            self._scene.stage, camera=camera, settings=settings, report=self._report, is_viewport=True
        )
        self._session.engine  # noqa: B018 - it opens the device that those settings choose.
        self._admitted: set[str] = set()
        self._taken: object = None

    def _note(self, _notice: Usd.Notice.ObjectsChanged, _stage: Usd.Stage) -> None:
        self._notices += 1

    def _is_camera(self, path: str) -> bool:
        prim = " " not in path and self._scene.stage.GetPrimAtPath(path)
        return bool(prim and prim.IsActive() and prim.IsA(UsdGeom.Camera))

    def _tick(self) -> None:
        """Playback keeps to the clock, and skips the frames that there is no time for."""
        now = monotonic()
        self.clock = self.clock.advanced(now - self._last_tick if self._last_tick else 0)
        self._last_tick = now if self.clock.playing else 0.0
        self._editor.time = Usd.TimeCode(self.frame)

    def _catch_up(self) -> None:
        if isinstance(self.camera, str) and not self._is_camera(self.camera):
            self.camera = self.free_camera() if self.view else None
        edits = self._notices, self._editor.history.runtime
        wanted = edits, self.camera, self._fixed_size, self.aov, self.frame
        if wanted == self._wanted and (self.error or monotonic() < self._next_file_check):
            return
        self._wanted, self.error = wanted, ""
        if edits != self._taken:
            self._scene.hand_edits_to(self._session)
            self._session.configure({})
            self._taken = edits
            self.edits_taken += 1
        self._header = self._session.update(self.frame, self._product(), streams=True)
        self._next_file_check = monotonic() + _SECONDS_BETWEEN_FILE_CHECKS
        self._admit_assets()
        self._session.renderer.set_view_table(self._header.display.table())

    def _product(self) -> Product:
        product = self._session.planner.main_product(self._editor.time)
        if size := self._fixed_size:
            product = replace(product, size=size, pixel_aspect=1.0, conform="expandAperture", window=Product.window)
        product = replace(product, layers={name: name for name in ("color", self.aov, *_PICKING_AOVS)})
        if not isinstance(self.camera, FreeCamera):
            return replace(product, camera=self.camera)
        aspect = product.raster(self.camera.left.aspect).aspect
        return replace(product, camera=None, viewpoint=self.camera.camera(aspect), window=Product.window)

    def _admit_assets(self) -> None:
        """Files may have changed since the stage was opened, and a search path may find others."""
        if len(self._session.asset_paths) == len(self._admitted):
            return
        try:
            for asset in filter(None, self._session.asset_paths - self._admitted):
                self._scene.root.admit(asset)
        except SkinnyError:
            self._session.close()  # So that nothing of that file is shown.
            self._open_session()
            raise
        self._admitted |= self._session.asset_paths

    def _distance_ahead(self, view: View) -> float:
        """To what the middle of the picture shows, else to most of what it shows, else to the scene's middle."""
        depths = self._session.renderer.image("cameraDepth", lent=True)
        if depths is not None:
            for region in (depths[view.height // 2, view.width // 2], depths[::_DEPTH_STRIDE, ::_DEPTH_STRIDE]):
                if (region > 0).any():
                    return float(np.median(region[region > 0]))
        centre = Spot.around(self._scene.stage.GetPseudoRoot(), self._editor.time).centre
        return math.dist(centre, view.camera.world_from_camera[0, :, 3]) or 1.0


def _keep(problems: list[Problem], report: Report, problem: Problem) -> None:
    problems.append(problem)
    report(problem)
