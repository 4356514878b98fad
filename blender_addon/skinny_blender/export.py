"""Blender's USD export."""

import time
from typing import Any

import bpy

from .child import Child, Failure
from .repairs import is_exportable, match_cycles

# Blender evaluates modifiers, armatures and shape keys itself, so that the shapes are those that Cycles gets.
_OPTIONS = {
    "export_subdivision": "TESSELLATE",
    "export_armatures": False,
    "export_shapekeys": False,
    "export_hair": True,
    "export_cameras": False,
    "use_instancing": True,
    "xform_op_mode": "MAT",
    "relative_paths": False,
}


def export(scene: Any, view_layer: Any, mode: str, child: Child) -> dict[str, object]:
    """Writes the current frame, as RENDER or VIEWPORT shows it. Returns the request's fields that name the file."""
    draft = child.folder / "draft.usdc"
    images = [image for image in bpy.data.images if image.users and image.type in ("IMAGE", "UV_TEST")]
    unsaved = any(image.is_dirty or image.source == "GENERATED" for image in images)
    with bpy.context.temp_override(scene=scene, view_layer=view_layer):
        if mode == "RENDER":
            # The export reads animated values from the original data, which a render leaves at another frame.
            bpy.context.evaluated_depsgraph_get()
            scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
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
    if not is_exportable(scene.world):
        child.warn(
            f"{scene.world.name}: only a Background of a colour or an Environment Texture is exported faithfully"
        )
    match_cycles(draft, scene.world)
    # The child may be reading the last export.
    return {"stage": str(draft.replace(child.folder / "scene.usdc")), "revision": time.monotonic_ns()}
