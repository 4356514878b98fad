"""Types of arguments that the commands share."""

import os
from pathlib import Path


def typed_name(text: str) -> str:
    """A file's name or URI. No shell expands the ~ in --output=~/a.png, in quotes, or in a client's settings."""
    return os.path.expanduser(text)  # noqa: PTH111 - pathlib's raises for a name such as ~a.png.


def typed_path(text: str) -> Path:
    return Path(typed_name(text))
