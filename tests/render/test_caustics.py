"""Light by way of mirrors and glass, against closed forms and plain path tracing."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pxr import Sdf, UsdLux
from scipy.spatial.transform import Rotation
from stages import add_light, add_material, add_materialx, add_prim, add_quad, color_at, stage_with_camera

from skinny_core import api
from skinny_core.render.caustics.schedule import PhotonSchedule
from skinny_core.render.lights.lights import Lights
from skinny_core.scene.geometry import Geometry, Topology
from skinny_core.scene.panes import are_panes

ALBEDO = 0.001
"""So dark that the floor does not light itself."""
WATER = 1.33


def dark_floor(albedo=ALBEDO, **camera):
    """Its pixels are its irradiance. All of these stages have glass and a lamp, and so share their kernels."""
    stage = stage_with_camera(**camera)
    add_quad(stage, "/Floor", size=8, material=add_material(stage, "/Dark", diffuseColor=(albedo,) * 3))
    add_quad(stage, "/Chip", size=0.01, at=(0, 0, -1), material=glass(stage, "/Film", geometry_thin_walled=True))
    add_light(stage, "/Ember", "Sphere", at=(0, 0, -50), intensity=1e-9)
    return stage


def glass(stage, path="/Glass", **inputs):
    return add_materialx(stage, path, **({"transmission_weight": 1, "specular_roughness": 0} | inputs))


def add_sun(stage, tilt=0, angle=0, **options):
    """It comes from +X, with an irradiance of 1."""
    rotate = (0, tilt, 0)
    return add_light(
        stage, kind="Distant", angle=angle, normalize=True, intensity=np.pi / ALBEDO, rotate=rotate, **options
    )


def add_bulb(stage, at):
    """With an intensity of 1."""
    add_light(stage, kind="Sphere", at=at, treatAsPoint=True, normalize=True, intensity=4 * np.pi / ALBEDO)


def add_mirror(stage, at=(-2.5, 0, 3), roughness=0, metalness=1):
    metal = add_materialx(stage, "/Metal", base_metalness=metalness, base_color=(1, 1, 1), specular_roughness=roughness)
    return add_quad(stage, "/Mirror", size=6, at=at, rotate=(0, 90, 0), material=metal)


def rendered(stage, size=16, samples=64, **options):
    options = {"size": size, "samples": samples, "filter": "box", **options}
    return api.render(stage, **options)["color"][..., :3].astype(np.float64)


def transmittance(sine, index):
    outer, inner = np.sqrt(1 - sine**2), np.sqrt(1 - (sine / index) ** 2)
    across = (outer - index * inner) / (outer + index * inner)
    along = (index * outer - inner) / (index * outer + inner)
    return 1 - (across**2 + along**2) / 2


def places(size=16):
    centres = (np.arange(size) + 0.5) * 4 / size - 2
    return np.meshgrid(centres, -centres)


def test_a_mirror_throws_sunlight(render):
    stage = dark_floor()
    add_sun(stage, 45)
    add_mirror(stage)
    image = render(stage, size=16, samples=64)[..., 0]
    assert image.mean() == pytest.approx(2**0.5, rel=0.01)
    assert image.std() < 0.03 * 2**0.5
    assert render(stage, size=16, samples=64, caustics=False)[..., 0].mean() == pytest.approx(0.5**0.5, rel=0.02)


@pytest.mark.parametrize("roughness", [0, 0.12])
def test_a_coat_throws_sunlight(render, roughness):
    stage = dark_floor()
    add_sun(stage, 45)
    lacquer = {"base_color": (0, 0, 0), "specular_weight": 0, "coat_weight": 1, "coat_ior": 1.5}
    material = add_materialx(stage, "/Lacquer", coat_roughness=roughness, **lacquer)
    add_quad(stage, "/Wall", size=6, at=(-2.5, 0, 3), rotate=(0, 90, 0), material=material)
    thrown = render(stage, size=16, samples=64)[..., 0] * 2**0.5 - 1
    assert thrown.mean() == pytest.approx(1 - transmittance(0.5**0.5, 1.5), rel=0.03)
    assert thrown.std() < 0.1 * thrown.mean()


def test_caustics_follow_edits(follow):
    stage = dark_floor()
    add_sun(stage, 45)
    mirror, route = add_mirror(stage, roughness=0.6), follow(stage, size=8)
    route.render()
    stage.GetAttributeAtPath("/Metal/Surface.inputs:specular_roughness").Set(0)
    assert route.render()[..., 0].mean() == pytest.approx(2**0.5, rel=0.03)
    mirror.SetActive(False)
    assert route.render()[..., 0].mean() == pytest.approx(0.5**0.5, rel=0.001)


def test_photons_find_the_part_of_a_sea_that_is_in_view():
    stage = dark_floor()
    add_sun(stage)
    add_prim(stage, "/Floor", "Mesh", scale=(250, 250, 1))
    add_quad(stage, "/Sea", size=2000, at=(170, -60, 1), material=glass(stage, specular_ior=WATER))
    image, expected = rendered(stage, size=32)[..., 0], (transmittance(0, WATER) / WATER) ** 2
    assert image.mean() == pytest.approx(expected, rel=0.03)
    assert image.std() < 0.1 * expected


def test_a_mirror_shows_the_floor_a_second_bulb():
    stage = dark_floor()
    add_bulb(stage, (0, 0, 4))
    add_mirror(stage)
    x, y = places()
    direct, mirrored = (4 / ((x - at) ** 2 + y**2 + 16) ** 1.5 for at in (0, -5))
    assert (rendered(stage)[..., 0] - direct).mean(axis=0) == pytest.approx(mirrored.mean(axis=0), rel=0.06)


@pytest.mark.parametrize("is_closed", [False, True])
def test_the_floor_of_a_pool_is_seen_through_the_water(is_closed):
    stage = dark_floor()
    add_sun(stage, 45)
    water = glass(stage, specular_ior=WATER)
    if is_closed:
        # The light that enters by its sides stays out of view.
        add_prim(stage, "/Floor", "Mesh", scale=(2, 2, 1))
        add_prim(stage, "/Water", "Cube", scale=(6, 6, 1), material=water)
    else:
        add_quad(stage, "/Water", size=10, at=(0, 0, 1), material=water)
    image = rendered(stage)[..., 0]
    expected = 0.5**0.5 * transmittance(0.5**0.5, WATER) * transmittance(0, WATER) / WATER**2
    assert image.mean() == pytest.approx(expected, rel=0.015)
    assert image.std() < 0.05 * expected


@pytest.mark.parametrize("width", [10, 1000, 20_000])
def test_water_at_height_zero_casts_caustics(render, width):
    stage = dark_floor()
    add_sun(stage, 45)
    stage.GetPrimAtPath("/Chip").GetAttribute("xformOp:translate").Set((0, 0, -2))
    add_prim(stage, "/Floor", "Mesh", at=(0, 0, -1))
    add_quad(stage, "/Water", size=width, material=glass(stage, specular_ior=WATER))
    expected = 0.5**0.5 * transmittance(0.5**0.5, WATER) * transmittance(0, WATER) / WATER**2
    assert render(stage, size=16, samples=64)[..., 0].mean() == pytest.approx(expected, rel=0.03)


def test_a_ball_focuses_the_sun():
    stage, height = dark_floor(at=(0, 0, 0.5)), 2
    add_sun(stage)
    add_prim(stage, "/Ball", "Sphere", at=(0, 0, height), material=glass(stage))
    image = rendered(stage, size=64, samples=32)[..., 0]
    # Rays that are spread evenly over the ball's disc, and where they land.
    sines = np.sqrt((np.arange(10000) + 0.5) / 10000)
    turns = 2 * (np.arcsin(sines) - np.arcsin(sines / 1.5))
    radii = np.abs(sines / np.cos(turns) - height * np.tan(turns))
    fluxes = transmittance(sines, 1.5) ** 2 * np.pi / len(sines)
    for radius in (0.6, 0.9):
        found = image[np.hypot(*places(64)) < radius].sum() * (4 / 64) ** 2
        assert found == pytest.approx(fluxes[radii < radius].sum(), rel=0.04)


@pytest.mark.parametrize("roughness", [0, 0.15])
def test_photons_and_camera_paths_count_light_once(monkeypatch, roughness):
    """The sun is so wide that they share it. It passes a pane on its way, and both mirrors are partly matte."""
    stage = dark_floor(0.5, at=(0, 0, 0.2))
    add_sun(stage, 30, angle=65)
    add_mirror(stage, roughness=roughness, metalness=0.7)
    paint = add_materialx(stage, "/Paint", base_color=(0.3, 0.05, 0), coat_weight=1, coat_roughness=roughness / 2)
    add_quad(stage, "/Door", size=4, at=(0, 2.2, 2), rotate=(90, 0, 0), material=paint)
    amber = glass(stage, specular_roughness=2 * roughness, transmission_color=(1, 0.8, 0.5))
    add_prim(stage, "/Ball", "Sphere", at=(1, 0, 1.5), radius=1.2, material=amber)
    add_prim(stage, "/Pane", "Cube", at=(0, 0, 7), scale=(30, 30, 0.01), material=amber)
    with_photons = rendered(stage, samples=512)
    monkeypatch.setattr(Lights, "has_sharp", False)
    without = rendered(stage, samples=512)
    assert with_photons.mean(axis=(0, 1)) == pytest.approx(without.mean(axis=(0, 1)), rel=0.015)


def test_sun_through_a_pane_has_no_noise():
    stage = dark_floor(at=(0, 0, 0.5))
    add_sun(stage, angle=0.5)
    add_prim(stage, "/Pane", "Cube", at=(0, 0, 1), scale=(3, 3, 0.05), material=glass(stage))
    assert rendered(stage, samples=1) == pytest.approx(0.96**2, rel=0.002)


def test_a_light_sends_no_photons_to_a_mirror_that_it_is_not_linked_to():
    stage = dark_floor()
    sun = add_sun(stage, 45)
    add_mirror(stage)
    UsdLux.LightAPI(sun).GetLightLinkCollectionAPI().ExcludePath("/Mirror")
    assert rendered(stage).mean() == pytest.approx(0.5**0.5, rel=0.002)


def test_glass_that_casts_no_shadow_casts_no_caustic():
    stage = dark_floor(at=(0, 0, 0.5))
    sun = add_sun(stage)
    add_prim(stage, "/Ball", "Sphere", at=(0, 0, 2), material=glass(stage))
    UsdLux.LightAPI(sun).GetShadowLinkCollectionAPI().ExcludePath("/Ball")
    assert color_at(rendered(stage), 0, 0) == pytest.approx(1, rel=0.01)


def test_caustics_follow_a_moving_floor_and_mirror():
    stage = dark_floor(shutter__open=0, shutter__close=1)
    add_sun(stage, 45)
    add_mirror(stage, at={0: (-2.5, 0, 3), 1: (-2.5, 0, 4)})
    stage.GetPrimAtPath("/Floor").GetAttribute("xformOpOrder").Clear()
    add_prim(stage, "/Floor", "Mesh", at={0: (0, 0, 0), 1: (0, 0, 1)})
    assert rendered(stage, frame=0).mean() == pytest.approx(2**0.5, rel=0.01)


def test_light_paths_and_groups_add_up_and_a_seed_gives_one_picture():
    stage = dark_floor()
    sun = add_sun(stage, 45)
    sun.CreateAttribute("skinny:lightGroup", Sdf.ValueTypeNames.String).Set("sun")
    add_mirror(stage)
    aovs = ["color", "directDiffuse", "indirectDiffuse", "lightGroup_sun", "lpe:CD<RS>L"]
    first, again = (api.render(stage, size=16, samples=16, aovs=aovs) for _ in range(2))
    assert np.array_equal(first["color"], again["color"])
    color = first["color"][..., :3]
    assert first["directDiffuse"] + first["indirectDiffuse"] == pytest.approx(color, rel=1e-3)
    assert first["lightGroup_sun"] == pytest.approx(color, rel=1e-3)
    assert first["lpe:CD<RS>L"] == pytest.approx(first["indirectDiffuse"], rel=1e-2)
    assert first["indirectDiffuse"].mean() == pytest.approx(0.5**0.5, rel=0.02)


@given(st.integers(1, 1 << 24), st.integers(1, 1 << 16), st.integers(1, 1 << 24), st.booleans(), st.booleans())
def test_every_pass_fits_its_arrays(pixels, samples, slots, has_motion, is_gpu):
    schedule = PhotonSchedule(pixels, samples, slots, has_motion, is_gpu, room=1 << 20)
    for photon_pass, _ in zip(schedule.passes(), range(40), strict=False):
        assert 0 < photon_pass.photons <= schedule.most_photons
        assert photon_pass.waves > 0


def boxes(*transforms):
    corners = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], np.float64)
    sides = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
    triangles = sides[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    points = np.concatenate([corners @ each.T + 5 * i for i, each in enumerate(transforms)])
    elements = np.concatenate([triangles + 8 * i for i in range(len(transforms))])
    return Geometry(Topology(elements.astype(np.uint32)), points[None].astype(np.float32))


@settings(max_examples=20)
@given(st.tuples(*[st.floats(-3, 3)] * 3), st.floats(0.002, 0.03), st.floats(0.06, 1))
def test_panes_are_thin_boxes_however_they_are_turned(turn, thin, thick):
    turned, placed = Rotation.from_rotvec(turn).as_matrix(), np.eye(3)[None]
    pane, block = np.diag((1, 1, thin)), np.diag((1, 1, thick))
    assert are_panes(boxes(pane, turned @ pane), (True,), placed)
    assert not are_panes(boxes(pane, turned @ block), (True,), placed)
    assert are_panes(boxes(np.eye(3)), (True,), (turned @ pane)[None])
    assert not are_panes(boxes(pane), (True,), 100 * placed)
    assert not are_panes(boxes(np.eye(3)), (True,), (turned @ block)[None])


def test_photons_quieten_the_caustic_of_a_softbox(monkeypatch):
    stage = dark_floor(0.5)
    add_light(stage, kind="Rect", at=(4, 0, 5), rotate=(0, 45, 0), width=5, height=5)
    add_mirror(stage)
    with_photons = [rendered(stage, size=32, seed=seed) for seed in (1, 2)]
    monkeypatch.setattr(Lights, "has_sharp", False)
    without = [rendered(stage, size=32, seed=seed) for seed in (1, 2)]
    assert np.mean(with_photons) == pytest.approx(np.mean(without), rel=0.01)
    assert np.var(np.subtract(*with_photons)) < 0.5 * np.var(np.subtract(*without))
