"""Finds and opens Vulkan devices."""

from dataclasses import dataclass
from functools import cache

import slangpy as spy

from skinny_core.bundle import bundled
from skinny_core.render.gpu.caches import shader_caches
from skinny_core.render.gpu.gpu import Gpu
from skinny_core.scene.problems import SkinnyError

_NO_DRIVER = (
    "no Vulkan driver was found. Install your GPU's driver and the Vulkan loader or, to render on the CPU, "
    "Mesa's lavapipe (Debian and Ubuntu: mesa-vulkan-drivers; conda-forge: mesalib and libvulkan-loader)"
)
# Khronos gives ids from here up to vendors with no PCI id, such as Mesa for lavapipe.
_FIRST_NON_PCI_VENDOR = 0x10000
_SWIFTSHADER_VENDOR = 0x1AE0
# NVIDIA and AMD, whose GPUs outrun the integrated one that a laptop lists first.
_PREFERRED_VENDORS = (0x10DE, 0x1002)


@dataclass(frozen=True)
class DeviceInfo:
    name: str
    vendor: int
    luid: tuple[int, ...]

    @property
    def hardware(self) -> bool:
        return self.vendor < _FIRST_NON_PCI_VENDOR and self.vendor != _SWIFTSHADER_VENDOR


# Lost ones are kept, since closing a device waits for it.
_opened: dict[DeviceInfo, list[Gpu]] = {}


@cache
def list_devices() -> list[DeviceInfo]:
    """Every Vulkan device, the likely fastest first."""
    try:
        adapters = spy.Device.enumerate_adapters(spy.DeviceType.vulkan)
    except RuntimeError:
        raise SkinnyError(_NO_DRIVER) from None
    if not adapters:
        raise SkinnyError(_NO_DRIVER)
    devices = (DeviceInfo(adapter.name, adapter.vendor_id, tuple(adapter.luid)) for adapter in adapters)
    return sorted(devices, key=lambda d: (not d.hardware, *(d.vendor != vendor for vendor in _PREFERRED_VENDORS)))


def choose_device(choice: str, devices: list[DeviceInfo]) -> DeviceInfo:
    """The device that the `device` setting names."""
    wanted = choice.lower().replace("lavapipe", "llvmpipe")
    for number, device in enumerate(devices):
        if wanted == "auto" or (wanted == str(number) if wanted.isdigit() else wanted in device.name.lower()):
            return device
    known = ", ".join(f"{number} ({device.name})" for number, device in enumerate(devices))
    raise SkinnyError(f"no Vulkan device matches {choice!r}: set device to auto or to one of {known}")


def open_gpu(choice: str = "auto") -> Gpu:
    """The process's one `Gpu` on that device, so that renderers share compiled kernels."""
    info = choose_device(choice, list_devices())
    opened = _opened.setdefault(info, [])
    if not opened or opened[-1].is_lost:
        opened.append(_open(info))
    return opened[-1]


def _open(info: DeviceInfo) -> Gpu:
    # Its warnings are about shader source and cache files, which users can do nothing about.
    spy.Logger.get().level = spy.LogLevel.error
    try:
        device = spy.Device(
            spy.DeviceType.vulkan,
            adapter_luid=info.luid,
            enable_hot_reload=False,
            enable_rhi_validation=False,
            compiler_options={"include_paths": [bundled("shaders")]},
            **shader_caches(),
        )
    except RuntimeError as error:
        raise SkinnyError(f"{info.name} could not be opened ({error}): update its driver, or set device") from None
    return Gpu(device, info.name, info.hardware)
