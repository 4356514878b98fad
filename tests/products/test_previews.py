"""Pictures before the last, and changes that need no new samples."""

from importlib.util import find_spec
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stages import add_camera, add_emissive, add_light, add_material, add_primvar, add_quad, new_stage

from skinny_core.api import Session
from skinny_core.render import pacing, preview_pass
from skinny_core.render.job import RenderJob
from skinny_core.scene.cameras import camera_at
from skinny_core.scene.settings import Settings
from skinny_core.scene.view import View


@pytest.fixture
def ramp():
    """Red rises from 0 at the left edge to 1 at the right one, and green from the bottom to the top."""
    stage = new_stage()
    add_camera(stage, horizontalAperture=20, verticalAperture=20)
    quad = add_quad(stage, "/Ramp", size=2, material=add_emissive(stage, "/Shown"))
    colors = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    add_primvar(quad, "displayColor", "color3f[]", colors, "vertex")
    return stage


@pytest.fixture
def lit():
    stage = new_stage()
    add_camera(stage)
    add_light(stage)
    add_quad(stage, "/Floor", size=5, material=add_material(stage, "/Pale", diffuseColor=(0.8,) * 3))
    add_quad(stage, "/Wall", size=8, at=(2.2, 0, 4), rotate=(0, 90, 0))
    return stage


def test_every_coarse_picture_is_scaled_up_smoothly_and_lies_where_the_final_one_does(ramp, monkeypatch):
    monkeypatch.setattr(preview_pass, "_SECONDS", dict.fromkeys(preview_pass._SECONDS, 0))
    monkeypatch.setattr(pacing, "_MOST_SLOTS", dict.fromkeys(pacing._MOST_SLOTS, 1024))
    monkeypatch.setattr(pacing, "_MOST_WAVES", 1)
    with Session(ramp, size=256, aovs=["color", "primId"], settings={"samples": 1, "filter": "box"}) as session:
        *coarse, final = session.progressive()
    assert coarse
    for images in coarse:
        color = images["color"][8:-8, 8:-8]
        assert np.abs((color - final["color"][8:-8, 8:-8]).mean(axis=(0, 1))).max() < 0.002
        assert np.abs(np.diff(color[..., 0], axis=1)).max() < 2.5 / 256
        assert (images["primId"] == final["primId"]).all()


CHANGES = [{"exposure": 1.5}, {"ocio_view": "aces"}, *([{"denoise": True}] if find_spec("pyoidn") else [])]


@pytest.mark.parametrize("change", CHANGES, ids=str)
def test_a_change_of_the_presentation_keeps_the_samples(lit, change):
    options = {"size": 16, "aovs": ["color", "directDiffuse"]}
    with Session(lit, settings={"samples": 8, **change}, **options) as session:
        expected = session.render()
    with (
        mock.patch("skinny_core.render.runner.RenderJob", wraps=RenderJob) as jobs,
        Session(lit, settings={"samples": 8}, **options) as session,
    ):
        before = session.render()
        session.configure({"samples": 8, **change})
        after = next(session.progressive())
        session.configure({"samples": 8})
        again = session.render()
    assert (jobs.call_count, after.final) == (1, True)
    for aov in options["aovs"]:
        np.testing.assert_allclose(after[aov], expected[aov], rtol=1e-5)
        np.testing.assert_array_equal(again[aov], before[aov])


def test_the_cameras_exposure_keeps_the_samples_of_a_picture_under_way(lit):
    with Session(lit, size=64, settings={"samples": 100_000}) as session:
        pictures = session.progressive()
        while (before := next(pictures)).samples < 32:
            pass
        lit.GetAttributeAtPath("/Cam.exposure").Set(2)
        after = next(pictures)
    assert after.samples >= before.samples
    assert after["color"][..., 0].mean() == pytest.approx(4 * before["color"][..., 0].mean(), rel=0.1)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.floats(2e-9, 5e-6), st.floats(0, 1e-8), st.integers(0, 9))
def test_the_preview_pass_settles_on_one_size_that_fits_a_frame(seconds_per_path, denoising_rate, seed):
    view, rng = View(camera_at(np.ones(3), np.zeros(3), "Y", 16 / 9), 1920, 1080), np.random.default_rng(seed)
    preview, sizes = preview_pass.PreviewPass(is_gpu=True), []
    for _ in range(40):
        small, chosen = preview.plan(view, Settings(), denoising_rate, 1 << 22)
        sizes.append(paths := small.width * small.height * chosen.samples)
        preview.note_time(paths, paths * seconds_per_path * rng.uniform(0.95, 1.05), 0)
    fitting = preview_pass._SECONDS[True, denoising_rate > 0] / (seconds_per_path + denoising_rate)
    share = sizes[-1] / max(fitting, preview_pass._FEWEST_PATHS)
    assert 0.35 < share < 1.3
    assert np.count_nonzero(np.diff(sizes[12:])) <= 1


@given(st.floats(2e-9, 1e-7), st.floats(0, 0.023) | st.floats(0.07, 0.4))
def test_the_preview_pass_gives_way_to_the_host_only_where_that_helps(seconds_per_path, overhead):
    view = View(camera_at(np.ones(3), np.zeros(3), "Y", 16 / 9), 1920, 1080)
    preview, denoising_rate = preview_pass.PreviewPass(is_gpu=True), 1e-9
    for _ in range(60):
        small, chosen = preview.plan(view, Settings(), denoising_rate, 1 << 22)
        paths = small.width * small.height * chosen.samples
        preview.note_time(paths, paths * seconds_per_path, 0)
        preview.note_frame(overhead + (seconds := paths * (seconds_per_path + denoising_rate)))
    assert overhead + seconds < 1 / 30 if overhead < 1 / 30 else seconds > 0.4 * preview_pass._SECONDS[True, True]
