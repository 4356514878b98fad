"""Loads the environment's own native libraries ahead of the system's."""

import ctypes
import sys
from pathlib import Path


def prefer_environment_libraries() -> None:
    """Call before importing any wheel with native code.

    In a conda environment such a wheel binds the system's older libstdc++, after which `pxr` cannot
    load, and it misses the environment's Vulkan loader.
    """
    for name in ("libstdc++.so.6", "libvulkan.so.1"):
        library = Path(sys.prefix, "lib", name)
        if library.exists():
            ctypes.CDLL(str(library))
