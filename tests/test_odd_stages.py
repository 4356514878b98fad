"""Stages that are legal, or nearly so, and unlike any example."""

import pytest
from stages import add_camera, add_light, add_prim, add_quad, color_at, new_stage


def lit_quad(metadata="", **camera):
    stage = new_stage(metadata=metadata)
    add_camera(stage, **camera)
    add_light(stage)
    add_quad(stage, "/Quad")
    return stage


@pytest.mark.parametrize("metadata", ["metersPerUnit = 0", "metersPerUnit = nan", 'upAxis = "X"'])
def test_impossible_metadata_gives_one_warning(render, capfd, metadata):
    assert render(lit_quad(metadata), samples=1)[16, 16, 3] == 1
    assert capfd.readouterr().err.count(f"its {metadata.split()[0]} cannot be") == 1


@pytest.mark.parametrize("kind", ["Cone", "Cylinder", "Capsule"])
def test_a_round_shape_may_shrink_to_no_radius(follow, capfd, kind):
    stage = lit_quad()
    shape = add_prim(stage, "/Shape", kind, radius=1.0)
    route = follow(stage, samples=1)
    route.render()
    shape.GetAttribute("radius").Set(0)
    assert color_at(route.render(), 0, 0) == pytest.approx(color_at(follow(lit_quad(), samples=1).render(), 0, 0))
    assert "/Shape" not in capfd.readouterr().err


def test_a_huge_exposure_gives_finite_pixels(render):
    assert render(lit_quad(exposure=100.0, exposure__time=1e11, exposure__iso=1e11), samples=1).max() > 1e18
