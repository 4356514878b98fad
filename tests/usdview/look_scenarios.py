"""Materials and output in a real usdview, worked by mouse and keys. Each starts from panels.usda."""

import numpy as np
import OpenImageIO as oiio
import pytest
from looking import click_thumbnail, clipped, page
from pxr.Usdviewq.common import CameraMaskModes, SelectionHighlightModes
from PySide6.QtWidgets import QCheckBox, QComboBox, QLabel, QLineEdit, QPushButton, QWidget
from usdview_process import run_scenarios_here
from user import User, pixels_of

from skinny_core.editing.nodes import material_of
from skinny_usdview.final_render import BackgroundRender
from skinny_usdview.graph_view import GraphView
from skinny_usdview.material_library import MaterialLibrary
from skinny_usdview.picture_tools import PictureTools

SIDE = 120
LEFT, RIGHT = (30, 80), (90, 80)
QUARTER, HALF = 137, 188  # In sRGB.
PURPLE = (QUARTER, 0, QUARTER)


def testUsdviewInputFunction(controller):
    user = User(controller)
    user.window.setGeometry(0, 0, 1366, 768)
    user.viewport.SetPhysicalWindowSize(SIDE, SIDE)
    settings = controller._dataModel.viewSettings
    settings.showHUD = settings.showBBoxes = False
    settings.cameraMaskMode, settings.selHighlightMode = CameraMaskModes.NONE, SelectionHighlightModes.NEVER

    user.click(user.workspace.toolbar.findChild(QWidget, "Show lights"))

    class Fixtures:
        @pytest.fixture
        def user(self):
            controller._dataModel.selection.clear()
            assert colour(user, LEFT) == near(PURPLE)
            yield user
            if (background := user.context.findChild(BackgroundRender)) and background.is_running:
                background.render.cancel()  # Or else quitting would ask.
                user.wait_until(lambda: not background.is_running)
            assert not [text for title in ("Scene Graph", "Render") for text in clipped(user.dock(title))]
            while user.context.editor.history.undo_label:
                user.context.editor.history.undo()

    run_scenarios_here(Fixtures())


def near(levels):
    return pytest.approx(levels, abs=3)


def colour(user, at):
    return tuple(user.picture()[at[1], at[0]])


def on_screen(user, at):
    """With what is drawn over the picture."""
    user.picture()
    return tuple(pixels_of(user.viewport.grab().toImage())[at[1], at[0]])


def two_tone(file):
    """Red above blue."""
    texels = np.zeros((8, 8, 3), np.uint8)
    texels[:4, :, 0] = texels[4:, :, 2] = 255
    oiio.ImageBuf(texels).write(str(file))
    return file


def test_a_textured_preset_shows_in_skinny_and_in_storm(user, tmp_path):
    user.select("/Left")
    user.choose(user.find("Scene Graph", "New material").findChild(QComboBox), "Matte")
    with user.answering(user.naming(two_tone(tmp_path / "two tone.png"))):
        user.click(user.find("Scene Graph", "Base color").findChild(QPushButton, "Texture"))
    assert user.find("Scene Graph", "Base color").findChild(QLineEdit).text() == "two tone.png"
    for renderer in ("HdStormRendererPlugin", "HdSkinnyRendererPlugin"):
        user.controller._rendererPluginChanged(renderer)
        top, bottom = user.picture()[(30, 90), 30]
        assert top[0] > top[2] + 40 and bottom[2] > bottom[0] + 40, renderer

    user.select("/Right")
    user.choose(user.find("Scene Graph", "Assigned").findChild(QComboBox), "Matte")
    assert colour(user, RIGHT) == near(colour(user, LEFT))
    user.click(user.find("Scene Graph", "Base color").findChild(QPushButton, "Show node"))
    assert [node.title for node in user.window.findChild(GraphView).selected] == ["base_color_image"]
    assert not clipped(user.dock("Material Graph"))
    user.menu("Skinny", "Material Graph")


def test_a_ball_follows_its_material_and_is_assigned(user):
    def ball():
        found = library.balls.ball(material_of(user.stage.GetPrimAtPath("/Left")).GetPath())
        assert not (found and found.problem)
        return found.pixels[40:56, 40:56].mean(axis=(0, 1)) if found else np.zeros(3)

    user.select("/Left")
    library = user.dock("Materials").findChild(MaterialLibrary)
    user.click(user.find("Materials", "New"))
    user.pick("Matte")
    user.wait_until(lambda: ball().min() > 100, 240)
    user.type_into(user.find("Scene Graph", "Base color"), 0)
    user.wait_until(lambda: ball()[0] < ball()[1] / 2, 60)
    click_thumbnail(user, library, "White")
    user.click(user.find("Materials", "Assign"))
    assert colour(user, LEFT) == near(PURPLE)
    assert not clipped(library)
    user.menu("Skinny", "Materials")


def test_only_the_region_follows_an_edit_and_the_probe_reads_both_parts(user):
    def reading(at):
        user.hover(user.viewport, at)
        return probe.text().split("\n")[0]

    user.click(user.find("Render", "Region"))
    user.drag(user.viewport, (20, 70), (50, 100))
    user.picture()
    user.tick("/Fill")
    assert (colour(user, LEFT), colour(user, RIGHT)) == (near((QUARTER, 0, 0)), near(PURPLE))
    changed = user.context.live.image("color")[..., 2] < 0.2
    assert changed[70:100, 20:50].all() and changed[5:-5, 5:-5].sum() == 30 * 30
    user.click(user.viewport, (110, 110))
    assert user.context.selected == "/Right"

    user.click(user.find("Render", "Probe"))
    probe = user.viewport.findChild(QLabel, "Probe reading")
    assert (reading(LEFT), reading(RIGHT)) == ("R 0.25  G 0  B 0  A 1", "R 0.25  G 0  B 0.25  A 1")
    for name in ("Probe", "Region"):
        user.click(user.find("Render", name))
    assert not probe.isVisible() and colour(user, RIGHT) == near((QUARTER, 0, 0))


def test_the_rest_of_a_region_follows_the_camera_and_the_view(user):
    user.tick("/Fill")  # With one light, the one sample of the rest has no noise.
    red = (QUARTER, 0, 0)
    user.click(user.find("Render", "Region"))
    user.drag(user.viewport, (70, 70), (100, 100))
    user.picture()
    user.select("/main_cam")
    user.type_into(user.find("Scene Graph", "Translate"), -2)
    assert (colour(user, LEFT), colour(user, RIGHT)) == (near(colour(user, (30, 20))), near(red))
    assert colour(user, LEFT) != near(red)
    background = colour(user, LEFT)

    user.viewport.SetRendererSetting("skinny:ocio_view", "aces")
    viewed = colour(user, RIGHT)
    assert viewed != near(red) and colour(user, (110, 110)) == near(viewed)
    user.click(user.find("Render", "Snapshot"))
    [kept] = (snapshots := user.context.findChild(PictureTools).snapshots).kept
    assert (tuple(kept.shown[80, 30]), tuple(kept.shown[80, 90])) == (near(background), near(viewed))
    snapshots.remove(kept)
    user.click(user.find("Render", "Region"))


def test_a_snapshot_is_wiped_against_the_live_picture_and_saved(user, tmp_path):
    user.click(user.find("Render", "Snapshot"))
    user.tick("/Fill")
    snapshots = page(user, "Snapshots")
    click_thumbnail(user, snapshots, "Snapshot")
    assert (on_screen(user, LEFT), on_screen(user, RIGHT)) == (near(PURPLE), near((QUARTER, 0, 0)))
    grip = user.viewport.findChild(QWidget, "Wipe")
    user.drag(grip, (7, 100), (7 + 45, 100))
    assert on_screen(user, RIGHT) == near(PURPLE) and user.context.selected == "/"
    with user.answering(user.naming(tmp_path / "kept.exr")):
        user.click(user.find("Render", "Save…"))
    assert oiio.ImageBuf(str(tmp_path / "kept.exr")).getpixel(*LEFT) == pytest.approx((0.25, 0, 0.25, 1), abs=0.005)
    assert not clipped(snapshots)
    user.click(user.find("Render", "Delete"))
    assert on_screen(user, LEFT) == near((QUARTER, 0, 0)) and not grip.isVisible()


def test_the_mixer_keeps_the_samples_and_writes_back_to_the_lights(user):
    mixer = page(user, "Light mixer")
    user.click(user.find("Render", "Group each light"))
    user.picture()
    user.click(user.find("Render", "Fill on").findChild(QCheckBox), (7, 7))
    user.type_into(user.find("Render", "Key"), 1)
    assert colour(user, LEFT) == near((HALF, 0, 0)) and user.get("/Key.inputs:exposure") == 0
    for side in (SIDE + 8, SIDE):
        user.viewport.SetPhysicalWindowSize(side, side)
        assert colour(user, LEFT) == near((HALF, 0, 0))
    assert not clipped(mixer)
    user.click(user.find("Render", "Apply to lights"))
    assert colour(user, LEFT) == near((HALF, 0, 0)) and user.get("/Key.inputs:exposure") == 1
    assert not user.context.editor.history.runtime.mix
    user.press("Ctrl+Z")
    user.click(user.find("Render", "Reset"))
    assert colour(user, LEFT) == near(PURPLE)


def test_a_final_render_writes_layers_in_the_background_and_can_be_cancelled(user, tmp_path):
    user.tick("/Fill")
    user.viewport.switchToFreeCamera()
    final = page(user, "Final")
    for index, side in enumerate((32, 16)):
        user.type_into(user.find("Render", "Size"), side, index)
    user.type_into(user.find("Render", "File"), tmp_path / "shot")
    user.click(user.find("Render", "Camera depth").findChild(QCheckBox), (7, 7))
    user.type_into(user.find("Render", "Frames"), "1:2", then=None)
    user.click(user.find("Render", "Render"))
    user.tick("/Key")  # Too late for this render.
    page(user, "Final")
    user.wait_until(lambda: user.find("Render", "Outcome"), 240)
    assert user.find("Render", "Outcome").text().startswith("Wrote 2 files")
    image = oiio.ImageBuf(str(tmp_path / "shot.0002.exr"))
    assert (image.spec().width, image.spec().height, image.spec().channelnames[4:]) == (32, 16, ("cameraDepth",))
    assert image.getpixel(16, 8) == pytest.approx((0.25, 0, 0, 1, 10), abs=0.005)

    user.type_into(user.find("Render", "Frames"), "2:500")
    with user.answering(user.clicking("Yes", saying="Replace shot.0002.exr?")):
        user.click(user.find("Render", "Render"))
    assert not clipped(final)
    with user.answering(user.clicking("No", saying="cancel the final render")):
        user.press("Ctrl+Q")
    user.click(user.find("Render", "Cancel"))
    user.wait_until(lambda: user.find("Render", "Outcome"))
    assert user.find("Render", "Outcome").text() == "Cancelled"
    assert not list(tmp_path.glob(".skinny*")) and not (tmp_path / "shot.0500.exr").exists()


def test_a_final_render_is_of_the_region(user, tmp_path):
    user.click(user.find("Render", "Region"))
    user.drag(user.viewport, (20, 70), (50, 100))
    final = page(user, "Final")
    for index, side in enumerate((24, 12)):
        user.type_into(user.find("Render", "Size"), side, index)
    for field, text in (("File", tmp_path / "region"), ("Frames", "current")):
        user.type_into(user.find("Render", field), text)
    assert "Only the region is rendered." in [label.text() for label in final.findChildren(QLabel)]
    user.click(user.find("Render", "Render"))
    user.wait_until(lambda: user.find("Render", "Outcome"), 240)
    user.click(user.find("Render", "Region"))
    spec = oiio.ImageBuf(str(tmp_path / "region.exr")).spec()
    assert (spec.x, spec.y, spec.width, spec.height, spec.full_width) == (8, 7, 3, 3, 24)


def test_a_render_and_the_snapshots_outlast_the_stage(user, tmp_path):
    user.click(user.find("Render", "Snapshot"))
    page(user, "Final")
    for field, text in (("File", tmp_path / "small.png"), ("Frames", "current"), ("Size", 2)):
        user.type_into(user.find("Render", field), text)
    user.dock("Materials")
    user.click(user.find("Render", "Render"))
    with user.answering(user.clicking("Discard")):
        user.press("Ctrl+Shift+R")
    user.picture()
    click_thumbnail(user, page(user, "Snapshots"), "Snapshot")
    page(user, "Final")
    user.wait_until(lambda: user.find("Render", "Outcome"), 240)
    assert user.find("Render", "Outcome").text().startswith("Wrote small.png")
