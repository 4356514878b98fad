"""The folders where slangpy keeps compiled shaders, made safe for it to open."""

import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np

from skinny_core.scene.cache import cache_folder

# The parts that matter here of the two meta pages that begin an LMDB file.
_META = np.dtype({"names": ["page_size", "last_page"], "formats": ["u4", "u8"], "offsets": [40, 136]})


def shader_caches() -> dict[str, Path | None]:
    """As arguments for a device. Slang checks its modules itself, and compiles again those that are damaged."""
    shaders = cache_folder("shaders")
    if shaders and _is_cut_short(shaders / "rhi" / "data.mdb"):
        shutil.rmtree(shaders / "rhi", ignore_errors=True)
    return {"module_cache_path": cache_folder("modules"), "shader_cache_path": shaders}


def _is_cut_short(database: Path) -> bool:
    """LMDB maps the file, and reading a page beyond its end kills the process. It sees to a bad start itself."""
    with suppress(OSError, ValueError), database.open("rb") as file:
        (first,) = np.frombuffer(file.read(_META.itemsize), _META)
        file.seek(first["page_size"])
        (second,) = np.frombuffer(file.read(_META.itemsize), _META)
        pages = int(max(first["last_page"], second["last_page"])) + 1
        return database.stat().st_size < pages * int(first["page_size"])
    return False
