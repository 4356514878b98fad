"""Runs a `skinny` command beside a front end, which must neither wait for it nor load the renderer."""

import json
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Generic, TypeVar

from skinny_core.app.worker_check import own_worker_command, worker_command
from skinny_core.scene.problems import SkinnyError
from skinny_core.system.platform import lower_priority

Item = TypeVar("Item")

_NICENESS = 5
_KEPT_LINES = 200


class Child(Generic[Item]):
    """It runs below the priority of the window and of the viewport's worker, or where `SKINNY_WORKER` says."""

    def __init__(
        self,
        arguments: Sequence[str],
        read: Callable[[IO[bytes]], Iterator[Item]],
        variables: Mapping[str, str],
        outputs: Sequence[Path] = (),
    ) -> None:
        """`read` parses its standard output, on another thread. `outputs` are the files that it is to write."""
        self.messages: deque[str] = deque(maxlen=_KEPT_LINES)
        """The last lines of its standard error."""
        self._items: SimpleQueue[Item] = SimpleQueue()
        is_relayed = worker_command() != own_worker_command()
        program = ["skinny_core.app.relay", worker_command()] if is_relayed else ["skinny_core"]
        command, pipe = [sys.executable, "-P", "-m", *program, *arguments], subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, env={**os.environ, **variables}
            )
        except OSError as error:
            raise SkinnyError(f"cannot start {sys.executable} ({error.strerror})") from None
        lower_priority(self._process.pid, _NICENESS)
        self._thread = threading.Thread(target=self._listen, args=(read,), daemon=True)
        self._thread.start()
        if is_relayed:
            self.send(json.dumps([*map(str, outputs)]).encode())

    @property
    def status(self) -> int | None:
        """None until it has ended, and all that it said has been read."""
        return None if self._thread.is_alive() else self._process.returncode

    def send(self, line: bytes) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # `status` tells of its end.
            self._process.stdin.write(line + b"\n")
            self._process.stdin.flush()

    def take(self) -> list[Item]:
        items = []
        with suppress(Empty):
            while True:
                items.append(self._items.get_nowait())
        return items

    def stop(self) -> None:
        """It does not wait."""
        self._process.terminate()

    def wait(self, seconds: float) -> None:
        self._thread.join(seconds)

    def _listen(self, read: Callable[[IO[bytes]], Iterator[Item]]) -> None:
        process = self._process
        assert process.stdout
        (errors := threading.Thread(target=self._keep_messages, daemon=True)).start()
        with suppress(BrokenPipeError), process:
            with suppress(ValueError):  # It was ended in the middle of an item.
                for item in read(process.stdout):
                    self._items.put(item)
            process.wait()
            errors.join(1)  # Its own children may hold the stream open.

    def _keep_messages(self) -> None:
        with suppress(ValueError):
            for line in self._process.stderr or ():
                self.messages.append(line.decode(errors="replace").rstrip())


def search_path_of(root_layer_file: str) -> dict[str, str]:
    """For a child that reads a copy of a stage. USD looks for assets in the root layer's folder too."""
    name = "PXR_AR_DEFAULT_SEARCH_PATH"
    folders = (os.path.dirname(root_layer_file), os.environ.get(name))  # noqa: PTH120 (empty stays empty)
    return {name: os.pathsep.join(filter(None, folders))}
