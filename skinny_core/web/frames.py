"""Encodes pictures beside the renderer. Only the newest counts, at each step from the renderer to a page."""

import asyncio
from collections.abc import Callable

from skinny_core.app.viewport import Picture
from skinny_core.output.screen import jpeg, screen_pixels

_MOST_AT_ONCE = 3  # A server's core may take 50 ms for a 1080p picture, and a GPU 15 ms to make it.


class Frames:
    """For the server's event loop."""

    def __init__(self) -> None:
        self.newest: bytes | None = None
        self.listeners: set[Callable[[], object]] = set()
        self._waiting: Picture | None = None
        self._encoders: set[asyncio.Task[None]] = set()
        self._last_number = self._newest_number = 0

    def show(self, picture: Picture) -> None:
        self._waiting = picture
        self._last_number += 1
        self._encoders = {encoder for encoder in self._encoders if not encoder.done()}
        if len(self._encoders) < _MOST_AT_ONCE:
            self._encoders.add(asyncio.create_task(self._encode_waiting()))

    async def _encode_waiting(self) -> None:
        while picture := self._waiting:
            self._waiting, number = None, self._last_number
            encoded = await asyncio.to_thread(_encoded, picture)
            if number > self._newest_number:
                self.newest, self._newest_number = encoded, number
                for listener in self.listeners:
                    listener()


def _encoded(picture: Picture) -> bytes:
    return jpeg(screen_pixels(picture.aov, picture.image), picture.is_final)
