"""Plays the parts of Blender's window that `bpy` lacks: the event loop, the region and the engine's calls."""

import time
from types import SimpleNamespace

import bpy
import numpy as np
from mathutils import Matrix


class Window:
    def __init__(self, add_on, scene):
        self.status, self.scene = "", scene
        self.width, self.height = scene.render.resolution_x, scene.render.resolution_y
        self.viewport = add_on.viewport.Viewport(self)
        self.look(scene.camera.matrix_world)
        self.viewport.update(self.depsgraph)

    def look(self, world_from_camera):
        self.depsgraph = bpy.context.evaluated_depsgraph_get()
        view = SimpleNamespace(
            view_matrix=world_from_camera.inverted(),
            window_matrix=self.scene.camera.calc_matrix_camera(self.depsgraph, x=self.width, y=self.height),
        )
        region = SimpleNamespace(width=self.width, height=self.height)
        self.context = SimpleNamespace(region=region, region_data=view, space_data=SimpleNamespace(camera=None))

    def update_stats(self, _, status):
        self.status = status

    def as_pointer(self, *_):
        pass

    tag_redraw = bind_display_space_shader = unbind_display_space_shader = as_pointer

    def settle(self):
        self.draw()
        self.status, deadline = "", time.monotonic() + 300
        while self.status != "Done":
            assert time.monotonic() < deadline, self.status
            time.sleep(self.viewport.tick())
        return self.draw()

    def draw(self):
        """Off screen, in the only GPU context that `bpy` offers: that of a render engine."""
        import gpu

        drawn = []

        class Canvas(bpy.types.RenderEngine):
            bl_idname = bl_label = "CANVAS"
            bl_use_gpu_context = True

            def render(_, depsgraph):
                with gpu.types.GPUOffScreen(self.width, self.height, format="RGBA32F").bind(), gpu.matrix.push_pop():
                    frame = gpu.state.active_framebuffer_get()
                    frame.clear(color=(0, 0, 0, 0))
                    gpu.matrix.load_identity()
                    pixels = Matrix.Translation((-1, -1, 0)) @ Matrix.Diagonal((2 / self.width, 2 / self.height, 1, 1))
                    gpu.matrix.load_projection_matrix(pixels)
                    self.viewport.draw(self.context, self.depsgraph)
                    drawn.append(frame.read_color(0, 0, self.width, self.height, 4, 0, "FLOAT").to_list())

        bpy.utils.register_class(Canvas)
        self.scene.render.engine = "CANVAS"
        bpy.ops.render.render()
        bpy.utils.unregister_class(Canvas)
        return np.array(drawn[0])[::-1]
