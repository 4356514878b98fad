"""The pictures a second that `skinny serve` delivers over loopback while a page orbits, and how clean they are."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from benchmarks.as_usd import write_usd
from benchmarks.page_client import PageClient
from benchmarks.rooms import ROOMS
from benchmarks.scenes import SCENES

_SCENES = {"clutter": SCENES["clutter"], "glossy": SCENES["glossy"], "window": ROOMS["window"]}
_MOVES_A_SECOND = 120
_PIXELS_A_MOVE = 0.25
_MOVES_IN_A_SWING = 60  # It swings to and fro, and so stays inside a room.
_SINGLE_STEPS = 3


@contextmanager
def serving(stage: Path, samples: int) -> Iterator[str]:
    command = [sys.executable, "-m", "skinny_core", "serve", stage, "--port", "0", "--set", f"samples={samples}"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def orbit(page: PageClient, seconds: float) -> list[float]:
    """When each picture had been decoded."""
    start, moves, times = time.perf_counter(), 0, []
    while (now := time.perf_counter() - start) < seconds:
        while moves < now * _MOVES_A_SECOND:
            page.tell("move", turn_x=_PIXELS_A_MOVE * (-1) ** (moves // _MOVES_IN_A_SWING))
            moves += 1
        before = len(page.jpeg_sizes)
        page.listen(0.5 / _MOVES_A_SECOND)
        times += [time.perf_counter()] * (len(page.jpeg_sizes) - before)
    return times


def settle(page: PageClient, seconds: float) -> None:
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        page.listen(0.002)


def step_seconds(page: PageClient) -> float:
    """From a move to the next picture. It starts at rest, so that no older picture is still on its way."""
    settle(page, 0.2)
    page.until(lambda: page.state["progress"]["converged"])
    settle(page, 0.3)
    start, before = time.perf_counter(), len(page.jpeg_sizes)
    page.tell("move", turn_x=1)
    page.until(lambda: len(page.jpeg_sizes) > before)
    return time.perf_counter() - start


def finished(page: PageClient, samples: int) -> np.ndarray:
    for label, value in (("Denoise", True), ("Samples", samples)):
        assert not page.run("set", form="settings", key=f"Settings/{label}", value=value)
    page.until(lambda: page.state["progress"]["samples"] == samples and page.state["progress"]["converged"])
    settle(page, 0.5)
    return page.pixels


def row(name: str, seed: int, small: bool, seconds: float) -> str:
    width, height = (272, 153) if small else (1920, 1080)
    description = _SCENES[name](np.random.default_rng(seed), 0.02 if small else 1.0)
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(write_usd(description, Path(folder)), 1 if small else 64) as address,
        closing(PageClient(address)) as page,
    ):
        page.tell("resize", width=width, height=height)
        page.until(lambda: page.jpeg_sizes and not page.state["progress"]["waiting_for"])
        page.tell("move", zoom=4 / 3)
        orbit(page, 1)
        times = orbit(page, seconds)
        gaps, size = 1000 * np.diff(times), statistics.mean(page.jpeg_sizes[-len(times) :])
        delay = statistics.median(step_seconds(page) for _ in range(_SINGLE_STEPS))
        moving = page.pixels
        reference = finished(page, 4 if small else 256)
        assert moving.shape == (height, width, 3)
    error = np.sqrt(np.mean((moving / 255 - reference / 255) ** 2))
    rate = f"{1000 / gaps.mean():.1f} | {np.percentile(gaps, 95):.0f} ms"
    return f"| `{name}` | {rate} | {1000 * delay:.0f} ms | {size / 1000:.0f} kB | {error:.3f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=list(_SCENES), help=", ".join(_SCENES))
    parser.add_argument("--seed", type=int, default=0, help="picks the arrangement")
    parser.add_argument("--seconds", type=float, default=4, help="of the orbit")
    parser.add_argument("--small", action="store_true", help="a fiftieth of everything, for a CPU")
    args = parser.parse_args()
    print("| Scene | Pictures a second | Gap, 95th percentile | A move to its picture | JPEG | Error |")
    print("|---|---|---|---|---|---|")
    for name in args.scenes:
        print(row(name, args.seed, args.small, args.seconds), flush=True)


if __name__ == "__main__":
    main()
