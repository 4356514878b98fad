"""Print the variables that a Hydra host needs to find Skinny, for: eval "$(skinny env)"."""

import argparse
import os
import shlex
import site
import sys
from importlib.util import find_spec
from pathlib import Path

from skinny_core.app.worker_check import worker_command
from skinny_core.cli.hosts import SCENE_INDEX_SWITCH, load_plugin, require_hydra
from skinny_core.scene.problems import SkinnyError

_PACKAGES = ("pxr", "skinny_core", "skinny_usdview", "slangpy")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--plugin", type=Path, metavar="FOLDER", help="a plugin that was built alone, for another USD")


def run(args: argparse.Namespace) -> int:
    if not args.plugin:
        require_hydra()
        paths = {"PXR_PLUGINPATH_NAME": [str(load_plugin()[0])], "PYTHONPATH": _import_folders()}
    elif (args.plugin / "plugInfo.json").is_file():
        paths = {"PXR_PLUGINPATH_NAME": [str(args.plugin.absolute())]}
    else:
        raise SkinnyError(f"there is no plugin in {args.plugin}: build it there with build_plugin.cmake (docs/dcc.md)")
    for name, folders in paths.items():
        entries = dict.fromkeys([*folders, *filter(None, os.environ.get(name, "").split(os.pathsep))])
        print(f"export {name}={shlex.quote(os.pathsep.join(entries))}")
    print(f"export SKINNY_WORKER={shlex.quote(worker_command())}")
    print(f"export {SCENE_INDEX_SWITCH}={shlex.quote(os.environ.get(SCENE_INDEX_SWITCH, '1'))}")
    return 0


def _import_folders() -> list[str]:
    """In this interpreter's order, which keeps a full USD ahead of the usd-core that pip may have brought."""
    packages = [
        folder for name in _PACKAGES if (spec := find_spec(name)) for folder in spec.submodule_search_locations or ()
    ]
    needed = {Path(folder).parent for folder in packages} | set(map(Path, site.getsitepackages()))
    return [entry for entry in sys.path if Path(entry) in needed]
