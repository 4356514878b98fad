"""The gallery's scripts write stages that render without a warning, and alike by both routes."""

import importlib
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from pxr import Usd
from routes import HydraRoute, StageRoute, needs_hydra, read_image

from examples.gallery.__main__ import NAMES
from examples.gallery.sets import Set


@pytest.mark.parametrize("name", NAMES)
def test_a_picture_is_written_and_is_neither_dark_nor_clipped(name, tmp_path, request):
    command = [
        sys.executable,
        "-m",
        "examples.gallery",
        name,
        "--folder",
        tmp_path,
        "--size",
        "96",
        "--set",
        "samples=4",
    ]
    run = subprocess.run(command, cwd=request.config.rootpath, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    picture = read_image(tmp_path / f"{name}.jpg")
    assert 0.1 < picture.mean() < 0.7
    assert (picture > 0.99).mean() < 0.01


@needs_hydra
@pytest.mark.parametrize(("name", "render_pass"), [*((name, None) for name in NAMES), ("composite", "/Render/Props")])
def test_hydra_draws_what_the_stage_source_does(name, render_pass, tmp_path, capfd):
    importlib.import_module(f"examples.gallery.{name}").build(Set(file := tmp_path / f"{name}.usdc"))
    stage, pictures = Usd.Stage.Open(str(file)), []
    for setting, value in {"samples": 8, "denoise": False}.items():
        stage.GetAttributeAtPath(f"/Render/Settings.skinny:{setting}").Set(value)
    for kind in (StageRoute, HydraRoute):
        with closing(kind(stage, size=(96, 64), samples=8, render_pass=render_pass)) as route:
            # A few paths go other ways, and one that finds the sun would decide the mean.
            pictures.append(route.render().clip(max=4))
    said = capfd.readouterr().err.splitlines()
    assert [line for line in said if line and "Skinny renders on" not in line and "frameRecorder" not in line] == []
    np.testing.assert_allclose(*(picture.mean(axis=(0, 1)) for picture in pictures), rtol=0.01)
    blocks = [picture.reshape(4, 16, 6, 16, 4).mean(axis=(1, 3)) for picture in pictures]
    np.testing.assert_allclose(*blocks, rtol=0.1, atol=0.005)
