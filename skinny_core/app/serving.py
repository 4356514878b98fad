"""The loop of a process that renders for another: `skinny worker` and `skinny pipe`."""

import os
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, TypeVar

from skinny_core.system.platform import release_free_memory

_POLL_SECONDS = 0.002
_SECONDS_BEFORE_RELEASING = 0.1  # Playback and drags leave shorter pauses, and soon need the memory again.

Message = TypeVar("Message")


def take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """The input and the output, for messages alone."""
    # Python aborts if it exits while a thread is reading sys.stdin itself.
    streams = os.fdopen(os.dup(sys.stdin.fileno()), "rb"), os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # Native libraries print to the standard output, which would break into a message.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return streams


def serve(messages: Iterable[Message], step: Callable[[list[Message]], bool], is_busy: bool = False) -> None:
    """Until the messages end, or nobody listens any more. A thread reads them, so the sender never waits.

    `step` takes those that have come, renders for a moment, and says whether it has more to do. If it
    `is_busy` from the start, the first step does not wait for a message. In a pause after work for the sender,
    the memory that has been freed goes back to the system.
    """
    inbox: SimpleQueue[Message | Exception] = SimpleQueue()
    threading.Thread(target=_listen, args=(messages, inbox), name="skinny-listener", daemon=True).start()
    with suppress(EOFError, ConnectionError):
        has_served = False
        while True:
            arrived = _arrived(inbox, _POLL_SECONDS if is_busy else _SECONDS_BEFORE_RELEASING)
            if not (arrived or is_busy):
                if has_served:
                    release_free_memory()
                arrived = _arrived(inbox, None)
            has_served |= bool(arrived)
            is_busy = step(arrived)


def _listen(messages: Iterable[Message], inbox: SimpleQueue[Message | Exception]) -> None:
    try:
        for message in messages:
            inbox.put(message)
        inbox.put(EOFError())
    except Exception as error:  # noqa: BLE001 - the loop raises it.
        inbox.put(error)


def _arrived(inbox: SimpleQueue[Message | Exception], timeout: float | None) -> list[Message]:
    messages: list[Message] = []
    with suppress(Empty):
        while not isinstance(item := inbox.get(not messages, timeout), Exception):
            messages.append(item)
        raise item
    return messages
