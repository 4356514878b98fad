"""Where disposable files are kept between runs."""

import os
from pathlib import Path


def cache_folder(name: str) -> Path | None:
    """A writable folder of that name in the user's cache, or None when there cannot be one."""
    try:
        home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folder = Path(os.environ.get("SKINNY_CACHE") or Path(home, "hdskinny"), name)
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return folder if os.access(folder, os.W_OK) else None
