"""All that differs between operating systems. docs/install.md says how far each is tested."""

import ctypes
import math
import mmap
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

NAMES_OPEN_FILES = sys.platform == "linux"
"""Whether `name_of_open_file` works."""
BROKEN_PIPE_STATUS = 141
"""As a shell reports SIGPIPE."""

_CLOSE_ON_EXEC = 1
_PR_SET_PDEATHSIG = 1
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3
_LARGEST_IN_HEAP = 32 << 20  # What glibc raises its threshold to by itself, until any of those is set.
_HUGE_PAGE = 2 << 20
_FIRST_SHARED_DESCRIPTOR = 3
_GROUP_NAMES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}
"""For versions 2 and 1 of control groups: the cap, the use, and the prefix of statistics that include descendants."""


def environment_libraries() -> list[Path]:
    """Where a conda environment keeps the C++ runtime and the Vulkan loader that are to go before the system's."""
    names = {
        "win32": ["Library/bin/vulkan-1.dll"],
        "darwin": ["lib/libvulkan.1.dylib"],
    }.get(sys.platform, ["lib/libstdc++.so.6", "lib/libvulkan.so.1"])
    return [Path(sys.base_prefix, name) for name in names]


def environment_python() -> Path:
    if sys.platform == "win32":
        return Path(sys.prefix, "python.exe" if sys.prefix == sys.base_prefix else "Scripts/python.exe")
    return Path(sys.prefix, "bin", f"python{sys.version_info.major}.{sys.version_info.minor}")


def user_caches() -> Path:
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local")
    if sys.platform == "darwin":
        return Path.home() / "Library/Caches"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


def shell_command(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def call_in_forks(function: Callable[[], None]) -> None:
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=function)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _glibc() -> ctypes.CDLL | None:
    return libc if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "gnu_get_libc_version") else None


def reserve_heap(size: int) -> None:
    """With glibc, the main thread's next `size` bytes from malloc come in huge pages. It is only address space."""
    if sys.platform != "linux" or not (libc := _glibc()):
        return
    libc.sbrk.restype = libc.malloc.restype = ctypes.c_size_t
    libc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_IN_HEAP)
    libc.mallopt(_M_TRIM_THRESHOLD, size + _LARGEST_IN_HEAP)
    libc.mallopt(_M_TOP_PAD, size)
    start = libc.sbrk(ctypes.c_ssize_t(0))
    libc.free(ctypes.c_size_t(libc.malloc(ctypes.c_size_t(_HUGE_PAGE))))
    libc.mallopt(_M_TOP_PAD, _HUGE_PAGE)
    grown = libc.sbrk(ctypes.c_ssize_t(0)) - start
    libc.madvise(ctypes.c_size_t(start - start % mmap.PAGESIZE), ctypes.c_size_t(grown), mmap.MADV_HUGEPAGE)


def release_free_memory() -> None:
    """glibc keeps the pages of freed blocks, and blocks of ever new sizes leave ever more of them."""
    if libc := _glibc():
        libc.malloc_trim(ctypes.c_size_t(0))


def thread_ids() -> set[int]:
    """This process's, where each thread has a priority of its own."""
    with suppress(OSError):
        return {int(task.name) for task in Path("/proc/self/task").iterdir()}
    return set()


def lower_priority(thread: int, niceness: int) -> None:
    """Of one of `thread_ids`, to that much below the caller's."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, thread, os.nice(0) + niceness)


def try_lock(file: IO[bytes]) -> bool:
    """Keeps other processes from the lock until the file is closed. True also where there are no such locks."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
    return True


def end_with_parent() -> None:
    """Elsewhere than on Linux, a child learns of its parent's end only from the end of its input."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def inherited_files(count: int) -> list[IO[bytes]]:
    """Those that the parent has put after the standard streams; none if any is missing. It closes all later ones."""
    if sys.platform == "win32":
        return []
    descriptors = range(_FIRST_SHARED_DESCRIPTOR, _FIRST_SHARED_DESCRIPTOR + count)
    os.closerange(descriptors.stop, 1 << 16)
    with suppress(OSError):
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        return [os.fdopen(descriptor, "r+b", buffering=0, closefd=False) for descriptor in descriptors]
    return []


def name_of_open_file(descriptor: int) -> str:
    """By which this process or a child can open it, even once it is deleted."""
    return f"/proc/{os.getpid()}/fd/{descriptor}"


@contextmanager
def by_way_of_memory(path: Path) -> Iterator[str]:
    """A name to write to, whose bytes Python then copies to `path`. Elsewhere than on Linux it is `path` itself."""
    if sys.platform != "linux":
        yield str(path)
        return
    with file_in_memory() as name:
        yield name
        with Path(name).open("rb") as memory, path.open("wb") as file:
            shutil.copyfileobj(memory, file, 1 << 20)


@contextmanager
def file_in_memory() -> Iterator[str]:
    """A name for a library that writes only files. Elsewhere than on Linux it is that of a temporary file."""
    if sys.platform != "linux":
        with tempfile.TemporaryDirectory(prefix="skinny-") as folder:
            yield str(Path(folder, "memory"))
        return
    libc = ctypes.CDLL(None, use_errno=True)  # conda's Python has no os.memfd_create.
    if (descriptor := libc.memfd_create(b"image", _CLOSE_ON_EXEC)) < 0:
        raise OSError(os.strerror(ctypes.get_errno()))
    with os.fdopen(descriptor, "rb"):
        yield f"/proc/self/fd/{descriptor}"


def free_memory() -> float:
    """In bytes: the machine's, swap included, or what is left under a container's cap if that is less.

    It is unlimited on Windows, which refuses what it does not have, and on macOS, whose swap grows.
    """
    if sys.platform != "linux":
        return math.inf
    return min(_free_on_machine(), _free_in_control_groups(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")))


def _free_in_control_groups(memberships: Path, mount: Path) -> float:
    """Any ancestor may hold the cap, and a container sees its own group at the top of the mount."""
    free = math.inf
    with suppress(OSError):
        for controller, group in re.findall(r"^\d+:(|memory):(/.*)$", memberships.read_text(), re.MULTILINE):
            cap, used, cached = _GROUP_NAMES[controller]
            for ancestor in (Path(group), *Path(group).parents):
                folder = mount / controller / ancestor.relative_to("/")
                with suppress(OSError, ValueError):  # A group with no cap has no such file, or "max" in it.
                    statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                    reclaimable = sum(int(statistics.get(f"{cached}{age}_file", 0)) for age in ("active", "inactive"))
                    free = min(free, int((folder / cap).read_text()) - int((folder / used).read_text()) + reclaimable)
    return free


def _free_on_machine() -> float:
    with suppress(OSError):
        if found := re.findall(r"(?:MemAvailable|SwapFree):\s*(\d+) kB", Path("/proc/meminfo").read_text()):
            return 1024 * sum(map(int, found))
    return math.inf
