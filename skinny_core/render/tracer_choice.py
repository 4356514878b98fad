"""Which tracer a device should use, by a short timing that is made once for each device and driver."""

import math
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from skinny_core.render.accel import TRACING_THREADS, Accel, HardwareAccel, Tracer
from skinny_core.render.gpu.device import driver_version
from skinny_core.render.gpu.gpu import Gpu
from skinny_core.render.gpu.stopwatch import Stopwatch
from skinny_core.render.objects import Draw, Objects
from skinny_core.scene.cache import cache_folder
from skinny_core.scene.geometry import Geometry, Topology
from skinny_core.scene.objects import Object
from skinny_core.scene.problems import Problem

TRACERS: dict[str, Callable[[Gpu], Tracer]] = {"compute": Accel, "hardware": HardwareAccel}

_MOST_INSTANCES = (1 << 24) - 1  # What every driver takes.
_RAYS = 1 << 21
_ROUNDS = 3
_SHEET_POINTS = 96  # A side.
_SHEETS = 256
# The driver's trees take longer to build and more memory, so a narrow win is none.
_LEAST_GAIN = 1.2
_LEAST_AGREEMENT = 0.999


@dataclass(frozen=True)
class Trial:
    seconds: float
    distances: np.ndarray


def _crumpled_sheets() -> Object:
    side = _SHEET_POINTS
    x, y = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    points = np.stack([x, y, 0.3 * np.sin(5 * x) * np.cos(7 * y)], axis=-1).reshape(1, -1, 3)
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    triangles = (corners + np.array([0, 1, side + 1, 0, side + 1, side])).reshape(-1, 3)
    rng = np.random.default_rng(0)
    turns = np.linalg.qr(rng.normal(size=(1, _SHEETS, 3, 3)))[0]
    transforms = np.concatenate([0.15 * turns, rng.uniform(-1, 1, (1, _SHEETS, 3, 1))], axis=-1)
    geometry = Geometry(Topology(triangles.astype(np.uint32)), points.astype(np.float32))
    return Object(geometry, transforms.astype(np.float32))


def run_trial(gpu: Gpu, name: str, rays: int = _RAYS) -> Trial:
    """The best of a few rounds of incoherent rays. It waits for the device."""
    tracer = TRACERS[name](gpu)
    objects = Objects(gpu, tracer, primvar_name=lambda _: 0, link_set=lambda _: 0)
    objects.update({"sheets": Draw(_crumpled_sheets(), True, (0,), 0)})
    kernel = tracer.kernel("accel.trial", "trial", "TrialRays", HAS_ROUND=False, HAS_FIELDS=False, HAS_MOTION=False)
    accel, distances = tracer.commit(objects.commit()), gpu.allocate(4 * rays)
    stopwatch, seconds = Stopwatch(gpu), math.inf
    for _ in range(_ROUNDS):
        cursor = gpu.zeros(4)
        with stopwatch.timing():
            threads = TRACING_THREADS[gpu.hardware]
            gpu.launch(kernel, threads, accel=accel, distances=distances, cursor=cursor, count=rays)
        gpu.wait()
        seconds = min(seconds, stopwatch.seconds)
    return Trial(seconds, gpu.read(distances, np.float32, rays))


def _winner(gpu: Gpu) -> str:
    compute = run_trial(gpu, "compute")
    try:
        hardware = run_trial(gpu, "hardware")
    except RuntimeError:  # The driver refused the pipeline.
        return "compute"
    agrees = np.isclose(hardware.distances, compute.distances, rtol=1e-3).mean() >= _LEAST_AGREEMENT
    return "hardware" if agrees and compute.seconds > _LEAST_GAIN * hardware.seconds else "compute"


@cache
def fastest_tracer(gpu: Gpu) -> str:
    # A CPU has no ray tracing units, and compiling the trial would hold up its first image.
    if not (gpu.hardware and gpu.has_ray_tracing):
        return "compute"
    folder = cache_folder("tracers")
    if folder is None:
        return _winner(gpu)
    # The verdict is the name of an empty file, which no reader can find half written.
    stem = f"{zlib.crc32(gpu.name.encode()):08x}-{driver_version(gpu):08x}"
    for name in TRACERS:
        if (folder / f"{stem}.{name}").exists():
            return name
    winner = _winner(gpu)
    with suppress(OSError):
        (folder / f"{stem}.{winner}").touch()
    return winner


class TracerChoice:
    """Follows the `tracer` setting and the scene.

    A scene that has once needed the compute tracer keeps it until the setting changes: otherwise playback would
    build every tree again whenever things start or stop moving.
    """

    def __init__(self, gpu: Gpu, report: Callable[[Problem], None]) -> None:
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
