"""Skinny, a path tracer for USD."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from skinny_core.cli import doctor, env, importing, mcp, pipe, render, view
from skinny_core.native import keep_torch_out
from skinny_core.scene.problems import SkinnyError

_COMMANDS = {
    "render": render,
    "view": view,
    "import": importing,
    "mcp": mcp,
    "doctor": doctor,
    "env": env,
    "pipe": pipe,
}
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"skinny: {message}; see {self.prog} --help\n")


def main(argv: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="skinny", description=__doc__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, module in _COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    args = parser.parse_args(argv)
    if args.command is None:
        parser.print_help()
        return 2
    keep_torch_out()
    try:
        return int(_COMMANDS[args.command].run(args))
    except SkinnyError as error:
        print(f"skinny: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nskinny: interrupted", file=sys.stderr)
        return _INTERRUPTED
