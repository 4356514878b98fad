"""A long day in usdview, with every dock open. test_soak.py has testusdview run it.

Each scenario is ten rounds that end as they began, so whatever grows from round to round is a leak.
"""

import ctypes
import gc
import random
from contextlib import suppress
from unittest.mock import patch

import numpy as np
import psutil
import pytest
from pxr import Gf, Sdf, UsdGeom
from pxr.Usdviewq.common import SelectionHighlightModes
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QDockWidget
from usdview_process import run_scenarios_here
from user import User

from skinny_core.app import material_balls
from skinny_core.app.live import STATUS_SETTING
from skinny_core.editing import shading
from skinny_core.editing.presets import LIGHTS, PRIMITIVES

ROUNDS, WARM_ROUNDS = 10, 3
SIDE = 48
MOVABLE = ("/Shelf", "/Shelf/Tile", "/Runner", "/Copy", "/main_cam")
# How much each may grow in all, after the rounds that fill caches. usdview itself keeps 9 objects at each reopening.
ALLOWED = {
    "small blocks MiB": 4,
    "resident MiB": 24,
    "device MiB": 0.1,
    "objects": 500,
    "widgets": 0,
    "files": 0,
    "threads": 0,
    "mapped shared files": 0,
    "worker MiB": 24,
    "worker files": 0,
    "worker threads": 0,
}
SEEN = set()
"""Every worker so far, and the compilers that they started."""


def testUsdviewInputFunction(controller):
    user = User(controller)
    user.window.setGeometry(0, 0, 700, 600)
    settings = user.controller._dataModel.viewSettings
    settings.showHUD = False
    # OpenUSD 25.11's overlay loses a vertex array of 5 KB each time that it is drawn, over any renderer but Storm.
    settings.selHighlightMode = SelectionHighlightModes.NEVER
    user.viewport.SetPhysicalWindowSize(SIDE, SIDE)
    user.picture()

    class Fixtures:
        @pytest.fixture
        def user(self):
            return user

    run_scenarios_here(Fixtures())


class HeapInfo(ctypes.Structure):
    """glibc's mallinfo2."""

    _fields_ = (("before", ctypes.c_size_t * 7), ("used", ctypes.c_size_t), ("after", ctypes.c_size_t * 2))


def status(user):
    return user.viewport.GetRendererSetting(STATUS_SETTING)


def the_worker(user):
    """usdview's only child once the material balls are done, so no earlier one is left running or unreaped."""
    with patch.object(material_balls, "_IDLE_SECONDS", 0):
        user.wait_until(lambda: len(psutil.Process().children()) == 1, 300)
    [worker] = psutil.Process().children()
    SEEN.update(psutil.Process().children(recursive=True))
    return worker.children()[0] if worker.name() == "sh" else worker  # Some shells stay as its parent.


def strays():
    own, found = psutil.Process().children(recursive=True), []
    for process in SEEN.difference(own):
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def usage(user):
    host, worker, libc = psutil.Process(), the_worker(user), ctypes.CDLL(None)
    user.wait_until(lambda: not strays())
    gc.collect()
    libc.malloc_trim(0)
    libc.mallinfo2.restype = HeapInfo
    heap = libc.mallinfo2()
    return {
        # Large blocks count as far as they are resident: slangpy pools pages of 1 MiB that it hardly touches.
        "small blocks MiB": heap.used / 2**20,
        "resident MiB": host.memory_info().rss / 2**20,
        "device MiB": status(user)["stats"]["gpuMemoryUsed"] / 2**20,
        # Counting the widgets leaves wrappers of them behind.
        "objects": sum(not issubclass(type(each), QObject) for each in gc.get_objects()),
        "widgets": len(user.window.findChildren(QObject)),
        "files": host.num_fds(),
        "threads": host.num_threads(),
        "mapped shared files": sum("memfd:hdSkinny" in each.path for each in host.memory_maps(grouped=False)),
        "worker MiB": worker.memory_info().rss / 2**20,
        "worker files": worker.num_fds(),
        "worker threads": worker.num_threads(),
    }


def draw(user):
    user.settle()
    user.viewport.repaint()
    user.wait_until(user.viewport.IsRendererConverged, 600)


def docks_of(user):
    """By name, as raising one moves it among the window's children."""
    docks = [dock for dock in user.window.findChildren(QDockWidget) if dock.objectName().startswith("Skinny")]
    return sorted(docks, key=QDockWidget.objectName)


def show_docks(user, turn):
    docks = docks_of(user)
    for dock in docks:
        dock.show()
    docks[turn % len(docks)].raise_()


def assert_flat(user, one_round):
    readings, pictures = [], []
    for number in range(ROUNDS):
        one_round(random.Random(number))
        user.controller.setFrame(1)
        user.context.select("/Shelf/Tile")
        user.controller._dataModel.viewSettings.cameraPrim = user.stage.GetPrimAtPath("/main_cam")
        user.viewport.SetPhysicalWindowSize(SIDE, SIDE)
        # A dock behind a tab keeps what it last showed.
        for turn in range(len(docks_of(user))):
            show_docks(user, turn)
            user.settle()
        pictures.append(user.picture())
        readings.append(usage(user))
        print({name: round(value, 2) for name, value in readings[-1].items()})
    assert pictures[0].std() > 10
    np.testing.assert_allclose(pictures[-1], pictures[0], atol=1)
    for name, allowed in ALLOWED.items():
        assert readings[-1][name] <= max(reading[name] for reading in readings[:WARM_ROUNDS]) + allowed, name


def edits(user, chance):
    """Makes one each time that it is stepped."""
    editor = user.context.editor

    def color():
        return chance.random(), chance.random(), chance.random()

    while True:
        moved = chance.choice(MOVABLE)
        matrix = UsdGeom.Xformable(editor.prim(moved)).GetLocalTransformation(editor.time)
        yield editor.set_transform(moved, matrix * Gf.Matrix4d().SetTranslate(Gf.Vec3d(*color()) / 20))
        yield editor.set_attribute("/Looks/Red/Surface.inputs:diffuseColor", color())
        yield editor.set_attribute("/Looks/Green/Surface.inputs:base_color", color())
        yield editor.override_material("/Kit/Blue", "base_color", color())
        yield (shape := editor.add_primitive(chance.choice(list(PRIMITIVES)), color=color()))
        yield user.context.select(chance.choice([shape, "/Copy/Face", *MOVABLE]))
        yield editor.set_attribute("/Shelf/Tile.length", 0.5 + chance.random())
        yield editor.set_attribute("/Broken.points", [color() for _ in range(chance.choice([3, 8]))])
        yield editor.set_attribute("/Runner.visibility", chance.choice(["invisible", "inherited"]))
        yield (light := editor.add_light(chance.choice(list(LIGHTS))))
        yield editor.set_attribute(f"{light}.inputs:intensity", 10 * chance.random())
        yield editor.set_enabled(chance.choice(["/Copy", "/Shelf"]), chance.random() < 0.5)
        yield user.controller.setFrame(chance.randint(1, 3))
        yield shading.add_node(editor, Sdf.Path("/Looks/Red"), "UsdTransform2d")
        yield editor.remove_node(shape)
        yield editor.history.undo()
        yield editor.history.redo()
        yield editor.remove_node(light)
        yield user.context.editor.set_setting("exposure", chance.random())
        yield user.context.editor.set_setting("exposure", 0)


def test_2000_edits(user):
    def one_round(chance):
        for number, _ in zip(range(2000 // ROUNDS), edits(user, chance), strict=False):
            show_docks(user, number // 7)
            draw(user)
        while user.context.editor.history.undo_label:
            user.context.editor.history.undo()

    assert_flat(user, one_round)


def test_200_resizes(user):
    def one_round(chance):
        for number in range(200 // ROUNDS):
            user.viewport.SetPhysicalWindowSize(chance.randint(1, 200), chance.randint(1, 200))
            # Half come before the picture of the last size is done.
            draw(user) if number % 2 else user.viewport.repaint()

    assert_flat(user, one_round)


def test_20_worker_kills(user):
    """Half strike an idle worker, and half one that has an edit to draw."""

    def one_round(chance):
        steps = edits(user, chance)
        for number in range(20 // ROUNDS):
            for _ in range(chance.randint(1, 9)):
                next(steps)
            user.viewport.repaint() if number % 2 else draw(user)
            starts = status(user)["starts"]
            the_worker(user).kill()
            # An idle one is replaced by the next draw.
            user.wait_until(lambda starts=starts: user.viewport.repaint() or status(user)["starts"] > starts)
            user.picture()
        while user.context.editor.history.undo_label:
            user.context.editor.history.undo()

    assert_flat(user, one_round)


def test_50_renderer_switches(user):
    def one_round(_):
        for _ in range(50 // ROUNDS):
            for renderer in ("HdStormRendererPlugin", "HdSkinnyRendererPlugin"):
                user.controller._rendererPluginChanged(renderer)
                user.viewport.repaint()
            user.picture()

    assert_flat(user, one_round)


def test_50_reloads_and_reopenings(user):
    def one_round(_):
        for _ in range(50 // ROUNDS):
            user.context.editor.add_primitive("Cube")
            user.stage.GetRootLayer().Reload(force=True)
            user.viewport.repaint()
            user.controller._reopenStage()
            user.picture()

    assert_flat(user, one_round)
