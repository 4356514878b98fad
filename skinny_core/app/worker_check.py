"""The command that starts a worker, and whether a delegate of this version can use it."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from skinny_core import __version__
from skinny_core.intake.records import wire
from skinny_core.scene.problems import SkinnyError
from skinny_core.system.platform import shell_command

_HOSTS_OWN_VARIABLES = ("PYTHONHOME", "PYTHONPATH", "PXR_PLUGINPATH_NAME", "LD_PRELOAD")  # As in platform.cpp.
_SECONDS_TO_ANSWER = 60


def own_worker_command() -> str:
    return shell_command([sys.executable, "-P", "-m", "skinny_core", "worker"])


def worker_command() -> str:
    """For a shell: `SKINNY_WORKER`, or this installation's worker."""
    return os.environ.get("SKINNY_WORKER") or own_worker_command()


def worker_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _HOSTS_OWN_VARIABLES}


def check_worker(command: str) -> None:
    """Says hello as a delegate does, and hangs up."""
    hello, answers = wire.pack({"version": __version__}), wire.unpacker()
    with suppress(subprocess.TimeoutExpired):
        done = subprocess.run(
            command, shell=True, env=worker_variables(), input=hello, stdout=subprocess.PIPE, timeout=_SECONDS_TO_ANSWER
        )
        answers.feed(done.stdout)
    check_greeting(command, answers)


def check_greeting(command: str, messages: Iterator[Mapping[str, Any]]) -> None:
    """Takes the first of them."""
    cure = f"Set SKINNY_WORKER to a command that runs `skinny worker` {__version__}"
    try:
        version = next(messages)["version"]
    except StopIteration:
        raise SkinnyError(f"{command} does not answer. {cure}") from None
    except (ValueError, TypeError, KeyError):
        raise SkinnyError(f"{command} prints something else than Skinny's messages. {cure}") from None
    if version != __version__:
        raise SkinnyError(f"{command} is version {version}. {cure}")
