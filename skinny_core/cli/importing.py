"""Convert a .glb or .gltf model to USD."""

import argparse

from skinny_core.cli.progress import say, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a .glb or .gltf file")
    parser.add_argument("-o", "--output", metavar="FILE", help="a .usdz, .usdc, .usda or .usd (default: MODEL.usdz)")
    parser.add_argument("--animation", metavar="NAME", help="the one animation to keep, by name or number")
    parser.add_argument("--overwrite", action="store_true", help="replace the output if it exists")
    parser.add_argument("--root", metavar="FOLDER", help="where the model's files may lie (default: its own folder)")


def run(args: argparse.Namespace) -> int:
    from skinny_core.gltf import import_gltf

    options = {"animation": args.animation, "overwrite": args.overwrite, "root": args.root}
    say(f"wrote {import_gltf(args.model, args.output, **options, report=warn)}")
    return 0
