"""What Vulkan knows of a physical device, and slangpy does not tell."""

import ctypes

import numpy as np
import slangpy as spy

_DEVICE_LOCAL = 1
_INTEGRATED_GPU = 1
# VkPhysicalDeviceProperties, with room to spare for the fields that are not read.
_PROPERTIES = np.dtype(
    [("api_version", "u4"), ("driver_version", "u4"), ("ids", "u4", 2), ("type", "u4"), ("rest", "u1", 2048)]
)
# VkPhysicalDeviceMemoryProperties.
_HEAP = np.dtype([("size", "u8"), ("flags", "u4")], align=True)
_MEMORY_PROPERTIES = np.dtype(
    [("type_count", "u4"), ("types", "u4", (32, 2)), ("heap_count", "u4"), ("heaps", _HEAP, 16)]
)


def local_memory(device: spy.Device) -> int:
    """The bytes in its largest heap, or a fair share of them where that is the host's memory."""
    memory = _query(device, "vkGetPhysicalDeviceMemoryProperties", _MEMORY_PROPERTIES)
    heaps = memory["heaps"][: memory["heap_count"]]
    largest = int(heaps["size"][heaps["flags"] & _DEVICE_LOCAL != 0].max())
    return largest // 8 if _properties(device)["type"] == _INTEGRATED_GPU else largest


def driver_version(device: spy.Device) -> int:
    """In the vendor's own code."""
    return int(_properties(device)["driver_version"])


def _properties(device: spy.Device) -> np.ndarray:
    return _query(device, "vkGetPhysicalDeviceProperties", _PROPERTIES)


def _query(device: spy.Device, function: str, struct: np.dtype) -> np.ndarray:
    physical = next(h for h in device.native_handles if h.type == spy.NativeHandleType.VkPhysicalDevice)
    answer = np.zeros((), struct)
    ctypes.CDLL("libvulkan.so.1")[function](ctypes.c_void_p(physical.value), ctypes.c_void_p(answer.ctypes.data))
    return answer
