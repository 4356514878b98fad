"""What `skinny render` says as it goes. All of it goes to the standard error."""

import sys
import time

from skinny_core.scene.problems import Problem

_ERASE_LINE = "\r\x1b[K"
_BAR = 24


def say(message: str) -> None:
    """A line that stays, in the place of the progress bar."""
    print(f"{_ERASE_LINE if sys.stderr.isatty() else ''}{message}", file=sys.stderr, flush=True)


def warn(problem: Problem) -> None:
    say(f"skinny: warning: {problem}")


class Progress:
    """A bar for one frame, drawn only on a terminal."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._start = time.monotonic()
        self._first: tuple[float, float] | None = None
        """When progress was first told, and how much. Loading and compiling come before it."""
        self._draw("preparing")

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def __call__(self, fraction: float) -> None:
        self._first = since, before = self._first or (self.seconds, fraction)
        line = f"[{'#' * round(fraction * _BAR):{_BAR}}] {fraction:4.0%}"
        if fraction > before:
            line += f", {(self.seconds - since) * (1 - fraction) / (fraction - before):.0f} s left"
        self._draw(line)

    def _draw(self, text: str) -> None:
        if sys.stderr.isatty():
            print(f"{_ERASE_LINE}{self._label}{text}", end="", file=sys.stderr, flush=True)
