"""One open stage with its edits, for a front end whose clients are confined to a root folder."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pxr import Ar, Usd

from skinny_core.app.root import Root
from skinny_core.app.session import Session
from skinny_core.editing.control_fields import apply_defaults
from skinny_core.editing.controls import ControlIndex
from skinny_core.editing.editor import Editor
from skinny_core.editing.runtime import InstanceHider
from skinny_core.importers import as_usd
from skinny_core.output.inputs import InputGuard
from skinny_core.output.rendered import Images
from skinny_core.scene.problems import Problem
from skinny_core.scene.product import Size


class OpenScene:
    def __init__(self, root: Root, file: Path) -> None:
        self.stage: Usd.Stage = root.open_stage(file)
        self.editor = Editor(self.stage)
        self.root = root
        self.controls = ControlIndex(self.stage)
        self.problems = apply_defaults(self.controls.bound(), self.editor)
        """Those that have not been told yet."""
        self._hider = InstanceHider(self.stage)
        self._session: Session | None = None

    def add_model(self, file: Path, parent: str, name: str) -> str:
        layer = as_usd(file, self.root.folder, self.problems.append, self.editor.history.runtime.settings)
        with self.root.admitting(str(layer), self.stage.GetPathResolverContext()):
            return self.editor.add_model(layer, parent, name or file.stem)

    def spare_inputs(self, output: Path) -> None:
        InputGuard(self.stage, frozenset()).check(output)

    def save_edits(self, file: str, overwrite: bool) -> None:
        """The file that they were last saved to, or an opened edit layer, is updated without `overwrite`."""
        path, own = self.root.locate(file), self.editor.file
        if not (own and os.path.realpath(own) == os.path.realpath(path)):
            self.spare_inputs(self.root.destination(file, overwrite))
        self.editor.save_edits(path, overwrite=overwrite)

    @contextmanager
    def naming_assets(self, label: str) -> Iterator[None]:
        """One undo step, which is taken back if it names a file outside the root."""
        with self.editor.history.step(label):
            yield
            with Ar.ResolverContextBinder(self.stage.GetPathResolverContext()):
                self.root.admit_named_in(self.editor.layer)
            self.root.admit_search_path(str(self.editor.history.runtime.settings.get("search_path", "")))

    def hand_edits_to(self, session: Session) -> None:
        """Those that are not on the stage, which it follows by itself."""
        session.set_runtime(self.editor.history.runtime)
        self._hider.apply(self.editor.history)

    def render(
        self,
        frame: float | None,
        camera: str | None,
        size: Size,
        settings: Mapping[str, object],
        progress: Callable[[float], None],
    ) -> tuple[Images, list[Problem]]:
        """With the warnings that are new. Only what has changed since the last picture is read."""
        self.root.admit_search_path(str(settings.get("search_path", "")))
        session = self._session = self._session or Session(self.stage, settings=settings, report=self.problems.append)
        session.configure(settings)
        self.hand_edits_to(session)
        session.look(camera=camera, size=size)
        session.update(frame)
        # The files may have changed since the stage was opened.
        for asset in filter(None, session.asset_paths):
            self.root.admit(asset)
        images, problems = session.render(frame, progress), self.problems.copy()
        self.problems.clear()
        return images, problems

    def close(self) -> None:
        if self._session:
            self._session.close()
