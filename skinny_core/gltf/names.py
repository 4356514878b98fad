"""Prim names from glTF's, which may be absent, repeated or any text."""

from collections import Counter
from collections.abc import Iterable

from pxr import Sdf, Tf, Usd


def legal_name(name: str) -> str:
    return str(Tf.MakeValidIdentifier(f"_{name}" if name[:1].isdigit() else name))


class Namer:
    def __init__(self, stage: Usd.Stage) -> None:
        self._stage = stage
        self._repeats: Counter[Sdf.Path] = Counter()

    def define(self, parent: Usd.Prim, name: str | None, type_name: str) -> Usd.Prim:
        """A new child. A name that had to change lives on as the display name."""
        return self.define_all(parent, [name], type_name)[0]

    def define_all(self, parent: Usd.Prim, names: Iterable[str | None], type_name: str) -> list[Usd.Prim]:
        """In one edit, since each has USD go through all the parent's children."""
        holder = self._stage.GetRootLayer().GetPrimAtPath(parent.GetPath())
        with Sdf.ChangeBlock():
            paths = [self._add(holder, name, type_name) for name in names]
        return [self._stage.GetPrimAtPath(path) for path in paths]

    def _add(self, holder: Sdf.PrimSpec, name: str | None, type_name: str) -> Sdf.Path:
        path = first = holder.path.AppendChild(legal_name(name or type_name))
        while holder.layer.GetPrimAtPath(path):
            self._repeats[first] += 1
            path = first.ReplaceName(f"{first.name}_{self._repeats[first]}")
        spec = Sdf.PrimSpec(holder, path.name, Sdf.SpecifierDef, type_name)
        if name and name != path.name:
            spec.SetInfo("displayName", name)
        return path
