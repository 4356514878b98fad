"""One delegate's scene and picture in the worker: takes its updates, renders, and sends pictures and status."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from skinny_core.app.engine import Engine
from skinny_core.app.highlight import NO_TINT, InstanceSelection, point_instances
from skinny_core.app.link import Link, Message, say_waiting_for
from skinny_core.app.region import VIEWED, Region
from skinny_core.app.warm_up import is_compiling, load_ahead
from skinny_core.editing.runtime_state import RuntimeState
from skinny_core.intake.records import Batch, wire
from skinny_core.intake.records.hydra.batches import STAGE_ENTRIES, BatchReader
from skinny_core.intake.translate.cameras import host_camera
from skinny_core.output.display import Display, check_display_names
from skinny_core.scene.light_mix import Level
from skinny_core.scene.problems import Problem, Report, SkinnyError
from skinny_core.scene.settings import Value, parse_settings
from skinny_core.scene.view import HOST_CHANNELS, View, check_aovs, find_aov

if TYPE_CHECKING:
    from skinny_core.app.host_products import HostProducts

_DISPLAY_SETTINGS = "ocio_display", "ocio_view"


class HydraSession:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._reader = BatchReader()
        self._engine: Engine | None = None
        self._warm_up = load_ahead()
        self._products: HostProducts | None = None
        self._state: dict[str, Any] = {}
        """The last value of each entry that the delegate has sent."""
        self._chosen: dict[str, Value] = {}
        self._problems: dict[Problem, None] = {}
        self._update = 0
        self._scene_changes = 0
        self._is_paused = False
        self._selection, self._tint = InstanceSelection(), NO_TINT
        self._display: Display | None = None
        self._region = Region()
        self._groups_apart: set[str] = set()
        """The light groups that are traced apart, for the mixer."""
        self._pictures_sent = 0
        self._status: Message = {}
        self._picture_is_due = False
        self._picture_is_in_transit = False
        self._shows_another_pass = False

    def step(self, messages: list[Message]) -> bool:
        """For `serve`."""
        for message in messages:
            if "update" in message:
                self._take_update(message)
            elif "question" in message:
                self._answer(message["question"].tobytes())
            elif "picture_taken" in message:
                self._picture_is_in_transit = False
            else:
                self._is_paused = message["paused"]
        if not self._engine:
            return next(self._warm_up, False)
        renderer, is_interactive = self._engine.renderer, self._state["view"]["interactive"]
        is_newer = False
        if is_interactive and not self._is_paused and not renderer.converged:
            self._engine.feed_nothing()
            was_loading = renderer.is_loading
            is_newer = self._engine.advance()
            self._picture_is_due |= is_newer
            if was_loading and not renderer.is_loading:
                self._scene_changes += 1
                self._follow_selection(self._engine)
        if self._region.take_the_rest(renderer, is_newer):
            self._engine.set_view(self._region.view)
        self._send_status(self._engine)
        return is_interactive and not (self._is_paused or renderer.converged)

    def close(self) -> None:
        if self._engine:
            self._engine.close()

    def _take_update(self, update: Message) -> None:
        changes, before = update["state"], self._state
        self._state = state = before | changes
        self._update, view = update["update"], state["view"]
        self._choose(state.get("settings") or {}, before.get("settings") or {})
        engine = self._engine = self._engine or self._start(view["interactive"])
        engine.configure(self._chosen)
        batch = self._reader.read({**state, **update})
        is_new = bool(
            batch.records or batch.columns or batch.removed or batch.problems or changes.keys() & STAGE_ENTRIES
        )
        # A group that is no longer wanted stays until the picture starts again anyway.
        if releases_groups := bool(self._groups_apart) and (is_new or "view" in changes):
            self._groups_apart = set()
        if changes.get("docks") is not None or changes.get("controls") or releases_groups:
            engine.set_runtime(None, self._runtime_state(batch))
        if view["interactive"] or not state.get("products"):
            self._products = None
            engine.feed(batch) if is_new else engine.feed_nothing()
        else:
            self._write_products(engine, batch)
        whole = engine.metered(_view(view, engine, self._report), view["camera"])
        self._follow_display(engine)
        self._region.aim(engine.renderer, whole, self._docks.get("region"))
        engine.set_view(self._region.view)

        # A host's own light moves with its camera.
        of_host = all(record.attributes.get("from_host") for record in batch.records.values())
        of_stage = batch.removed or batch.columns or not of_host
        if of_stage or "docks" in changes or view["purposes"] != before.get("view", view)["purposes"]:
            self._scene_changes += 1
        if of_stage or changes.keys() & {"selected", "docks"}:
            self._follow_selection(engine)
        if view["pass"] != before.get("view", view)["pass"]:
            self._shows_another_pass = self._picture_is_due = True
        products = self._products
        if not view["interactive"] and not (products and (products.stand_for_the_picture or not products.finished)):
            engine.finish()
            self._picture_is_due = True

    def _start(self, interactive: bool) -> Engine:
        say_waiting_for(self._link, "Compiling shaders" if is_compiling(self._chosen) else "Loading the scene")
        engine = Engine(self._chosen, self._report, interactive, self._reader.stage_path)
        self._link.send({"device": engine.renderer.device_name})
        return engine

    def _report(self, problem: Problem) -> None:
        named = replace(problem, path=self._reader.stage_path(problem.path))
        self._problems[named] = None
        self._link.send({"warning": str(named)})

    def _choose(self, settings: Mapping[str, object], before: Mapping[str, object]) -> None:
        """A value that cannot be leaves the last one in force."""
        last = self._chosen
        self._chosen = {name: value for name, value in last.items() if name in settings}
        for name, value in settings.items():
            try:
                self._chosen |= parse_settings({name: value})
            except SkinnyError as error:
                if repr(value) != repr(before.get(name)):
                    self._link.send({"warning": str(error)})
        if any(repr(settings.get(name)) != repr(before.get(name)) for name in _DISPLAY_SETTINGS):
            try:
                check_display_names(self._chosen)
                return
            except SkinnyError as error:
                self._link.send({"warning": str(error)})
        self._chosen = {name: value for name, value in self._chosen.items() if name not in _DISPLAY_SETTINGS}
        self._chosen |= {name: last[name] for name in _DISPLAY_SETTINGS if name in last}

    def _follow_display(self, engine: Engine) -> None:
        """Only for a host that has asked for it. Any other gets scene-linear colour."""
        display = Display.of(engine.settings) if self._docks.get("applies_view") else None
        if display != self._display:
            self._display, table = display, None
            try:
                table = display.table() if display else None
            except SkinnyError as error:
                self._report(Problem("the viewport", f"it shows plain sRGB, as {error}"))
            engine.renderer.set_view_table(table)
            self._region.forget_the_rest()

    @property
    def _docks(self) -> Mapping[str, Any]:
        packed = self._state.get("docks")
        return {} if packed is None else dict(wire.unpack(packed.tobytes()))

    def _runtime_state(self, batch: Batch) -> RuntimeState:
        if docks := self._docks:
            overrides = {(path, name): value for path, name, value in docks.get("overrides", ())}
            mix = {group: Level(*level) for group, level in docks.get("mix", {}).items()}
            self._groups_apart |= {*mix, *docks.get("groups_apart", ())}
            mix = dict.fromkeys(self._groups_apart, Level()) | mix
            return RuntimeState(frozenset(docks.get("disabled", ())), overrides, mix=mix)
        from skinny_core.app.excerpts import control_defaults

        materials = self._reader.stage_materials(batch)
        return control_defaults(self._state["controls"], materials, self._report) or RuntimeState()

    def _write_products(self, engine: Engine, batch: Batch) -> None:
        from skinny_core.app.host_products import HostProducts

        folder = self._state["folder"]
        with suppress(OSError):
            os.chdir(folder)
        if not self._products and not self._link.shares_memory:
            settings = self._state["products"][0]
            self._report(Problem(settings, f"its products are written on the worker's machine, from {Path.cwd()}"))
        self._products = self._products or HostProducts(engine, self._state.get("layers", ()), self._report)
        self._products.draw(self._state["products"], batch, self._state["view"], self._state.get("models") or ())

    def _follow_selection(self, engine: Engine) -> None:
        """Hydra reports the native instances, and the docks those of point instancers."""
        docks, pairs = self._docks, list(self._state.get("selected") or ())
        for path, chosen in docks.get("point_instances", {}).items():
            pairs += point_instances(engine.renderer.scene.objects, self._reader.repeated_by(path), chosen)
        self._picture_is_due |= bool(pairs or self._selection)
        self._selection, self._tint = InstanceSelection.of(pairs), docks.get("tint", NO_TINT)

    def _images(self, engine: Engine) -> Iterator[tuple[str, np.ndarray]]:
        renderer, region = engine.renderer, self._region
        assert region.whole
        for aov in sorted(region.whole.aovs):
            image = region.image(
                renderer, VIEWED if aov == "color" and self._display else aov, self._link.shares_memory
            )
            if image is not None and aov == "color" and self._selection and self._tint[3]:
                prims, instances = (region.image(renderer, name) for name in ("primId", "instanceId"))
                if prims is not None and instances is not None:
                    image = self._selection.tinted(image, prims, instances, self._tint)
            if image is not None:
                yield aov, image

    def _send_status(self, engine: Engine) -> None:
        renderer, products, view = engine.renderer, self._products, self._state["view"]
        message: dict[str, object] = {}
        # While things change, a picture of a moment ago is better than none, unless it is another pass's.
        self._shows_another_pass &= not renderer.picture_is_current
        if self._picture_is_due and not (self._picture_is_in_transit or self._shows_another_pass):
            message["picture"] = {"pass": view["pass"], "images": self._link.pictures.packable(self._images(engine))}
            self._picture_is_due, self._picture_is_in_transit = False, True
            self._pictures_sent += 1
        is_finished = renderer.converged if view["interactive"] or not products else products.finished
        waiting_for = engine.waiting_for
        status = {
            "update": self._update,
            "current": renderer.picture_is_current and not self._picture_is_due,
            "converged": is_finished and not self._picture_is_due,
            "stats": {
                "device": renderer.device_name,
                "gpuMemoryUsed": renderer.memory_used,
                "numCompletedSamples": int(renderer.samples_done),
                "percentDone": 100.0 * renderer.progress,
                "renderProgressAnnotation": waiting_for,
            },
            "waiting_for": waiting_for,
            "settings": vars(engine.settings),
            "scene_changes": self._scene_changes,
            "pictures": self._pictures_sent,
            "problems": len(self._problems),
            "uses_default_lights": renderer.uses_default_lights,
        }
        if products and products.shutter:
            status["shutter_open"], status["shutter_close"] = products.shutter
        if message or status != self._status:
            self._status = status
            self._link.send({**message, "status": status})

    def _answer(self, question: bytes) -> None:
        from skinny_core.app.inspection import Inspection

        key, version, name, arguments = wire.unpack(question)
        value, error = None, ""
        try:
            value = self._engine and getattr(Inspection(self._engine, self._problems, self._region), name)(*arguments)
        except SkinnyError as failure:
            error = str(failure)
        self._link.send({"answer": wire.pack((key, version, value, error))})


def _can_show(name: str, report: Report) -> bool:
    if not (aov := find_aov(name)) or aov.channels > HOST_CHANNELS:
        return False
    try:
        check_aovs(frozenset({name}))
    except SkinnyError as error:
        report(Problem("the host's AOVs", f"one is left clear, as {error}"))
        return False
    return True


def _view(view: Mapping[str, Any], engine: Engine, report: Report) -> View:
    camera = host_camera(view["view_matrix"], view["projection_matrix"], engine.renderer.cameras.get(view["camera"]))
    planes = tuple(plane for plane in view["clip_planes"] if np.isfinite(plane).all())
    aovs = frozenset(name for name in view["aovs"] if _can_show(name, report))
    width, height = view["size"]
    purposes, (opening, closing) = frozenset(view["purposes"]), view["shutter"]
    return View(
        replace(camera, clip_planes=planes), width, height, aovs, purposes, view["show_domes"], (opening, closing)
    )
