"""Render a stage to image files."""

import argparse
import re
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from skinny_core.cli.arguments import parse_assignments, typed_name, typed_path
from skinny_core.cli.progress import say, warn
from skinny_core.cli.statistics import Statistics, Written
from skinny_core.output import check_output
from skinny_core.output.frames import MOST_FRAMES, frame_paths, has_placeholder, parse_frames
from skinny_core.output.images import is_whole_image
from skinny_core.scene.arrays import Float4
from skinny_core.scene.files import check_writable
from skinny_core.scene.problems import Problem, SkinnyError, once_each
from skinny_core.scene.product import Size
from skinny_core.scene.settings import SETTINGS, resolve_settings
from skinny_core.scene.view import AOVS, FAMILIES, read_layers

_SHORTHANDS = ("denoise", "time_limit", "ocio_display", "ocio_view")
_AOV = re.compile(r"(?:\{[^{}]*\}|[^,\s])+")  # The comma of an expression's count parts nothing.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = _listing().replace("%", "%%")
    parser.add_argument("stage", type=typed_name, metavar="STAGE", help="a USD file")
    add = parser.add_argument
    add("-o", "--output", type=typed_path, metavar="OUT", help="an .exr, .png or .jpg (default: the stage's products)")
    how = parser.add_mutually_exclusive_group().add_argument
    how("--render-settings", metavar="PATH", help="a RenderSettings prim (default: the one that the stage names)")
    how("--pass", dest="render_pass", metavar="PATH", help="a RenderPass prim, with its own render settings")
    add("--variant", action="append", default=[], metavar="SELECTION", help="select one, as in '/Prim{set=name}'")
    add("--camera", metavar="PATH", help="a path or a name (default: the stage's camera, else a view of everything)")
    add("--size", metavar="WxH", help="in pixels, or just a width (default: the stage's resolution, else 960 wide)")
    add("--region", metavar="L,B,R,T", help="render only this box, in fractions of the picture from its bottom left")
    when = parser.add_mutually_exclusive_group().add_argument
    when("--frames", metavar="SPEC", help="such as 7 or 1:24x2,30; #### in OUT takes the number (default: the first)")
    when("--default-time", action="store_true", help="use default values rather than time samples")
    add("--turntable", type=int, metavar="N", help="orbit the scene in N pictures, which #### in OUT numbers from 1")
    add("--skip-existing", action="store_true", help="leave out the files that can be read, to resume a sequence")
    add("--strict", action="store_true", help="fail rather than write a frame that has lost anything")
    add("--overwrite", action="store_true", help="let the stage's products replace images that Skinny did not write")
    add("--scheduler", metavar="ADDRESS", help="render on the workers of this Dask scheduler")
    add("--aov", action="append", default=[], metavar="[LAYER=]NAME", help="add an AOV below to an EXR")
    add("--denoise", action="store_const", const=True, help="short for --set denoise=on")
    add("--time-limit", metavar="SECONDS", help="short for --set time_limit=SECONDS")
    add("--display", dest="ocio_display", metavar="NAME", help="short for --set ocio_display=NAME")
    add("--view", dest="ocio_view", metavar="NAME", help="short for --set ocio_view=NAME")
    add("--stats", type=typed_path, metavar="FILE", help="write times, samples, settings and warnings to a .json")
    add("--progress", action="store_true", help="print lines such as 'progress 0.2500', for a program to read")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="one of the settings below")


def _listing() -> str:
    settings = {
        name if row.default == "" else f"{name}={row.shown_default}": row.description
        + (f": {row.accepts}" if row.choices else "")
        for name, row in SETTINGS.items()
    }
    aovs = {name: aov.description for name, aov in AOVS.items()} | FAMILIES
    return "\n\n".join(
        "\n".join([title, *(f"  {name:<22}{text}" for name, text in rows.items())])
        for title, rows in (("settings, with their defaults:", settings), ("AOVs:", aovs))
    )


def run(args: argparse.Namespace, on_written: Callable[[Path], None] = lambda _: None) -> int:
    shorthands = {name: value for name in _SHORTHANDS if (value := vars(args)[name]) is not None}
    settings, size = parse_assignments(args.set) | shorthands, _parse_size(args.size)
    resolve_settings(settings)
    region = None if args.region is None else _parse_region(args.region)
    aovs = list(dict.fromkeys(["color", *_AOV.findall(" ".join(args.aov))]))
    layers = list(read_layers(aovs).values())
    orbit = [] if args.turntable is None else _orbit_outputs(args.output, args.turntable, args.frames, layers)
    outputs = _outputs(None if orbit else args.output, args.frames, layers)
    if args.stats:
        _check_statistics(args.stats)
    statistics = Statistics(args.stage)

    @once_each  # Every worker finds the same faults.
    def report(problem: Problem) -> None:
        statistics.warnings.append(problem)
        warn(problem)

    def done(written: Written) -> None:
        statistics.files.append(written)
        on_written(Path(written.path))
        say(f"Wrote {written.path} in {written.seconds:.1f} s")

    # Mistakes are told without waiting for these to load.
    if args.scheduler is None:
        from skinny_core.app.warm_up import start_compiling

        start_compiling(settings, drafts=False)

    from skinny_core.app.jobs import Recipe, plan, plan_turntable, refuse_losses
    from skinny_core.cli.cluster import write_on_cluster
    from skinny_core.cli.writing import write_here

    recipe = Recipe(args.stage, args.render_settings, args.camera, size, aovs, settings, args.render_pass, args.variant)
    with _signals_as_interrupts() as stop_if_signalled:
        # It is left open, as the process ends here and taking a large scene apart takes seconds.
        session = recipe.open(report)
        session.guard.spares_foreign_images = not (args.overwrite or args.skip_existing)
        for path in filter(None, (*outputs.values(), *orbit, args.stats)):
            session.guard.check(path)
        start = None if args.default_time else session.stage.GetStartTimeCode()
        outputs = {start if frame is None else frame: path for frame, path in outputs.items()}
        jobs = plan_turntable(session, next(iter(outputs)), orbit) if orbit else plan(session, outputs)
        jobs = [replace(job, is_strict=args.strict) for job in jobs]
        if region:
            jobs = [replace(job, product=replace(job.product, window=region)) for job in jobs]
        refuse_losses(session, jobs[0])
        due = [job for job in jobs if not (args.skip_existing and is_whole_image(job.path))]
        if len(due) < len(jobs):
            say(f"Skipping {len(jobs) - len(due)} of {len(jobs)}: already written")
        if args.scheduler is not None and due:
            write_on_cluster(args.scheduler, recipe, due, done, report)
        else:
            write_here(session, due, done, stop_if_signalled, args.progress)
    if args.stats:
        statistics.save(args.stats)
    return 0


def _parse_size(text: str | None) -> Size | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[xX]\s*(\d{1,9})\s*)?", text)
    if not match:
        raise SkinnyError(f"{text!r} is not a size: write it like 1920x1080, or give just a width")
    return (int(match[1]), int(match[2])) if match[2] else int(match[1])


def _parse_region(text: str) -> Float4:
    with suppress(ValueError):
        left, bottom, right, top = map(float, text.split(","))
        if 0 <= left < right <= 1 and 0 <= bottom < top <= 1:
            return left, bottom, right, top
    raise SkinnyError(f"{text!r} is not a region: give its left, bottom, right and top from 0 to 1, as in 0,0.5,0.5,1")


def _outputs(pattern: Path | None, spec: str | None, aovs: list[str]) -> dict[float | None, Path | None]:
    """The file for each frame, checked. Without a pattern, the stage names them."""
    if pattern is None:
        return {None: None} if spec is None else dict.fromkeys(parse_frames(spec))
    outputs: dict[float | None, Path] = {None: pattern}
    if spec is not None:
        frames = parse_frames(spec)
        outputs = dict(zip(frames, frame_paths(pattern, frames), strict=True))
    elif has_placeholder(pattern):
        raise SkinnyError(f"{pattern} has a place for a frame number: add --frames, as in --frames 1:24")
    for path in outputs.values():
        check_output(path, aovs)
    return {**outputs}


def _orbit_outputs(pattern: Path | None, count: int, spec: str | None, aovs: list[str]) -> list[Path]:
    if not 1 <= count <= MOST_FRAMES:
        raise SkinnyError(f"a turntable cannot have {count} frames: give from 1 to {MOST_FRAMES:,}")
    if pattern is None:
        raise SkinnyError("a turntable needs a name for its files: add one, as in -o turn.####.png")
    if spec is not None and len(parse_frames(spec)) > 1:
        raise SkinnyError(f"a turntable shows one frame of the stage, and {spec} is several: give --frames just one")
    return [path for path in _outputs(pattern, f"1:{count}", aovs).values() if path]


@contextmanager
def _signals_as_interrupts() -> Iterator[Callable[[], None]]:
    """A farm stops a job with SIGTERM, which would otherwise leave the file under way behind.

    Python drops an interrupt that is raised in a finalizer, so this gives a function that raises it again.
    """
    received: list[int] = []

    def stop_if_signalled() -> None:
        if received:
            raise KeyboardInterrupt

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        stop_if_signalled()

    is_ignored = signal.getsignal(signal.SIGINT) is signal.SIG_IGN  # As in a shell's background job.
    numbers = [signal.SIGTERM] if is_ignored else [signal.SIGTERM, signal.SIGINT]
    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield stop_if_signalled
        stop_if_signalled()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _check_statistics(path: Path) -> None:
    if path.suffix.lower() != ".json":
        raise SkinnyError(f"cannot write statistics to {path}: end its name in .json")
    check_writable(path)
