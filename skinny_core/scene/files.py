"""Writes a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from skinny_core.scene.problems import SkinnyError


def check_writable(path: Path) -> None:
    try:
        if path.is_dir():
            raise SkinnyError(f"{path} is a folder: name a file in it, such as {path / 'image.png'}")
        if path.exists() and not path.is_file():
            raise SkinnyError(f"{path} is not an ordinary file: choose another name")
        if Path(os.path.realpath(path)).is_symlink():
            raise SkinnyError(f"{path} is a link that leads back to itself: choose another name")
        if not path.parent.is_dir():
            raise SkinnyError(f"there is no folder {path.parent}: make it, or write somewhere else")
        if not os.access(path.resolve().parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise SkinnyError(f"{path} is read-only: change the permissions, or write somewhere else")
        disk = shutil.disk_usage(path.resolve().parent)
        if disk.total and not disk.free:  # Some file systems tell neither.
            raise SkinnyError(f"the disk of {path} is full: make room, or write somewhere else")
    except OSError as error:
        raise SkinnyError(f"cannot write {path} ({error.strerror}): choose another name") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a hidden name with the same ending, whose file takes the place of `path` if the block succeeds."""
    check_writable(path)  # Renaming would pass over a read-only file.
    target = path.resolve()
    partial = target.with_name(f".skinny-{os.urandom(6).hex()}{path.suffix.lower()}")
    try:
        yield partial
        with suppress(OSError):
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        cause = error.strerror or error
        raise SkinnyError(f"cannot write {path} ({cause}): check the disk's space and permissions") from None
    finally:
        with suppress(OSError):  # On a read-only disk, even if there is no such file.
            partial.unlink()
