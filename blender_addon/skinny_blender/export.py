"""Blender's USD export, with its lights put right so that they match Cycles."""

import math
import time
from pathlib import Path
from typing import Any

import bpy

from .child import Failure

# Blender evaluates modifiers, armatures and shape keys itself, so that the shapes are those that Cycles gets.
_OPTIONS = {
    "export_subdivision": "TESSELLATE",
    "export_armatures": False,
    "export_shapekeys": False,
    "export_hair": True,
    "export_cameras": False,
    "export_custom_properties": False,
    "use_instancing": True,
    "xform_op_mode": "MAT",
    "relative_paths": False,
}


def export(scene: Any, view_layer: Any, mode: str, folder: Path) -> dict[str, object]:
    """Writes the current frame, as RENDER or VIEWPORT shows it. Returns the request's fields that name the file."""
    draft = folder / "draft.usdc"
    images = [image for image in bpy.data.images if image.users and image.type in ("IMAGE", "UV_TEST")]
    unsaved = any(image.is_dirty or image.source == "GENERATED" for image in images)
    with bpy.context.temp_override(scene=scene, view_layer=view_layer):
        outcome = bpy.ops.wm.usd_export(
            filepath=str(draft),
            evaluation_mode=mode,
            generate_materialx_network=scene.skinny.materials == "MATERIALX",
            export_textures_mode="NEW" if unsaved or any(image.packed_file for image in images) else "KEEP",
            overwrite_textures=unsaved,
            **_OPTIONS,
        )
    if outcome != {"FINISHED"}:
        raise Failure("Blender's USD export failed: see the console")
    _match_cycles(draft, scene.world)
    # The child may be reading the last export.
    return {"stage": str(draft.replace(folder / "scene.usdc")), "revision": time.monotonic_ns()}


def _match_cycles(path: Path, world: Any) -> None:
    bpy.utils.expose_bundled_modules()
    from pxr import Usd, UsdLux

    stage = Usd.Stage.Open(str(path))
    # Unlike Traverse, this reaches the abstract prims that instances are made from.
    for prim in stage.TraverseAll():
        if prim.IsA(UsdLux.DomeLight):
            _mend_dome(UsdLux.DomeLight(prim), world)
        elif prim.HasAPI(UsdLux.LightAPI):
            name = prim.GetAttribute("userProperties:blender:data_name")
            if name and (light := bpy.data.lights.get(name.Get())):
                _mend_light(UsdLux.LightAPI(prim), light)
    stage.Save()


def _mend_light(exported: Any, light: Any) -> None:
    # The export turns colour temperature on for every light, and Blender's black body is not USD's.
    tint = light.temperature_color if light.use_temperature else (1, 1, 1)
    exported.CreateEnableColorTemperatureAttr(False)
    exported.CreateColorAttr(tuple(a * b for a, b in zip(light.color, tint, strict=True)))
    if light.type == "SUN":
        # It writes a quarter of a sun's strength and half of its angle.
        exported.CreateIntensityAttr(light.energy)
        exported.GetPrim().GetAttribute("inputs:angle").Set(math.degrees(light.angle))


def _mend_dome(dome: Any, world: Any) -> None:
    """A plain colour is exported as an image named by its 8-bit value, so a near colour would get the old image."""
    output = world.node_tree.get_output_node("ALL")
    links = output.inputs["Surface"].links if output else ()
    if links and (shader := links[0].from_node).type == "BACKGROUND" and not shader.inputs["Color"].is_linked:
        dome.GetTextureFileAttr().Clear()
        dome.CreateColorAttr(tuple(shader.inputs["Color"].default_value[:3]))
        dome.CreateIntensityAttr(shader.inputs["Strength"].default_value)
