"""The lobes together with the integrator."""

import pytest
from stages import add_light, add_materialx, add_prim, stage_with_camera
from test_bsdf import LOBES


@pytest.mark.parametrize("lobe", ["rough diffuse", "brushed metal", "sheet", "leaf", "smooth coat", "fuzz", "film"])
def test_a_white_ball_vanishes_in_a_furnace(render, lobe):
    stage = stage_with_camera()
    inputs = LOBES[lobe] | {"base_color": (1, 1, 1), "subsurface_color": (1, 1, 1)}
    add_prim(stage, "/Ball", "Sphere", radius=2, material=add_materialx(stage, "/White", **inputs))
    add_light(stage)
    assert render(stage, size=16, samples=32)[..., :3].mean((0, 1)) == pytest.approx(1, abs=0.015)
