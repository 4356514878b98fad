"""Stands in for `skinny render` or `skinny pipe`, and has the worker that `SKINNY_WORKER` names run that command.

The machines need not share a disk. `cli/relayed.py` is the other end, and docs/worker.md lists the messages.
"""

import json
import os
import posixpath
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pxr import Ar, Sdf, Tf, UsdUtils

from skinny_core import __version__
from skinny_core.app.link import Message
from skinny_core.app.serving import take_standard_streams
from skinny_core.app.worker_check import check_greeting, worker_variables
from skinny_core.intake.assets.file_tokens import is_sequence
from skinny_core.intake.assets.finding import FileFinder
from skinny_core.intake.assets.resolver import Resolver, anchored, respelled
from skinny_core.intake.records import Asset, wire
from skinny_core.intake.stage.opening import open_stage
from skinny_core.scene.files import replacing
from skinny_core.scene.problems import SkinnyError, usd_message
from skinny_core.scene.settings import SETTINGS

_CHUNK = 1 << 20
_SECONDS_TO_END = 1.0


class _Relay:
    def __init__(self, command: str, folder: Path) -> None:
        """The first line of the input is a JSON list of the only files that the worker may write."""
        self._command, self._folder = command, folder
        self._input, self._output = take_standard_streams()
        self._outputs = {path.name: path for path in map(Path, json.loads(self._input.readline()))}
        self._sending, pipe = threading.Lock(), subprocess.PIPE
        self._worker = subprocess.Popen(command, shell=True, env=worker_variables(), stdin=pipe, stdout=pipe)

    def run(self, arguments: Sequence[str]) -> int:
        """The worker's exit status. What it says to people goes straight to the standard error."""
        names = (row.variable for row in SETTINGS.values())
        variables = [f"{name}={os.environ[name]}" for name in names if name in os.environ]
        self._send({"version": __version__, "variables": variables, "command": list(arguments)})
        check_greeting(self._command, messages := self._messages())
        threading.Thread(target=self._pass_input, daemon=True).start()
        for message in messages:
            if "asset" in message:
                self._send({"asset": self._answer(message)})
            elif "output" in message:
                self._output.write(message["output"])
                self._output.flush()
            elif path := self._outputs.get(message.get("file", "")):
                with replacing(path) as hidden:
                    hidden.write_bytes(message["bytes"])
        return self._worker.wait()

    def close(self) -> None:
        """The worker tidies up once its input ends."""
        self._hang_up()
        try:
            self._worker.wait(_SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            self._worker.kill()

    def _hang_up(self) -> None:
        assert self._worker.stdin
        with suppress(OSError):
            self._worker.stdin.close()

    def _send(self, message: Message) -> None:
        assert self._worker.stdin
        with self._sending, suppress(OSError, ValueError):  # Its status tells of its end.
            self._worker.stdin.write(wire.pack(message))
            self._worker.stdin.flush()

    def _messages(self) -> Iterator[Message]:
        assert self._worker.stdout
        unpacker = wire.unpacker()
        while chunk := os.read(self._worker.stdout.fileno(), _CHUNK):
            unpacker.feed(chunk)
            yield from unpacker

    def _pass_input(self) -> None:
        for line in self._input:
            self._send({"input": line})
        self._hang_up()

    def _answer(self, question: Message) -> object:
        verb, path, resolver = question["asset"], question["path"], Resolver()
        if verb == "flatten":
            return self._flattened(path)
        if verb == "identify":
            return resolver.identify(path, question["anchor"])
        if verb == "read":
            with Ar.GetResolver().OpenAsset(Ar.ResolvedPath(path)) as asset:
                return np.frombuffer(asset.Read(question["count"], question["offset"]), np.uint8)
        answers: Mapping[str, Any] = {
            "resolve": resolver.resolve,
            "list": resolver.list_folder,
            "stamp": resolver.time_stamp,
            "size": resolver.size,
        }
        return answers[verb](path)

    def _flattened(self, path: str) -> str:
        """The worker's USD cannot ask this machine for layers, so it gets them all as one."""
        file = str(self._folder / "stage.usdc")
        try:
            stage = open_stage(path)
            for layer in stage.GetUsedLayers():
                if layer.permissionToEdit and layer.realPath:
                    UsdUtils.ModifyAssetPaths(layer, partial(_anchored, layer), keepEmptyPathsInArrays=True)
            stage.Export(file, False)
        except Tf.ErrorException as error:
            raise SkinnyError(f"cannot copy the stage for the worker: {usd_message(error)}") from None
        return file


def _anchored(layer: Sdf.Layer, path: str) -> str:
    """Flattening forgets which layer named a file that USD cannot resolve, such as a UDIM set. No layer is saved."""
    if not path or Sdf.FileFormat.FindByExtension(path) or Resolver().resolve(layer.ComputeAbsolutePath(path)):
        return path
    if is_sequence(path):
        return anchored(posixpath.join(".", respelled(path)), layer.realPath)
    return FileFinder().find(Asset(path, anchor=layer.realPath)).resolved or path


def main(command: str, *arguments: str) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with TemporaryDirectory(prefix="skinny-relay-") as folder:
            relay = _Relay(command, Path(folder))
            try:
                return relay.run(arguments)
            finally:
                relay.close()
    except SkinnyError as error:
        print(f"skinny: {error}", file=sys.stderr, flush=True)
    except (KeyboardInterrupt, BrokenPipeError):
        pass
    return 1


if __name__ == "__main__":
    os._exit(main(*sys.argv[1:]))
