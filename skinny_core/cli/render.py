"""Render a stage to image files."""

import argparse
import re
from collections.abc import Iterable
from pathlib import Path

from skinny_core.cli.frames import frame_paths, has_placeholder, parse_frames
from skinny_core.cli.progress import Progress, say, warn
from skinny_core.output import check_output, write_image
from skinny_core.scene.problems import SkinnyError
from skinny_core.scene.settings import SETTINGS, resolve_settings
from skinny_core.scene.view import AOVS, check_aovs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    rows = (f"  {row.name:<18}{row.description} (default: {row.default})" for row in SETTINGS.values())
    parser.epilog = "\n".join(["settings:", *rows]).replace("%", "%%")
    parser.add_argument("stage", metavar="STAGE", help="a USD file")
    add = parser.add_argument
    add("-o", "--output", required=True, type=Path, metavar="OUT", help="an .exr (linear), .png or .jpg (sRGB)")
    add("--camera", metavar="PATH", help="a path or a name (default: the stage's camera, else a view of everything)")
    add("--size", metavar="WxH", help="in pixels, or just a width (default: the stage's resolution, else 960 wide)")
    when = parser.add_mutually_exclusive_group().add_argument
    when("--frames", metavar="SPEC", help="such as 7 or 1:24x2,30; #### in OUT takes the number (default: the first)")
    when("--default-time", action="store_true", help="use default values rather than time samples")
    add("--aov", action="append", default=[], metavar="NAME", help=f"add to an EXR one of {', '.join(list(AOVS)[1:])}")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="one of the settings below")


def run(args: argparse.Namespace) -> int:
    settings, size = _parse_assignments(args.set), _parse_size(args.size)
    resolve_settings(settings)
    aovs = list(dict.fromkeys(["color", *(name for names in args.aov for name in names.split(","))]))
    check_aovs(frozenset(aovs))
    outputs = _outputs(args.output.expanduser(), args.frames, aovs)

    # Mistakes are told without waiting for these to load.
    from pxr import Usd

    from skinny_core.session import Session

    with Session(args.stage, camera=args.camera, size=size, aovs=aovs, settings=settings, report=warn) as session:
        existing = {_identity(path): path for path in outputs.values() if path.exists()}
        for number, (frame, path) in enumerate(outputs.items(), 1):
            time = Usd.TimeCode.Default() if args.default_time else frame
            progress = Progress(f"{number}/{len(outputs)} " if len(outputs) > 1 else "")
            session.update(time)
            if existing:
                _spare_inputs(existing, [layer.realPath for layer in session.stage.GetUsedLayers()])
                _spare_inputs(existing, session.asset_paths)
            if number == 1:
                say(f"Rendering {session.camera_path or 'a view of everything'} on {session.device_name}")
            write_image(path, session.render(time, progress))
            say(f"Wrote {path} in {progress.seconds:.1f} s")
    return 0


def _parse_assignments(assignments: list[str]) -> dict[str, str]:
    settings = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise SkinnyError(f"--set {assignment} has no value: write NAME=VALUE, as in --set samples=256")
        settings[name.strip()] = value
    return settings


def _parse_size(text: str | None) -> tuple[int, int] | int | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[xX]\s*(\d{1,9})\s*)?", text)
    if not match:
        raise SkinnyError(f"{text!r} is not a size: write it like 1920x1080, or give just a width")
    return (int(match[1]), int(match[2])) if match[2] else int(match[1])


def _outputs(pattern: Path, spec: str | None, aovs: list[str]) -> dict[float | None, Path]:
    """The file for each frame, checked."""
    outputs: dict[float | None, Path] = {None: pattern}
    if spec is not None:
        frames = parse_frames(spec)
        outputs = dict(zip(frames, frame_paths(pattern, frames), strict=True))
    elif has_placeholder(pattern):
        raise SkinnyError(f"{pattern} has a place for a frame number: add --frames, as in --frames 1:24")
    try:
        for path in outputs.values():
            check_output(path, aovs)
    except OSError as error:
        raise SkinnyError(f"cannot write {pattern} ({error.strerror}): choose another name") from None
    return outputs


def _spare_inputs(outputs: dict[tuple[int, int], Path], inputs: Iterable[str]) -> None:
    for name in filter(None, inputs):
        path = Path(name)
        tiles = re.escape(path.name).replace(re.escape("<UDIM>"), r"1\d{3}")
        files = [each for each in path.parent.glob("*") if re.fullmatch(tiles, each.name)] if "<" in name else [path]
        for file in files:
            if file.exists() and (output := outputs.get(_identity(file))):
                raise SkinnyError(f"{output} is one of the stage's own files: write to another name")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
