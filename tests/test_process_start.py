"""What the `skinny` command does to its own process: its imports, its threads and its heap."""

import os
import platform
import subprocess
import sys

import pytest

PROGRAM = """
import os, sys
from skinny_core.system.starting import prepare_process
prepare_process()
rss = int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
print(len(os.listdir("/proc/self/task")), "numpy" in sys.modules, "OPENBLAS_NUM_THREADS" in os.environ, rss < 100 << 20)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_it_starts_no_threads_takes_no_memory_and_passes_nothing_on_to_children():
    variables = {name: value for name, value in os.environ.items() if name != "OPENBLAS_NUM_THREADS"}
    said = subprocess.check_output([sys.executable, "-c", PROGRAM], env=variables, text=True)
    assert said.split() == ["1", "True", "False", "True"]


SERVING = """
import time
from skinny_core.system.starting import prepare_process
prepare_process()
import psutil
from skinny_core.app.serving import serve
kept, most = [], []
def step(messages):
    blocks = [b"x" * (size << 20) for size in range(1, 20)]
    kept.append(blocks[-1])
    most.append(psutil.Process().memory_info().rss)
    return False
def messages():
    yield "work"
    while not most or psutil.Process().memory_info().rss > most[0] - (100 << 20):
        time.sleep(0.01)
    print("released")
serve(messages(), step)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators are left as they are")
def test_a_worker_gives_freed_memory_back_in_a_pause():
    assert subprocess.check_output([sys.executable, "-c", SERVING], text=True, timeout=120).split() == ["released"]


def test_a_worker_starts_without_the_libraries_of_stages():
    program = "import sys, skinny_core.cli.main, skinny_core.app.hydra_session; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "skinny_core.app.engine" in modules and "pxr.Sdf" not in modules
