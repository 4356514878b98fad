"""Opens a stage, or says why USD cannot."""

import codecs
import os
from contextlib import suppress
from pathlib import Path

from pxr import Ar, Tf, Usd

from skinny_core.intake.mtlx.stand_ins import open_with_documents
from skinny_core.scene.problems import SkinnyError, usd_message

_SAVE_AS_UTF8 = "save it as UTF-8 without a byte order mark (BOM)"
# How files begin that USD refuses without saying why.
_BAD_STARTS = {
    codecs.BOM_UTF8: f"it starts with a byte order mark, so {_SAVE_AS_UTF8}",
    codecs.BOM_UTF16_LE: f"it is UTF-16, so {_SAVE_AS_UTF8}",
    codecs.BOM_UTF16_BE: f"it is UTF-16, so {_SAVE_AS_UTF8}",
    b"version https://git-lfs": "it is only a pointer to the file, so run git lfs pull",
}


def open_stage(path: str | os.PathLike[str]) -> Usd.Stage:
    name = os.fspath(path)
    if os.path.isdir(name):  # noqa: PTH112 - the name may be a URI.
        raise SkinnyError(f"{name} is a folder: name a USD file in it")
    if name != name.encode(errors="replace").decode():
        raise SkinnyError(f"USD cannot open {name!a}, as its name is not UTF-8: rename it")
    if not name or not Ar.GetResolver().Resolve(name):
        raise SkinnyError(f"there is no file {name}: check its path")
    if name.lower().endswith((".glb", ".gltf")):
        raise SkinnyError(f"{name} is glTF: convert it with skinny import")
    if not Usd.Stage.IsSupportedFile(name):
        raise SkinnyError(f"{name} is not a USD file: give a .usd, .usda, .usdc or .usdz")
    try:
        return open_with_documents(name)
    except (Tf.ErrorException, UnicodeDecodeError) as error:
        raise SkinnyError(f"USD cannot open {name}: {_why_refused(name, error)}") from None


def _why_refused(name: str, error: Exception) -> str:
    if name.lower().endswith(".usdz") and not name.endswith(".usdz"):
        return "a package's name must end in .usdz in small letters, so rename it"
    start = b""
    with suppress(OSError), Path(name).open("rb") as file:
        start = file.read(max(map(len, _BAD_STARTS)))
    if cause := next((cause for mark, cause in _BAD_STARTS.items() if start.startswith(mark)), None):
        return cause
    return f"{usd_message(error)}; mend it or export it again"
