"""A radix sort on the device."""

from collections.abc import Iterable

from skinny_core.render.gpu.gpu import Gpu
from skinny_core.render.gpu.memory import Block

KEY_SIZE = 16
_DIGITS = 256
_SMALLEST_TILE = 1024
_MOST_TILES = 4096


def sort_keys(gpu: Gpu, keys: Block, count: int, byte_order: Iterable[int]) -> Block:
    """Sorts 16-byte keys by those of their bytes, the least significant first. `keys` is overwritten."""
    tile_size = _SMALLEST_TILE * -(-count // (_SMALLEST_TILE * _MOST_TILES))
    tile_count = -(-count // tile_size)
    spare = gpu.allocate(count * KEY_SIZE)
    tallies = gpu.allocate(4 * _DIGITS * (tile_count + 1))
    sizes = {"tallies": tallies.address, "count": count, "tile_size": tile_size, "tile_count": tile_count}
    for byte in byte_order:
        work = {"keys": keys.address, "sorted": spare.address, "byte": byte, **sizes}
        for entry, groups in ("count_digits", tile_count), ("sum_tallies", _DIGITS), ("scatter", tile_count):
            kernel = gpu.kernel("accel.sort", entry)
            gpu.launch(kernel, groups * kernel.group_size, work=work)
        keys, spare = spare, keys
    return keys
