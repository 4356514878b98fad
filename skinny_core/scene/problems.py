"""What goes wrong, in words for users."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

Warn: TypeAlias = Callable[[str], None]
"""Reports a fault that the prim being read survives. The caller adds the prim's path."""


class SkinnyError(Exception):
    """Rendering cannot go on. The message names the cause and the cure."""


class Cancelled(Exception):
    """The render was stopped on request."""


class BadPrim(Exception):
    """The prim being read cannot be drawn. The caller adds its path and renders the rest."""


@dataclass(frozen=True)
class Problem:
    """One warning about one prim."""

    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"


Report: TypeAlias = Callable[[Problem], None]
"""Hears of each problem, with its path."""


def once_each(report: Report) -> Report:
    """For faults that are found again with every frame."""
    return cache(report)


def log_problem(problem: Problem) -> None:
    logging.getLogger("skinny").warning("%s", problem)


def usd_message(error: Exception) -> str:
    """The first cause of a `Tf.ErrorException`, on one line."""
    # USD quotes the text that it could not parse, which Python then cannot decode.
    with suppress(UnicodeDecodeError):
        if not isinstance(error, UnicodeDecodeError):
            return " ".join(error.args[0].commentary.split())[:300]
    return "it holds text that is not UTF-8"
