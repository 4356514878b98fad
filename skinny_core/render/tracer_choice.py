"""Which tracer a scene uses. `auto` goes by a trial that is made once for each device and driver."""

import subprocess
import zlib
from contextlib import suppress
from functools import cache

from skinny_core.render.accel import TRACERS
from skinny_core.render.children import program_of, start_child
from skinny_core.render.gpu.gpu import Gpu
from skinny_core.scene.cache import cache_folder
from skinny_core.scene.problems import Problem, Report

_MOST_INSTANCES = (1 << 24) - 1  # What every driver takes.
_LONGEST_TRIAL = 30
_TRIAL = program_of("skinny_core.render.tracer_trial")


def _hold_trial(gpu: Gpu) -> str:
    """In a process of its own, since a driver that cannot build the pipeline may crash or hang rather than say so."""
    with suppress(OSError, subprocess.TimeoutExpired), start_child(_TRIAL, gpu.name) as child:
        try:
            output, _ = child.communicate(timeout=_LONGEST_TRIAL)
        finally:
            child.kill()
        if child.returncode == 0 and output.split()[-1:] == [b"hardware"]:
            return "hardware"
    return "compute"


@cache
def fastest_tracer(gpu: Gpu) -> str:
    # A CPU has no ray tracing units, and compiling the trial would hold up its first image.
    if not (gpu.hardware and gpu.has_ray_tracing):
        return "compute"
    folder = cache_folder("tracers")
    if folder is None:
        return "compute"  # Every start would pay for the trial.
    # The verdict is the name of an empty file, which no reader can find half written.
    stem = f"{zlib.crc32(gpu.name.encode()):08x}-{gpu.driver_version:08x}"
    for name in TRACERS:
        if (folder / f"{stem}.{name}").exists():
            return name
    winner = _hold_trial(gpu)
    with suppress(OSError):
        (folder / f"{stem}.{winner}").touch()
    return winner


class TracerChoice:
    """Follows the `tracer` setting and the scene.

    A scene that has once needed the compute tracer keeps it until the setting changes: otherwise playback would
    build every tree again whenever things start or stop moving.
    """

    def __init__(self, gpu: Gpu, report: Report) -> None:
        self._gpu = gpu
        self._report = report
        self._wanted = self.name = "compute"

    def update(self, wanted: str, has_motion: bool, instance_count: int) -> bool:
        """True when `name` has changed."""
        before = self.name
        if wanted != self._wanted or self.name == "hardware":
            self._wanted = wanted
            obstacle = self._obstacle(has_motion, instance_count)
            if obstacle and wanted == "hardware":
                self._report(Problem("the tracer setting", f"compute is used, as {obstacle}"))
            self.name = "compute" if obstacle else fastest_tracer(self._gpu) if wanted == "auto" else wanted
        return self.name != before

    def _obstacle(self, has_motion: bool, instance_count: int) -> str | None:
        if not self._gpu.has_ray_tracing:
            return f"{self._gpu.name} has no ray tracing pipeline"
        if instance_count > _MOST_INSTANCES:
            return f"the scene has more than {_MOST_INSTANCES:,} instances"
        return "the scene has motion blur" if has_motion else None
