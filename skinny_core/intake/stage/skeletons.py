"""The inputs of UsdSkel deformation, as UsdSkelImaging's two computations name and lay them out."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from pxr import Gf, UsdSkel, Vt

from skinny_core.intake.records import Fields, Samples
from skinny_core.intake.stage.inherited import Rig
from skinny_core.intake.stage.tracking import Prim, Tracker
from skinny_core.intake.stage.transforms import world_transform
from skinny_core.scene.problems import BadPrim, Warn

_JOINTS, _WEIGHTS = "primvars:skel:jointIndices", "primvars:skel:jointWeights"


class _Binding(NamedTuple):
    """What a skinned prim has that does not follow the animation."""

    inputs: Mapping[str, Any]
    dual_quaternions: bool
    joint_order: Vt.TokenArray | None
    shape_order: Vt.TokenArray
    shapes: UsdSkel.BlendShapeQuery | None
    fault: str = ""


def skinning_fields(prim: Prim, rig: Rig, warn: Warn) -> Fields | None:
    """None for a prim that no skeleton deforms."""
    tracker = prim.tracker
    if not rig.skeleton or not (_JOINTS in dict(rig.holders) or "skel:blendShapeTargets" in prim.names):
        return None
    try:
        query = tracker.derive(_skeleton_query, rig.skeleton)
        if query is None:
            raise BadPrim(f"{rig.skeleton} is not a sound Skeleton")
        binding = tracker.derive(_binding, prim.path, rig.holders)
        if binding.fault:
            raise BadPrim(binding.fault)
        pose = {
            "skelLocalToWorld": world_transform(tracker.prim(rig.skeleton)),
            "primWorldToLocal": tuple((offset, matrix.GetInverse()) for offset, matrix in world_transform(prim)),
            "blendShapeWeights": _sub_shape_weights(tracker, query.GetAnimQuery(), binding),
        }
        if binding.inputs["numInfluencesPerComponent"]:
            order = None if binding.joint_order is None else tuple(binding.joint_order)
            joints = tracker.derive(_joint_pose, rig.skeleton, order, binding.dual_quaternions)
            if joints is None:
                raise BadPrim(f"the bind, rest or animated transforms of {rig.skeleton} do not match its joints")
            pose |= joints
    except BadPrim as fault:
        warn(f"{fault}, so it is not deformed")
        return None
    return {"skin": {**binding.inputs, "restPoints": prim.get("points")}, "pose": pose}


def _skeleton_query(tracker: Tracker, path: str) -> UsdSkel.SkeletonQuery | None:
    skeleton = tracker.prim(path)
    if skeleton.schema.base is not UsdSkel.Skeleton:
        return None
    for ancestor in skeleton.lineage():
        for animation in ancestor.targets("skel:animationSource"):
            tracker.prim(animation)
    return UsdSkel.Cache().GetSkelQuery(UsdSkel.Skeleton(skeleton.usd)) or None


def _binding(tracker: Tracker, path: str, holders: tuple[tuple[str, str], ...]) -> _Binding:
    prim = tracker.prim(path)
    holder_of = {name: tracker.prim(holder) for name, holder in holders}
    values = {name: holder.get(name) for name, holder in holder_of.items()}
    inputs: dict[str, Any] = {
        "geomBindXform": values.get("primvars:skel:geomBindTransform", Gf.Matrix4d(1)),
        "influences": np.empty((0, 2), np.float32),
        "numInfluencesPerComponent": 0,
        "hasConstantInfluences": False,
    }
    shape_order, shapes, fault = prim.get("skel:blendShapes") or Vt.TokenArray(), None, ""
    try:
        if _JOINTS in values:
            inputs |= _influences(holder_of, values)
        targets = [tracker.prim(target) for target in prim.targets("skel:blendShapeTargets")]
        if len(targets) != len(shape_order):
            raise BadPrim(f"it has {len(shape_order)} blend shape names for {len(targets)} targets")
        if targets:
            shapes = UsdSkel.BlendShapeQuery(UsdSkel.BindingAPI(prim.usd))
            inputs |= _packed_shapes(shapes, len(prim.get("points") or ()))
    except BadPrim as error:
        fault = str(error)
    dual_quaternions = values.get("primvars:skel:skinningMethod") == "dualQuaternion"
    return _Binding(inputs, dual_quaternions, values.get("skel:joints"), shape_order, shapes, fault)


def _influences(holder_of: Mapping[str, Prim], values: Mapping[str, Any]) -> dict[str, Any]:
    joints, weights = (_flattened(values.get(name), values.get(f"{name}:indices")) for name in (_JOINTS, _WEIGHTS))
    if len(joints) != len(weights):
        raise BadPrim(f"it has {len(joints)} joint indices for {len(weights)} weights")
    declaration = holder_of[_JOINTS].usd.GetAttribute(_JOINTS)
    return {
        "influences": np.column_stack([joints, weights]).astype(np.float32),
        "numInfluencesPerComponent": declaration.GetMetadata("elementSize") or 1,
        "hasConstantInfluences": declaration.GetMetadata("interpolation") in (None, "constant"),
    }


def _flattened(values: Any, indices: Any) -> np.ndarray:
    array = np.ravel(() if values is None else values)
    return array.take(indices, mode="clip") if indices and array.size else array


def _packed_shapes(shapes: UsdSkel.BlendShapeQuery, point_count: int) -> dict[str, Any]:
    """Offsets with their sub-shape's number, sorted by point, and each point's range of them."""
    point_indices = shapes.ComputeBlendShapePointIndices()
    points, entries = [np.empty(0, np.int32)], [np.empty((0, 4), np.float32)]
    for number, offsets in enumerate(shapes.ComputeSubShapePointOffsets()):
        if not offsets:
            continue
        chosen = np.asarray(point_indices[shapes.GetBlendShapeIndex(number)] or np.arange(point_count), np.int32)
        if len(chosen) != len(offsets) or not 0 <= chosen.min() <= chosen.max() < point_count:
            shape = shapes.GetBlendShape(shapes.GetBlendShapeIndex(number)).GetPath()
            raise BadPrim(f"the offsets of {shape} do not match its points")
        moves = np.asarray(offsets).any(axis=1)
        points.append(chosen[moves])
        entries.append(np.column_stack([np.asarray(offsets)[moves], np.full(moves.sum(), number, np.float32)]))
    point_of_entry = np.concatenate(points)
    counts = np.bincount(point_of_entry, minlength=point_count)
    ends = np.cumsum(counts)
    return {
        "blendShapeOffsets": np.concatenate(entries)[np.argsort(point_of_entry, kind="stable")],
        "blendShapeOffsetRanges": np.column_stack([ends - counts, ends]).astype(np.int32),
    }


def _sub_shape_weights(tracker: Tracker, animation: UsdSkel.AnimQuery, binding: _Binding) -> Samples:
    if binding.shapes is None:
        return ((0.0, np.empty(0, np.float32)),)
    offsets = [0.0]
    if animation and animation.BlendShapeWeightsMightBeTimeVarying():
        tracker.note_varying()
        offsets = tracker.moment.offsets(animation.GetBlendShapeWeightTimeSamplesInInterval)
    samples = []
    for offset in offsets:
        animated = animation.ComputeBlendShapeWeights(tracker.moment.code_at(offset)) if animation else None
        by_name = dict(zip(animation.GetBlendShapeOrder(), animated, strict=False)) if animated else {}
        weights = Vt.FloatArray([by_name.get(name, 0.0) for name in binding.shape_order])
        active, _, numbers = binding.shapes.ComputeSubShapeWeights(weights)
        every = np.zeros(binding.shapes.GetNumSubShapes(), np.float32)
        every[np.asarray(numbers, np.intp)] = active
        samples.append((offset, every))
    return tuple(samples)


def _joint_pose(
    tracker: Tracker, skeleton: str, order: tuple[str, ...] | None, dual_quaternions: bool
) -> dict[str, Samples] | None:
    """In the skinned prim's own order of joints, where it has one."""
    query: UsdSkel.SkeletonQuery = tracker.derive(_skeleton_query, skeleton)
    animation, offsets = query.GetAnimQuery(), [0.0]
    if animation and animation.JointTransformsMightBeTimeVarying():
        tracker.note_varying()
        offsets = tracker.moment.offsets(animation.GetJointTransformTimeSamplesInInterval)
    poses = [query.ComputeSkinningTransforms(tracker.moment.code_at(offset)) for offset in offsets]
    if not all(poses):
        return None
    if order is not None:
        mapper = UsdSkel.AnimMapper(query.GetJointOrder(), Vt.TokenArray(order))
        poses = [mapper.RemapTransforms(pose, Vt.Matrix4dArray()) for pose in poses]
    inputs = {"skinningXforms": poses}
    if dual_quaternions:
        rigid, stretches = zip(*map(_split_joints, poses), strict=True)
        inputs |= {"skinningDualQuats": list(rigid), "skinningScaleXforms": list(stretches)}
    return {name: tuple(zip(offsets, values, strict=True)) for name, values in inputs.items()}


def _split_joints(transforms: Vt.Matrix4dArray) -> tuple[np.ndarray, np.ndarray]:
    """Each joint as a dual quaternion, in two rows of x, y, z, w, and the 3x3 stretch that comes before it."""
    quaternions, stretches = [], []
    for transform in transforms:
        regular, _, _, turn, translation, _ = transform.Factor()
        turn = turn.GetOrthonormalized(False) if regular else Gf.Matrix4d(1)
        rigid = Gf.DualQuatd(turn.ExtractRotationQuat(), translation)
        quaternions += [(*part.imaginary, part.real) for part in (rigid.real, rigid.dual)]
        stretches.append((transform * turn.GetTranspose()).ExtractRotationMatrix())
    return np.array(quaternions, np.float32), np.array(stretches, np.float32)
