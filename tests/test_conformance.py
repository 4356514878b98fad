"""Stages with closed-form pixel values. Each stage's `doc` says what it shows."""

import json
from pathlib import Path

import numpy as np
import pytest

FOLDER = Path(__file__).parent / "conformance"
CASES = json.loads((FOLDER / "cases.json").read_text())
GROUPS = ("core", "scene", "materials")
BLACK_LEVEL = 0.005


@pytest.mark.parametrize("name", [name for name in CASES if CASES[name]["group"] in GROUPS])
def test_conformance(render, name):
    case = CASES[name]
    image = render(FOLDER / case["file"], frame=case["frame"], camera="/Cam", size=(64, 64), samples=64)
    for probe in case["probes"]:
        x, y = probe["pixel"]
        color = image[y - 2 : y + 2, x - 2 : x + 2, :3].mean((0, 1))
        if "rgb" in probe:
            np.testing.assert_allclose(color, probe["rgb"], case["tolerance"], BLACK_LEVEL, err_msg=str(probe))
        else:
            assert color.mean() >= probe["at_least"], probe
