"""Skinny as a Blender render engine. Blender exports USD, and a child process renders it."""

import bpy

from . import engine, final, interface, main_thread

bl_info = {
    "name": "Skinny",
    "description": "Renders with Skinny, a Vulkan path tracer for USD",
    "blender": (5, 0, 0),
    "location": "Render Properties > Render Engine",
    "category": "Render",
}

_PARTS = (interface, main_thread, final)


def register() -> None:
    bpy.utils.register_class(engine.SkinnyEngine)
    for part in _PARTS:
        part.register()


def unregister() -> None:
    for part in reversed(_PARTS):
        part.unregister()
    bpy.utils.unregister_class(engine.SkinnyEngine)
