"""Finds what the Hydra route needs. Each function raises a SkinnyError with the cure when its part is missing."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from skinny_core.scene.problems import SkinnyError
from skinny_core.system.bundle import bundled

SCENE_INDEX_SWITCH = "USDIMAGINGGL_ENGINE_ENABLE_SCENE_INDEX"
"""Unless it is 1, hosts on USD 25.05 deliver no MaterialX networks, lenses or stage settings."""

_FULL_USD = "use ./run in a checkout of hdSkinny, or install it where conda-forge's openusd is (see docs/install.md)"


def require_hydra() -> None:
    if not find_spec("pxr.UsdImagingGL"):
        raise SkinnyError(f"this USD has no Hydra, like PyPI's usd-core. For usdview and usdrecord, {_FULL_USD}")


def load_plugin() -> tuple[Path, bool]:
    """The loaded plugin's folder, and whether other hosts find it without help."""
    from pxr import Plug, Tf

    registry = Plug.Registry()
    found_unaided = bool(registry.GetPluginWithName("hdSkinny"))
    if not found_unaided and (bundled("plugin") / "plugInfo.json").exists():
        registry.RegisterPlugins(f"{bundled('plugin')}/")
    plugin = registry.GetPluginWithName("hdSkinny")
    if not plugin:
        raise SkinnyError(
            "the Hydra plugin was not built. Install hdSkinny again with pxr_DIR set to the folder of "
            "USD's pxrConfig.cmake, or use ./run in a checkout"
        )
    try:
        plugin.Load()
    except Tf.ErrorException as error:
        cause = error.args[0].commentary
        raise SkinnyError(f"{cause}. Install hdSkinny again, so that it is built against this USD") from None
    return Path(plugin.path).parent, found_unaided


def require_usdview() -> None:
    if not find_spec("pxr.Usdviewq") or not (find_spec("PySide6") or find_spec("PySide2")) or not find_spec("OpenGL"):
        raise SkinnyError(f"this USD has no usdview, or PySide6 or PyOpenGL is missing. Install them, or {_FULL_USD}")
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        raise SkinnyError("there is no display for usdview. Set DISPLAY, or write a file with skinny render")
