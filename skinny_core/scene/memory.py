"""The machine's free memory. Linux grants more than it has, and ends the process that then uses it."""

import math
import re
from contextlib import suppress
from pathlib import Path

OUT_OF_MEMORY = "the machine is out of memory: close other programs, or render a smaller image or scene"
_LEAST_CHECKED = 64 << 20
_GROUP_NAMES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}
"""For versions 2 and 1 of control groups: the cap, the use, and the prefix of statistics that include descendants."""


def require_memory(size: int) -> None:
    """Raises MemoryError, as an honest allocation of that many bytes would."""
    if size >= _LEAST_CHECKED and size > free_memory():
        raise MemoryError


def free_memory() -> float:
    """In bytes: the machine's, swap included, or what is left under a container's cap if that is less."""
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
