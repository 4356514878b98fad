"""Hair in pictures, by both routes. Each stage has only domes and distant lights, so they share their kernels."""

import numpy as np
import pytest
from hair_stages import add_fibre, add_hair, add_strands
from numpy.testing import assert_allclose
from pxr import Sdf
from skin_reference import fresnel
from stages import add_light, add_materialx, add_primvar, add_shader, stage_with_camera

_Types = Sdf.ValueTypeNames
ACROSS = [[(-3, 0, 0), (3, 0, 0)]]
ABSORPTION = (0.1, 0.4, 1.5)


def furnace():
    stage = stage_with_camera()
    add_light(stage, intensity=1)
    return stage


def albedo(absorption, eta=1.55):
    """Of a glass cylinder that is seen square on, over its width."""
    offsets = (np.arange(400)[:, None] + 0.5) / 400
    reflected = np.array([fresnel(cosine, eta) for cosine in np.sqrt(1 - offsets[:, 0] ** 2)])[:, None]
    through = np.exp(-2 * np.multiply(absorption, np.sqrt(1 - (offsets / eta) ** 2)))
    return (reflected + (1 - reflected) ** 2 * through / (1 - reflected * through)).mean(axis=0)


def test_clear_strands_vanish_in_a_furnace_although_they_bend_and_cross(render):
    stage = furnace()
    points = np.random.default_rng(0).uniform(-1.5, 1.5, (12, 6, 3))
    add_strands(stage, "/Hair", points, 0.3, add_hair(stage, "/M", cuticle_angle=0.52), "catmullRom")
    image = render(stage, size=16, samples=256, clamp=0)[..., :3]
    assert image.mean() == pytest.approx(1, abs=0.005)
    assert_allclose(image, 1, atol=0.15)


def test_absorption_varies_by_strand_and_along_it(render):
    stage = furnace()
    melanin, share = (
        add_shader(stage, f"/M/{name}", "ND_geompropvalue_float", geomprop=name).CreateOutput("out", _Types.Float)
        for name in ("melanin", "root")
    )
    amount = add_shader(stage, "/M/Amount", "ND_multiply_float", in1=melanin, in2=share)
    pigments = {"melanin_concentration": amount.CreateOutput("out", _Types.Float), "melanin_redness": 0.0}
    pigment = add_shader(stage, "/M/Pigment", "ND_deon_hair_absorption_from_melanin", **pigments)
    material = add_hair(stage, "/M", absorption_coefficient=pigment.CreateOutput("absorption", _Types.Float3))
    # Each is a quarter of the picture high, and too far from the other to shade it.
    points = [[(x, y, z) for x in (-3, -0.5, 0.5, 3)] for y, z in ((1.5, 0), (-1.5, -80))]
    strands = add_strands(stage, "/Hair", points, 1, material)
    add_primvar(strands, "melanin", "float[]", [0.3, 0.9], "uniform")
    add_primvar(strands, "root", "float[]", [1, 1, 0.5, 0.5] * 2, "vertex")
    corners = render(stage, size=16, samples=128).reshape(4, 4, 4, 4, 4).mean(axis=(1, 3))[::3, ::3, :3]
    amounts = -np.log(1 - np.outer([0.3, 0.9], [1, 0.5]))
    wanted = [[albedo(amount * np.array((0.419, 0.697, 1.37))) for amount in row] for row in amounts]
    assert_allclose(corners, wanted, atol=0.015)


def test_a_mix_with_a_surface_is_the_mix_of_their_pictures(render):
    stage = furnace()
    matte = add_shader(stage, "/M/Matte", "ND_oren_nayar_diffuse_bsdf", color=(0.2, 0.9, 0.5))
    lobes = {"bg": add_fibre(stage, "/M/Fibre", absorption_coefficient=ABSORPTION), "mix": 0.3}
    mix = add_shader(stage, "/M/Mix", "ND_mix_bsdf", fg=matte.CreateOutput("out", _Types.Token), **lobes)
    material = add_materialx(stage, "/M", "ND_surface", bsdf=mix.CreateOutput("out", _Types.Token))
    add_strands(stage, "/Hair", ACROSS, 4, material)
    wanted = 0.7 * albedo(ABSORPTION) + 0.3 * np.array((0.2, 0.9, 0.5))
    assert_allclose(render(stage, size=16, samples=64)[..., :3].mean(axis=(0, 1)), wanted, atol=0.01)


def test_light_from_behind_comes_through_in_the_colour_of_one_crossing(render):
    stage = stage_with_camera()
    add_light(stage, kind="Distant", rotate=(0, 180, 0), angle=0, intensity=1)
    add_strands(stage, "/Hair", ACROSS, 4, add_hair(stage, "/M", absorption_coefficient=ABSORPTION))
    middle = render(stage, size=16, samples=16)[7:9, :, :3].mean(axis=(0, 1))
    assert middle[0] > 3
    assert_allclose(middle / middle[0], np.exp(-2 * np.subtract(ABSORPTION, ABSORPTION[0])), rtol=0.02)


def test_a_highlight_runs_smoothly_over_the_joints_of_a_strand(render):
    def along_the_middle(count):
        stage = stage_with_camera()
        add_light(stage, kind="Distant", angle=0, intensity=1)
        angles = np.linspace(-0.6, 0.6, count)
        arc = np.column_stack([4 * np.sin(angles), 0 * angles, 4 * np.cos(angles)])
        add_strands(stage, "/Hair", [arc], 0.5, add_hair(stage, "/M", absorption_coefficient=(9, 9, 9)))
        return render(stage, size=32, samples=32, max_bounces=1)[14:18, :, 0].mean(axis=0)

    fine = along_the_middle(200)
    assert_allclose(along_the_middle(9), fine, atol=0.05 * fine.max())


def test_light_passes_a_finely_cut_strand_in_one_bounce(render):
    stage, x = furnace(), np.linspace(-3, 3, 400)
    add_strands(stage, "/Hair", [np.column_stack([x, 0.1 * np.sin(x), 0.4 * x])], 1, add_hair(stage, "/M"))
    assert render(stage, size=8, samples=256, max_bounces=1)[3:5, :, :3].mean() == pytest.approx(1, abs=0.01)


def test_a_ribbon_is_shaded_as_the_tube_that_it_stands_for(render):
    stage = stage_with_camera()
    add_light(stage, kind="Distant", rotate=(-30, 25, 0), angle=0, intensity=1)
    material = add_hair(stage, "/M", absorption_coefficient=ABSORPTION, cuticle_angle=0.53)
    strand = add_strands(stage, "/Hair", [[(-3, -2, 0), (0, 0, 0), (3, 2, 0)]], 2, material)
    tube = render(stage, size=12, samples=64)[..., :3]
    add_primvar(strand, "normals", "normal3f[]", [(0, 0, 1)])
    add_primvar(strand, "st", "float2[]", [(0.5, 0.5)], "uniform")
    assert_allclose(render(stage, size=12, samples=64)[..., :3], tube, atol=0.03 * tube.max())


@pytest.mark.parametrize("shape", ["tube", "ribbon", "ribbon with st"])
def test_a_curve_direction_is_in_world_space(render, shape):
    def picture(**inputs):
        stage = stage_with_camera()
        add_light(stage, kind="Distant", rotate=(-30, 25, 0), angle=0, intensity=1)
        material = add_hair(stage, "/M", absorption_coefficient=ABSORPTION, cuticle_angle=0.53, **inputs)
        strand = add_strands(stage, "/Hair", [[(-3, -2, 0), (0, 0, 0), (3, 2, 0)]], 2, material)
        if shape != "tube":
            add_primvar(strand, "normals", "normal3f[]", [(0, 0, 1)])
        if shape == "ribbon with st":
            add_primvar(strand, "st", "float2[]", [(0, 1), (0.2, 0.5), (1, 0)], "vertex")
        return render(stage, size=12, samples=64)[..., :3]

    own = picture()
    assert_allclose(picture(curve_direction=(3.0, 2.0, 0.0)), own, atol=0.01 * own.max())
    assert np.abs(picture(curve_direction=(-3.0, -2.0, 0.0)) - own).max() > 0.1 * own.max()
