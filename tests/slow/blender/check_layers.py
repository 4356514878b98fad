"""What a compositor and a lighter set on objects, and the worlds that are baked, against Cycles."""

import json
import math

import bpy
import numpy as np
import pytest
from helpers import add_cube, add_light, add_node, assert_like_cycles, background, blocks, paint, render, set_surface


def assert_changed_like_cycles(scene, before, tolerance=0.02):
    """`before` is a picture without the setting, which must not pass."""
    assert np.abs(blocks(assert_like_cycles(scene, tolerance) - before)).max() > 0.04


def coverages(scene):
    scene.render.film_transparent = True
    return [render(scene, engine)["Combined"][..., 3] for engine in ("SKINNY", "CYCLES")]


@pytest.mark.parametrize("ray", ["camera", "shadow", "diffuse", "glossy", "transmission"])
def test_ray_visibility_matches_cycles(scene, ray):
    cube, shader = add_cube()
    add_light("SUN", 3)
    floor = bpy.data.objects["Plane"].active_material.node_tree.nodes["Principled BSDF"]
    if ray in ("diffuse", "glossy"):
        shader.inputs["Emission Strength"].default_value = 3
        floor.inputs["Metallic"].default_value, floor.inputs["Roughness"].default_value = ray == "glossy", 0.2
    elif ray == "transmission":
        bpy.ops.mesh.primitive_cube_add(location=(0, -5, 3.5), rotation=(1.1, 0, 0), scale=(2, 2, 0.02))
        glass = paint(bpy.context.object, (1, 1, 1))
        for name, value in {"Transmission Weight": 1, "Roughness": 0, "IOR": 1.3}.items():
            glass.inputs[name].default_value = value
        # Cycles would send the sun through it twice.
        bpy.context.object.visible_shadow = scene.cycles.caustics_refractive = False
    before = render(scene, "CYCLES")["Combined"]
    setattr(cube, f"visible_{ray}", False)
    assert_changed_like_cycles(scene, before)


@pytest.mark.parametrize("ray", [0, 1])
def test_a_mix_with_transparent_by_light_path_matches_cycles(scene, ray):
    shader = add_cube()[1]
    add_light("SUN", 3)
    before, tree = render(scene, "CYCLES")["Combined"], shader.id_data
    inputs = {
        "_0": add_node(tree, "LightPath")[ray],
        "_1": shader.outputs[0],
        "_2": add_node(tree, "BsdfTransparent")[0],
    }
    set_surface(tree, add_node(tree, "MixShader", **inputs)[0])
    assert_changed_like_cycles(scene, before)


@pytest.mark.parametrize("setting", ["object", "node", "holdout", "indirect_only"])
def test_holdouts_and_indirect_only_match_cycles(scene, setting):
    cube, _ = add_cube()
    add_light("SUN", 3)
    before = render(scene, "CYCLES")["Combined"]
    if setting == "object":
        cube.is_holdout = True
    elif setting == "node":
        tree = cube.active_material.node_tree
        set_surface(tree, add_node(tree, "Holdout")[0])
    else:
        scene.collection.objects.unlink(cube)
        scene.collection.children.link(collection := bpy.data.collections.new("Set"))
        collection.objects.link(cube)
        setattr(bpy.context.view_layer.layer_collection.children["Set"], setting, True)
    assert_changed_like_cycles(scene, before)


def test_a_shadow_catcher_matches_cycles(scene):
    add_cube()
    add_light("SUN", 3, angle=0.5)
    background(scene).inputs["Color"].default_value = (0.3, 0.3, 0.3, 1)
    bpy.data.objects["Plane"].is_shadow_catcher = True
    ours, theirs = coverages(scene)
    print("Skinny over Cycles:", ours.mean() / theirs.mean())
    assert 0.02 < ((theirs > 0.2) & (theirs < 0.9)).mean() < 0.2
    assert np.abs(blocks((ours - theirs)[..., None])).max() < 0.04


def test_a_shadow_catcher_has_cycles_coverage_where_no_light_bounces_onto_it(scene):
    add_cube()[1].inputs["Base Color"].default_value = (0, 0, 0, 1)
    add_light("SUN", 3, angle=0.5)
    background(scene).inputs["Color"].default_value = (0.3, 0.3, 0.3, 1)
    bpy.data.objects["Plane"].is_shadow_catcher = True
    ours, theirs = coverages(scene)
    print("Skinny over Cycles:", ours.mean() / theirs.mean())
    assert ours.mean() == pytest.approx(theirs.mean(), rel=0.01)


def test_a_caught_shadow_over_its_plate_is_the_picture_that_cycles_makes_of_the_real_floor(scene):
    """Skinny adds the cube's bounced light to the colour. Cycles takes it from alpha, which loses its hue."""
    cube, _ = add_cube()
    add_light("SUN", 3, angle=0.5)
    background(scene).inputs["Color"].default_value = (0.3, 0.3, 0.3, 1)
    scene.cycles.samples = scene.skinny.samples = 256
    real = render(scene, "CYCLES")["Combined"][..., :3]
    cube.hide_render = True
    plate = render(scene, "CYCLES")["Combined"][..., :3]
    cube.hide_render, scene.render.film_transparent, bpy.data.objects["Plane"].is_shadow_catcher = False, True, True
    layers = (render(scene, engine)["Combined"] for engine in ("SKINNY", "CYCLES"))
    ours, theirs = ((each[..., :3] + (1 - each[..., 3:]) * plate).mean(axis=(0, 1)) for each in layers)
    print("Skinny's and Cycles's over the real:", ours / real.mean(axis=(0, 1)), theirs / real.mean(axis=(0, 1)))
    np.testing.assert_allclose(ours, real.mean(axis=(0, 1)), rtol=0.002)


def link(emitter, setting, state, *members):
    collection = bpy.data.collections.new("Linked")
    setattr(emitter.light_linking, setting, collection)
    for member in members:
        collection.objects.link(member)
    for entry in collection.collection_objects:
        entry.light_linking.link_state = state


@pytest.mark.parametrize("emitter", ["light", "mesh"])
@pytest.mark.parametrize(
    ("setting", "state"),
    [("receiver_collection", "INCLUDE"), ("receiver_collection", "EXCLUDE"), ("blocker_collection", "EXCLUDE")],
)
def test_light_linking_matches_cycles(scene, emitter, setting, state):
    cube, _ = add_cube()
    background(scene).inputs["Color"].default_value = (0.1, 0.1, 0.1, 1)
    if emitter == "light":
        add_light("SUN", 3)
    else:
        add_cube(location=(1, -2, 6))[1].inputs["Emission Strength"].default_value = 100
    before = render(scene, "CYCLES")["Combined"]
    link(bpy.context.object, setting, state, cube)
    assert_changed_like_cycles(scene, before)


def test_light_groups_match_cycles(scene):
    cube, shader = add_cube()
    shader.inputs["Emission Strength"].default_value = 2
    add_light("POINT", 100)
    add_light("SUN", 2, color=(1, 0.5, 0.2))
    background(scene).inputs["Color"].default_value = (0.1, 0.2, 0.5, 1)
    for name, member in {"key": bpy.context.object, "default": scene.world, "glow é": cube}.items():
        member.lightgroup = bpy.context.view_layer.lightgroups.add(name=name).name
    ours, theirs = (render(scene, engine) for engine in ("SKINNY", "CYCLES"))
    assert ours.keys() == theirs.keys()
    for name in ("Combined_key", "Combined_default", "Combined_glow é"):
        print("Skinny over Cycles:", ours[name].mean() / theirs[name].mean())
        np.testing.assert_allclose(blocks(ours[name]), blocks(theirs[name]), rtol=0.05, atol=0.01)


def test_cryptomattes_have_the_ids_and_the_manifests_of_cycles(scene):
    cube, _ = add_cube()
    cube.name = "Würfel 1"
    add_cube(location=(1, -1, 1))
    bpy.data.collections.new("Group").objects.link(bpy.context.object)
    bpy.ops.object.collection_instance_add(collection="Group", location=(0, 2, 0))
    layer = bpy.context.view_layer
    layer.use_pass_cryptomatte_object = layer.use_pass_cryptomatte_material = True
    pictures, headers = [], []
    for engine in ("SKINNY", "CYCLES"):
        pictures.append(render(scene, engine))
        import OpenImageIO as oiio

        spec = oiio.ImageInput.open(f"{scene.render.filepath}.exr").spec()
        headers.append({each.name: each.value for each in spec.extra_attribs if each.name.startswith("cryptomatte")})
    assert pictures[0].keys() == pictures[1].keys()
    assert headers[0].keys() == headers[1].keys()
    for key in [name.removesuffix("manifest") for name in headers[1] if name.endswith("manifest")]:
        manifest = json.loads(headers[0][f"{key}manifest"])
        assert len(manifest) == 3
        assert manifest.items() <= json.loads(headers[1][f"{key}manifest"]).items()
        name = headers[1][f"{key}name"].partition(".")[2]
        for number in manifest.values():
            ranks = [np.dstack([each[f"{name}0{part}"] for part in range(3)]) for each in pictures]
            ours, theirs = (
                ((each[..., ::2].view("u4") == int(number, 16)) * each[..., 1::2]).sum(axis=2) for each in ranks
            )
            assert np.abs(ours - theirs).sum() < 0.08 * theirs.sum()


def animate(target, name, *values):
    for frame, value in enumerate(values):
        setattr(target, name, value)
        target.keyframe_insert(name, frame=frame)


@pytest.mark.parametrize("what", ["location", "rotation", "shape", "camera", "instances", "START"])
def test_motion_blur_matches_cycles(scene, what):
    bpy.data.objects["Plane"].hide_render = True
    cube, _ = add_cube(scale=(2, 0.4, 1))
    if what == "rotation":
        animate(cube, "rotation_euler", (0, 0, 0), (0, 2.4, 0), (0, 4.8, 0))
    elif what == "shape":
        cube.shape_key_add()
        key = cube.shape_key_add()
        for point in key.data:
            point.co.z += 4
        animate(key, "value", 0, 0.4, 1)
        cube.location.z = -1
    elif what == "camera":
        animate(scene.camera, "rotation_euler", (0.8, 0, 0), (1.1, 0, 0), (1.2, 0, 0.3))
    elif what == "instances":
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=8, y_subdivisions=8, size=2)
        cube.parent, cube.parent.instance_type, cube.scale = bpy.context.object, "VERTS", (0.1, 0.3, 0.1)
        cube.parent.show_instancer_for_render = False
        animate(cube.parent, "location", (-3, 0, -1), (0, 0, 0), (3, 0, 0))
    else:
        if what == "START":
            scene.render.motion_blur_position, scene.render.use_persistent_data = "START", False
        animate(cube, "location", (-2, 0, -1), (0, 0, 1), (3, 0, 2))
    scene.frame_set(1)
    scene.cycles.samples = scene.skinny.samples = 512
    sharp = coverages(scene)[1]
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 0.8
    ours, theirs = coverages(scene)
    print("Skinny over Cycles:", ours.mean() / theirs.mean())
    assert np.abs(ours - theirs).mean() < 0.1 * np.abs(sharp - theirs).mean()
    assert (scene.frame_current, scene.frame_subframe) == (1, 0)


def test_a_sky_texture_matches_cycles(scene):
    add_cube()
    tree = scene.world.node_tree
    sky = add_node(tree, "TexSky", {"sun_elevation": math.radians(35), "sun_rotation": 2})
    tree.links.new(sky[0], background(scene).inputs["Color"])
    scene.camera.rotation_euler.x = 1.35
    assert_like_cycles(scene)
    background(scene).inputs["Strength"].default_value = 0.1
    assert_like_cycles(scene)


def test_a_material_preview_matches_cycles(scene, monkeypatch):
    import cycles

    create = cycles.CyclesRender.update

    def with_bounces(engine, data, depsgraph):
        """Blender's preview scene gives Cycles no diffuse bounce."""
        depsgraph.scene.cycles.diffuse_bounces = depsgraph.scene_eval.cycles.diffuse_bounces = 8
        create(engine, data, depsgraph)

    monkeypatch.setattr(cycles.CyclesRender, "update", with_bounces)
    material = bpy.data.objects["Plane"].active_material
    tree, previews = material.node_tree, []
    checks = add_node(tree, "TexChecker", color1=(0.8, 0.1, 0.1, 1), color2=(0.1, 0.3, 0.8, 1))
    tree.links.new(checks[0], tree.nodes["Principled BSDF"].inputs["Base Color"])
    for scene.render.engine in ("SKINNY", "CYCLES"):
        bpy.ops.wm.previews_clear(id_type={"MATERIAL"})
        bpy.ops.wm.previews_ensure()
        previews.append(np.reshape(material.preview.image_pixels_float, (*material.preview.image_size, 4)))
    print("Skinny over Cycles:", previews[0].mean(axis=(0, 1)) / previews[1].mean(axis=(0, 1)))
    assert previews[1][..., :3].std() > 0.1
    assert not np.array_equal(*previews)
    np.testing.assert_allclose(*map(blocks, previews), atol=0.04)
