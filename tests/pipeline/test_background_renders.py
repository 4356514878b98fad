"""The final render and the material balls, which run beside a front end, here or on the worker of `SKINNY_WORKER`."""

import shlex
import sys
from contextlib import closing

import numpy as np
import OpenImageIO as oiio
import pytest
from pxr import Sdf, Usd
from routes import read_image, wait_for
from stages import add_emissive, add_light, add_quad, add_shader, color_at, stage_with_camera

from skinny_core.app.final_render import FinalRender, Order
from skinny_core.app.material_balls import SIDE, MaterialBalls
from skinny_core.cli.main import main
from skinny_core.editing.editor import Editor
from skinny_core.editing.render_product import RenderProduct
from skinny_core.scene.problems import SkinnyError

RED, GREEN, BLUE = (1, 0, 0), (0, 1, 0), (0, 0, 1)
TILES = {"maps/red.png": (-1, RED), "maps/green.<UDIM>.png": (0, GREEN), "maps\\Blue.png": (1, BLUE)}


@pytest.fixture
def editor(tmp_path):
    """Three tiles side by side. The camera sees from -2 to 2."""
    (folder := tmp_path / "shot/set/maps").mkdir(parents=True)
    for name, color in {"red.png": RED, "green.1001.png": GREEN, "blue.png": BLUE}.items():
        assert oiio.ImageBuf(np.array([[color]], np.float32)).write(str(folder / name))
    stage = stage_with_camera()
    add_light(stage, kind="Sphere", at=(0, 0, -50), intensity=0)
    for number, (file, (x, _)) in enumerate(TILES.items()):
        texture = add_shader(stage, f"/Look{number}/Texture", "UsdUVTexture", file=Sdf.AssetPath(file))
        look = add_emissive(stage, f"/Look{number}", texture.CreateOutput("rgb", Sdf.ValueTypeNames.Float3))
        add_quad(stage, f"/Tile{number}", at=(x, 0, 0), material=look)
    stage.GetRootLayer().Export(str(tmp_path / "shot/set/tiles.usda"))
    (tmp_path / "shot/shot.usda").write_text("#usda 1.0\n(subLayers = [@./set/tiles.usda@])")
    editor = Editor(Usd.Stage.Open(str(tmp_path / "shot/shot.usda")))
    editor.set_setting("samples", 4)
    RenderProduct(editor).set_size((32, 32))
    return editor


@pytest.fixture
def worker(tmp_path, monkeypatch):
    """The folder for its temporary files. It has been started if that exists."""
    folder = shlex.quote(str(tmp_path / "worker"))
    command = (
        f"mkdir -p {folder}; cd {folder}; TMPDIR={folder} exec {shlex.quote(sys.executable)} -m skinny_core worker"
    )
    monkeypatch.setenv("SKINNY_WORKER", command)
    return tmp_path / "worker"


def finished(render):
    wait_for(lambda: render.follow() or not render.is_running)
    return render


def test_a_region_keeps_its_place_in_a_picture_of_another_shape(editor):
    RenderProduct(editor).set_size((64, 32))
    order = Order.of(editor, "")
    assert finished(FinalRender(editor, order, "/Cam", (-1.5, -0.25, -0.5, 0.5))).has_succeeded
    spec = oiio.ImageBuf(str(order.files[0])).spec()
    assert (spec.x, spec.y, spec.width, spec.height, spec.full_width) == (20, 12, 8, 6, 64)
    assert np.median(read_image(order.files[0]), axis=(0, 1)) == pytest.approx((*RED, 1), abs=0.01)
    with pytest.raises(SkinnyError, match="lies outside"):
        FinalRender(editor, order, "/Cam", (5, 0, 6, 1))


@pytest.mark.parametrize("region", ["", "0,0,1", "0.5,0,0.5,1", "0,0,1,2", "0,0,nan,1"])
def test_a_malformed_region_is_refused(region, capsys):
    assert main(["render", "shot.usda", "--region", region]) == 1
    assert "is not a region" in capsys.readouterr().err


def test_a_final_render_runs_on_the_worker_and_its_files_come_back(editor, worker):
    render = finished(FinalRender(editor, Order.of(editor, "1:2"), "/Cam"))
    assert render.text.startswith("Wrote 2 files") and render.warnings == []
    for file in render.order.files:
        for x, color in TILES.values():
            assert color_at(read_image(file), x, 0) == pytest.approx(color, abs=0.02)
    assert not list(worker.glob("skinny-*"))


def test_a_render_on_the_worker_tells_its_progress_and_can_be_cancelled(editor, worker):
    render = FinalRender(editor, Order.of(editor, "1:5000"), "/Cam")
    wait_for(lambda: render.follow() or not render.is_running or (render.fraction and render.order.files[0].exists()))
    render.cancel()
    assert finished(render).text == "Cancelled"
    assert not list(worker.glob("skinny-*")) and not list(render.order.pattern.parent.glob(".skinny*"))


@pytest.mark.parametrize(("command", "cause"), [("exit 3", "does not answer"), ("echo Welcome", "something else")])
def test_a_bad_worker_is_named(editor, monkeypatch, command, cause):
    monkeypatch.setenv("SKINNY_WORKER", command)
    text = finished(FinalRender(editor, Order.of(editor, ""), "/Cam")).text
    assert text.startswith(f"The render failed: {command} ") and cause in text


def test_balls_are_rendered_on_the_worker(editor, worker):
    wanted = [Sdf.Path("/Look0"), Sdf.Path("/Look1")]
    with closing(MaterialBalls(editor)) as balls:
        wait_for(lambda: (balls.work(wanted, {}), not balls.is_busy(wanted))[1])
        assert [balls.ball(path).problem for path in wanted] == ["", ""] and worker.exists()
        assert [balls.ball(path).pixels[SIDE // 2, SIDE // 2].argmax() for path in wanted] == [0, 1]
