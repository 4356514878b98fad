"""Resuming and interrupting a sequence, and spreading it over a cluster on loopback."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from routes import read_image
from stages import add_prim

from skinny_core.app.session import Session
from skinny_core.cli import cluster, writing
from skinny_core.cli.main import main
from skinny_core.output import write_image

DONE = {"color": np.ones((2, 2, 4), np.float32)}


def sequence(pattern, frames, *options):
    quick = ["--size", "16x16", "--set", "samples=2"]
    return main(["render", "shot.usda", "-o", pattern, "--frames", frames, *quick, *options])


def files():
    return sorted(path.name for path in Path().iterdir() if path.name != "shot.usda")


def test_a_resumed_sequence_matches_an_unbroken_one_even_without_a_camera(sliding, capsys):
    sliding.RemovePrim("/Cam")
    sliding.GetRootLayer().Export("shot.usda")
    assert sequence("whole.#.exr", "1:3") == 0
    write_image(Path("resumed.1.exr"), DONE)
    Path("resumed.2.exr").touch()
    assert sequence("resumed.#.exr", "1:3", "--skip-existing") == 0
    assert "Skipping 1 of 3" in capsys.readouterr().err
    assert read_image("resumed.1.exr").shape == DONE["color"].shape
    for frame in (2, 3):
        np.testing.assert_array_equal(read_image(f"resumed.{frame}.exr"), read_image(f"whole.{frame}.exr"))


def test_a_finished_sequence_needs_no_device(sliding):
    write_image(Path("a.1.png"), DONE)
    assert sequence("a.#.png", "1", "--skip-existing", "--set", "device=none such") == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_a_write_leaves_only_whole_frames(sliding, monkeypatch, number):
    rename = Path.replace

    def signal_then_rename(partial, target):
        if target.name == "a.2.exr":
            os.kill(os.getpid(), number)
        return rename(partial, target)

    monkeypatch.setattr(Path, "replace", signal_then_rename)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job ignores it.
    try:
        assert sequence("a.#.exr", "1:9") == 130
    finally:
        signal.signal(signal.SIGINT, before)
    assert files() == ["a.1.exr", "a.2.exr"]
    assert read_image("a.2.exr")[..., 3].any()


def test_a_signal_that_lands_in_a_finalizer_still_ends_the_sequence(sliding, monkeypatch):
    render_job = writing.render_job

    def lose_a_signal(session, job, progress):
        if job.path.name == "a.3.exr":
            with suppress(KeyboardInterrupt):  # As Python does in a finalizer.
                signal.raise_signal(signal.SIGTERM)
        return render_job(session, job, progress)

    monkeypatch.setattr(writing, "render_job", lose_a_signal)
    assert sequence("a.#.exr", "1:9") == 130
    assert files() == ["a.1.exr", "a.2.exr"]


def test_a_failed_write_ends_the_sequence(sliding, monkeypatch, capsys):
    def fail(*_):
        raise OSError("No space left")

    monkeypatch.setattr(Path, "replace", fail)
    assert (sequence("a.#.exr", "1:9"), files()) == (1, [])
    assert capsys.readouterr().err.count("No space left") == 1


@pytest.fixture
def farm(tmp_path_factory):
    """A scheduler, and a file of notes from its two workers, which work in another folder."""
    distributed = pytest.importorskip("distributed")
    home, here, loopback = tmp_path_factory.mktemp("workers"), Path(__file__).parent, "127.0.0.1"
    options = {"host": loopback, "dashboard_address": f"{loopback}:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=0, **options) as local:
        command = [sys.executable, "-m", "dask", "worker", local.scheduler_address, "--nthreads", "1", "--no-nanny"]
        command += ["--host", loopback, "--no-dashboard", "--dashboard-address", f"{loopback}:0"]
        command += ["--preload", here / "worker_preload.py", "--local-directory", home]
        variables = os.environ | {"WORKER_NOTES": str(home / "notes"), "PYTHONPATH": str(here.parents[1])}
        workers = [
            subprocess.Popen(command, cwd=home, env=variables | {"WORKER_NAME": name}) for name in ("doomed", "spared")
        ]
        try:
            with distributed.Client(local, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
            yield local.scheduler, home / "notes"
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_no_frame_is_lost_when_a_worker_is_killed(sliding, farm, capsys, monkeypatch):
    scheduler, notes = farm
    address = scheduler.address
    add_prim(sliding, "/Bad", "Mesh", points=[(0, 0, 0)], faceVertexCounts=[3], faceVertexIndices=[0, 1, 2])
    sliding.GetRootLayer().Export("shot.usda")
    assert sequence("here.#.exr", "1:9") == 0
    capsys.readouterr()

    monkeypatch.setattr(Session, "_load", None)  # The machine that submits needs no device.
    assert sequence("there.#.exr", "1:9", "--scheduler", address, "--stats", "run.json") == 0
    for frame in range(1, 10):
        np.testing.assert_array_equal(read_image(f"there.{frame}.exr"), read_image(f"here.{frame}.exr"))
    events = notes.read_text().splitlines()
    assert [events.count(event) for event in ("doomed loads", "doomed dies", "spared loads")] == [1, 1, 1]
    assert sorted(file["frame"] for file in json.loads(Path("run.json").read_text())["files"]) == list(range(1, 10))
    assert capsys.readouterr().err.count("warning: /Bad") == 1

    assert sequence("no.#.exr", "1:9", "--scheduler", address, "--set", "device=none such") == 1
    assert re.search(r"a worker failed on no\.\d\.exr: no Vulkan device matches", capsys.readouterr().err)

    scheduler.allowed_failures = 0
    assert sequence("no.#.exr", "4", "--scheduler", address, "--set", "seed=13") == 1
    assert "workers died again and again on no.4.exr" in capsys.readouterr().err
    assert len(files()) == 19


def test_a_scheduler_that_is_not_there(sliding, monkeypatch, capsys):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{silent.getsockname()[1]}", "nonsense://127.0.0.1", ""):
            assert sequence("a.#.png", "1:2", "--scheduler", address) == 1
            [line] = capsys.readouterr().err.splitlines()
            assert "that `dask scheduler` prints" in line
