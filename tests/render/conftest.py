import pytest

from benchmarks.bare_scene import BareScene
from skinny_core.render.accel import TRACERS
from skinny_core.render.gpu.device import open_gpu


@pytest.fixture(scope="session")
def gpu():
    return open_gpu()


@pytest.fixture(params=TRACERS)
def tracer(request, gpu, monkeypatch):
    """The name of the one that every `BareScene` then uses."""
    if request.param == "hardware" and not gpu.has_ray_tracing:
        pytest.skip("the device has no ray tracing pipeline")
    monkeypatch.setattr(BareScene, "tracer_type", TRACERS[request.param])
    return request.param


@pytest.fixture
def needs_motion(tracer):
    if tracer == "hardware":
        pytest.skip("motion blur is the compute tracer's")


@pytest.fixture
def needs_watertight_driver(request, gpu, tracer):
    if tracer == "hardware" and not gpu.hardware:
        request.applymarker(pytest.mark.xfail(reason="lavapipe's own traversal loses rays that pass through an edge"))
