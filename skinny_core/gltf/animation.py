"""Each node's transform and morph weights over time, as samples between which USD's interpolation is right."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pxr import Gf, UsdSkel

from skinny_core.gltf.accessors import read_floats
from skinny_core.gltf.model import BadModel, Model, item
from skinny_core.scene.arrays import run_members
from skinny_core.scene.problems import Warn

TIME_CODES_PER_SECOND = 24
TRANSFORM_PARTS = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}

_DECIMALS = 4
"""Keys are float32 seconds. Rounding puts those that were on whole frames back on them."""
_STEP_LEAD = 1e-3
"""A held value is repeated this many time codes before the next key."""
_SAMPLES_PER_FRAME = 4
_MOST_SAMPLES_BETWEEN_KEYS = 480


@dataclass(frozen=True, eq=False)
class Track:
    times: np.ndarray
    """In time codes. Empty for a value that stays."""
    values: np.ndarray
    """(samples, components). A rotation is a unit quaternion, with the real part last."""
    is_rotation: bool = False

    def at(self, times: np.ndarray) -> np.ndarray:
        if len(self.times) < 2:
            return np.repeat(self.values, len(times), axis=0)
        before = (np.searchsorted(self.times, times, "right") - 1).clip(0, len(self.times) - 2)
        share = ((times - self.times[before]) / np.diff(self.times)[before]).clip(0, 1)[:, None]
        first, second = self.values[before], self.values[before + 1]
        if not self.is_rotation:
            return np.asarray(first + share * (second - first))
        cosine = (first * second).sum(axis=1, keepdims=True)
        angle = np.arccos(abs(cosine).clip(0, 1)).clip(1e-6)
        nearer = np.where(cosine < 0, -second, second)
        return np.asarray((np.sin((1 - share) * angle) * first + np.sin(share * angle) * nearer) / np.sin(angle))


class Motion:
    def __init__(self, model: Model, wanted: str | None, warn: Warn) -> None:
        """`wanted` is an animation's name or number. Without it, all play that no earlier one is in the way of."""
        self._model = model
        self._tracks: dict[tuple[int, str], Track] = {}
        named = [(each.name or str(number), number, each) for number, each in enumerate(model.gltf.animations)]
        chosen = [(name, each) for name, number, each in named if wanted in (None, name, str(number))]
        if wanted is not None and not chosen:
            raise BadModel(f"it has no animation {wanted}, but {', '.join(name for name, _, _ in named) or 'none'}")
        left_out = [name for name, animation in chosen if not self._add(animation)]
        if left_out:
            warn(f"these animations move what an earlier one does, so they are left out: {', '.join(left_out)}")

    @property
    def times(self) -> np.ndarray:
        return shared_times(list(self._tracks.values()))

    def moves(self, node: int) -> bool:
        return any((node, part) in self._tracks for part in TRANSFORM_PARTS)

    def transform(self, index: int) -> list[Track]:
        """Translation, rotation and scale."""
        node = self._model.gltf.nodes[index]
        rest = [node.translation, node.rotation, node.scale]
        if node.matrix:
            translation, rotation, scale = UsdSkel.DecomposeTransform(Gf.Matrix4d(*node.matrix))
            rest = [list(translation), [*rotation.imaginary, rotation.real], list(scale)]
        return [
            self._tracks.get((index, part)) or _track(np.empty(0), np.array([value or default], float), part)
            for (part, default), value in zip(TRANSFORM_PARTS.items(), rest, strict=True)
        ]

    def weights(self, index: int, rest: list[float]) -> Track:
        track = self._tracks.get((index, "weights")) or Track(np.empty(0), np.array([rest], float))
        if track.values.shape[1] != len(rest):
            raise BadModel(f"the animation of node {index} does not have a weight for each morph target")
        return track

    def _add(self, animation: Any) -> bool:
        samplers = {
            (channel.target.node, channel.target.path): item(animation.samplers, channel.sampler, "sampler")
            for channel in animation.channels
            if channel.target.node is not None and channel.target.path in (*TRANSFORM_PARTS, "weights")
        }
        if not samplers.keys().isdisjoint(self._tracks):
            return False
        self._tracks |= {target: _read_track(self._model, sampler, target[1]) for target, sampler in samplers.items()}
        return True


def shared_times(tracks: list[Track]) -> np.ndarray:
    return np.unique(np.concatenate([np.empty(0), *(track.times for track in tracks)]))


def _read_track(model: Model, sampler: Any, part: str) -> Track:
    seconds = read_floats(model, sampler.input, 1)[:, 0].astype(float)
    if not seconds.size or (np.diff(seconds) < 0).any():
        raise BadModel(f"the times in accessor {sampler.input} are missing or out of order")
    per_key = 3 if sampler.interpolation == "CUBICSPLINE" else 1
    rows = None if part == "weights" else per_key * len(seconds)
    values = read_floats(model, sampler.output, len(TRANSFORM_PARTS.get(part, (0,))), rows=rows)
    times, keys = (seconds * TIME_CODES_PER_SECOND).round(_DECIMALS), values.reshape(len(seconds), per_key, -1)
    if per_key == 3:
        return _track(*_sampled_spline(times, keys), part)
    if sampler.interpolation == "STEP":
        held = np.maximum(times[1:] - _STEP_LEAD, times[:-1])
        return _track(np.concatenate([times, held]), np.concatenate([keys[:, 0], keys[:-1, 0]]), part)
    return _track(times, keys[:, 0], part)


def _sampled_spline(times: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cubic Hermite. Each key is a tangent in, a value and a tangent out, with tangents per second."""
    lengths = np.diff(times)
    counts = np.ceil(lengths * _SAMPLES_PER_FRAME).clip(1, _MOST_SAMPLES_BETWEEN_KEYS).astype(int)
    span, place = run_members(counts)
    t = (place / counts[span])[:, None]
    start, end, seconds = keys[span], keys[span + 1], lengths[span, None] / TIME_CODES_PER_SECOND
    eased = start[:, 1] + t * t * (3 - 2 * t) * (end[:, 1] - start[:, 1])
    values = eased + seconds * t * (1 - t) * ((1 - t) * start[:, 2] - t * end[:, 0])
    sampled_times = (times[span] + t[:, 0] * lengths[span]).round(_DECIMALS)
    return np.append(sampled_times, times[-1]), np.concatenate([values, keys[-1:, 1]])


def _track(times: np.ndarray, values: np.ndarray, part: str) -> Track:
    if times.size:
        times, firsts = np.unique(times, return_index=True)
        values = values[firsts].astype(float)
    if part != "rotation":
        return Track(times, values)
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    return Track(times, np.where(lengths > 0, values / lengths.clip(1e-30), TRANSFORM_PARTS[part]), is_rotation=True)
