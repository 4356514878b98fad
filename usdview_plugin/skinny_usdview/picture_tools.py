"""The render region, the pixel probe and the snapshots, which outlast the docks that work them."""

from collections.abc import Callable, Mapping, Sequence
from time import strftime

from PySide6.QtCore import QObject, QPointF, QRect, QRectF
from PySide6.QtGui import QAction

from skinny_core.app.snapshots import Snapshot, Snapshots
from skinny_core.output import Display
from skinny_core.scene.arrays import Float4
from skinny_core.scene.problems import SkinnyError
from skinny_usdview.context import DockContext
from skinny_usdview.picture_overlays import RegionFrame, Wipe
from skinny_usdview.probe import Probe


class PictureTools(QObject):
    """None of them is an edit, so none is undone or saved. Snapshots are kept when another stage is opened."""

    def __init__(self, context: DockContext) -> None:
        super().__init__(context)
        self._context, self._viewport = context, context.usdview.viewport
        self.snapshots = Snapshots()
        self._region: tuple[float, ...] | None = None
        self._awaited: tuple[str, float] | None = None
        """The name and scale of the snapshot that the worker has been asked for."""
        self._placed: object = None
        self.region = self._action("Region", "Render only a box, which you drag in the viewport", self._toggle_region)
        self.probe = self._action("Probe", "Show the value of the pixel under the pointer", self._toggle_probe)
        self.snapshot = self._action("Snapshot", "Keep the picture, to compare with later ones", self._ask_for_snapshot)
        self.region.setCheckable(True)
        self.probe.setCheckable(True)
        self.actions = [self.region, self.probe, self.snapshot]
        if self._viewport:
            self._wipe, self._frame = Wipe(self._viewport, self.snapshots), RegionFrame(self._viewport)
            self._probe = Probe(self._viewport, self._values_at)
            self._frame.drawn.connect(self._set_region)
            self._viewport.frameSwapped.connect(self._place)
            context.changed.connect(self._refresh)
            context.rendered.connect(self._probe.refresh)
            context.opened.connect(lambda: self._set_region(None))

    @property
    def region_of_window(self) -> Float4 | None:
        """Its left, bottom, right and top on the window of the viewport's camera."""
        if not (self._region and self._context.live and (projection := self._context.usdview.projection())):
            return None
        left, right, bottom, top = projection.window
        west, east = (left + x * (right - left) for x in self._region[::2])
        north, south = (top - y * (top - bottom) for y in self._region[1::2])
        return west, south, east, north

    def _action(self, text: str, hint: str, act: Callable[[], object]) -> QAction:
        action = QAction(text, self, objectName=text, toolTip=hint, enabled=False)
        action.triggered.connect(lambda: self._context.attempt(act))
        return action

    def _toggle_region(self) -> None:
        self._region = None
        if self.region.isChecked():
            self._context.usdview.say("Drag a box in the viewport")
        self._context.touch()

    def _set_region(self, region: tuple[float, ...] | None) -> None:
        self._region = region
        self.region.setChecked(bool(region))
        self._context.touch()

    def _toggle_probe(self) -> None:
        self._probe.is_on = self.probe.isChecked()
        self._probe.refresh()

    def _ask_for_snapshot(self) -> None:
        self._awaited = self._awaited or (self.snapshots.next_name(), self._frame_scale())
        self._context.touch()

    def _refresh(self) -> None:
        context = self._context
        for action in self.actions:
            action.setEnabled(bool(context.live))
        if context.live and context.live.tell(region=self._region):
            context.usdview.redraw()
        try:
            self._collect_snapshot()
        except SkinnyError as error:
            self._awaited = None
            context.usdview.say(f"No snapshot was taken: {error}")
        self._place()
        self._probe.refresh()

    def _collect_snapshot(self) -> None:
        if not (self._awaited and (live := self._context.live)):
            self._awaited = None
            return
        (name, scale), settings = self._awaited, self._context.usdview.model.viewSettings
        if taken := live.snapshot(name, tuple(settings.clearColor)[:3]):
            self._awaited, note = None, f"{strftime('%H:%M')}, {taken['samples']:,} spp"
            snapshot = Snapshot(name, taken["color"], taken["shown"], Display.of(live.settings), note, scale)
            self.snapshots.kept.append(snapshot)
            self._context.usdview.say(f"Kept {name}. Click it under Snapshots to compare it")
            self._context.touch()

    def _area(self) -> QRect:
        projection = self._context.usdview.projection()
        return QRectF(*projection.viewport).toRect() if projection else self._viewport.rect()

    def _frame_scale(self) -> float:
        """A camera that is wider than the viewport does not fill its height."""
        area, viewport = self._area(), self._viewport
        aspect = viewport._lastAspectRatio if viewport.hasLockedAspectRatio() else 0
        return min(area.width() / max(area.height(), 1) / aspect, 1.0) if aspect > 0 else 1.0

    def _place(self) -> None:
        snapshots, shows_frame = self.snapshots, self.region.isChecked() and bool(self._context.live)
        is_idle = not (shows_frame or snapshots.is_comparing)
        area, scale = (QRect(), 1.0) if is_idle else (self._area(), self._frame_scale())
        # Only on a change, since painting these makes the viewport swap its frame again.
        if (placed := (area, scale, shows_frame, self._region, snapshots.left, snapshots.right)) != self._placed:
            self._placed = placed
            self._wipe.place(area, scale)
            self._frame.place(area, self._region)
            self._frame.setVisible(shows_frame)

    def _values_at(self, point: QPointF) -> Mapping[str, Sequence[float]] | None:
        area, live = QRectF(self._area()), self._context.live
        snapshot = self.snapshots.at((point.x() - area.x()) / max(area.width(), 1))
        if snapshot:
            area = self._wipe.rect_of(snapshot).translated(area.topLeft())
        if area.isEmpty():
            return None
        across, down = (point.x() + 0.5 - area.x()) / area.width(), (point.y() + 0.5 - area.y()) / area.height()
        if not (0 <= across < 1 and 0 <= down < 1):
            return None
        if snapshot:
            height, width, _ = snapshot.color.shape
            return {"color": snapshot.color[int(down * height), int(across * width)].tolist()}
        return live.pixel(("color", self._viewport.rendererAovName), across, down) if live else None
