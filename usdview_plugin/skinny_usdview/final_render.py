"""The Render dock's Final page: what to render to files, and how that is going."""

from pxr import Gf, UsdGeom
from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QMessageBox, QVBoxLayout

from skinny_core.app.final_render import FinalRender, Order, left_out, looks_through
from skinny_core.editing.fields import FormField, Kind
from skinny_core.editing.render_product import RenderProduct
from skinny_core.editing.renderer_fields import Controllable, setting_field
from skinny_core.output.frames import parse_frames
from skinny_core.scene.problems import Problem, SkinnyError, listed
from skinny_usdview.context import DockContext, sentence
from skinny_usdview.form import Form
from skinny_usdview.picture_tools import PictureTools
from skinny_usdview.warning_list import Warnings
from skinny_usdview.widgets import Panel, ProgressBar, button, enter_what_is_typed, note, row, set_note

_POLL_MILLISECONDS = 100
_CURRENT = "current"
_MOST_CAMERAS = 200
_Button = QMessageBox.StandardButton


class BackgroundRender(QObject):
    """The last final render. It goes on while the dock is closed, and when another stage is opened."""

    changed = Signal()

    def __init__(self, context: DockContext, tools: PictureTools) -> None:
        super().__init__(context)
        self._context, self._tools = context, tools
        self.render: FinalRender | None = None
        self.frames = ""
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._follow)

    @property
    def is_running(self) -> bool:
        return bool(self.render and self.render.is_running)

    @property
    def note_on_region(self) -> str:
        if not self._tools.region_of_window:
            return ""
        if looks_through(self._context.editor, self._view):
            return "Only the region is rendered."
        return "The whole picture is rendered, as the region is in another camera's view."

    @property
    def _view(self) -> str | Gf.Camera | None:
        camera, viewport = self._context.usdview.model.viewSettings.cameraPrim, self._context.usdview.viewport
        return str(camera.GetPath()) if camera else viewport.gfCamera if viewport else None

    def start(self) -> None:
        context, usdview = self._context, self._context.usdview
        order = Order.of(context.editor, self.frames)
        if order.existing and not self._ask(f"Replace {listed([file.name for file in order.existing])}?"):
            return
        self.render = FinalRender(context.editor, order, self._view, self._tools.region_of_window)
        self._timer.start()
        usdview.window.installEventFilter(self)  # Only now, so that it is asked before the workspace is.
        self.changed.emit()

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.Close
            and self.is_running
            and not self._ask("Quit, and cancel the final render?")
        ):
            event.ignore()
            return True
        return False

    def _ask(self, question: str) -> bool:
        box = QMessageBox(QMessageBox.Icon.Warning, "Skinny", question, _Button.Yes | _Button.No)
        box.setParent(self._context.usdview.window, box.windowFlags())
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return bool(box.exec() == _Button.Yes)

    def _follow(self) -> None:
        assert self.render
        self.render.follow()
        if not self.render.is_running:
            self._timer.stop()
            self._context.usdview.window.removeEventFilter(self)
            self._context.usdview.say(self.render.text)
        self.changed.emit()


class FinalRenderPage(Panel):
    def __init__(self, context: DockContext, background: BackgroundRender) -> None:
        super().__init__()
        self._context, self._background = context, background
        self._cameras: tuple[int, list[str]] = (-1, [])
        self._start, self._cancel = button("Render", self._render), button("Cancel", self._stop)
        self._bar, self._outcome, self._left_out = ProgressBar(), note(), note()
        self._outcome.setObjectName("Outcome")
        self._form, self._warnings = Form(context), Warnings(context)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 4, 0, 0)
        for widget in (row(self._start, self._cancel), self._bar, self._outcome, self._left_out):
            column.addWidget(widget)
        column.addWidget(self._form, 1)
        column.addWidget(self._warnings)
        background.changed.connect(self._show_progress)
        self._show_progress()

    def refresh(self) -> None:
        context, editor = self._context, self._context.editor
        if self._cameras[0] != context.structure:
            cameras = [str(prim.GetPath()) for prim in editor.stage.Traverse() if prim.IsA(UsdGeom.Camera)]
            self._cameras = context.structure, cameras[:_MOST_CAMERAS]
        hint = "Such as 7, 1:24 or 1:24x2,30"
        frames = FormField(
            "Frames", Kind.TEXT, lambda: self._background.frames or _CURRENT, self._set_frames, hint=hint
        )
        shared = (setting_field(editor, context.link or Controllable(), name) for name in ("samples", "denoise"))
        self._form.show_sections(RenderProduct(editor).sections(self._cameras[1], (frames, *shared)))
        notes = left_out(editor)
        unsaved = f"The render leaves out what is not saved: {listed(notes)}." if notes else ""
        set_note(self._left_out, f"{self._background.note_on_region} {unsaved}".strip())

    def _set_frames(self, text: str) -> None:
        if text := text.strip().lower().removeprefix(_CURRENT):
            parse_frames(text)
        self._background.frames = text

    def _render(self) -> None:
        enter_what_is_typed()
        try:
            self._background.start()
        except SkinnyError as error:
            set_note(self._outcome, sentence(error))

    def _stop(self) -> None:
        if self._background.render:
            self._background.render.cancel()

    def _show_progress(self) -> None:
        render, is_running = self._background.render, self._background.is_running
        self._start.setEnabled(not is_running)
        self._cancel.setEnabled(is_running)
        self._bar.setVisible(is_running)
        set_note(self._outcome, render.text if render and not is_running else "")
        if render:
            self._bar.show_progress(render.fraction, render.text)
            self._warnings.show_problems([Problem(*text.partition(": ")[::2]) for text in render.warnings])
