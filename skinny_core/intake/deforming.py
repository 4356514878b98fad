"""Skinning on the CPU by USD's own code: what the device's skinning must agree with."""

from typing import NamedTuple

import numpy as np
from pxr import Usd, UsdGeom, UsdSkel, Vt

from skinny_core.intake.stage.moment import Time, time_code
from skinny_core.scene.arrays import Floats, run_members, run_starts, unit_vectors
from skinny_core.scene.problems import BadPrim


class DeformedMesh(NamedTuple):
    points: Floats
    """(points, 3), in the mesh's own space."""
    normals: Floats
    """(points, 3): each the area-weighted mean over the faces around it."""


def deform_skinned_mesh(prim: Usd.Prim, time: Time) -> DeformedMesh:
    """Blend shapes, then joints."""
    code, cache, root = time_code(time), UsdSkel.Cache(), UsdSkel.Root.Find(prim)
    binding, mesh = UsdSkel.BindingAPI(prim), UsdGeom.Mesh(prim)
    if root:
        cache.Populate(root, Usd.TraverseInstanceProxies())
    skeleton, skinning = binding.GetInheritedSkeleton(), cache.GetSkinningQuery(prim)
    if not (skeleton and skinning and (posed := cache.GetSkelQuery(skeleton))):
        raise BadPrim("it is not bound to a skeleton under a SkelRoot")
    points = Vt.Vec3fArray(mesh.GetPointsAttr().Get(code))

    if skinning.HasBlendShapes() and (animation := posed.GetAnimQuery()):
        weights = UsdSkel.AnimMapper(animation.GetBlendShapeOrder(), skinning.GetBlendShapeOrder()).Remap(
            animation.ComputeBlendShapeWeights(code) or Vt.FloatArray()
        )
        shapes = UsdSkel.BlendShapeQuery(binding)
        sub_shapes = shapes.ComputeSubShapeWeights(weights)
        offsets = shapes.ComputeBlendShapePointIndices(), shapes.ComputeSubShapePointOffsets()
        if not shapes.ComputeDeformedPoints(*sub_shapes, *offsets, points):
            raise BadPrim("USD cannot apply its blend shapes")

    object_from_skeleton = np.eye(4)
    if skinning.HasJointInfluences():
        joints = posed.ComputeSkinningTransforms(code)
        if not joints or not skinning.ComputeSkinnedPoints(joints, points, code):
            raise BadPrim("USD cannot skin it")
        to_world = UsdGeom.XformCache(code).GetLocalToWorldTransform
        object_from_skeleton = np.array(to_world(skeleton.GetPrim()) * to_world(prim).GetInverse()).T
    placed = (np.asarray(points) @ object_from_skeleton[:3, :3].T + object_from_skeleton[:3, 3]).astype(np.float32)
    return DeformedMesh(placed, _smooth_normals(mesh, placed, code))


def _smooth_normals(mesh: UsdGeom.Mesh, points: Floats, time: Usd.TimeCode) -> Floats:
    counts = np.asarray(mesh.GetFaceVertexCountsAttr().Get(time) or (), np.int32)
    corners = np.asarray(mesh.GetFaceVertexIndicesAttr().Get(time) or (), np.int32)
    face, place = run_members(counts)
    first = run_starts(counts)[face]
    spokes = points[corners] - points[corners[first]]
    areas, normals = np.zeros((len(counts), 3), np.float32), np.zeros_like(points)
    np.add.at(areas, face, np.cross(spokes, spokes[first + (place + 1) % counts[face]]))
    np.add.at(normals, corners, areas[face])
    return unit_vectors(-normals if mesh.GetOrientationAttr().Get() == "leftHanded" else normals)
