"""Runs usdview_scenarios.py in one usdview, and reports each scenario."""

from pathlib import Path

import pytest
from usdview_process import assert_passed, needs_usdview, run_scenarios, scenario_names

SCENARIOS = Path(__file__).with_name("usdview_scenarios.py")

pytestmark = needs_usdview


@pytest.fixture(scope="module")
def session():
    return run_scenarios(SCENARIOS, SCENARIOS.with_name("tiles.usda"))


@pytest.mark.parametrize("scenario", scenario_names(SCENARIOS))
def test_scenario(session, scenario):
    assert_passed(session, scenario)


def test_usdview_names_the_device_once_warns_of_nothing_and_exits_cleanly(session):
    assert session.returncode == 0, session.stdout
    assert session.stdout.count("Skinny renders on") == 1
    assert "Skinny:" not in session.stdout
