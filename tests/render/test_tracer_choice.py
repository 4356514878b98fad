"""How `auto` picks a tracer, and remembers it."""

from types import SimpleNamespace

import numpy as np
import pytest

from skinny_core.render import tracer_choice
from skinny_core.render.gpu.device import driver_version
from skinny_core.render.tracer_choice import TRACERS, TracerChoice, Trial, fastest_tracer, run_trial


class Card(SimpleNamespace):
    """All that the choice reads of a Gpu. Each is a new process's."""

    __hash__, __eq__ = object.__hash__, object.__eq__
    name, hardware, has_ray_tracing, driver = "Card", True, True, 1


@pytest.fixture
def trials(monkeypatch, tmp_path):
    """Those that were run. A card's `hardware_trial` is set against a compute tracer that takes a second."""

    def pretend(card, name):
        run.append(name)
        return Trial(1, np.ones(9)) if name == "compute" else card.hardware_trial

    run = []
    monkeypatch.setenv("SKINNY_CACHE", str(tmp_path))
    monkeypatch.setattr(tracer_choice, "run_trial", pretend)
    monkeypatch.setattr(tracer_choice, "driver_version", lambda card: card.driver)
    return run


def test_the_trial_is_the_same_work_for_both(gpu):
    if not gpu.has_ray_tracing:
        pytest.skip("the device has no ray tracing pipeline")
    compute, hardware = (run_trial(gpu, name, 2000) for name in TRACERS)
    assert 0.5 < (compute.distances < 4).mean() < 0.8
    np.testing.assert_allclose(hardware.distances, compute.distances, rtol=1e-4)
    assert driver_version(gpu) > 0


@pytest.mark.parametrize(
    ("seconds", "distance", "winner"),
    [(0.2, 1, "hardware"), (0.95, 1, "compute"), (2, 1, "compute"), (0.2, 2, "compute")],
)
def test_hardware_must_be_right_and_clearly_faster(trials, seconds, distance, winner):
    assert fastest_tracer(Card(hardware_trial=Trial(seconds, np.full(9, distance)))) == winner


def test_the_verdict_lasts_until_the_device_or_driver_changes(trials):
    fast, slow = Trial(0.2, np.ones(9)), Trial(5, np.ones(9))
    assert fastest_tracer(Card(hardware_trial=fast)) == "hardware"
    assert fastest_tracer(Card(hardware_trial=slow)) == "hardware"
    assert trials == ["compute", "hardware"]
    assert fastest_tracer(Card(hardware_trial=slow, driver=2)) == "compute"
    assert fastest_tracer(Card(hardware_trial=slow, name="Other")) == "compute"


@pytest.mark.parametrize("lack", ["hardware", "has_ray_tracing"])
def test_no_trial_on_a_cpu_or_without_the_feature(trials, lack):
    assert fastest_tracer(Card(**{lack: False})) == "compute"
    assert not trials


@pytest.mark.parametrize(
    ("has_ray_tracing", "instances", "cause"), [(False, 1, "pipeline"), (True, 1 << 24, "instances")]
)
def test_what_hardware_cannot_do_is_said_once(has_ray_tracing, instances, cause):
    problems = []
    choice = TracerChoice(Card(has_ray_tracing=has_ray_tracing), problems.append)
    assert not any(choice.update("hardware", False, instances) for _ in range(2))
    assert [cause in problem.message for problem in problems] == [True]
