"""The viewport behind the page, without a server."""

from contextlib import closing
from unittest.mock import patch

import pytest
from served import fractions

from skinny_core.app.engine import Engine
from skinny_core.app.open_scene import OpenScene
from skinny_core.app.root import Root
from skinny_core.app.viewport import Viewport


def test_a_click_picks_from_the_picture_on_show_while_that_of_another_view_is_on_its_way(folder):
    scene = OpenScene(Root(folder), folder / "shot.usda")
    with closing(Viewport(scene, None, {"samples": 1, "denoise_previews": False}, print)) as viewport:
        viewport.window = 48, 48
        while not viewport.step():
            pass
        viewport.window, viewport.camera = (40, 20), "/Near"
        with patch.object(Engine, "advance", return_value=False):  # As when the device is busy.
            assert viewport.step() is None
        with patch.object(Engine, "advance", side_effect=AssertionError("a pick must not wait for a picture")):
            hit = viewport.pick(**fractions(-1, 0))
        assert (hit.path, hit.point) == ("/World/Left", pytest.approx((-1, 0, 0), abs=0.01))
        while not (picture := viewport.step()):
            pass
        assert picture.image.shape[:2] == (20, 40)
