"""How much memory a device has, which slangpy does not tell."""

import ctypes

import numpy as np
import slangpy as spy

_DEVICE_LOCAL = 1
_INTEGRATED_GPU = 1
# VkPhysicalDeviceProperties, with room to spare for the fields that are not read.
_PROPERTIES = np.dtype([("versions_and_ids", "u4", 4), ("type", "u4"), ("rest", "u1", 2048)])
# VkPhysicalDeviceMemoryProperties.
_HEAP = np.dtype([("size", "u8"), ("flags", "u4")], align=True)
_MEMORY_PROPERTIES = np.dtype(
    [("type_count", "u4"), ("types", "u4", (32, 2)), ("heap_count", "u4"), ("heaps", _HEAP, 16)]
)


def local_memory(device: spy.Device) -> int:
    """The bytes in its largest heap, or a fair share of them where that is the host's memory."""
    physical = next(h for h in device.native_handles if h.type == spy.NativeHandleType.VkPhysicalDevice)
    vulkan = ctypes.CDLL("libvulkan.so.1")
    kind, memory = np.zeros((), _PROPERTIES), np.zeros((), _MEMORY_PROPERTIES)
    vulkan.vkGetPhysicalDeviceProperties(ctypes.c_void_p(physical.value), ctypes.c_void_p(kind.ctypes.data))
    vulkan.vkGetPhysicalDeviceMemoryProperties(ctypes.c_void_p(physical.value), ctypes.c_void_p(memory.ctypes.data))
    heaps = memory["heaps"][: memory["heap_count"]]
    largest = int(heaps["size"][heaps["flags"] & _DEVICE_LOCAL != 0].max())
    return largest // 8 if kind["type"] == _INTEGRATED_GPU else largest
