"""Runs `skinny render` or `skinny pipe` in a worker, for `app/relay.py` on the machine that has the stage."""

import argparse
import io
import json
import shutil
import threading
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any

from skinny_core.app.host_assets import HostResolver
from skinny_core.app.link import Link, Message
from skinny_core.cli import render
from skinny_core.scene.files import replacing


def run_relayed(link: Link, messages: Iterator[Message]) -> int:
    name, *arguments = link.hello["command"]
    with TemporaryDirectory(prefix="skinny-worker-") as folder:
        host = _Host(link, Path(folder))
        threading.Thread(target=host.listen, args=(messages,), daemon=True).start()
        if name == "pipe":
            from skinny_core.app.piping import serve_requests

            serve_requests(host.requests(), io.BufferedWriter(host))
            return 0
        render.add_arguments(parser := argparse.ArgumentParser(prog="skinny render"))
        args = parser.parse_args(arguments)
        args.stage, args.output = host.fetch_stage(args.stage), Path(folder, args.output.name)
        with redirect_stdout(io.TextIOWrapper(io.BufferedWriter(host))):
            return render.run(args, host.hand_over)


class _Host(io.RawIOBase):
    """What is written to it comes out of the relay's standard output."""

    def __init__(self, link: Link, folder: Path) -> None:
        self._link, self._folder = link, folder
        self._lines: SimpleQueue[bytes] = SimpleQueue()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._link.send({"output": (output := bytes(data))})
        return len(output)

    def listen(self, messages: Iterator[Message]) -> None:
        try:
            for message in messages:
                self._lines.put(message["input"])
        finally:  # The process is about to be ended, wherever it has got to.
            shutil.rmtree(self._folder, ignore_errors=True)

    def requests(self) -> Iterator[bytes]:
        while True:
            request = json.loads(self._lines.get())
            yield json.dumps(request | {"stage": self.fetch_stage(request["stage"])}).encode()

    def fetch_stage(self, path: str) -> str:
        flat, resolver = self._link.ask_about_asset("flatten", path), HostResolver(self._link)
        with replacing(file := self._folder / "stage.usdc") as partial:
            partial.write_bytes(resolver.read(flat, resolver.size(flat) or 0))
        return str(file)

    def hand_over(self, file: Path) -> None:
        self._link.send({"file": file.name, "bytes": file.read_bytes()})
        file.unlink()
