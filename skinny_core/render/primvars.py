"""Arrays and primvars on the device, each content stored once."""

from dataclasses import dataclass
from weakref import WeakValueDictionary

import numpy as np

from skinny_core.render.gpu.gpu import Gpu
from skinny_core.render.gpu.memory import Block, address_of
from skinny_core.scene.arrays import content_key
from skinny_core.scene.geometry import Primvar, Rate


@dataclass(frozen=True)
class DevicePrimvar:
    values: Block
    corners: Block | None
    rate: Rate
    components: int

    def fields(self, name: int = 0) -> tuple[int, ...]:
        """A `Primvar` record."""
        return self.values.address, address_of(self.corners), name, self.rate, self.components


class SharedArrays:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._blocks: WeakValueDictionary[int, Block] = WeakValueDictionary()
        self._primvars: WeakValueDictionary[int, DevicePrimvar] = WeakValueDictionary()

    def block(self, array: np.ndarray) -> Block:
        key = content_key(array)
        if (block := self._blocks.get(key)) is None:
            block = self._blocks[key] = self._gpu.upload(array)
        return block

    def optional(self, array: np.ndarray | None) -> Block | None:
        return None if array is None else self.block(array)

    def primvar(self, primvar: Primvar) -> DevicePrimvar:
        if (found := self._primvars.get(primvar.key)) is None:
            values, corners = self.block(primvar.values), self.optional(primvar.corners)
            found = self._primvars[primvar.key] = DevicePrimvar(values, corners, primvar.rate, primvar.values.shape[1])
        return found
