"""Say what Skinny finds on this machine, and how to fix what it does not."""

import argparse
import importlib
import platform
import sys
from collections.abc import Callable

from skinny_core.app.worker_check import check_worker, worker_command
from skinny_core.cli.hosts import load_plugin, require_hydra, require_usdview
from skinny_core.scene.cache import cache_folder
from skinny_core.scene.problems import SkinnyError
from skinny_core.scene.settings import resolve_settings

_LIBRARIES = ("scipy", "slangpy", "OpenImageIO", "PyOpenColorIO", "MaterialX")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(args: argparse.Namespace) -> int:
    """Fails only if nothing can be rendered: `skinny render` needs no Hydra."""
    print(f"{'Python':<10} ok       {platform.python_version()} at {sys.executable}")
    renders = all([_report("USD", _usd), _report("Libraries", _libraries), _report("Vulkan", _vulkan)])
    _report("Cache", _cache)
    records = all([_report("Worker", _worker), _report("Hydra", _hydra)])
    views = records and _report("usdview", _usdview)
    commands = {"skinny render": True, "usdrecord --renderer Skinny": records, "skinny view": views}
    ready = [command for command, works in commands.items() if works and renders]
    print(f"\nReady: {', '.join(ready) or 'nothing, until the above is fixed'}")
    return 0 if renders else 1


def _report(subject: str, check: Callable[[], str]) -> bool:
    try:
        print(f"{subject:<10} ok       {check()}", flush=True)
    except SkinnyError as error:
        print(f"{subject:<10} MISSING  {error}", flush=True)
    except ImportError as error:
        print(f"{subject:<10} MISSING  {error}. Install what it names; docs/install.md lists the needs", flush=True)
    else:
        return True
    return False


def _usd() -> str:
    from pxr import Usd

    _, year, month = Usd.GetVersion()
    return f"{year}.{month:02}"


def _libraries() -> str:
    return ", ".join(f"{name} {importlib.import_module(name).__version__}" for name in _LIBRARIES)


def _vulkan() -> str:
    from skinny_core.render.gpu.device import choose_device, list_devices, open_gpu

    choice = resolve_settings().device
    devices = list_devices()
    chosen = choose_device(choice, devices)
    open_gpu(choice)
    others = "".join(
        f"; device={number} is {device.name}" + (f", which lacks {', '.join(device.lacks)}" if device.lacks else "")
        for number, device in enumerate(devices)
        if device != chosen
    )
    slow = "" if chosen.hardware else ", which runs on the CPU: a GPU with its Vulkan driver is far faster"
    cure = ". A newer driver may have what a device lacks" if any(device.lacks for device in devices) else ""
    return f"{chosen.name}{slow}{others}{cure}"


def _cache() -> str:
    if folder := cache_folder(""):
        return f"compiled shaders are kept in {folder}"
    raise SkinnyError("shaders are compiled on every run. Set SKINNY_CACHE to a writable folder on a disk with room")


def _worker() -> str:
    check_worker(command := worker_command())
    return f"{command} answers"


def _hydra() -> str:
    require_hydra()
    folder, found_unaided = load_plugin()
    advice = "" if found_unaided else '; for hosts other than skinny view, run eval "$(skinny env)"'
    return f"the plugin loads from {folder}{advice}"


def _usdview() -> str:
    require_usdview()
    return "installed, and there is a display"
