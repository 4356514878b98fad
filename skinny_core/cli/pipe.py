"""Render for another program, such as Blender's add-on, over the standard input and output."""

import argparse
import os
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(args: argparse.Namespace) -> int:
    # Native libraries print to the standard output, which would break into a message.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    from skinny_core.piping import serve

    # Python aborts if it exits while a thread is reading sys.stdin itself.
    serve(os.fdopen(os.dup(sys.stdin.fileno()), "rb"), replies)
    return 0
