"""Skins and morph targets as UsdSkel skeletons, animations and blend shapes."""

from collections.abc import Callable, Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np
from pxr import Gf, Usd, UsdSkel, Vt

from skinny_core.gltf.accessors import read_floats
from skinny_core.gltf.animation import TRANSFORM_PARTS, Motion, Track, shared_times
from skinny_core.gltf.model import BadModel, Model, item
from skinny_core.gltf.names import Namer, legal_name
from skinny_core.gltf.primitives import Drawn, attributes_of


class Rig:
    """One skeleton with its animation. A mesh that only morphs has one with a single joint at rest."""

    def __init__(self, model: Model, parent: Usd.Prim, name: str | None, namer: Namer) -> None:
        self._model, self._namer = model, namer
        self._skeleton = UsdSkel.Skeleton(namer.define(parent, name, "Skeleton"))
        self._animation = UsdSkel.Animation(namer.define(self._skeleton.GetPrim(), None, "SkelAnimation"))
        UsdSkel.BindingAPI.Apply(self._skeleton.GetPrim()).CreateAnimationSourceRel().AddTarget(
            self._animation.GetPath()
        )
        self._joints = {"root": [Track(np.empty(0), np.array([rest], float)) for rest in TRANSFORM_PARTS.values()]}
        self._binds = np.eye(4)[None]
        self._joint_of_skin_joint: np.ndarray | None = None
        self._shapes: list[str] = []
        self._weights: list[Track] = []

    def take_skin(self, skin: Any, parents: Mapping[int, int], motion: Motion) -> None:
        """The joints' ancestors become joints too, so that the skeleton can stand at the origin."""
        paths: dict[int, str] = {}
        for joint in skin.joints:
            lineage = [joint]
            while lineage[-1] in parents and lineage[-1] not in paths:
                lineage.append(parents[lineage[-1]])
            for index in reversed(lineage):
                name = f"{legal_name(item(self._model.gltf.nodes, index, 'node').name or 'joint')}_{index}"
                paths.setdefault(index, f"{paths[parents[index]]}/{name}" if index in parents else name)
        numbers = {index: number for number, index in enumerate(paths)}
        self._joints = {path: motion.transform(index) for index, path in paths.items()}
        self._joint_of_skin_joint = np.array([numbers[joint] for joint in skin.joints], np.int32)
        self._binds = np.tile(np.eye(4), (len(paths), 1, 1))
        if skin.inverseBindMatrices is not None:
            # glTF stores columns, which are the rows of USD's matrices.
            inverses = read_floats(self._model, skin.inverseBindMatrices, 16)[: len(skin.joints)]
            self._binds[self._joint_of_skin_joint] = np.linalg.pinv(inverses.reshape(-1, 4, 4).astype(float))

    def add_weights(self, names: list[str], weights: Track) -> list[str]:
        """Returns the names of the new channels, which differ from those of the rig's other meshes."""
        channels = [f"{legal_name(name)}_{len(self._shapes) + number}" for number, name in enumerate(names)]
        self._shapes += channels
        self._weights.append(weights)
        return channels

    def bind(self, drawn: Drawn, primitive: Any, channels: list[str]) -> None:
        binding = UsdSkel.BindingAPI.Apply(drawn.prim)
        binding.CreateSkeletonRel().AddTarget(self._skeleton.GetPath())
        binding.CreateGeomBindTransformAttr(Gf.Matrix4d(1))
        joints, weights = self._influences(drawn, attributes_of(primitive))
        rigid = self._joint_of_skin_joint is None
        binding.CreateJointIndicesPrimvar(rigid, joints.shape[1]).Set(joints.ravel())
        binding.CreateJointWeightsPrimvar(rigid, joints.shape[1]).Set(weights.ravel())
        shapes = dict(zip(channels, primitive.targets or (), strict=False))
        if shapes:
            binding.CreateBlendShapesAttr(list(shapes))
            targets = [self._write_shape(drawn, name, target) for name, target in shapes.items()]
            binding.CreateBlendShapeTargetsRel().SetTargets(targets)

    def finish(self) -> None:
        skeleton, animation = self._skeleton, self._animation
        skeleton.CreateJointsAttr(list(self._joints))
        animation.CreateJointsAttr(list(self._joints))
        skeleton.CreateBindTransformsAttr(Vt.Matrix4dArray.FromNumpy(self._binds))
        attributes = animation.CreateTranslationsAttr(), animation.CreateRotationsAttr(), animation.CreateScalesAttr()
        for part, (attribute, convert) in enumerate(zip(attributes, (_vectors, _quaternions, _halves), strict=True)):
            _write_samples(attribute, [tracks[part] for tracks in self._joints.values()], convert)
        skeleton.CreateRestTransformsAttr(UsdSkel.MakeTransforms(*(attribute.Get() for attribute in attributes)))
        if self._shapes:
            animation.CreateBlendShapesAttr(self._shapes)
            _write_samples(animation.CreateBlendShapeWeightsAttr(), self._weights, Vt.FloatArray.FromNumpy)

    def _influences(self, drawn: Drawn, attributes: Mapping[str, int]) -> tuple[np.ndarray, np.ndarray]:
        if self._joint_of_skin_joint is None:
            return np.zeros((1, 1), np.int32), np.ones((1, 1), np.float32)
        sets = list(takewhile(lambda number: f"JOINTS_{number}" in attributes, count()))
        joints = np.hstack([drawn.vertices.indices(attributes[f"JOINTS_{number}"], 4) for number in sets])
        weights = np.hstack([drawn.vertices.floats(attributes[f"WEIGHTS_{number}"], 4) for number in sets])
        joints[weights == 0] = 0
        if joints.max() >= len(self._joint_of_skin_joint):
            raise BadModel(f"a vertex follows joint {joints.max()}, which its skin does not have")
        weights /= weights.sum(axis=1, keepdims=True).clip(1e-30)
        return self._joint_of_skin_joint[joints], weights

    def _write_shape(self, drawn: Drawn, name: str, target: Any) -> Any:
        shape = UsdSkel.BlendShape(self._namer.define(drawn.prim, name, "BlendShape"))
        accessors = target if isinstance(target, dict) else vars(target)
        shape.CreateOffsetsAttr().Set(np.zeros((len(drawn.vertices.used), 3), np.float32))
        for key, create in (("POSITION", shape.CreateOffsetsAttr), ("NORMAL", shape.CreateNormalOffsetsAttr)):
            if accessors.get(key) is not None:
                create().Set(drawn.vertices.floats(accessors[key], 3))
        return shape.GetPath()


def _write_samples(attribute: Usd.Attribute, tracks: list[Track], convert: Callable[[np.ndarray], Any]) -> None:
    """Each sample holds all the tracks' numbers. The first is the default too."""
    times = shared_times(tracks)
    samples = np.hstack([track.at(times if times.size else np.zeros(1)) for track in tracks]).astype(np.float32)
    attribute.Set(convert(samples[0]))
    for time, sample in zip(times.tolist(), samples, strict=False):
        attribute.Set(convert(sample), time)


def _vectors(numbers: np.ndarray) -> Any:
    return Vt.Vec3fArray.FromNumpy(numbers.reshape(-1, 3))


def _quaternions(numbers: np.ndarray) -> Any:
    """In memory USD too has the real part last."""
    return Vt.QuatfArray.FromNumpy(numbers.reshape(-1, 4))


def _halves(numbers: np.ndarray) -> Any:
    return Vt.Vec3hArray.FromNumpy(numbers.reshape(-1, 3).astype(np.float16))
