"""Where the device's time goes, kernel by kernel, in the benchmark's scenes."""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import slangpy as spy

from benchmarks.as_usd import write_usd
from benchmarks.scenes import SCENES
from skinny_core.api import Session
from skinny_core.render.gpu.device import open_gpu
from skinny_core.render.gpu.gpu import Gpu
from skinny_core.render.gpu.programs import Kernel, RayKernel
from skinny_core.scene.settings import SETTINGS

_MOST_LAUNCHES = 1 << 15


@contextmanager
def profiled(gpu: Gpu) -> Iterator[None]:
    """Prints each kernel's time and launches. Launches that would overlap run one after another."""
    pool = gpu.device.create_query_pool(spy.QueryType.timestamp, 2 * _MOST_LAUNCHES)
    names: list[str] = []
    launch = gpu.launch

    def timed(kernel: Kernel | RayKernel, threads: Any, barrier: bool = True, **uniforms: Any) -> None:
        gpu.stamp(pool, 2 * len(names))
        launch(kernel, threads, **uniforms)
        gpu.stamp(pool, 2 * len(names) + 1)
        names.append(kernel.name)

    with mock.patch.object(gpu, "launch", timed):
        yield
    gpu.wait()
    milliseconds: Counter[str] = Counter()
    for name, (start, end) in zip(
        names, np.reshape(pool.get_timestamp_results(0, 2 * len(names)), (-1, 2)), strict=True
    ):
        milliseconds[name] += 1000 * (end - start)
    print(", ".join(f"{name} {total:.1f} ms in {names.count(name)}" for name, total in milliseconds.most_common(8)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=list(SCENES))
    parser.add_argument("--width", type=int, default=1920)
    parser.add_argument("--samples", type=int, default=64)
    parser.add_argument("--detail", type=float, default=1)
    parser.add_argument("--tracer", choices=SETTINGS["tracer"].choices, default="auto")
    args = parser.parse_args()
    settings = {"caustics": True, "tracer": args.tracer}
    for name in args.scenes:
        with tempfile.TemporaryDirectory() as folder:
            stage = write_usd(SCENES[name](np.random.default_rng(0), args.detail), Path(folder))
            with Session(stage, size=args.width, settings=settings | {"samples": 1}) as session:
                session.render()
                session.configure(settings | {"samples": args.samples})
                print(name, end=": ")
                with profiled(open_gpu()):
                    session.render()


if __name__ == "__main__":
    main()
