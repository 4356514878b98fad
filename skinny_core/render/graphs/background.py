"""Fills the disk's shader caches from a second process, because slangpy holds the GIL while it compiles.

Run as a module, this is that process: it takes one source a line, and answers each with an empty line.
"""

import json
import os
import sys
from contextlib import suppress
from functools import cache
from queue import SimpleQueue
from threading import Thread

import slangpy as spy

from skinny_core.render.children import is_embedded, program_of, start_child
from skinny_core.render.gpu.device import open_in_child
from skinny_core.render.gpu.gpu import Gpu
from skinny_core.render.gpu.programs import Kernel
from skinny_core.scene.arrays import content_key


def compile_source(gpu: Gpu, source: str) -> Kernel:
    return gpu.kernel(gpu.define_module(f"graph_{content_key(source):x}", source), "run")


class Background:
    """The process starts with the first source and ends with this one. If it fails, the caches just stay cold."""

    def __init__(self, gpu: Gpu) -> None:
        self._arguments = gpu.name, *gpu.caches.kernels.files
        self._asked: set[str] = set()
        self._waiting: SimpleQueue[str] = SimpleQueue()
        self.done: set[str] = set()
        self._can_help = not is_embedded() and bool(gpu.caches.kernels.files)

    def has_seen_to(self, source: str) -> bool:
        """Whether there is nothing to gain by waiting longer. The first call sets it to work."""
        if self._can_help and source not in self._asked:
            if not self._asked:
                Thread(target=self._serve, name="skinny-graphs", daemon=True).start()
            self._asked.add(source)
            self._waiting.put(source)
        return source in self.done or not self._can_help

    def _serve(self) -> None:
        child = None
        for source in iter(self._waiting.get, None):
            with suppress(OSError):
                if not child or child.poll() is not None:
                    child = start_child(program_of(__name__), *self._arguments)
                assert child.stdin and child.stdout
                child.stdin.write(f"{json.dumps(source)}\n".encode())
                child.stdin.flush()
                child.stdout.readline()
            self.done.add(source)


@cache
def background_of(gpu: Gpu) -> Background:
    return Background(gpu)


def _main() -> None:
    answers = os.dup(1)
    os.dup2(2, 1)  # Slang prints its warnings there.
    gpu = open_in_child(sys.argv[1], sys.argv[2:])
    for line in sys.stdin:
        with suppress(spy.SlangCompileError):
            compile_source(gpu, json.loads(line))
        os.write(answers, b"\n")


if __name__ == "__main__":
    _main()
