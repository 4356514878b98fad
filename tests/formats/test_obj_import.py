"""OBJ files, as exporters and people write them."""

import numpy as np
import OpenImageIO as oiio
import pytest
from pxr import Usd, UsdGeom, UsdShade
from stages import add_camera, add_light, color_at, new_stage

from skinny_core.cli.main import main
from skinny_core.importers import as_usd, import_model
from skinny_core.scene.problems import SkinnyError

OBJ = """mtllib two tiles.mtl
o Left
v -2 -1 0
v 0 -1 0
v 0 1 0
v -2 1 0
vn 0 0 1
usemtl Red paint
f 1//1 2//1 3//1 4//1
o Right
v 0 -1 0
v 2 -1 0
v 2 1 0
v 0 1 0
vt 0 0
vt 1 0
vt 1 1
vt 0 1
usemtl Wood
f 5/1/1 6/2/1 7/3/1 8/4/1
"""
MTL = """newmtl Red paint
Kd 0.5 0.25 0
illum 1
newmtl Wood
Kd 0 0 0
Ks 0 0 0
map_Kd -s 1 2 1 maps/green oak.tga
"""


def write_image(file, pixels):
    file.parent.mkdir(exist_ok=True)
    assert oiio.ImageBuf(np.array(pixels, np.uint8)).write(str(file))


def imported(folder, obj=OBJ, mtl=MTL, **options):
    """The stage and the warnings."""
    write_image(folder / "maps/green oak.tga", [[(0, 255, 0)]] * 8 + [[(0, 0, 255)]] * 8)
    (folder / "two tiles.mtl").write_bytes(mtl.encode(errors="surrogateescape"))
    (folder / "tiles.obj").write_bytes(obj.encode(errors="surrogateescape"))
    problems = []
    file = import_model(folder / "tiles.obj", folder / "tiles.usda", overwrite=True, report=problems.append, **options)
    stage = Usd.Stage.Open(str(file))
    stage.Reload()
    return stage, [problem.message for problem in problems]


def inputs_of(stage, mesh):
    material = UsdShade.MaterialBindingAPI(stage.GetPrimAtPath(f"/tiles/{mesh}")).ComputeBoundMaterial()[0]
    return {each.GetBaseName(): each for each in material.ComputeSurfaceSource()[0].GetInputs()}


def test_a_model_from_the_command_line_shows_its_colours_and_textures(render, tmp_path):
    imported(tmp_path)
    assert main(["import", str(tmp_path / "tiles.obj")]) == 0
    stage = new_stage()
    stage.DefinePrim("/Model").GetReferences().AddReference(str(tmp_path / "tiles.usdz"))
    add_camera(stage)
    add_light(stage)
    image = render(stage)
    seen = [color_at(image, *place) for place in ((-1, 0), (1, 0.75), (1, 0.25), (1, -0.25))]
    assert np.array(seen) == pytest.approx(np.array([(0.5, 0.25, 0), (0, 1, 0), (0, 0, 1), (0, 1, 0)]), abs=0.03)


SPELLINGS = {
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n").replace("maps/", ".\\maps\\"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "indents and tabs": lambda text: text.replace("\n", " \n\t").replace("v ", "v\t ").replace("Kd ", "Kd\t"),
    "no last line end": str.rstrip,
    "relative indices": lambda text: text.replace("1//1 2//1 3//1 4//1", "-4//-1 -3//-1 -2//-1 -1//-1"),
    "a continued line": lambda text: text.replace(" 7/3/1", " \\\n7/3/1"),
    "comments": lambda text: "# Caf\udce9\n" + text.replace("0.25 0", "0.25 0 # 3x").replace("o R", "\n# f 9\no R"),
    "quotes": lambda text: text.replace("two tiles.mtl", '"two tiles.mtl"'),
    "decimal commas": lambda text: text.replace("0.5 0.25", "0,5 0,25").replace("v -2 1 0", "v -2,0 1,0 0,0"),
    "w coordinates": lambda text: text.replace("vt 1 1", "vt 1 1 0").replace("v 2 1 0", "v 2 1 0 1"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_another_spelling_gives_the_same_layer(tmp_path, spelling):
    clean = imported(tmp_path)[0].ExportToString()
    stage, warnings = imported(tmp_path, *map(SPELLINGS[spelling], (OBJ, MTL)))
    assert (stage.ExportToString(), warnings) == (clean, [])


def test_a_name_in_another_letter_case_is_read_with_a_warning_unless_two_files_have_it(tmp_path):
    clean = imported(tmp_path)[0].ExportToString()
    texts = OBJ.replace("tiles.mtl", "Tiles.MTL"), MTL.replace("oak.tga", "OAK.TGA")
    stage, warnings = imported(tmp_path, *texts)
    assert stage.ExportToString() == clean
    assert warnings == [
        f"there is no two Tiles.MTL, so {tmp_path}/two tiles.mtl is read in its place",
        f"there is no maps/green OAK.TGA, so {tmp_path}/maps/green oak.tga is read in its place",
    ]
    write_image(tmp_path / "maps/Green Oak.tga", [[(255, 0, 0)]])
    stage, warnings = imported(tmp_path, *texts)
    assert not inputs_of(stage, "Right")["diffuseColor"].HasConnectedSource()
    assert warnings[1:] == ["the image maps/green OAK.TGA is left out: there is no such file"]


def test_the_end_of_another_machines_path_is_taken_only_from_the_search_path(tmp_path, capsys):
    clean = imported(tmp_path)[0].ExportToString()
    write_image(tmp_path / "green oak.tga", [[(255, 0, 0)]])
    mtl = MTL.replace("maps/", "C:\\Users\\Zo\udceb\\Maps\\")
    stage, [warning] = imported(tmp_path, mtl=mtl)
    assert not inputs_of(stage, "Right")["diffuseColor"].HasConnectedSource()
    assert f"If it is {tmp_path}/maps/green oak.tga, set search_path to {tmp_path} " in warning
    stage, [warning] = imported(tmp_path, mtl=mtl, search_path=str(tmp_path))
    assert stage.ExportToString() == clean and f"so {tmp_path}/maps/green oak.tga is read" in warning

    assert main(["import", str(tmp_path / "tiles.obj"), "--search-path", str(tmp_path)]) == 0
    assert "is read in its place" in capsys.readouterr().err
    problems = []
    as_usd(tmp_path / "tiles.obj", report=problems.append, settings={"search_path": str(tmp_path)})
    assert [problem.message for problem in problems] == [warning]


def test_pbr_statements_become_the_previews_inputs(tmp_path):
    write_image(tmp_path / "lean.png", [[(128, 128, 255)]])
    write_image(tmp_path / "height.png", [[(9, 9, 9)]])
    write_image(tmp_path / "leaf.png", [[(9, 9, 9, 99)]])
    mtl = """newmtl Red paint\nNs 90\nNi 1.4\nTr 0.25\nKe 2\nPm 0\nbump height.png
        newmtl Wood\nNs 90\nPr 0.1\nPc 1\nPcr 0.2\nmap_Bump -bm 0.5 lean.png\nmap_d leaf.png"""
    stage, warnings = imported(tmp_path, mtl=mtl)
    left, right = inputs_of(stage, "Left"), inputs_of(stage, "Right")
    assert [left[name].Get() for name in ("roughness", "ior", "opacity")] == pytest.approx([0.7, 1.4, 0.75])
    assert left["emissiveColor"].Get() == (2, 2, 2) and "normal" not in left
    names = "roughness", "clearcoat", "clearcoatRoughness"
    assert [right[name].Get() for name in names] == pytest.approx([0.1, 1, 0.2])
    assert right["opacity"].GetConnectedSources()[0][0].sourceName == "a"
    assert right["normal"].GetConnectedSources()[0][0].source.GetInput("scale").Get() == (1, 1, 2, 1)
    assert len(warnings) == 1 and "height map of Red paint" in warnings[0]


def test_a_scan_has_its_colours_and_is_smooth(tmp_path):
    obj = "v 0 0 0 255 0 0\nv 1 0 0 0 255 0\nv 0 1 0 0 0 188\nv 1 1 1 0 0 0\ns 1\nf 1 2 3\nf 2 4 3\n"
    stage, warnings = imported(tmp_path, obj)
    [mesh] = [UsdGeom.Mesh(prim) for prim in stage.Traverse() if prim.IsA(UsdGeom.Mesh)]
    assert np.array(mesh.GetDisplayColorAttr().Get())[:3] == pytest.approx(np.diag([1, 1, 0.503]), abs=1e-3)
    assert (len(mesh.GetNormalsAttr().Get()), warnings) == (4, [])


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ("two tiles.mtl", "lost.mtl", "lost.mtl are left out: there is no such file"),
        ("usemtl Wood", "usemtl Teak", "no library has its material Teak"),
        ("maps/green oak.tga", "../secret.png", "it lies outside"),
        ("maps/green oak.tga", "tiles.obj", "not an image"),
        ("usemtl Wood", "l 1 2\nusemtl Wood", "lines are left out"),
    ],
)
def test_what_is_left_out_gives_one_warning(tmp_path, old, new, warning):
    write_image(tmp_path / "secret.png", [[(1, 2, 3)]])
    (folder := tmp_path / "model").mkdir()
    stage, warnings = imported(folder, OBJ.replace(old, new), MTL.replace(old, new))
    assert len(warnings) == 1 and warning in warnings[0]
    assert sum(prim.IsA(UsdGeom.Mesh) for prim in stage.Traverse()) == 2


@pytest.mark.parametrize(
    ("obj", "cause"), [("", "no faces"), ("\0\udcff" * 99, "no faces"), (OBJ + "f 1 2 99\n", "out of range")]
)
def test_a_broken_file_is_refused_with_the_cause(tmp_path, obj, cause):
    with pytest.raises(SkinnyError, match=cause):
        imported(tmp_path, obj)
    assert not (tmp_path / "tiles.usda").exists()
