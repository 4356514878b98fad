"""Renders the edited stage to files in the background, by `skinny render` on a copy of the edits."""

import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import IO, Self

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom

from skinny_core.app.children import Child, search_path_of
from skinny_core.editing.editor import Editor
from skinny_core.editing.nodes import free_path
from skinny_core.editing.render_product import RenderProduct
from skinny_core.editing.saving import check_destination, export
from skinny_core.output import check_output
from skinny_core.output.frames import frame_paths, has_placeholder, parse_frames
from skinny_core.output.inputs import InputGuard
from skinny_core.output.time_left import PROGRESS, Pace, duration
from skinny_core.scene.arrays import Float4
from skinny_core.scene.problems import SkinnyError
from skinny_core.scene.product import CONFORM_POLICIES

_WARNINGS = ("skinny: warning: ", "skinny: note: ")
_OF_THE_MACHINE = ("device", "tracer", "texture_memory")
_SECONDS_TO_END = 2.0


@dataclass(frozen=True)
class Order:
    """What a render is about to write."""

    pattern: Path
    frames: str
    files: list[Path]

    @classmethod
    def of(cls, editor: Editor, frames: str) -> Self:
        """No `frames` means the editor's. Several get a number in their files' names."""
        now = editor.time.GetValue() if editor.time.IsNumeric() and not editor.time.IsEarliestTime() else None
        frames = frames.strip() or f"{editor.stage.GetStartTimeCode() if now is None else now:.9g}"
        numbers, pattern = parse_frames(frames), Path(RenderProduct(editor).file)
        if len(numbers) > 1 and not has_placeholder(pattern):
            pattern = pattern.with_suffix(f".####{pattern.suffix}")
        return cls(pattern, frames, frame_paths(pattern, numbers))

    @property
    def existing(self) -> list[Path]:
        return [file for file in self.files if file.exists()]


class FinalRender:
    """Later edits do not reach it. Call `follow` every so often. It is cancelled if this process ends first."""

    def __init__(
        self, editor: Editor, order: Order, view: str | Gf.Camera | None, region: Float4 | None = None
    ) -> None:
        """`view` is the viewport's camera, for a product that names none. `region` is a part of that camera's window,
        as its left, bottom, right and top. It holds only if the render is through that camera.
        """
        product, guard = RenderProduct(editor), InputGuard(editor.stage)
        crop = []
        if region and view and looks_through(editor, view):
            crop = ["--region={},{},{},{}".format(*_fractions_of_picture(product, view, region))]
        for file in (order.files[0], *order.existing):
            check_output(file, ["color"])
            guard.check(file)
        folder = TemporaryDirectory(prefix="skinny-render-")
        copy = Path(folder.name, "stage.usda")
        camera = _save_copy(editor, copy, product.camera or view)
        options = [f"--output={order.pattern}", f"--frames={order.frames}", "--size={}x{}".format(*product.size)]
        options += ["--progress", *crop, *([f"--camera={camera}"] if camera else [])]
        settings = editor.history.runtime.settings
        options += [f"--set={name}={settings[name]}" for name in _OF_THE_MACHINE if name in settings]
        variables = search_path_of(editor.stage.GetRootLayer().realPath)
        self._child = Child(["render", str(copy), *options], _fractions, variables, order.files)
        self._clean_up = weakref.finalize(self, _end, self._child, folder)
        self.order = order
        self.fraction = 0.0
        self.is_running = True
        self.has_succeeded = False
        self.text = "Loading the stage"
        """How it is going, or how it ended."""
        self._pace, self._start, self._is_cancelled = Pace(), monotonic(), False

    @property
    def warnings(self) -> list[str]:
        return [line.split(": ", 2)[2] for line in list(self._child.messages) if line.startswith(_WARNINGS)]

    def cancel(self) -> None:
        """Finished frames stay, and the one under way leaves no file."""
        self._is_cancelled, self.text = True, "Cancelling"
        self._child.stop()

    def follow(self) -> None:
        if not self.is_running:
            return
        status, count = self._child.status, len(self.order.files)
        if (fractions := self._child.take()) and not self._is_cancelled:
            self.fraction = fractions[-1]
            frame = f"Frame {min(int(self.fraction * count) + 1, count)} of {count}, " * (count > 1)
            whole = self._pace.seconds_for_all(self.fraction)
            self.text = f"{frame}{self.fraction:.0%}" + (
                f", {duration(whole * (1 - self.fraction))} left" if whole else ""
            )
        if status is None:
            return
        self.is_running, self.has_succeeded = False, status == 0
        self._clean_up()
        if self.has_succeeded:
            written = self.order.files[0].name if count == 1 else f"{count:,} files"
            self.fraction, self.text = 1.0, f"Wrote {written} in {duration(monotonic() - self._start)}"
        elif self._is_cancelled:
            self.text = "Cancelled"
        else:
            errors = [line for line in self._child.messages if line.startswith("skinny: ")]
            cause = errors[-1] if errors and not errors[-1].startswith(_WARNINGS) else f"it ended with status {status}"
            self.text = f"The render failed: {cause.removeprefix('skinny: ')}"


def left_out(editor: Editor) -> list[str]:
    """What shapes the viewport's picture and not a final render, in words."""
    return [note for note in editor.unsaved_overrides() if not any(f" {name} is " in note for name in _OF_THE_MACHINE)]


def looks_through(editor: Editor, view: str | Gf.Camera | None) -> bool:
    """Whether a final render would be through the viewport's camera."""
    return RenderProduct(editor).camera in ("", view if isinstance(view, str) else "")


def _fractions_of_picture(product: RenderProduct, view: str | Gf.Camera, region: Float4) -> list[float]:
    """The render may have another shape than the viewport, and so show more or less of the window."""
    editor = product.editor
    camera = UsdGeom.Camera(editor.prim(view)).GetCamera(editor.time) if isinstance(view, str) else view
    window = camera.frustum.window
    size = np.array(window.GetSize())
    size *= CONFORM_POLICIES[product.conform](product.aspect * size[1] / size[0])
    low, high = (0.5 + (np.reshape(region, (2, 2)) - window.GetMidpoint()) / size).clip(0, 1)
    if (low >= high).any():
        raise SkinnyError("the region lies outside the final picture: switch it off, or draw another")
    return [*low.tolist(), *high.tolist()]


def _save_copy(editor: Editor, file: Path, camera: str | Gf.Camera | None) -> str | None:
    """Returns the camera's path in it."""
    check_destination(editor.stage, file, overwrite=False)
    editor.save_copy(file)
    if not isinstance(camera, Gf.Camera):
        return camera
    path, scratch = free_path(editor.stage, Sdf.Path.absoluteRootPath, "ViewportCamera"), Usd.Stage.CreateInMemory()
    UsdGeom.Camera.Define(scratch, path).SetFromCamera(camera)
    layer = Sdf.Layer.FindOrOpen(str(file))
    Sdf.CopySpec(scratch.GetRootLayer(), path, layer, path)
    export(layer, file)
    return str(path)


def _fractions(stream: IO[bytes]) -> Iterator[float]:
    lines = (line.decode(errors="replace") for line in stream)
    return (float(line.removeprefix(PROGRESS)) for line in lines if line.startswith(PROGRESS))


def _end(child: Child[float], folder: TemporaryDirectory[str]) -> None:
    if child.status is None:
        child.stop()
        child.wait(_SECONDS_TO_END)
    folder.cleanup()
