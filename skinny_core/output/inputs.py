"""Keeps outputs off the files that a stage is made from."""

import re
from collections.abc import Iterator, Set
from pathlib import Path

from pxr import Ar, Sdf, Usd, UsdUtils

from skinny_core.scene.problems import SkinnyError


class InputGuard:
    """It looks for the inputs only when an output exists, and at each of them once."""

    def __init__(self, stage: Usd.Stage, assets_read: Set[str]) -> None:
        """`assets_read` are resolved paths, and may grow."""
        self._stage = stage
        self._assets_read = assets_read
        self._layers: set[str] = set()
        self._names: set[str] = set()
        self._identities: set[tuple[int, int]] = set()

    def check(self, output: Path) -> None:
        if identity := _identity(output):
            self._catch_up()
            if identity in self._identities:
                raise SkinnyError(f"{output} is one of the stage's own files: write to another name")

    def _catch_up(self) -> None:
        names = set(self._assets_read)
        with Ar.ResolverContextBinder(self._stage.GetPathResolverContext()):
            for layer in self._stage.GetUsedLayers():
                if layer.identifier not in self._layers:
                    self._layers.add(layer.identifier)
                    names.update(_named_in(layer))
        self._identities.update(
            filter(None, (_identity(file) for name in names - self._names for file in _files(name)))
        )
        self._names |= names


def _named_in(layer: Sdf.Layer) -> Iterator[str]:
    """The layer, and all that it names at any time or in any variant, whether or not a render reads it."""
    yield layer.realPath
    for paths in UsdUtils.ExtractExternalReferences(layer.identifier):
        for path in filter(None, paths):
            yield Ar.GetResolver().Resolve(layer.ComputeAbsolutePath(path)).GetPathString()
            yield str(Path(layer.realPath).parent / path)  # A UDIM set resolves to nothing.


def _files(name: str) -> list[Path]:
    path = Path(name)
    if "<UDIM>" not in path.name:
        return [path]
    tiles = re.escape(path.name).replace(re.escape("<UDIM>"), r"1\d{3}")
    return [each for each in path.parent.glob("*") if re.fullmatch(tiles, each.name)]


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
