"""The editing commands, for the menu and the scene graph's buttons alike."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from pxr import Sdf
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFileDialog, QMenu, QMessageBox

from skinny_core.editing.cameras import add_camera_from_view
from skinny_core.editing.fields import label_of
from skinny_core.editing.lights import add_hdri
from skinny_core.editing.nodes import add_parent
from skinny_core.editing.presets import LIGHTS, PRIMITIVES
from skinny_core.editing.prims import rig_parent
from skinny_core.editing.saving import SUFFIXES, suggested_file
from skinny_core.importers import IMPORTED_SUFFIXES, as_usd
from skinny_core.scene.problems import Problem, SkinnyError, listed
from skinny_usdview.context import DockContext, sentence
from skinny_usdview.prim_commands import PrimCommands
from skinny_usdview.widgets import enter_what_is_typed, literal

_Button = QMessageBox.StandardButton
_MOST_NOTES = 8


class Commands(QObject):
    def __init__(self, context: DockContext) -> None:
        super().__init__(context)
        self._context = context
        self._window = context.usdview.window
        self.undo = self._action("Undo", partial(self._travel, back=True), "Ctrl+Z")
        self.redo = self._action("Redo", partial(self._travel, back=False), "Ctrl+Shift+Z", "Ctrl+Y")
        self.prims = PrimCommands(context)
        self.save = self._action("Save Edits", lambda: self._save(context.editor.file), "Ctrl+S")
        self.save_as = self._action("Save Edits As…", lambda: self._save(None), "Ctrl+Shift+S")
        self.add_menu = QMenu("Add", self._window)
        lights = self.add_menu.addMenu("Light")
        lights.addActions([self._action(label_of(kind), partial(self._add_light, kind)) for kind in LIGHTS])
        self.add_menu.addAction(self._action("HDRI…", self._add_hdri))
        if context.usdview.viewport:
            self.add_menu.addAction(self._action("Camera from View", self._add_camera))
        self.add_menu.addAction(self._action("Model…", self._add_model))
        primitives = self.add_menu.addMenu("Primitive")
        primitives.addActions([self._action(kind, partial(self._add_primitive, kind)) for kind in PRIMITIVES])
        context.changed.connect(self._refresh)
        self._refresh()

    def may_drop_edits(self) -> bool:
        """Asks, if there are any."""
        enter_what_is_typed()
        self._context.end_gesture()
        if not self._context.editor.has_unsaved_edits:
            return True
        buttons = _Button.Save | _Button.Discard | _Button.Cancel
        answer = self._tell(QMessageBox.Icon.Warning, "The stage has edits that are not saved.", buttons)
        return self._save(self._context.editor.file) if answer == _Button.Save else bool(answer == _Button.Discard)

    def _action(self, text: str, act: Callable[[], object], *keys: str) -> QAction:
        action = QAction(text, self)
        action.setObjectName(text)
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.setShortcutContext(Qt.ShortcutContext.ApplicationShortcut)
        action.triggered.connect(lambda: self._context.attempt(act))
        return action

    def _refresh(self) -> None:
        editor = self._context.editor
        for action, verb, step in (
            (self.undo, "Undo", editor.history.undo_label),
            (self.redo, "Redo", editor.history.redo_label),
        ):
            action.setEnabled(step is not None)
            action.setText(literal(f"{verb} {step or ''}".strip()))

    def _travel(self, back: bool) -> None:
        history = self._context.editor.history
        self._context.usdview.say(f"Undone: {history.undo_label}" if back else f"Redone: {history.redo_label}")
        (history.undo if back else history.redo)()

    def _parent(self) -> Sdf.Path:
        return add_parent(self._context.usdview.selected_prim())

    def _rig_parent(self) -> Sdf.Path:
        return rig_parent(self._context.usdview.selected_prim())

    def _add_light(self, kind: str) -> None:
        self._context.select(
            self._context.editor.add_light(kind, self._rig_parent(), spot=self._context.usdview.spot_in_view())
        )

    def _add_hdri(self) -> None:
        folder, images = suggested_file(self._context.editor.stage).parent, "Images (*.hdr *.exr *.tx);;All files (*)"
        if file := QFileDialog.getOpenFileName(self._window, "Add HDRI", str(folder), images)[0]:
            self._context.select(add_hdri(self._context.editor, file, self._rig_parent()))

    def _add_camera(self) -> None:
        context, (view, distance) = self._context, self._context.usdview.view()
        path = add_camera_from_view(context.editor, view, distance, self._rig_parent())
        context.select(path)
        context.usdview.model.viewSettings.cameraPath = Sdf.Path(path)

    def _add_primitive(self, kind: str) -> None:
        spot = self._context.usdview.spot_in_view()
        self._context.select(self._context.editor.add_primitive(kind, self._parent(), spot=spot))

    def _add_model(self) -> None:
        folder = suggested_file(self._context.editor.stage).parent
        suffixes = {*(f".{each}" for each in Sdf.FileFormat.FindAllFileFormatExtensions()), *IMPORTED_SUFFIXES}
        patterns = " ".join(f"*{suffix}" for suffix in sorted(suffixes))
        if file := QFileDialog.getOpenFileName(self._window, "Add Model", str(folder), f"Models ({patterns})")[0]:
            self._or_complain(partial(self._add_model_from, Path(file)))

    def _add_model_from(self, file: Path) -> None:
        problems: list[Problem] = []
        layer = as_usd(file, report=problems.append, settings=self._context.editor.history.runtime.settings)
        self._context.select(self._context.editor.add_model(layer, self._parent(), file.stem))
        if problems:
            losses = listed([problem.message for problem in problems])
            self._tell(QMessageBox.Icon.Warning, f"{file.name} was converted to {layer.name}, but {losses}.")

    def _save(self, file: Path | None) -> bool:
        context = self._context
        enter_what_is_typed()
        overwrite = file is None  # The dialog asks before it gives a file that is there.
        file = file or self._ask_for_file()
        if not file or not self._or_complain(partial(context.editor.save_edits, file, overwrite=overwrite)):
            return False
        context.usdview.say(f"Saved the edits as {file}")
        if notes := context.editor.unsaved_overrides():
            listed = notes[:_MOST_NOTES] + [f"and {len(notes) - _MOST_NOTES} more"] * (len(notes) > _MOST_NOTES)
            text = f"The edits are in {file.name}. These change the picture too, and are not saved:\n\n"
            self._tell(QMessageBox.Icon.Information, text + "\n".join(listed))
        return True

    def _ask_for_file(self) -> Path | None:
        start = self._context.editor.file or suggested_file(self._context.editor.stage)
        return ask_where_to_save(self._context, "Save Edits", start, f"USD ({' '.join(f'*{s}' for s in SUFFIXES)})")

    def _or_complain(self, action: Callable[[], object]) -> bool:
        try:
            action()
        except SkinnyError as error:
            self._tell(QMessageBox.Icon.Critical, sentence(error))
            return False
        return True

    def _tell(self, icon: QMessageBox.Icon, text: str, buttons: QMessageBox.StandardButton = _Button.Ok) -> object:
        box = QMessageBox(icon, "Skinny", text, buttons, self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return box.exec()


def ask_where_to_save(context: DockContext, title: str, start: Path, file_types: str) -> Path | None:
    """A name with no suffix gets that of `start`, before the dialog asks about replacing the file."""
    dialog = QFileDialog(context.usdview.window, title, str(start), file_types)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(start.suffix)
    file = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return file
