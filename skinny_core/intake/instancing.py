"""Native, point and nested instancing: where each instance stands, and what it inherits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from skinny_core.intake import motion
from skinny_core.intake.geometry.arrays import Array, floats, integers, is_finite, unit_vectors
from skinny_core.intake.geometry.limits import MAX_COORDINATE, MAX_INSTANCES, MAX_NESTING, refuse_over
from skinny_core.intake.geometry.primvars import read_values
from skinny_core.intake.motion import Timing, Track
from skinny_core.intake.records import Fields, PrimvarRecord, Samples
from skinny_core.intake.steps import Steps
from skinny_core.scene.arrays import Doubles, Floats
from skinny_core.scene.geometry import Primvar, Rate
from skinny_core.scene.objects import UNLINKED, Links
from skinny_core.scene.problems import BadPrim, Warn

_TRANSLATIONS = "hydra:instanceTranslations"
_MATRICES = "hydra:instanceTransforms"
_ROTATIONS = "hydra:instanceRotations"
_SCALES = "hydra:instanceScales"
_ARRAY_NAMES = {
    _TRANSLATIONS: "positions",
    _MATRICES: "instance transforms",
    _ROTATIONS: "orientations",
    _SCALES: "scales",
}
_BLOCK = 1 << 14
"""Rows worked at a time, so that the temporaries stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Rows:
    parent_from_instance: Doubles
    """(keys, rows, 3, 4), the instancer's own transform included."""


@dataclass(frozen=True, eq=False)
class Instancer:
    fields: Fields
    rows: Rows
    rows_of_child: Mapping[str, Array]


class Level(NamedTuple):
    """One instancer above a prim, and the rows of it that repeat the prim."""

    instancer: Instancer
    rows: Array


Choices: TypeAlias = tuple[Array, ...]
"""The rows of each level, outermost first. Instances run through the innermost fastest, as Hydra numbers them."""


def read_instancer(fields: Fields, timing: Timing, steps: Steps) -> Instancer:
    primvars = fields.get("primvars", {})
    arrays = {name: record for name in _ARRAY_NAMES if (record := primvars.get(name))}
    transform, rates = fields.get("transform", ()), motion.rate_records(primvars)
    timing = timing if len(transform) > 1 else timing.if_moving(*arrays.values(), rates=rates)
    rows = steps.run(_read_rows, arrays, rates, transform, timing)
    count = rows.parent_from_instance.shape[1]
    chosen = dict(fields.get("instance_indices", {})) if fields.get("visible", True) else {}
    return Instancer(fields, rows, steps.run(_rows_in_range, chosen, count))


def _rows_in_range(chosen: Mapping[str, object], count: int, warn: Warn) -> dict[str, Array]:
    checked = {}
    for child, value in chosen.items():
        rows = integers(value, "its list of instances")
        if rows.size and not 0 <= rows.min() <= rows.max() < count:
            warn(f"it has only {count} positions, so the instances beyond them are left out")
            rows = rows[(rows >= 0) & (rows < count)]
        checked[child] = rows
    return checked


def _read_tracks(arrays: Mapping[str, PrimvarRecord], warn: Warn) -> tuple[dict[str, Track], int]:
    """The arrays that are as long as the first, and that length."""
    readers = {
        _TRANSLATIONS: (lambda value: floats(value, "positions", (3,)), motion.blend_linearly),
        _MATRICES: (lambda value: motion.affine_rows(value, "instance transforms"), motion.blend_transforms),
        _ROTATIONS: (lambda value: floats(value, "orientations", (4,)), motion.blend_quaternions),
        _SCALES: (lambda value: floats(value, "scales", (3,)), motion.blend_linearly),
    }
    tracks, count = {}, 0
    for name, record in arrays.items():
        track = motion.read_track(record.samples, *readers[name])
        length = len(track.values[0])
        count = count or length
        if length and length == count:
            tracks[name] = track
        elif length:
            warn(f"it has {length} {_ARRAY_NAMES[name]} for {count} instances, so they are ignored")
    refuse_over(MAX_INSTANCES, count, "instances")
    return tracks, count


def _read_rows(
    arrays: Mapping[str, PrimvarRecord],
    rate_records: Mapping[str, PrimvarRecord],
    transform: Samples,
    timing: Timing,
    warn: Warn,
) -> Rows:
    tracks, count = _read_tracks(arrays, warn)
    rates = motion.read_rates(rate_records, count, warn)
    own = motion.transform_track(transform)
    spin = rates.by_name.get("angularVelocities")
    turn_rate = own.turn_rate(motion.transform_angles)
    if _MATRICES in tracks:
        turn_rate += tracks[_MATRICES].turn_rate(motion.transform_angles)
    if spin is not None:
        turn_rate += math.radians(np.linalg.norm(spin, axis=1).max()) / timing.time_codes_per_second
    elif _ROTATIONS in tracks:
        turn_rate += tracks[_ROTATIONS].turn_rate(motion.quaternion_angles)
    at_least = max(rates.key_count, motion.keys_for_turning(turn_rate, timing.shutter))
    times = motion.key_times([own, *tracks.values()], timing.shutter, at_least)
    times = np.linspace(times[0], times[-1], _affordable_keys(len(times), count)).tolist()

    keys = np.zeros((len(times), count, 3, 4))
    for key, time in zip(keys, times, strict=True):
        turns = tracks[_ROTATIONS].at(time if spin is None else rates.offset) if _ROTATIONS in tracks else None
        _fill_turns(key, turns)
        if spin is not None:
            key[..., :3] = _spun(spin * rates.seconds([time], timing)[0]) @ key[..., :3]
        if _SCALES in tracks:
            key[..., :3] *= tracks[_SCALES].at(time)[:, None]
        if _TRANSLATIONS in tracks:
            key[..., 3] = rates.position_keys(tracks[_TRANSLATIONS], [time], timing)[0]
        if _MATRICES in tracks:
            key[:] = motion.compose(key, tracks[_MATRICES].at(time))
        if not _is_identity(own.at(time)):
            for start in range(0, count, _BLOCK):
                key[start : start + _BLOCK] = motion.compose(own.at(time), key[start : start + _BLOCK])
    if not is_finite(keys):
        broken = ~(abs(keys) <= MAX_COORDINATE).all(axis=(0, 2, 3))
        warn(f"{broken.sum()} of its instances have transforms that are not numbers, and are left out")
        keys[:, broken] = 0
    if flat := _flattened(keys).sum():
        warn(f"{flat} of its instances have singular transforms, and are left out")
    return Rows(keys)


def _affordable_keys(wanted: int, instances: int) -> int:
    """Crowds make do with fewer keys, which keeps their memory within that of the most instances allowed."""
    return min(wanted, max(2, MAX_INSTANCES // 4 // max(instances, 1)))


def _fill_turns(transforms: Doubles, quaternions: Array | None) -> None:
    if quaternions is None:
        transforms[..., :3] = np.eye(3)
        return
    for start in range(0, len(transforms), _BLOCK):
        x, y, z, w = np.ascontiguousarray(unit_vectors(quaternions[start : start + _BLOCK]).T) * math.sqrt(2)
        rows = [
            [1 - y * y - z * z, x * y - z * w, x * z + y * w],
            [x * y + z * w, 1 - x * x - z * z, y * z - x * w],
            [x * z - y * w, y * z + x * w, 1 - x * x - y * y],
        ]
        transforms[start : start + _BLOCK, :, :3] = np.array(rows).transpose(2, 0, 1)


def _spun(degrees: Array) -> Doubles:
    """(n, 3, 3) turns about vectors, by their lengths."""
    half = np.radians(np.linalg.norm(degrees, axis=1, keepdims=True)) / 2
    turns = np.empty((len(degrees), 3, 3))
    _fill_turns(turns, np.hstack([unit_vectors(degrees) * np.sin(half), np.cos(half)]))
    return turns


def _is_identity(transforms: Doubles) -> bool:
    return bool((transforms == np.eye(3, 4)).all())


def _flattened(keys: Doubles) -> Array:
    """Which instances are singular at every key, other than by the zero scale that hides things."""
    flat = np.empty(keys.shape[1], bool)
    for start in range(0, len(flat), _BLOCK):
        linear = keys[:, start : start + _BLOCK, :, :3]
        singular = (_determinant(np.ascontiguousarray(linear.transpose(2, 3, 0, 1))) == 0).all(axis=0)
        singular[singular] = linear[:, singular].any(axis=(0, 2, 3))
        flat[start : start + _BLOCK] = singular
    return flat


def _determinant(rows: Sequence[Sequence[Array]] | Array) -> Array:
    (a, b, c), (d, e, f), (g, h, i) = rows
    return a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)  # type: ignore[no-any-return]


def levels_above(path: str, fields: Fields, instancers: Mapping[str, Instancer]) -> tuple[Level, ...] | None:
    """The instancers that repeat a prim, outermost first. None when there is no instance of it."""
    levels: list[Level] = []
    while parent := fields.get("instancer", ""):
        instancer = instancers.get(parent)
        if instancer is None:
            return None
        if len(levels) == MAX_NESTING:
            raise BadPrim(f"its instancers form a cycle, or nest more than {MAX_NESTING} deep")
        levels.append(Level(instancer, instancer.rows_of_child.get(path, np.empty(0, np.int32))))
        path, fields = parent, instancer.fields
    count = math.prod(len(level.rows) for level in levels)
    refuse_over(MAX_INSTANCES, count, "instances")
    return tuple(reversed(levels)) if count else None


def place(levels: Sequence[Level], transform: Samples, scale: float, timing: Timing, steps: Steps) -> Floats:
    """(keys, instances, 3, 4) world-from-object transforms, after a uniform `scale`."""
    shutter = timing.shutter if len(transform) > 1 else motion.STILL.shutter
    return steps.run(_place, tuple((level.instancer.rows, level.rows) for level in levels), transform, scale, shutter)


def _place(
    levels: Sequence[tuple[Rows, Array]], transform: Samples, scale: float, shutter: motion.Shutter, warn: Warn
) -> Floats:
    own = motion.transform_keys(transform, shutter)
    if all(_determinant(rows) == 0 for rows in own[..., :3].tolist()) and own[..., :3].any():
        warn("its transform is singular, so it is not drawn")
    placed = (own if scale == 1 else own * (scale, scale, scale, 1))[:, None]
    count = math.prod(len(chosen) for _, chosen in levels)
    key_count = _affordable_keys(max([len(own), *(len(rows.parent_from_instance) for rows, _ in levels)]), count)
    placed = motion.resample(placed, key_count)
    for rows, chosen in reversed(levels):
        outer = rows.parent_from_instance
        if len(chosen) != outer.shape[1] or (chosen != np.arange(len(chosen))).any():
            outer = outer.take(chosen, axis=1)
        outer = motion.resample(outer, key_count)
        if placed.shape[:2] == (1, 1) and _is_identity(placed):
            placed = outer
        else:
            placed = motion.compose(outer[:, :, None], placed[:, None])
            placed = placed.reshape(len(placed), -1, 3, 4)
    if len(placed) > 1 and (placed[1:] == placed[0]).all():
        placed = placed[:1]
    single = placed.astype(np.float32)
    if (levels or scale != 1) and not is_finite(single):
        raise BadPrim(f"its transform reaches beyond {MAX_COORDINATE:g}")
    return single


def _row_of_instance(choices: Choices, depth: int) -> Array:
    """The row of one level for each instance."""
    sizes = [len(rows) for rows in choices]
    return np.tile(np.repeat(choices[depth], math.prod(sizes[depth + 1 :])), math.prod(sizes[:depth]))


def inherited_primvar(name: str, levels: Sequence[Level], steps: Steps) -> Primvar | None:
    """From the nearest instancer that has it."""
    for depth in reversed(range(len(levels))):
        instancer = levels[depth].instancer
        if record := instancer.fields.get("primvars", {}).get(name):
            choices = tuple(level.rows for level in levels)
            count = instancer.rows.parent_from_instance.shape[1]
            if primvar := steps.run(_instance_primvar, name, record, count, choices, depth, label=f"{name} {depth}"):
                return primvar
    return None


def _instance_primvar(
    name: str, record: PrimvarRecord, count: int, choices: Choices, depth: int, warn: Warn
) -> Primvar | None:
    rows = 1 if record.interpolation in ("constant", "uniform") else count
    data = read_values(f"its instancer's {name}", record, (rows,), warn)
    if data is None:
        return None
    if data.interpolation == "constant" or rows == 1:
        return Primvar(Rate.CONSTANT, data.flattened()[:1])
    return Primvar(Rate.INSTANCE, data.flattened().take(_row_of_instance(choices, depth), axis=0))


def links(categories: Sequence[str], levels: Sequence[Level], steps: Steps) -> Links:
    """An instance is in the collections that hold its prim, any instancer above it, or its row of one."""
    common = [*categories, *(name for level in levels for name in level.instancer.fields.get("categories", ()))]
    by_row = tuple(level.instancer.fields.get("instance_categories") or () for level in levels)
    if not common and not any(by_row):
        return UNLINKED
    choices = tuple(level.rows for level in levels) if any(by_row) else ()
    return steps.run(_links, tuple(common), by_row, choices)


def _links(common: Sequence[str], by_row: Sequence[Sequence[Sequence[str]]], choices: Choices, warn: Warn) -> Links:
    sets = [frozenset(common)]
    set_of_instance = np.zeros(math.prod(len(rows) for rows in choices), np.int64)
    for depth, categories in enumerate(by_row):
        if not categories:
            continue
        rows = list(map(frozenset, categories))
        distinct = list(dict.fromkeys([frozenset(), *rows]))
        number = {names: number for number, names in enumerate(distinct)}
        # Rows past the end of the list are in no collection.
        of_row = np.array([*map(number.__getitem__, rows), 0]).take(_row_of_instance(choices, depth), mode="clip")
        pairs, set_of_instance = np.unique(set_of_instance * len(distinct) + of_row, return_inverse=True)
        sets = [sets[pair // len(distinct)] | distinct[pair % len(distinct)] for pair in pairs]
    return Links(tuple(sets), set_of_instance.astype(np.uint32) if len(sets) > 1 else None)
