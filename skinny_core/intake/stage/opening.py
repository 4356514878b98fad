"""Opens a stage, and finds the camera that a user means."""

import codecs
import math
import os
from contextlib import suppress
from pathlib import Path

from pxr import Ar, Sdf, Tf, Usd, UsdGeom, UsdRender

from skinny_core.intake.mtlx.stand_ins import open_with_documents
from skinny_core.intake.products import targets_of
from skinny_core.intake.stage.info import render_settings_path
from skinny_core.scene.problems import SkinnyError, usd_message

_PRIMARY_CAMERA = "main_cam"
_MOST_CAMERAS_LISTED = 8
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


def render_settings(stage: Usd.Stage) -> UsdRender.Settings | None:
    path = render_settings_path(stage)
    return UsdRender.Settings.Get(stage, path) or None if path else None


def choose_render_settings(stage: Usd.Stage, wanted: str) -> None:
    """Makes a prim, by path or name, the stage's render settings, in its session layer."""
    paths = [prim.GetPath().pathString for prim in stage.Traverse() if prim.IsA(UsdRender.Settings)]
    matches = [path for path in paths if path == wanted or path.endswith(f"/{wanted}")]
    if len(matches) != 1:
        cure = f"choose from {', '.join(matches or paths)}" if paths else "the stage has none"
        raise SkinnyError(f"{'several' if matches else 'no'} render settings are named {wanted}: {cure}")
    with Usd.EditContext(stage, stage.GetSessionLayer()):
        stage.SetMetadata(UsdRender.Tokens.renderSettingsPrimPath, matches[0])


def choose_camera(stage: Usd.Stage, wanted: str | None) -> UsdGeom.Camera | None:
    """By path or name; without one, the render settings' camera, else `main_cam`, else the first, if any."""
    settings = render_settings(stage)
    # Faults in the settings are told when their products are read.
    if (
        settings
        and wanted is None
        and (named := targets_of(settings.GetPrim(), "camera", UsdGeom.Camera, lambda _: None))
    ):
        return UsdGeom.Camera(named[0])
    is_path = wanted and wanted.startswith("/") and Sdf.Path.IsValidPathString(wanted)
    if is_path and (prim := stage.GetPrimAtPath(wanted)) and prim.IsA(UsdGeom.Camera) and prim.IsActive():
        return UsdGeom.Camera(prim)

    cameras = [prim for prim in stage.Traverse() if prim.IsA(UsdGeom.Camera)]
    name = _PRIMARY_CAMERA if wanted is None else wanted
    matches = [prim for prim in cameras if prim.GetPath().pathString.endswith(f"/{name}")]
    if wanted is None:
        return UsdGeom.Camera((matches or cameras)[0]) if cameras else None
    if len(matches) == 1:
        return UsdGeom.Camera(matches[0])
    choices = [prim.GetPath().pathString for prim in matches or cameras]
    listed = ", ".join(choices[:_MOST_CAMERAS_LISTED]) + (", ..." if len(choices) > _MOST_CAMERAS_LISTED else "")
    cure = f"choose from {listed}" if choices else "the stage has none, so leave the camera out for a framed view"
    raise SkinnyError(f"{'several cameras are named' if matches else 'there is no camera'} {wanted}: {cure}")


def shutter_of(camera: UsdGeom.Camera | None, time: Usd.TimeCode) -> tuple[float, float]:
    if camera:
        start, end = camera.GetShutterOpenAttr().Get(time), camera.GetShutterCloseAttr().Get(time)
        if isinstance(start, float) and isinstance(end, float) and -math.inf < start <= end < math.inf:
            return start, end
    return 0.0, 0.0
