"""A device that is lost, hung or full."""

import os
import subprocess
import sys

import pytest
from stages import add_camera, add_light, add_material, add_quad, color_at, new_stage

from skinny_core.api import Session
from skinny_core.render.gpu import device
from skinny_core.render.gpu import gpu as gpu_module
from skinny_core.render.gpu.gpu import Gpu
from skinny_core.scene.problems import SkinnyError


def fail(*_, **__):
    raise RuntimeError("RHI call failed")


class Faulty:
    """Stands for something of slangpy's, with some methods replaced."""

    def __init__(self, real, **replaced):
        self._real = real
        vars(self).update(replaced)

    def __getattr__(self, name):
        return getattr(self._real, name)


@pytest.fixture
def spare_gpu(gpu, monkeypatch):
    """One that may be lost, after which the usual one is opened. They share a device and its kernels."""
    spare = Gpu(gpu.device, gpu.name, gpu.hardware, gpu.caches)
    spare.kernel, spare.dtype = gpu.kernel, gpu.dtype
    monkeypatch.setattr(device, "_opened", {device.list_devices()[0]: [spare]})
    monkeypatch.setattr(device, "_open", lambda _: gpu)
    yield spare
    gpu.device.wait()


@pytest.fixture
def session(spare_gpu):
    stage = new_stage()
    add_camera(stage)
    add_light(stage)
    add_quad(stage, "/Quad", material=add_material(stage, "/M", diffuseColor=(1, 0, 0)))
    with Session(stage, size=16, settings={"samples": 16, "tracer": "compute"}) as session:
        session.update()
        session.renderer.override_material("/M", "base_color", (0, 1, 0))
        yield session


def is_green(session):
    return color_at(session.render()["color"], 0, 0).round().tolist() == [0, 1, 0]


@pytest.mark.parametrize("call", ["submit_command_buffer", "is_submit_finished"])
def test_a_lost_device_is_told_and_replaced_with_edits_intact(session, spare_gpu, call):
    spare_gpu.device = Faulty(spare_gpu.device, **{call: fail})
    with pytest.raises(SkinnyError, match="stopped responding"):
        session.render()
    assert is_green(session)


def test_a_hung_device_is_not_waited_for_for_ever(spare_gpu, monkeypatch):
    monkeypatch.setitem(gpu_module._LONGEST_WAIT, spare_gpu.hardware, 0.01)
    spare_gpu.device = Faulty(spare_gpu.device, is_submit_finished=lambda _: False)
    with pytest.raises(SkinnyError, match="stopped responding"):
        spare_gpu.wait()
    assert device.open_gpu() is not spare_gpu


@pytest.mark.parametrize("allowed", [0, 3, 10, 25])
def test_memory_may_run_out_at_any_moment(session, spare_gpu, monkeypatch, allowed):
    allocate, left = spare_gpu.heap.allocate, iter(range(allowed))

    def scarce(size):
        if next(left, None) is None:
            with spare_gpu.heap.allocating(size):
                fail()
        return allocate(size)

    with monkeypatch.context() as patch:
        patch.setattr(spare_gpu.heap, "allocate", scarce)
        with pytest.raises(SkinnyError, match="out of memory"):
            session.render()
    assert is_green(session)


def test_no_memory_for_reading_back_is_told(spare_gpu):
    spare_gpu.device = Faulty(spare_gpu.device, create_buffer=fail)
    with pytest.raises(SkinnyError, match="out of memory"):
        spare_gpu.readback_buffer(16)


def run(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=120)


def test_without_a_driver_the_command_names_the_cure(tmp_path):
    (stage := tmp_path / "empty.usda").write_text("#usda 1.0\n")
    done = run("-m", "skinny_core", "render", stage, "-o", tmp_path / "a.png", VK_DRIVER_FILES=str(tmp_path / "none"))
    assert done.returncode == 1
    assert "no Vulkan driver was found. Install" in done.stderr
    assert "Traceback" not in done.stderr
