"""Render for a Hydra delegate, over the standard input and output. The delegate starts this itself."""

import argparse
import os
import signal
import sys
import threading
from collections.abc import Iterator

from skinny_core.app.link import Link, Message
from skinny_core.app.serving import take_standard_streams
from skinny_core.app.worker import greet, take_host_variables, work
from skinny_core.scene.problems import SkinnyError
from skinny_core.system.platform import end_with_parent, inherited_files

_SECONDS_TO_TIDY = 0.3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(args: argparse.Namespace) -> int:
    if sys.stdin.isatty():
        raise SkinnyError("a Hydra host starts the worker itself. To name another command for it, set SKINNY_WORKER")
    end_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C in the host's terminal is the host's to act on.
    shared = inherited_files(2)
    link = Link(*take_standard_streams(), shared)
    take_host_variables(link)
    if not greet(link):
        return 1

    from skinny_core.app.host_assets import HostResolver

    HostResolver(link).install()
    if "command" in link.hello:
        from skinny_core.cli.relayed import run_relayed

        return run_relayed(link, _then_exit(link.messages()))
    work(link, _then_exit(link.messages()))
    return 0


def _then_exit(messages: Iterator[Message]) -> Iterator[Message]:
    """Even in the middle of a long load or render."""
    try:
        yield from messages
    finally:
        threading.Timer(_SECONDS_TO_TIDY, os._exit, [1]).start()
