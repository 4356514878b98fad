"""After a rough bounce, a path chooses among several light samples."""

import numpy as np
import pytest
from stages import add_light, add_materialx, add_quad, stage_with_camera

from skinny_core import api

LIGHTS = [
    {"kind": "Sphere", "at": (0, y, 3), "radius": 0.4, "intensity": 60, "color": color}
    for y, color in ((-4, (1, 0.2, 0.2)), (0, (0.2, 1, 0.2)), (4, (0.2, 0.2, 1)))
]


def floor_beside_a_wall(lights, **wall):
    """The floor has a roof, so the wall's light is all that it gets."""
    stage = stage_with_camera(at=(0, 0, 0.5))
    matte = add_materialx(stage, "/Matte", base_color=(0.8, 0.8, 0.8), specular_weight=0)
    add_quad(stage, "/Floor", size=4, material=matte)
    add_quad(stage, "/Roof", size=4, at=(0, 0, 1), material=add_materialx(stage, "/Black", base_weight=0))
    add_quad(stage, "/Wall", size=20, at=(-5, 0, 0), rotate=(0, 90, 0), material=add_materialx(stage, "/Paint", **wall))
    for number, light in enumerate(lights):
        add_light(stage, f"/Light{number}", **light)
    return stage


def bounced(stage, seed=0):
    images = api.render(stage, size=32, samples=512, seed=seed, caustics=False, aovs=["lpe:CD.L"])
    return images["lpe:CD.L"][..., :3].astype(np.float64)


@pytest.mark.parametrize(
    "wall",
    [
        {"specular_roughness": 0.6},
        {"base_metalness": 1, "specular_roughness": 0.3},
        {"coat_weight": 1, "coat_roughness": 0.25},
    ],
)
def test_lights_together_give_the_sum_of_what_each_gives_alone(wall):
    together = bounced(floor_beside_a_wall(LIGHTS, **wall)).mean(axis=(0, 1))
    alone = sum(bounced(floor_beside_a_wall([light], **wall)).mean(axis=(0, 1)) for light in LIGHTS)
    assert together.min() > 0.005
    assert together == pytest.approx(alone, rel=0.02)


def test_a_highlight_is_quieter_than_with_one_sample():
    """Among dozens of lights, a path takes one."""

    def variance(lights):
        stage = floor_beside_a_wall(lights, base_metalness=1, specular_roughness=0.3)
        return np.mean((bounced(stage, 1) - bounced(stage, 2)) ** 2)

    embers = [{"kind": "Sphere", "at": (0, y, -50), "intensity": 1e-9} for y in range(24)]
    assert variance(LIGHTS) < 0.6 * variance(LIGHTS + embers)
