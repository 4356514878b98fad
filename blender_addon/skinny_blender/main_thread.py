"""Runs work on the main thread. With a user interface, final frames render on another, where operators may not."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import bpy

T = TypeVar("T")

_INTERVAL = 0.1
_waiting: deque[tuple[Callable[[], Any], Future[Any]]] = deque()


def submit(work: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()
    _waiting.append((work, future))
    if threading.current_thread() is threading.main_thread():
        run_waiting()
    return future


def run_waiting() -> float:
    while _waiting:
        work, future = _waiting.popleft()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:  # noqa: BLE001 - the thread that waits raises it again.
                future.set_exception(error)
    return _INTERVAL


def register() -> None:
    bpy.app.timers.register(run_waiting, persistent=True)


def unregister() -> None:
    bpy.app.timers.unregister(run_waiting)
