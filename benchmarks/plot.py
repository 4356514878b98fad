"""Draws the speed-ups that `benchmarks.cycles` or `benchmarks.noise` wrote with `--json`."""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

from benchmarks.runs import Result


def plot(figures: Path, picture: Path) -> None:
    results = [Result(**row) for row in json.loads(figures.read_text())]
    speedups = [result.speedup for result in results]
    figure, axes = plt.subplots(figsize=(7, 3.4), layout="constrained")
    bars = axes.barh([result.scene for result in results], [speedup - 1 for speedup in speedups], left=1)
    axes.bar_label(bars, [f"{speedup:.1f}x" for speedup in speedups], padding=3)
    axes.set_xscale("log", base=2)
    axes.set_xlim(min(1, *speedups), 1.5 * max(speedups))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel(f"{results[0].peer}'s time to equal noise over Skinny's")
    axes.spines[["top", "right"]].set_visible(False)
    axes.invert_yaxis()
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    plot(*map(Path, sys.argv[1:]))
