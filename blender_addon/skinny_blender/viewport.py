"""The rendered preview of one 3D viewport. A timer does the work, since no operator may run while Blender draws."""

import weakref
from typing import Any

import bpy
import numpy as np

from .cameras import viewport_view
from .child import Child, Failure, Picture
from .export import export
from .interface import skinny_command, skinny_settings

_TICK_SECONDS = 0.02


class Viewport:
    def __init__(self, engine: Any) -> None:
        # Blender frees the engine when the preview is left, and that ends the timer.
        self._engine = weakref.proxy(engine)
        self._child: Child | None = None
        self._changed: tuple[Any, Any] | None = None
        """The scene and view layer, while an export is due."""
        self._exported: dict[str, object] = {}
        self._view: dict[str, object] = {}
        self._requested: dict[str, object] = {}
        self._picture: Picture | None = None
        self._texture: Any = None
        bpy.app.timers.register(self.tick)

    def update(self, depsgraph: Any) -> None:
        self._changed = depsgraph.scene, depsgraph.view_layer

    def draw(self, context: Any, depsgraph: Any) -> None:
        # Blender has no gpu module to import until it has something to draw on.
        import gpu
        from gpu_extras.presets import draw_texture_2d

        scene = depsgraph.scene
        self._view = viewport_view(context, depsgraph) | {
            "show_domes": not scene.render.film_transparent,
            "settings": skinny_settings(scene, scene.skinny.viewport_samples),
        }
        if self._picture:
            pixels = self._picture.images["color"][::-1].astype(np.float32)
            data = gpu.types.Buffer("FLOAT", pixels.size, pixels.ravel())
            self._texture, self._picture = gpu.types.GPUTexture(pixels.shape[1::-1], format="RGBA16F", data=data), None
        if self._texture:
            gpu.state.blend_set("ALPHA_PREMULT")
            self._engine.bind_display_space_shader(scene)
            draw_texture_2d(self._texture, (0, 0), context.region.width, context.region.height)
            self._engine.unbind_display_space_shader()
            gpu.state.blend_set("NONE")

    def tick(self) -> float | None:
        try:
            self._engine.as_pointer()
        except ReferenceError:
            self._stop()
            return None
        try:
            self._send()
            self._receive()
        # An operator failed, the disk is full, or an undo took the scene.
        except (Failure, RuntimeError, OSError, ReferenceError) as error:
            self._engine.update_stats("Skinny", str(error))
            self._engine.tag_redraw()
            self._stop()
        return _TICK_SECONDS

    def _send(self) -> None:
        if changed := self._changed:
            self._changed = None
            if not self._child:
                self._engine.update_stats("Skinny", "Loading the scene and compiling shaders")
                self._child = Child(skinny_command())
            self._exported = export(*changed, "VIEWPORT", self._child)
        if self._child and self._view and (wanted := self._exported | self._view) != self._requested:
            self._requested = wanted
            self._child.request(**wanted, aovs=["color"], interval=0)

    def _receive(self) -> None:
        if not self._child:
            return
        for warning in self._child.warnings():
            print(f"Skinny: {warning}")
        if picture := self._child.picture():
            self._picture = picture
            self._engine.update_stats("Skinny", "Done" if picture.final else f"{picture.done:.0%}")
            self._engine.tag_redraw()

    def _stop(self) -> None:
        """The next change to the scene starts another child."""
        child, self._child = self._child, None
        if child:
            child.close()
