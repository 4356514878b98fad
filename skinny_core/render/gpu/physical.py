"""What Vulkan knows of a physical device, and slangpy does not tell."""

import ctypes
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import slangpy as spy

_DEVICE_LOCAL = 1
_INTEGRATED_GPU, _CPU = 1, 4
_RAY_GENERATION_STAGE = 0x100
_LARGEST_INDEXED = 1 << 32  # NVIDIA adds an index to a pointer as a 32-bit offset in bytes.
# VkPhysicalDeviceProperties2, with room to spare for the fields that are not read, and the structs for its chain.
_LINK = [("structure", "u8"), ("next", "u8")]
_PROPERTIES = np.dtype(
    [*_LINK, ("api_version", "u4"), ("driver_version", "u4"), ("ids", "u4", 2), ("type", "u4"), ("rest", "u1", 2048)]
)
_MAINTENANCE_3 = np.dtype([*_LINK, ("descriptors", "u8"), ("largest_allocation", "u8")])
_MAINTENANCE_4 = np.dtype([*_LINK, ("largest_buffer", "u8")])
_SUBGROUPS = np.dtype([*_LINK, ("size", "u4"), ("stages", "u4"), ("rest", "u4", 2)])
_STRUCTURE_TYPES = {
    _PROPERTIES: 1000059001,
    _MAINTENANCE_3: 1000168000,
    _MAINTENANCE_4: 1000413001,
    _SUBGROUPS: 1000094000,
}
# VkPhysicalDeviceMemoryProperties.
_HEAP = np.dtype([("size", "u8"), ("flags", "u4")], align=True)
_MEMORY_PROPERTIES = np.dtype(
    [("type_count", "u4"), ("types", "u4", (32, 2)), ("heap_count", "u4"), ("heaps", _HEAP, 16)]
)


@dataclass(frozen=True)
class Physical:
    driver_version: int
    """In the vendor's own code."""
    memory: int
    """The bytes in its largest heap."""
    largest_buffer: int
    type: int
    has_waves_in_ray_generation: bool

    @property
    def uses_hosts_memory(self) -> bool:
        return self.type in (_INTEGRATED_GPU, _CPU)

    @property
    def fair_share(self) -> int:
        """Of its memory, for what is only there for speed."""
        return self.memory // 8 if self.type == _INTEGRATED_GPU else self.memory


def describe(device: spy.Device) -> Physical:
    memory = np.zeros((), _MEMORY_PROPERTIES)
    _query(device, "vkGetPhysicalDeviceMemoryProperties", memory)
    heaps = memory["heaps"][: memory["heap_count"]]
    properties, third, fourth, subgroups = chain = [np.zeros((), struct) for struct in _STRUCTURE_TYPES]
    for struct in chain:
        struct["structure"] = _STRUCTURE_TYPES[struct.dtype]
    for struct, following in pairwise(chain):
        struct["next"] = following.ctypes.data
    _query(device, "vkGetPhysicalDeviceProperties2", properties)
    # A driver passes over a struct that it does not know, which stays zero.
    limits = int(third["largest_allocation"]), int(fourth["largest_buffer"]), _LARGEST_INDEXED
    return Physical(
        int(properties["driver_version"]),
        int(heaps["size"][heaps["flags"] & _DEVICE_LOCAL != 0].max()),
        min(filter(None, limits)),
        int(properties["type"]),
        bool(subgroups["stages"] & _RAY_GENERATION_STAGE),
    )


def _query(device: spy.Device, function: str, answer: np.ndarray) -> None:
    physical = next(h for h in device.native_handles if h.type == spy.NativeHandleType.VkPhysicalDevice)
    ctypes.CDLL("libvulkan.so.1")[function](ctypes.c_void_p(physical.value), ctypes.c_void_p(answer.ctypes.data))
