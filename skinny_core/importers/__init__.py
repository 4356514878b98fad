"""Converts models of other formats to USD."""

import itertools
import os
from collections.abc import Mapping
from pathlib import Path

from skinny_core.scene.problems import Report, SkinnyError, log_problem
from skinny_core.scene.settings import resolve_settings

IMPORTED_SUFFIXES = (".glb", ".gltf", ".obj")


def import_model(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    animation: str | None = None,
    overwrite: bool = False,
    root: str | os.PathLike[str] | None = None,
    search_path: str | None = None,
    report: Report = log_problem,
) -> Path:
    """As `skinny_core.gltf.import_gltf`, for an .obj too. Its missing files are looked for as the setting
    `search_path` says, which by default is the environment's.
    """
    if Path(source).suffix.lower() != ".obj":
        from skinny_core.gltf import import_gltf

        return import_gltf(source, output, animation=animation, overwrite=overwrite, root=root, report=report)
    if animation is not None:
        raise SkinnyError(f"{source} is OBJ, which has no animations: do not name one")
    from skinny_core.importers.obj import import_obj

    search_path = resolve_settings().search_path if search_path is None else search_path
    return import_obj(Path(source), output, overwrite, root, search_path, report)


def as_usd(
    file: Path, root: Path | None = None, report: Report = log_problem, settings: Mapping[str, object] | None = None
) -> Path:
    """A model of another format is converted to a new .usdz beside it. No file is replaced."""
    if file.suffix.lower() not in IMPORTED_SUFFIXES:
        return file
    names = (f"{file.stem}{f'_{number}' if number else ''}.usdz" for number in itertools.count())
    unused = next(path for path in map(file.with_name, names) if not os.path.lexists(path))
    return import_model(file, unused, root=root, search_path=resolve_settings(settings).search_path, report=report)
