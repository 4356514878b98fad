"""Runs usdview_scenarios.py in one usdview, on a display of its own, and reports each scenario."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

SCENARIOS = Path(__file__).with_name("usdview_scenarios.py")

pytestmark = [
    pytest.mark.skipif(not shutil.which("testusdview"), reason="this USD has no usdview: use ./run"),
    pytest.mark.skipif(not shutil.which("Xvfb"), reason="the usdview tests need Xvfb (Debian: apt install xvfb)"),
]


@pytest.fixture(scope="module")
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture(scope="module")
def session(display):
    command = ["testusdview", "--renderer", "Skinny", "--testScript", SCENARIOS, SCENARIOS.with_name("tiles.usda")]
    variables = os.environ | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}
    return subprocess.run(
        command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=500
    )


@pytest.mark.parametrize("scenario", re.findall(r"^def test_(\w+)", SCENARIOS.read_text(), re.MULTILINE))
def test_scenario(session, scenario):
    if not re.search(rf"^PASSED .*::test_{scenario}$", session.stdout, re.MULTILINE):
        pytest.fail(session.stdout, pytrace=False)


def test_usdview_names_the_device_once_warns_of_nothing_and_exits_cleanly(session):
    assert session.returncode == 0, session.stdout
    assert session.stdout.count("Skinny renders on") == 1
    assert "Skinny:" not in session.stdout
