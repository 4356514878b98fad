"""Renders for a program that exports stages and edits, and owns the camera. docs/blender.md lists the messages."""

import contextlib
import json
import operator
import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from pxr import Sdf, Tf, Usd

from skinny_core.app.engine import Engine
from skinny_core.app.serving import serve
from skinny_core.intake.stage import StageSource
from skinny_core.intake.stage.opening import open_stage
from skinny_core.intake.translate.cameras import host_camera
from skinny_core.scene import cryptomatte
from skinny_core.scene.arrays import Doubles
from skinny_core.scene.problems import SkinnyError
from skinny_core.scene.view import View


@dataclass(frozen=True)
class Matte:
    layer: str
    names: Mapping[str, str]
    """By the path of a prim. A name holds for its descendants too."""


@dataclass(frozen=True)
class Request:
    """All that a picture depends on, so that of an older request only the edits matter."""

    request: int
    stage: str
    view_matrix: Doubles
    projection_matrix: Doubles
    size: tuple[int, int]
    revision: int = 0
    edits: tuple[str, ...] = ()
    shutter: tuple[float, float] = (0.0, 0.0)
    view_motion: tuple[Doubles, ...] = ()
    mattes: Mapping[str, Matte] = field(default_factory=dict)
    focus: Mapping[str, Any] = field(default_factory=dict)
    aovs: tuple[str, ...] = ("color",)
    show_domes: bool = True
    settings: Mapping[str, object] = field(default_factory=dict)
    interval: float = 0.0

    @property
    def view(self) -> View:
        camera = replace(host_camera(self.view_matrix, self.projection_matrix, None), **self.focus)
        if self.view_motion:
            keys = [host_camera(each, self.projection_matrix, None).world_from_camera for each in self.view_motion]
            camera = replace(camera, world_from_camera=np.concatenate(keys))
        return View(camera, *self.size, frozenset(self.aovs), show_domes=self.show_domes, shutter=self.shutter)

    def matte_name(self, path: str) -> str:
        ancestor = path
        while ancestor:
            for matte in self.mattes.values():
                if ancestor in matte.names:
                    return matte.names[ancestor]
            ancestor = ancestor.rpartition("/")[0]
        return path


def _matrix(rows: Any) -> Doubles:
    return np.array(rows, np.float64).reshape(4, 4)


def _size(sides: Any) -> tuple[int, int]:
    width, height = map(operator.index, sides)
    return width, height


def _focus(lengths: Any) -> dict[str, float]:
    focus = {name: float(value) for name, value in dict(lengths).items()}
    if not focus.keys() <= {"focal_length", "focus_distance", "f_stop"} or not np.isfinite([*focus.values()]).all():
        raise ValueError(focus)
    return focus


def _shutter(offsets: Any) -> tuple[float, float]:
    opening, closing = map(float, offsets)
    if not -np.inf < opening <= closing < np.inf:
        raise ValueError(offsets)
    return opening, closing


def _mattes(mattes: Any) -> dict[str, Matte]:
    return {
        aov: Matte(str(matte["layer"]), {path: str(name) for path, name in dict(**matte["names"]).items()})
        for aov, matte in dict(**mattes).items()
    }


# From JSON to each field of a request. One raises if it cannot be done.
_CONVERSIONS: Mapping[str, Callable[[Any], Any]] = {
    "request": operator.index,
    "stage": os.fspath,
    "view_matrix": _matrix,
    "projection_matrix": _matrix,
    "size": _size,
    "revision": operator.index,
    "edits": lambda paths: tuple(map(os.fspath, paths)),
    "shutter": _shutter,
    "view_motion": lambda matrices: tuple(map(_matrix, matrices)),
    "mattes": _mattes,
    "focus": _focus,
    "aovs": lambda names: tuple(map(str, names)),
    "show_domes": bool,
    "settings": lambda values: dict(**values),
    "interval": float,
}


class Mirror:
    """Holds a copy of the last export. USD compares the next one with it, and announces only what differs."""

    def __init__(self, path: str) -> None:
        # Never saved. It lies beside the export so that relative paths resolve, and only text layers are compared.
        self._layer = Sdf.Layer.New(Sdf.FileFormat.FindById("usda"), f"{Path(path).absolute()}.mirror.usda")
        self.source = StageSource(Usd.Stage.Open(self._layer))
        self.path = path
        self._revision: int | None = None

    def refresh(self, revision: int) -> None:
        if revision != self._revision:
            exported = open_stage(self.path)
            self._layer.TransferContent(exported.GetRootLayer())
            self._revision = revision

    def apply(self, path: str) -> None:
        """A layer of edits. USD announces only the values that differ."""
        try:
            edits = Sdf.Layer.OpenAsAnonymous(path)
        except Tf.ErrorException:
            edits = None
        if not edits:
            raise SkinnyError(f"cannot read the edits in {path}: keep that file until a picture shows them")
        with Sdf.ChangeBlock():
            self._apply_under(edits.pseudoRoot)

    def _apply_under(self, parent: Sdf.PrimSpec) -> None:
        for prim in parent.nameChildren:
            layer, path = prim.layer, prim.path
            own = self._layer.GetPrimAtPath(path) or Sdf.CreatePrimInLayer(self._layer, path)
            if not prim.active:
                del own.realNameParent.nameChildren[own.name]
            elif prim.specifier != Sdf.SpecifierOver:
                Sdf.CopySpec(layer, path, self._layer, path)
            else:
                for each in prim.properties:
                    Sdf.CopySpec(layer, each.path, self._layer, each.path)
                self._apply_under(prim)


class _Server:
    def __init__(self, replies: IO[bytes]) -> None:
        self._replies = replies
        self._engine: Engine | None = None
        self._mirror: Mirror | None = None
        self._request: Request | None = None
        self._mattes: Mapping[str, Matte] = {}
        self._next_preview = 0.0

    def step(self, requests: list[Request]) -> bool:
        request = self._request = requests[-1] if requests else self._request
        assert request
        try:
            for each in requests:
                if each.edits or each is request:
                    self.take_in(each)
            if requests:
                self.start(request)
            return not self.advance(request)
        except SkinnyError as error:
            self.send({"request": request.request, "error": str(error)})
            self.close()
            return False

    def take_in(self, request: Request) -> None:
        if self._mirror and self._mirror.path != request.stage:
            self.close()
        self._mirror = self._mirror or Mirror(request.stage)
        self._mirror.refresh(request.revision)
        for path in request.edits:
            self._mirror.apply(path)

    def start(self, request: Request) -> None:
        assert self._mirror
        view = request.view
        self._engine = self._engine or Engine(
            request.settings, lambda problem: self.send({"warning": str(problem)}), is_viewport=True
        )
        self._engine.configure(request.settings)
        if request.mattes != self._mattes:
            self._mattes, self._engine.renderer.matte_names = request.mattes, {}
        self._engine.matte_name = request.matte_name
        source = self._mirror.source
        batch = source.read(source.stage.GetStartTimeCode(), request.shutter, wanted_material=self._engine.furnace_for)
        self._engine.feed(batch, view.purposes)
        self._engine.set_view(self._engine.metered(view))
        self._next_preview = 0.0

    def advance(self, request: Request) -> bool:
        """Renders for a moment. True once the final picture is sent."""
        assert self._engine
        renderer = self._engine.renderer
        newer, final = self._engine.advance(), renderer.converged
        if final or (newer and time.monotonic() >= self._next_preview):
            names = request.aovs if final else request.aovs[:1]
            if images := {name: image for name in names if (image := renderer.image(name, lent=True)) is not None}:
                layouts = {name: {"dtype": image.dtype.str, "shape": image.shape} for name, image in images.items()}
                message = {"request": request.request, "done": renderer.progress, "final": final, "images": layouts}
                if final and request.mattes:
                    message["metadata"] = _matte_metadata(request, renderer.labels.manifests(request.aovs))
                self.send(message, *images.values())
                self._next_preview = time.monotonic() + request.interval
        return final

    def send(self, message: Mapping[str, object], *images: np.ndarray) -> None:
        self._replies.write(json.dumps(message).encode() + b"\n")
        for image in images:
            self._replies.write(np.ascontiguousarray(image).data)
        self._replies.flush()

    def close(self) -> None:
        """The next request starts afresh."""
        if self._mirror:
            self._mirror.source.close()
        if self._engine:
            self._engine.close()
        self._mirror = self._engine = None


def _matte_metadata(request: Request, manifests: Mapping[str, list[str]]) -> dict[str, str]:
    mattes = [(matte.layer, manifests[aov]) for aov, matte in request.mattes.items() if aov in manifests]
    return {key: text for matte in mattes for key, text in cryptomatte.metadata(*matte).items()}


def serve_requests(requests: Iterable[bytes], replies: IO[bytes]) -> None:
    """Until either stream is closed."""
    with contextlib.closing(_Server(replies)) as server:
        serve(map(_parse, requests), server.step)


def _parse(line: bytes) -> Request:
    try:
        return Request(**{name: _CONVERSIONS[name](value) for name, value in dict(json.loads(line)).items()})
    except (TypeError, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise SkinnyError(
            f"cannot read a request ({error!r:.200}): use the add-on of this version of hdSkinny"
        ) from None
