"""The surface model's table of albedos.

After a change to shaders/bsdf/ggx.slang or the table's axes, run this module to rewrite the stored table.
"""

from pathlib import Path

import numpy as np

from skinny_core.render.gpu.gpu import Gpu
from skinny_core.render.gpu.memory import Block

_STORED = Path(__file__).with_suffix(".npy")
_SHAPE = (33, 24, 32)  # TABLE_SIZE in bsdf/albedo_table.slang, the fastest axis last.
_SAMPLES = 1 << 13


def bsdf_tables(gpu: Gpu) -> Block:
    """A `BsdfTables`."""
    table = stored_albedos()
    return gpu.upload(np.concatenate([table, np.roll(table, -1, axis=2)], axis=-1))


def stored_albedos() -> np.ndarray:
    """Four 16-bit fractions for each node."""
    return np.asarray(np.load(_STORED))


def integrate_albedos(gpu: Gpu, nodes: np.ndarray) -> np.ndarray:
    """What the table should hold at those indices, (count, 3), from the shaders' own lobes."""
    count = len(nodes)
    indices = gpu.upload(nodes[:, ::-1].astype(np.uint32))
    albedos = gpu.allocate(16 * count)
    kernel = gpu.kernel("bsdf.tabulate", "tabulate")
    gpu.launch(kernel, count, nodes=indices, albedos=albedos, count=count, samples=_SAMPLES)
    fractions = gpu.read(albedos, np.float32, 4 * count).reshape(count, 4)
    return np.asarray(np.rint(fractions.clip(0, 1) * 0xFFFF), np.uint16)


if __name__ == "__main__":
    from skinny_core.render.gpu.device import open_gpu

    every_node = np.indices(_SHAPE).reshape(3, -1).T
    np.save(_STORED, integrate_albedos(open_gpu(), every_node).reshape(*_SHAPE, 4))
