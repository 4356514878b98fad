"""Time to equal noise beside Mitsuba 3: seconds times relative MSE, with no denoiser and no clamp."""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

from benchmarks.as_mitsuba import SAMPLERS, MitsubaScene
from benchmarks.as_usd import write_usd
from benchmarks.scenes import SCENES
from skinny_core.api import Session
from skinny_core.render.gpu.device import open_gpu
from skinny_core.scene.settings import SETTINGS

MAX_BOUNCES = 64
MEANS_AGREE = 0.02
_DARK = 0.01  # Added to the squared value that an error is relative to.

Render = Callable[[int], tuple[np.ndarray, float]]


@dataclass(frozen=True)
class Run:
    """Two images that differ only in their seed, and the time that one takes."""

    first: np.ndarray
    second: np.ndarray
    seconds: float

    @classmethod
    def of(cls, render: Render) -> "Run":
        (first, cold), (second, warm) = render(1), render(2)
        return cls(first[..., :3], second[..., :3], min(cold, warm))

    @property
    def image(self) -> np.ndarray:
        return (self.first + self.second) / 2

    def error(self, reference: np.ndarray) -> float:
        return float(np.mean((self.first - self.second) ** 2 / 2 / (reference**2 + _DARK), dtype=np.float64))


@dataclass(frozen=True)
class Result:
    scene: str
    skinny_seconds: float
    skinny_error: float
    mitsuba_seconds: float
    mitsuba_error: float
    mitsuba_best: str
    mean_ratio: float

    @property
    def speedup(self) -> float:
        return self.mitsuba_seconds * self.mitsuba_error / (self.skinny_seconds * self.skinny_error)

    def __str__(self) -> str:
        return (
            f"| {self.scene} | {self.skinny_seconds:.3f} | {self.skinny_error:.3g} | {self.mitsuba_seconds:.3f} "
            f"| {self.mitsuba_error:.3g} | {self.mitsuba_best} | {self.mean_ratio - 1:+.2%} | {self.speedup:.2f}x |"
        )


def run_skinny(stage: Path, size: tuple[int, int], samples: int, tracer: str) -> Run:
    settings = {"samples": samples, "max_bounces": MAX_BOUNCES, "filter": "box", "caustics": True, "clamp": 0}
    settings["tracer"] = tracer
    with Session(stage, size=size, settings=settings | {"samples": 1}) as session:
        session.render()  # Loads the scene and compiles.

        def render(seed: int) -> tuple[np.ndarray, float]:
            session.configure(settings | {"seed": seed})
            start = time.perf_counter()
            image = session.render()["color"]
            return image, time.perf_counter() - start

        return Run.of(render)


def measure(name: str, args: argparse.Namespace) -> Result:
    description = SCENES[name](np.random.default_rng(args.seed), args.detail)
    with tempfile.TemporaryDirectory() as folder:
        skinny = run_skinny(write_usd(description, Path(folder)), args.size, args.samples, args.tracer)
    peer = MitsubaScene(description, "cuda_ad_rgb" if open_gpu().hardware else "llvm_ad_rgb", MAX_BOUNCES)
    runs = {
        f"{integrator}, {sampler}": Run.of(partial(peer.render, args.size, args.samples, integrator, sampler))
        for integrator in peer.integrators
        for sampler in args.samplers
    }
    peer_image = np.mean([run.image for run in runs.values()], axis=0)
    reference = (skinny.image + peer_image) / 2
    choice, best = min(runs.items(), key=lambda item: item[1].seconds * item[1].error(reference))
    if args.pictures:
        pair = np.clip(np.hstack([skinny.first, best.first]), 0, 1) ** (1 / 2.2)
        oiio.ImageBuf(pair).write(str(args.pictures / f"{name}.png"))
    ratio = float(skinny.image.mean(dtype=np.float64) / peer_image.mean(dtype=np.float64))
    return Result(name, skinny.seconds, skinny.error(reference), best.seconds, best.error(reference), choice, ratio)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=list(SCENES))
    parser.add_argument("--size", type=lambda text: tuple(map(int, text.split("x"))), default=(1920, 1080))
    parser.add_argument("--samples", type=int, default=64)
    parser.add_argument("--detail", type=float, default=1, help="scales the scenes' counts")
    parser.add_argument("--seed", type=int, default=0, help="rearranges the scenes")
    parser.add_argument("--samplers", nargs="+", choices=SAMPLERS, default=SAMPLERS, help="Mitsuba's; the best counts")
    parser.add_argument("--tracer", choices=SETTINGS["tracer"].choices, default="auto")
    parser.add_argument("--pictures", type=Path, help="a folder for side-by-side pictures")
    parser.add_argument("--json", type=Path, help="a file for the figures")
    args = parser.parse_args()

    print(f"{open_gpu().name}, {args.size[0]}x{args.size[1]}, {args.samples} samples\n")
    print("| Scene | Skinny s | relMSE | Mitsuba s | relMSE | Mitsuba's best | Means | Speed-up |\n" + "|---" * 8 + "|")
    results = []
    for name in args.scenes:
        results.append(measure(name, args))
        print(results[-1], flush=True)
    if args.json:
        args.json.write_text(json.dumps([asdict(result) for result in results], indent=1))
    if disagreeing := [result.scene for result in results if not abs(result.mean_ratio - 1) <= MEANS_AGREE]:
        print(f"The means differ by over {MEANS_AGREE:.0%} on {', '.join(disagreeing)}: those figures do not count.")
        return 1
    print(f"\nGeometric mean: {statistics.geometric_mean(result.speedup for result in results):.2f}x")
    return 0


if __name__ == "__main__":
    sys.exit(main())
