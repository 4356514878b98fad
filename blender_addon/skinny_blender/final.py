"""Final frames. Those of one render, or with Persistent Data of all, share a child that takes in only what differs."""

from concurrent.futures import wait
from typing import Any

import bpy

from . import main_thread
from .cameras import final_view
from .child import Child
from .export import export
from .interface import skinny_command, skinny_settings
from .passes import fill, wanted_passes

_POLL_SECONDS = 0.05
_PREVIEW_SECONDS = 0.5
_ENDINGS = (bpy.app.handlers.render_complete, bpy.app.handlers.render_cancel)
_children: list[Child] = []


def render(engine: Any, depsgraph: Any) -> None:
    scene, view_layer = depsgraph.scene_eval, depsgraph.view_layer
    view, passes = final_view(engine, depsgraph), wanted_passes(view_layer)
    if not any(child.alive and child.command == skinny_command() for child in _children):
        stop()
        _children.append(Child(skinny_command()))
    [child] = _children

    engine.update_stats("", "Exporting")
    original = depsgraph.scene
    exported = main_thread.submit(lambda: export(original, view_layer, "RENDER", child))
    while wait([exported], _POLL_SECONDS).not_done:
        if engine.test_break() and exported.cancel():
            return
    engine.update_stats("", "Loading the scene and compiling shaders")
    request = child.request(
        **exported.result(),
        **view,
        aovs=[row.aov for row in passes],
        show_domes=not scene.render.film_transparent,
        settings=skinny_settings(scene, scene.skinny.samples),
        interval=_PREVIEW_SECONDS,
    )

    result = engine.begin_result(0, 0, *view["size"], layer=view_layer.name)
    try:
        while not engine.test_break():
            picture = child.picture(_POLL_SECONDS)
            for warning in child.warnings():
                engine.report({"WARNING"}, f"Skinny: {warning}")
            if picture and picture.request == request:
                fill(result.layers[0], passes, picture)
                engine.update_result(result)
                engine.update_progress(picture.done)
                engine.update_stats("", f"Sample {picture.done * scene.skinny.samples:.0f}/{scene.skinny.samples}")
                if picture.final:
                    return
        stop()
    finally:
        engine.end_result(result)


def stop() -> None:
    """Ends the child, and so frees its device memory."""
    while _children:
        _children.pop().close()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _after_render(scene: Any, *_: object) -> None:
    if not scene.render.use_persistent_data:
        stop()


def register() -> None:
    for handlers in _ENDINGS:
        handlers.append(_after_render)


def unregister() -> None:
    for handlers in _ENDINGS:
        handlers.remove(_after_render)
    stop()
