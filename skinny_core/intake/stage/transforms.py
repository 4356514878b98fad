"""Transforms over the shutter."""

import math
from typing import NamedTuple

import numpy as np
from pxr import Gf, UsdGeom

from skinny_core.intake.motion import keys_for_turning
from skinny_core.intake.records import Samples
from skinny_core.intake.stage.tracking import Prim

_IDENTITY = Gf.Matrix4d(1)
UNMOVED: Samples = ((0.0, _IDENTITY),)
_GLIMPSE = 1 / 64
"""A part of the shutter that is short enough to show how fast a thing turns."""


class Local(NamedTuple):
    matrix: Gf.Matrix4d | None
    """None when it varies with time."""
    resets: bool
    xformable: UsdGeom.Xformable | None = None

    def at(self, prim: Prim, offset: float) -> Gf.Matrix4d:
        if self.xformable is None:
            return self.matrix
        return self.xformable.GetLocalTransformation(prim.tracker.moment.code_at(offset))


_NO_OPS = Local(_IDENTITY, False)


def local_transform(prim: Prim) -> Local:
    local: Local | None = prim.local
    if local is None:
        local = _NO_OPS
        if prim.schema.xformable and "xformOpOrder" in prim.names:
            xformable = UsdGeom.Xformable(prim.usd)
            resets = xformable.GetResetXformStack()
            if xformable.TransformMightBeTimeVarying():
                local = Local(None, resets, xformable)
            else:
                local = Local(xformable.GetLocalTransformation(prim.tracker.moment.code), resets)
        prim.local = local
    return local


def placed(prim: Prim, parent: Samples, top: Prim) -> Samples:
    """The prim's transform in the space of its ancestor `top`, given its parent's."""
    local = local_transform(prim)
    if local is _NO_OPS:
        return parent
    if local.resets:
        parent = UNMOVED
    if local.xformable is None:
        if parent is UNMOVED:
            return ((0.0, local.matrix),)
        return tuple([(offset, local.matrix * matrix) for offset, matrix in parent])
    offsets = _offsets(prim, local)
    if len(parent) == 1:
        return tuple([(offset, local.at(prim, offset) * parent[0][1]) for offset in offsets])
    offsets = sorted({*offsets, *(offset for offset, _ in parent)})
    return tuple([(offset, transform_at(prim, top, offset)) for offset in offsets])


def transform_at(prim: Prim, top: Prim, offset: float) -> Gf.Matrix4d:
    matrix = _IDENTITY
    while prim is not top and prim.parent:
        local = local_transform(prim)
        matrix = matrix * local.at(prim, offset)
        if local.resets:
            break
        prim = prim.parent
    return matrix


def world_transform(prim: Prim) -> Samples:
    """In the stage's space, for a reader other than the walk. It watches all that this depends on."""
    tracker, samples = prim.tracker, UNMOVED
    for ancestor in reversed(list(prim.lineage())):
        if local_transform(ancestor).xformable is not None:
            tracker.note_varying()
        samples = placed(ancestor, samples, tracker.root)
    return samples


def _offsets(prim: Prim, local: Local) -> list[float]:
    """USD interpolates angles, so a propeller may turn many times between two samples."""
    assert local.xformable is not None
    moment = prim.tracker.moment
    offsets = moment.offsets(local.xformable.GetTimeSamplesInInterval)
    if not moment.blurs:
        return offsets
    start, end = moment.shutter
    glimpse = (end - start) * _GLIMPSE
    before, after = local.at(prim, start), local.at(prim, start + glimpse)
    cosine = min(Gf.Dot(before.GetRow3(axis).GetNormalized(), after.GetRow3(axis).GetNormalized()) for axis in range(3))
    if not 0 < cosine < 1 - 1e-12:
        return offsets
    even = np.linspace(start, end, keys_for_turning(math.acos(cosine) / glimpse, moment.shutter))
    return sorted({*offsets, *even.tolist()})
