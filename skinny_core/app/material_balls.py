"""Preview balls of a stage's materials, which `skinny pipe` renders one at a time."""

import json
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import IO, Any
from weakref import WeakValueDictionary

import numpy as np
from pxr import Sdf, Tf, Usd, UsdShade

from skinny_core.app.children import Child, search_path_of
from skinny_core.editing.ball_stage import add_ball, ball_camera, ball_radius, copy_network, prims_of
from skinny_core.editing.editor import Editor
from skinny_core.editing.errors import usd_errors
from skinny_core.editing.saving import export
from skinny_core.output import display_encoded
from skinny_core.scene.problems import SkinnyError

SIDE = 96
_SETTINGS = {
    "samples": 32,
    "max_bounces": 12,
    "clamp": 4,
    "guiding": False,
    "caustics": False,
    "denoise": False,
    "exposure": 0,
}
_SETTINGS_OF_THE_STAGE = ("conventions", "search_path", "device")
_IDLE_SECONDS = 60.0
_SECONDS_BETWEEN_PREVIEWS = 0.5
_RECENT_BALLS = 32


@dataclass(frozen=True)
class Ball:
    pixels: np.ndarray | None = None
    """(SIDE, SIDE, 3) bytes of sRGB."""
    problem: str = ""


@dataclass
class _Entry:
    prims: frozenset[Sdf.Path] = frozenset()
    """Those whose change makes it stale."""
    is_stale: bool = True
    ball: Ball | None = None


class MaterialBalls:
    """Call `work` every so often. The child is started on demand, and is ended when it has been idle for a minute."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._entries: dict[Sdf.Path, _Entry] = {}
        self._by_content: WeakValueDictionary[bytes, Ball] = WeakValueDictionary()
        self._recent: deque[Ball] = deque(maxlen=_RECENT_BALLS)
        """They last for an undo, even once no material looks like them."""
        self._child: Child[tuple[dict[str, Any], np.ndarray | None]] | None = None
        self._under_way: tuple[_Entry, bytes] | None = None
        self._requests = 0
        self._last_busy = 0.0
        self._folder = TemporaryDirectory(prefix="skinny-balls-")
        self._listener = Tf.Notice.Register(Usd.Notice.ObjectsChanged, self._note, editor.stage)

    def is_busy(self, wanted: Sequence[Sdf.Path]) -> bool:
        return bool(self._under_way) or any(
            path not in self._entries or self._entries[path].is_stale for path in wanted
        )

    def ball(self, material: Sdf.Path) -> Ball | None:
        """The newest, which may still be noisy, or of the material as it was."""
        return entry.ball if (entry := self._entries.get(material)) else None

    def work(self, wanted: Sequence[Sdf.Path], settings: Mapping[str, object]) -> bool:
        """Goes on with the first of those materials that needs it. True if there is a new ball.

        `settings` are the viewport's, of which those on how to read the stage count.
        """
        if self._under_way:
            return self._collect(*self._under_way)
        for path in wanted:
            if (entry := self._entries.setdefault(path, _Entry())).is_stale:
                entry.is_stale = False
                try:
                    self._start(path, entry, settings)
                except SkinnyError as error:
                    entry.ball = Ball(problem=str(error))
                return not self._under_way
        if monotonic() - self._last_busy > _IDLE_SECONDS:
            self._stop()
        return False

    def close(self) -> None:
        self._listener.Revoke()
        self._stop()
        self._folder.cleanup()

    def _start(self, path: Sdf.Path, entry: _Entry, settings: Mapping[str, object]) -> None:
        stage, entry.prims = self._editor.stage, frozenset(path.GetPrefixes())
        if not (material := UsdShade.Material.Get(stage, path)):
            raise SkinnyError(f"{path} is not a material")
        with usd_errors(f"copy {path}"):
            prims = prims_of(material)
            entry.prims = frozenset(prim.GetPath() for prim in prims)
            layer, radius = copy_network(material, prims, self._editor.time), ball_radius(stage)
            content = sha256(layer.ExportToString().encode()).digest()
            if known := self._by_content.get(content):
                entry.ball = known
                return
            add_ball(layer, radius)
        export(layer, file := Path(self._folder.name, "ball.usdc"))
        self._requests += 1
        camera = ball_camera(radius)
        request = {
            "request": self._requests,
            "revision": self._requests,
            "stage": str(file),
            "view_matrix": np.ravel(camera.ComputeViewMatrix()).tolist(),
            "projection_matrix": np.ravel(camera.ComputeProjectionMatrix()).tolist(),
            "size": (SIDE, SIDE),
            "settings": _SETTINGS | {name: settings[name] for name in _SETTINGS_OF_THE_STAGE if name in settings},
            "interval": _SECONDS_BETWEEN_PREVIEWS,
        }
        self._child = self._child or Child(["pipe"], _replies, search_path_of(stage.GetRootLayer().realPath))
        self._child.send(json.dumps(request).encode())
        self._under_way = entry, content

    def _collect(self, entry: _Entry, content: bytes) -> bool:
        assert self._child
        self._last_busy, has_ended, before = monotonic(), self._child.status is not None, entry.ball
        for message, image in self._child.take():
            if image is not None:
                entry.ball = Ball(display_encoded(image, with_alpha=False))
                if message["final"]:
                    self._by_content[content], self._under_way = entry.ball, None
                    self._recent.append(entry.ball)
            elif "error" in message:
                entry.ball, self._under_way = Ball(problem=message["error"]), None
        if has_ended:
            if self._under_way:
                entry.ball = Ball(problem=next(reversed(self._child.messages), "the renderer ended"))
            self._stop()
        return entry.ball is not before

    def _stop(self) -> None:
        if self._child:
            self._child.stop()
        self._child = self._under_way = None

    def _note(self, notice: Any, stage: Usd.Stage) -> None:
        resynced = {path.GetPrimPath() for path in notice.GetResyncedPaths()}
        changed = resynced | {path.GetPrimPath() for path in notice.GetChangedInfoOnlyPaths()}
        is_all = Sdf.Path.absoluteRootPath in resynced
        for entry in self._entries.values():
            entry.is_stale |= is_all or not entry.prims.isdisjoint(changed)
        if resynced:
            self._entries = {path: entry for path, entry in self._entries.items() if stage.GetPrimAtPath(path)}


def _replies(stream: IO[bytes]) -> Iterator[tuple[dict[str, Any], np.ndarray | None]]:
    for line in stream:
        message, image = json.loads(line), None
        if layout := message.get("images", {}).get("color"):
            dtype, shape = np.dtype(layout["dtype"]), layout["shape"]
            image = np.frombuffer(stream.read(dtype.itemsize * int(np.prod(shape))), dtype).reshape(shape)
        yield message, image
