"""Keeps Python's cycle collector out of the way of loading."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Loading makes many small objects that all live on, which the collector would scan again and again."""
    # Only the thread that finds it on switches it, so that two loads at once cannot leave it off.
    if was_enabled := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
