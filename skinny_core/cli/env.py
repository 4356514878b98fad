"""Print the variables that a Hydra host needs to find Skinny, for: eval "$(skinny env)"."""

import argparse
import os
import shlex
import site
import sys
from importlib.util import find_spec
from pathlib import Path

from skinny_core.cli.hosts import SCENE_INDEX_SWITCH, load_plugin, require_hydra

_PACKAGES = ("pxr", "skinny_core", "skinny_usdview", "slangpy")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(args: argparse.Namespace) -> int:
    require_hydra()
    plugin_folder, _ = load_plugin()
    for name, folders in (("PXR_PLUGINPATH_NAME", [str(plugin_folder)]), ("PYTHONPATH", _import_folders())):
        entries = dict.fromkeys([*folders, *filter(None, os.environ.get(name, "").split(os.pathsep))])
        print(f"export {name}={shlex.quote(os.pathsep.join(entries))}")
    print(f"export {SCENE_INDEX_SWITCH}={shlex.quote(os.environ.get(SCENE_INDEX_SWITCH, '1'))}")
    return 0


def _import_folders() -> list[str]:
    """In this interpreter's order, which keeps a full USD ahead of the usd-core that pip may have brought."""
    packages = [
        folder for name in _PACKAGES if (spec := find_spec(name)) for folder in spec.submodule_search_locations or ()
    ]
    needed = {Path(folder).parent for folder in packages} | set(map(Path, site.getsitepackages()))
    return [entry for entry in sys.path if Path(entry) in needed]
