"""Runs the benchmarks behind docs/performance.md that need no display, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

from skinny_core.render.gpu.device import list_devices

_FOLDER = Path("build", "benchmarks")


def main() -> int:
    _FOLDER.mkdir(parents=True, exist_ok=True)
    on_gpu = list_devices()[0].hardware
    small = [] if on_gpu else ["--small"]
    # On the CPU, Mitsuba's compiler crashes on the glossy scene with the independent and multijitter samplers.
    noise = [] if on_gpu else ["--size", "320x180", "--samples", "16", "--samplers", "ldsampler"]
    cycles = [] if on_gpu else ["--size", "320x180", "--samples", "32"]
    runs = [
        ["cycles", "--json", f"{_FOLDER}/cycles.json", *cycles],
        ["plot", f"{_FOLDER}/cycles.json", f"{_FOLDER}/speed.png"],
        ["noise", "--json", f"{_FOLDER}/noise.json", *noise],
        ["plot", f"{_FOLDER}/noise.json", f"{_FOLDER}/noise.png"],
        ["caustics"],
        ["guiding", *([] if on_gpu else ["--size", "320x180", "--scenes", "window", "door"])],
        ["latency", *small],
        ["blender_edits", *([] if on_gpu else ["--no-pictures"])],
        ["hydra", *small],
        ["orbit", *small],
        ["serve", *small],
        ["start", *small],
        ["accel", *small],
        ["sequence", *small],
        ["paging", *small],
        ["growth"],
        ["many_prims", "moving", "blurred", "skinned", "link"],
        ["actions", "--groups", "commands"],
    ]
    return max(subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *options]) for name, *options in runs)


if __name__ == "__main__":
    sys.exit(main())
