"""MaterialX's standard libraries and the skin node, which intake reads for definitions and the renderer for code."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

SIZES: Mapping[str, int] = {
    "boolean": 1,
    "integer": 1,
    "float": 1,
    "vector2": 2,
    "vector3": 3,
    "color3": 3,
    "vector4": 4,
    "color4": 4,
    "matrix33": 9,
    "matrix44": 16,
}
"""How many numbers a value of each numeric type has."""


@cache
def import_materialx() -> Any:
    """On a thread of its own. Its bindings remember the Python state of the thread that imports them, and a USD worker
    has a new one for each call: its next callback from MaterialX would use the freed one, and crash."""
    with ThreadPoolExecutor(1) as importer:
        return importer.submit(import_module, "MaterialX").result()


@cache
def standard_library() -> Any:
    mx = import_materialx()
    library = mx.createDocument()
    mx.loadLibraries(mx.getDefaultDataLibraryFolders(), mx.getDefaultDataSearchPath(), library)
    mx.readFromXmlFile(library, str(Path(__file__).with_name("skinny_skin.mtlx")))
    return library
