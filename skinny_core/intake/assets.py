"""Reads an asset's bytes through USD's resolver, wherever it lies."""

from pathlib import Path

from pxr import Ar


class UnreadableAsset(Exception):
    """The message follows the asset's name."""


def time_stamp(resolved_path: str) -> float | None:
    stamp = Ar.GetResolver().GetModificationTimestamp(resolved_path, Ar.ResolvedPath(resolved_path))
    return float(stamp.GetTime()) if stamp.IsValid() else None


def read_asset(resolved_path: str, most_bytes: int) -> bytes:
    # What exists but is no file may be a pipe, which would block.
    is_special = Path(resolved_path).exists() and not Path(resolved_path).is_file()
    asset = None if is_special else Ar.GetResolver().OpenAsset(Ar.ResolvedPath(resolved_path))
    if not asset:
        raise UnreadableAsset("cannot be opened")
    with asset:
        if asset.GetSize() > most_bytes:
            raise UnreadableAsset(f"is over the limit of {most_bytes >> 20} MiB")
        return bytes(asset.Read(asset.GetSize(), 0)) if asset.GetSize() else b""
