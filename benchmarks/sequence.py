"""What a sequence spends outside rendering and writing, and what the Python API adds to the renderer's time."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pxr import Usd, UsdGeom

from benchmarks import stages
from skinny_core.api import Session

_FRAMES = 100
_PRIMS, _MOVING = 1000, 10
_PAIRS = 8
_MOST_OUTSIDE, _MOST_ADDED = 0.10, 0.05


def mostly_still(prims: int) -> Usd.Stage:
    stage = stages.many_prims(prims)
    for number in range(_MOVING):
        [place] = UsdGeom.Xformable.Get(stage, f"/Things/Thing{number}").GetOrderedXformOps()
        start = place.Get()
        place.Set(start, 1)
        place.Set(start + type(start)(0, 5, 0), _FRAMES)
    return stage


def added_by_api(file: Path, size: tuple[int, int], samples: int) -> float:
    """Each new frame by `Session.render` is paired with the same frame, at another seed, by the renderer alone."""
    with Session(file, size=size, settings={"samples": samples}) as session:
        session.render(1)
        renderer, whole, bare = session.renderer, [], []
        for frame in range(2, 2 + _PAIRS):
            start = time.perf_counter()
            session.render(frame)
            whole.append(time.perf_counter() - start)
            session.configure({"samples": samples, "seed": frame})
            start = time.perf_counter()
            renderer.finish()
            renderer.image("color")
            bare.append(time.perf_counter() - start)
        print(f"Device: {session.device_name}")
    through, alone = statistics.median(whole), statistics.median(bare)
    print(f"A frame: {1000 * through:.1f} ms through the API, {1000 * alone:.1f} ms in the renderer alone")
    return statistics.median(a / b for a, b in zip(whole, bare, strict=True)) - 1


def outside_rendering(file: Path, size: tuple[int, int], samples: int) -> float:
    """Of the whole command, from the start of Python to its end."""
    report = file.with_name("run.json")
    command = [sys.executable, "-m", "skinny_core", "render", str(file), "-o", str(file.with_name("f.###.exr"))]
    options = ["--frames", f"1:{_FRAMES}", "--size", "{}x{}".format(*size), "--set", f"samples={samples}"]
    start = time.perf_counter()
    done = subprocess.run([*command, *options, "--stats", str(report)], stderr=subprocess.PIPE, text=True)
    total = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr)
    files = json.loads(report.read_text())["files"]
    loads, renders, writes = ([each[f"{part}_seconds"] for each in files] for part in ("load", "render", "write"))
    renders[0] = min(renders[0], statistics.median(renders))  # The rest of it is the loading of kernels.
    # A file is written while the next one renders.
    busy = sum(map(max, [*renders, 0], [0, *writes]))
    print(f"{_FRAMES} frames: {total:.1f} s, of which {busy:.1f} s rendering or writing")
    for name, seconds in (("Reading", loads), ("Rendering", renders), ("Writing", writes)):
        print(f"  {name} a frame: {1000 * statistics.median(seconds):.1f} ms")
    print(f"  Start, first load and exit: {total - busy - sum(loads[1:]):.1f} s, of which the load {loads[0]:.1f} s")
    return float(1 - busy / total)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="for a software device: 200 prims at 160x90")
    parser.add_argument("--samples", type=int, default=64)
    args = parser.parse_args()
    prims, size = (200, (160, 90)) if args.small else (_PRIMS, (1920, 1080))
    print(f"{prims} prims, {_MOVING} of them moving, {size[0]}x{size[1]}, {args.samples} samples")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "stage.usdc")
        mostly_still(prims).Export(str(file))
        added = added_by_api(file, size, args.samples)
        print(f"The API adds {added:.1%} (target: under {_MOST_ADDED:.0%})")
        outside = outside_rendering(file, size, args.samples)
        print(f"Outside rendering and writing: {outside:.1%} (target: under {_MOST_OUTSIDE:.0%})")
    return int(added >= _MOST_ADDED or outside >= _MOST_OUTSIDE)


if __name__ == "__main__":
    sys.exit(main())
