"""A small skinned quad that uses most of UsdSkel."""

from pxr import Gf, UsdSkel
from stages import add_prim, add_quad


def add_rig(stage, path, *, rigid=False, method="classicLinear"):
    add_prim(stage, path, "SkelRoot", at=(0, 0, 1))
    rest = [Gf.Matrix4d(1), Gf.Matrix4d().SetTranslate((1, 0, 0))]
    joints = ["a", "a/b"]
    skeleton = add_prim(
        stage, f"{path}/Skeleton", "Skeleton", at=(0, 2, 0), joints=joints, bindTransforms=rest, restTransforms=rest
    )
    add_prim(
        stage,
        f"{path}/Walk",
        "SkelAnimation",
        joints=joints,
        translations={0: [(0, 0, 0), (1, 0, 0)], 4: [(0, 1, 0), (2, 0, 0)]},
        rotations=[Gf.Quatf(Gf.Rotation((0, 1, 1), angle).GetQuat()) for angle in (20, 100)],
        scales=[(1, 1, 1), (1, 2, 1)],
        blendShapes=["other", "smile"],
        blendShapeWeights={0: [9, 0], 4: [9, 1]},
    )
    smile = add_prim(stage, f"{path}/Smile", "BlendShape", offsets=[(0, 0, 1), (1, 0, 0)], pointIndices=[3, 1])
    halfway = UsdSkel.BlendShape(smile).CreateInbetween("halfway")
    halfway.SetWeight(0.5)
    halfway.SetOffsets([(0, 1, 0), (0, 2, 0)])
    root = UsdSkel.BindingAPI.Apply(stage.GetPrimAtPath(path))
    root.CreateSkeletonRel().SetTargets([skeleton.GetPath()])
    root.CreateAnimationSourceRel().SetTargets([f"{path}/Walk"])
    skin = UsdSkel.BindingAPI.Apply(add_quad(stage, f"{path}/Skin", at=(3, 0, 0)))
    skin.CreateJointsAttr(["a/b", "a"])
    skin.CreateJointIndicesPrimvar(rigid, 2).Set([0, 1] * (1 if rigid else 4))
    skin.CreateJointWeightsPrimvar(rigid, 2).Set([0.75, 0.25] if rigid else [1, 0, 0, 1, 0.5, 0.5, 0.25, 0.75])
    skin.CreateGeomBindTransformAttr(Gf.Matrix4d().SetTranslate((0.5, 0, 0)))
    skin.CreateSkinningMethodAttr(method)
    skin.CreateBlendShapesAttr(["smile"])
    skin.CreateBlendShapeTargetsRel().SetTargets([smile.GetPath()])
    return skin.GetPrim()
