"""Stages that are legal, or nearly so, and unlike any example."""

import numpy as np
import OpenImageIO as oiio
import pytest
from pxr import Usd, UsdShade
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


FROM_WINDOWS = r"""
def DomeLight "Sky" {
    asset inputs:texture:file = @SKY@
}
def Material "M" {
    token outputs:surface.connect = </M/Surface.outputs:surface>
    def Shader "Surface" {
        uniform token info:id = "UsdPreviewSurface"
        color3f inputs:diffuseColor.connect = </M/Image.outputs:rgb>
        token outputs:surface
    }
    def Shader "Image" {
        uniform token info:id = "UsdUVTexture"
        asset inputs:file = @IMAGE@
        float3 outputs:rgb
    }
}
"""


@pytest.mark.parametrize("image", [r".\my maps\é.1001.PNG", r"my maps\é.<UDIM>.PNG"])
def test_a_stage_from_windows_finds_its_images(render, tmp_path, capfd, request, image):
    # A folder of its own, as the layers of earlier tests may still be open.
    folder = f"my maps {abs(hash(request.node.name))}"
    (tmp_path / folder).mkdir()
    assert oiio.ImageBuf(np.full((2, 2, 3), (0, 255, 0), np.uint8)).write(str(tmp_path / folder / "é.1001.PNG"))
    text = FROM_WINDOWS.replace("SKY", r"my maps\é.1001.PNG").replace("IMAGE", image).replace("my maps", folder)
    stage = new_stage(text)
    add_camera(stage)
    add_quad(stage, "/Quad", material=UsdShade.Material.Get(stage, "/M"))
    (file := tmp_path / "stage.usda").write_text(stage.GetRootLayer().ExportToString(), "utf-8", newline="\r\n")
    assert color_at(render(Usd.Stage.Open(str(file))), 0, 0).round().tolist() == [0, 1, 0]
    assert "not found" not in capfd.readouterr().err
