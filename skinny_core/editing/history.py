"""Undo and redo, at a cost that follows the prims an edit touches."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Self

from pxr import Sdf

from skinny_core.editing.runtime_state import RuntimeState


@dataclass(frozen=True)
class _Backup:
    """One prim of a layer with all below it, or its absence. The pseudo-root stands for the whole layer."""

    layer: Sdf.Layer
    path: Sdf.Path
    copy: Sdf.Layer | None

    @classmethod
    def of(cls, layer: Sdf.Layer, path: Sdf.Path) -> Self:
        if not layer.GetPrimAtPath(path):
            return cls(layer, path, None)
        copy = Sdf.Layer.CreateAnonymous()
        if path == Sdf.Path.absoluteRootPath:
            copy.TransferContent(layer)
        else:
            # At its own path, since a copy to another would retarget the relationships inside it.
            Sdf.CreatePrimInLayer(copy, path)
            Sdf.CopySpec(layer, path, copy, path)
        return cls(layer, path, copy)

    def again(self) -> Self:
        return self.of(self.layer, self.path)

    def is_current(self) -> bool:
        now = self.again().copy
        return bool(self.copy.ExportToString() == now.ExportToString() if self.copy and now else self.copy == now)

    def restore(self) -> None:
        if self.path == Sdf.Path.absoluteRootPath:
            self.layer.TransferContent(self.copy)
            return
        if spec := self.layer.GetPrimAtPath(self.path):
            self._prune(spec)
        if self.copy:
            Sdf.CreatePrimInLayer(self.layer, self.path)
            Sdf.CopySpec(self.copy, self.path, self.layer, self.path)

    def _prune(self, spec: Sdf.PrimSpec) -> None:
        """Removes the prims that the copy lacks, emptying each first: or else USD recomposes all below it."""
        for child in list(spec.nameChildren):
            self._prune(child)
        if not (self.copy and self.copy.GetPrimAtPath(spec.path)):
            for held in list(spec.properties):
                spec.RemoveProperty(held)
            del self.layer.GetPrimAtPath(spec.path.GetParentPath()).nameChildren[spec.name]


@dataclass(frozen=True, eq=False)
class _Step:
    """How things were, to go back to."""

    label: str
    runtime: RuntimeState
    revision: int
    backups: list[_Backup] = field(default_factory=list)


class History:
    """Steps nest. The outermost is what undo takes back, and each can be cancelled by itself."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.runtime = RuntimeState()
        self.revision = 0
        """Names the state of what is saved: undo and redo come back to the same number."""
        self._last_revision = 0
        self._on_change = on_change
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self._open: list[_Step] = []

    @property
    def undo_label(self) -> str | None:
        return self._done[-1].label if self._done and not self._open else None

    @property
    def redo_label(self) -> str | None:
        return self._undone[-1].label if self._undone and not self._open else None

    @contextmanager
    def step(self, label: str) -> Iterator[None]:
        """Leaves no trace if its body raises."""
        self.begin(label)
        try:
            yield
        except BaseException:
            self.cancel()
            raise
        self.commit()

    def begin(self, label: str) -> None:
        self._open.append(_Step(label, self.runtime, self.revision))

    def touch(self, layer: Sdf.Layer, path: Sdf.Path) -> None:
        """Call within a step, before authoring at or below that prim. Parents that are made on the way count too."""
        missing = (prefix for prefix in path.GetPrefixes() if not layer.GetPrimAtPath(prefix))
        self._open[-1].backups.append(_Backup.of(layer, next(missing, path)))

    def touch_with_last_step(self, layer: Sdf.Layer) -> None:
        """Call before the steps so far are merged into a layer. Undoing the last then takes them out of it again."""
        for step in self._open[:1] or self._done[-1:]:
            step.backups.append(_Backup.of(layer, Sdf.Path.absoluteRootPath))

    def commit(self) -> None:
        step = self._open.pop()
        if self._open:
            outer = self._open[-1].backups
            # A drag touches one prim again and again, and only the first backup matters.
            last = (outer[-1].layer, outer[-1].path) if outer else None
            outer += [backup for backup in step.backups if (backup.layer, backup.path) != last]
        elif (authored := not all(backup.is_current() for backup in step.backups)) or step.runtime != self.runtime:
            self._done.append(step if authored else replace(step, backups=[]))
            self._undone.clear()
            if authored or step.runtime.saved != self.runtime.saved:
                self.revision = self._last_revision = self._last_revision + 1
        self._on_change()

    def cancel(self) -> None:
        self._go_back(self._open.pop())
        self._on_change()

    def undo(self) -> None:
        if self.undo_label is not None:
            self._undone.append(self._go_back(self._done.pop()))
            self._on_change()

    def redo(self) -> None:
        if self.redo_label is not None:
            self._done.append(self._go_back(self._undone.pop()))
            self._on_change()

    @contextmanager
    def unrecorded(self) -> Iterator[None]:
        """What is done within is no edit of the user's: it is neither undone nor missed when it is not saved."""
        self.begin("")
        try:
            yield
        finally:
            self._open.pop()
            self._on_change()

    def _go_back(self, step: _Step) -> _Step:
        """Returns the step that comes here again."""
        opposite = _Step(step.label, self.runtime, self.revision)
        with Sdf.ChangeBlock():
            for backup in reversed(step.backups):
                opposite.backups.append(backup.again())
                backup.restore()
        self.runtime, self.revision = step.runtime, step.revision
        return opposite
