"""EXT_mesh_gpu_instancing, which repeats a node's mesh, as a point instancer."""

from collections.abc import Mapping

import numpy as np
from pxr import Usd, UsdGeom, Vt

from skinny_core.gltf.accessors import read_floats
from skinny_core.gltf.model import Model, item
from skinny_core.gltf.names import Namer


def write_instancer(model: Model, accessors: Mapping[str, int], parent: Usd.Prim, namer: Namer) -> Usd.Prim:
    """Returns its prototype, which is still empty."""
    count = item(model.gltf.accessors, next(iter(accessors.values())), "accessor").count

    def read(name: str, width: int) -> np.ndarray | None:
        return read_floats(model, accessors[name], width, rows=count) if name in accessors else None

    positions, rotations, scales = read("TRANSLATION", 3), read("ROTATION", 4), read("SCALE", 3)
    if positions is None and rotations is None and scales is None:
        return parent
    instancer = UsdGeom.PointInstancer(namer.define(parent, None, "PointInstancer"))
    instancer.CreateProtoIndicesAttr().Set(np.zeros(count, np.int32))
    instancer.CreatePositionsAttr().Set(np.zeros((count, 3), np.float32) if positions is None else positions)
    if rotations is not None:
        instancer.CreateOrientationsfAttr(Vt.QuatfArray.FromNumpy(rotations))
    if scales is not None:
        instancer.CreateScalesAttr().Set(scales)
    prototype = namer.define(instancer.GetPrim(), "Prototype", "Xform")
    instancer.CreatePrototypesRel().AddTarget(prototype.GetPath())
    return prototype
