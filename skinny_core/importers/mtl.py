"""Reads MTL files. The bindings of Assimp would drop the options of textures and the PBR statements."""

import math
import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from skinny_core.gltf.model import BadModel
from skinny_core.gltf.parameters import Parameter, Surface
from skinny_core.gltf.textures import Lookup, stored_name
from skinny_core.scene.problems import Warn
from skinny_core.system.libraries import import_apart

oiio = import_apart("OpenImageIO")

_NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
_OPTION = re.compile(
    rf"-(?:(s|o|t|bm|mm|boost|texres)((?:\s+{_NUMBER}){{1,3}})|(clamp|blendu|blendv|cc|imfchan|type)\s+(\w+))\s+"
)
_SYNONYMS = {"map_bump": "bump", "map_kn": "norm"}
_UNUSED_MAPS = ("map_ks", "disp", "map_disp", "decal", "map_ps")
_GREY = (0.8, 0.8, 0.8)


def read_text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace")


class _Map(NamedTuple):
    lookup: Lookup
    file: Path
    strength: float


class MaterialLibrary:
    def __init__(self, model: Path, root: Path, search_path: str, title: str, warn: Warn) -> None:
        """Only files in or below `root` are read."""
        self.images: dict[str, bytes] = {}
        """By paths from the layer."""
        self._model, self._root, self._title, self._warn = model, root.resolve(), title, warn
        self._search_folders = [Path(each) for each in search_path.split(os.pathsep) if each]
        self._materials: dict[str, tuple[Path, dict[str, str]]] = {}
        """The folder of each, and its statements by their keywords in small letters."""
        self.surface = cache(self._surface)
        self.read = cache(self._read)
        self._store = cache(self._stored)

    def _read(self, names: str) -> None:
        """Of an `mtllib` statement: one name that may hold spaces, or several."""
        for name in re.split(r"(?i)(?<=\.mtl)\s+|(?<=\.mtl\")\s+", names):
            try:
                text = read_text(file := self._find(name, self._model.parent))
            except (BadModel, OSError) as fault:
                self._warn(f"the materials of {name} are left out: {fault}")
                continue
            statements: dict[str, str] = {}
            for keyword, rest in re.findall(r"(?m)^[ \t]*(\w+)[ \t]*(.*)", text):
                if (keyword := keyword.lower()) == "newmtl":
                    self._materials[rest.strip()] = file.parent, (statements := {})
                else:
                    statements[_SYNONYMS.get(keyword, keyword)] = rest.strip()

    def _surface(self, name: str, has_colors: bool) -> Surface | None:
        """None if there is no such material. A texture, or else a mesh's colours, take the place of a constant."""
        if name not in self._materials:
            if self._materials and name not in ("", "(null)"):
                self._warn(f"no library has its material {name}, so those faces have none")
            return None
        folder, statements = self._materials[name]

        def value(keyword: str, *default: float) -> tuple[float, ...]:
            numbers = _numbers(statements.get(keyword, "").partition("#")[0])
            return (numbers * 3)[: len(default)] if numbers else default

        def mapped(keyword: str, *default: float) -> Parameter:
            if found := self._map(statements.get(f"map_{keyword}"), folder):
                has_alpha = keyword == "d" and oiio.ImageBuf(str(found.file)).spec().alpha_channel >= 0
                channels = "rgb" if len(default) == 3 else "a" if has_alpha else "r"
                return Parameter((1.0,) * len(default), found.lookup, channels)
            return Parameter(value(keyword, *default))

        # Blender's relation between the exponent and roughness. It writes a roughness map as that of the exponent.
        roughness = 1 - math.sqrt(min(max(value("ns", 250)[0], 0), 1000) / 1000)
        parameters = {
            "base_color": mapped("kd", *_GREY),
            "emissive": mapped("ke", 0, 0, 0),
            "metallic": mapped("pm", 0),
            "roughness": mapped("ns" if "map_ns" in statements and "map_pr" not in statements else "pr", roughness),
        }
        if not parameters["roughness"].lookup:
            parameters["roughness"] = Parameter(value("pr", roughness))
        if has_colors and not parameters["base_color"].lookup:
            parameters["base_color"] = Parameter((1.0, 1.0, 1.0), primvar="displayColor")
        if value("illum", 2)[0] < 2 or not any(value("ks", 1, 1, 1)):
            parameters["ior"] = Parameter((1.0,))
        elif value("ni", 1)[0] > 1:
            parameters["ior"] = Parameter(value("ni", 1))
        if (alpha := mapped("d", 1 - value("tr", 0)[0])) != Parameter((1.0,)):
            parameters["alpha"] = alpha
        if any(value("pc", 0)):
            parameters |= {"clearcoat": Parameter(value("pc", 0)), "clearcoat_roughness": Parameter(value("pcr", 0))}
        if normals := self._map(statements.get("norm", statements.get("bump")), folder):
            if "norm" not in statements and oiio.ImageBufAlgo.isMonochrome(oiio.ImageBuf(str(normals.file)), 0.02):
                self._warn(f"the height map of {name} is left out, as OBJ does not say how high it is")
            else:
                parameters["normal"] = Parameter((normals.strength,) * 2, normals.lookup, "rgb")
        for keyword in filter(statements.__contains__, _UNUSED_MAPS):
            self._warn(f"the {keyword} of {name} is left out")
        return Surface(parameters, None, False, False)

    def _map(self, statement: str | None, folder: Path) -> _Map | None:
        if not statement:
            return None
        options = {}
        while option := _OPTION.match(statement):
            options[option[1] or option[3]], statement = option[2] or option[4], statement[option.end() :]
        try:
            stored = self._store(file := self._find(statement, folder))
        except (BadModel, OSError) as fault:
            self._warn(f"the image {statement} is left out: {fault}")
            return None
        scale, shift = (*_numbers(options.get("s", "")), 1, 1), (*_numbers(options.get("o", "")), 0, 0)
        placement = ((scale[0], scale[1]), 0.0, (shift[0], shift[1])) if options.keys() & {"s", "o"} else None
        wrap = "clamp" if options.get("clamp") == "on" else "repeat"
        return _Map(Lookup(stored, "st", (wrap, wrap), False, placement), file, _numbers(options.get("bm", "1"))[0])

    def _stored(self, file: Path) -> str:
        if (image := oiio.ImageBuf(str(file))).spec().width == 0:
            image.geterror()
            raise BadModel("it is not an image that OpenImageIO reads")
        data = file.read_bytes()
        self.images[name := stored_name(f"{self._title}_textures", file.stem, data, file.suffix.lower())] = data
        return f"./{name}"

    def _find(self, name: str, folder: Path) -> Path:
        """At its path, in any letter case, or else by the longest end of its path in the search folders."""
        name = name.strip('"')
        parts = PurePosixPath(name.replace("\\", "/")).parts
        names = [part for part in parts if part not in ("/", "..")]
        endings = [names[start:] for start in range(len(names))]
        searched = (_as_on_disk(each, ending) for ending in endings for each in self._search_folders)
        places = [place for place in (_as_on_disk(folder, parts), *searched) if os.path.isfile(place)]  # noqa: PTH113
        if place := next(filter(self._may_read, places), None):
            if place != folder.joinpath(*parts):
                self._warn(f"there is no {name}, so {place} is read in its place")
            return Path(os.path.realpath(place))
        if places:
            raise BadModel(f"it lies outside {self._root}")
        # Exporters write paths of their own machine, but a file of the same name may well be another.
        nearby = (_as_on_disk(folder, ending) for ending in endings)
        namesake = next((each for each in nearby if os.path.isfile(each) and self._may_read(each)), None)  # noqa: PTH113
        cure = f". If it is {namesake}, set search_path to {folder.absolute()} and import again" if namesake else ""
        raise BadModel(f"there is no such file{cure}")

    def _may_read(self, place: Path) -> bool:
        return Path(os.path.realpath(place)).is_relative_to(self._root)


def _as_on_disk(folder: Path, parts: Sequence[str]) -> Path:
    """In the letter case that the folders and the file have, where only one has that name."""
    for part in parts:
        if not os.path.lexists(folder / part) and os.path.isdir(folder):  # noqa: PTH112 - it raises no errors.
            names = [entry.name for entry in folder.iterdir() if entry.name.lower() == part.lower()]
            part = names[0] if len(names) == 1 else part
        folder /= part
    return folder


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(float(number.replace(",", ".")) for number in re.findall(_NUMBER, text))
