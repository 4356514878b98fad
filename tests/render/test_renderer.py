"""The renderer's ways in, its runtime state and its progressive loop."""

from dataclasses import replace

import numpy as np
import pytest
from pxr import UsdShade
from stages import add_camera, add_emissive, add_light, add_material, add_quad, bind, color_at, new_stage

from skinny_core.intake.reading import bake_pending, read_open_stage, read_stage
from skinny_core.render import presenting
from skinny_core.render.film.picture import Picture
from skinny_core.render.renderer import Renderer
from skinny_core.scene.settings import Settings
from skinny_core.scene.updates import Scene, SceneUpdate, TimeSample
from skinny_core.scene.view import View


@pytest.fixture
def stage():
    stage = new_stage()
    add_camera(stage)
    add_light(stage)
    for scope, x in (("A", -1), ("B", 1)):
        add_quad(
            stage, f"/{scope}/Quad", at=(x, 0, 0), material=add_material(stage, f"/{scope}/M", diffuseColor=(1, 0, 0))
        )
    return stage


@pytest.fixture
def renderer(stage):
    renderer = Renderer(Settings(samples=16, filter="box"))
    renderer.apply_scene_update(read_open_stage(stage))
    renderer.set_view(View(renderer.cameras["/Cam"], 32, 32))
    yield renderer
    renderer.close()


def seen(renderer):
    """Both quads' colours, to the nearest whole number."""
    renderer.finish()
    return [color_at(renderer.image("color"), x, 0).round().tolist() for x in (-1, 1)]


RED, GREEN, WHITE, BLACK = [1, 0, 0], [0, 1, 0], [1, 1, 1], [0, 0, 0]


def test_runtime_state_outlives_a_resync_by_path_but_not_a_load(stage, renderer):
    renderer.override_material("/A/M", "base_color", (0, 1, 0))
    assert seen(renderer) == [GREEN, RED]
    renderer.set_enabled("/B/Quad", False)
    scene = read_open_stage(stage).scene
    renderer.apply_scene_update(SceneUpdate.resynced(scene))
    assert seen(renderer) == [GREEN, WHITE]
    renderer.apply_scene_update(SceneUpdate.adopted(scene))
    assert seen(renderer) == [RED, RED]
    assert renderer.scene_version == 3


def test_an_override_follows_its_leaf_name_only_to_a_new_material(stage, renderer):
    renderer.override_material("/A/M", "base_color", (0, 1, 0))
    stage.RemovePrim("/A/M")
    bind(stage.GetPrimAtPath("/A/Quad"), UsdShade.Material.Get(stage, "/B/M"))
    renderer.apply_scene_update(read_open_stage(stage))
    assert seen(renderer) == [RED, RED]
    bind(stage.GetPrimAtPath("/A/Quad"), add_material(stage, "/C/M", diffuseColor=(1, 0, 0)))
    renderer.apply_scene_update(read_open_stage(stage))
    assert seen(renderer) == [GREEN, RED]


def test_lights_not_read_are_not_no_lights(renderer):
    renderer.apply_time_sample(TimeSample(1.0))
    assert not renderer.uses_default_lights
    renderer.apply_time_sample(TimeSample(1.0, lights={}))
    assert renderer.uses_default_lights
    assert renderer.scene_version == 1


def test_a_disabled_light_keeps_its_authority(renderer):
    renderer.set_enabled("/Light", False)
    renderer.configure(Settings(samples=16, env_intensity=9))
    assert seen(renderer) == [BLACK, BLACK]


def test_only_an_emissive_material_in_use_has_authority(stage, renderer):
    stage.RemovePrim("/Light")
    emissive = add_emissive(stage, "/Glow", (1, 1, 1))
    renderer.apply_scene_update(read_open_stage(stage))
    assert renderer.uses_default_lights
    add_quad(stage, "/Lamp", material=emissive)
    renderer.apply_scene_update(read_open_stage(stage))
    assert not renderer.uses_default_lights
    renderer.apply_scene_update(SceneUpdate.resynced(Scene(), frozenset({"/Lamp"})))
    assert renderer.uses_default_lights


def test_a_streamed_load_fills_in(stage, renderer, tmp_path):
    stage.Export(str(tmp_path / "stage.usda"))
    update = read_stage(tmp_path / "stage.usda")
    renderer.apply_scene_update(update)
    assert seen(renderer) == [WHITE, WHITE]
    for baked in bake_pending(update.pending_prims):
        renderer.apply_scene_update(baked)
    assert seen(renderer) == [RED, RED]


def test_advancing_ends_at_the_picture_that_finishing_gives(renderer):
    view = View(renderer.cameras["/Cam"], 259, 131, frozenset({"color", "primId"}))
    renderer.configure(Settings(samples=3))
    renderer.set_view(view)
    while not renderer.converged:
        renderer.advance()
    advanced = renderer.image("color")
    assert renderer.samples_done == 3
    renderer.set_view(replace(view))
    renderer.configure(Settings(samples=3))
    assert renderer.converged
    renderer.set_view(replace(view, aovs=frozenset({"color"})))
    renderer.finish()
    assert np.array_equal(renderer.image("color"), advanced)


def test_the_memory_of_a_final_picture_is_taken_before_its_samples_and_used_again(renderer, monkeypatch):
    made_at = []

    def picture(*arguments):
        made_at.append(renderer.progress)
        return Picture(*arguments)

    monkeypatch.setattr(presenting, "Picture", picture)
    renderer.set_view(View(renderer.cameras["/Cam"], 31, 17, frozenset({"color"})))
    for seed in range(4):
        renderer.configure(Settings(samples=2, seed=seed))
        renderer.finish()
    assert made_at == [0, 0]


def test_identical_meshes_are_stored_once_and_closing_frees_them(gpu):
    def bytes_for(count):
        stage = new_stage()
        points = np.random.default_rng(0).random((3000, 3), np.float32)
        for number in range(count):
            add_quad(
                stage, f"/M{number}", points=points, faceVertexCounts=[3] * 1000, faceVertexIndices=list(range(3000))
            )
        gpu.trim()
        before = gpu.heap.used
        renderer = Renderer(Settings())
        empty = gpu.heap.used
        renderer.apply_scene_update(read_open_stage(stage))
        renderer.default_camera(1, frozenset({"geometry"}))
        gpu.trim()
        used = gpu.heap.used
        renderer.close()
        assert gpu.heap.used <= empty
        return used - before

    assert bytes_for(20) - bytes_for(1) < 36000


def test_the_tracer_changes_while_a_picture_is_under_way(gpu, renderer):
    if not gpu.has_ray_tracing:
        pytest.skip("the device has no ray tracing pipeline")
    renderer.set_enabled("/B/Quad", False)
    for tracer in ("hardware", "compute", "hardware"):
        renderer.advance()
        renderer.configure(Settings(samples=16, filter="box", tracer=tracer))
        assert seen(renderer) == [RED, WHITE]
        assert renderer.tracer_name == tracer
        renderer.configure(Settings(samples=999, filter="box", tracer=tracer))
    renderer.set_view(replace(renderer.view, aovs=frozenset({"bvhCost"})))
    renderer.commit()
    assert renderer.tracer_name == "compute"
