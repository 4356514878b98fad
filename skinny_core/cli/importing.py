"""Convert a .glb, .gltf or .obj model to USD."""

import argparse

from skinny_core.cli.arguments import typed_path
from skinny_core.cli.progress import say, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=typed_path, metavar="MODEL", help="a .glb, .gltf or .obj file")
    add("-o", "--output", type=typed_path, metavar="FILE", help="a .usdz, .usdc, .usda or .usd (default: MODEL.usdz)")
    add("--animation", metavar="NAME", help="the one animation to keep, by name or number")
    add("--overwrite", action="store_true", help="replace the output if it exists")
    add("--root", type=typed_path, metavar="FOLDER", help="where the model's files may lie (default: its own folder)")
    add("--search-path", metavar="FOLDERS", help="as the setting search_path, for the missing files of an .obj")


def run(args: argparse.Namespace) -> int:
    from skinny_core.importers import import_model

    options = {"animation": args.animation, "overwrite": args.overwrite, "root": args.root}
    say(f"wrote {import_model(args.model, args.output, **options, search_path=args.search_path, report=warn)}")
    return 0
