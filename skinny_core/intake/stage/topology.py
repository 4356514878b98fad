"""The topology of meshes and curves. Like Hydra, it shows NURBS and Hermite curves by their control points."""

import numpy as np
from numpy.typing import ArrayLike
from pxr import UsdGeom, Vt

from skinny_core.intake.records import Fields, TopologyRecord
from skinny_core.intake.stage.bindings import Bindings, bound_material, own_bindings
from skinny_core.intake.stage.tracking import Prim

_FACES = ("faceVertexCounts", "faceVertexIndices", "holeIndices", "orientation", "subdivisionScheme")
_CURVES = ("curveVertexCounts", "type", "basis", "wrap")
_SUBDIVISION = (
    "interpolateBoundary",
    "faceVaryingLinearInterpolation",
    "triangleSubdivisionRule",
    "cornerIndices",
    "cornerSharpnesses",
    "creaseIndices",
    "creaseLengths",
    "creaseSharpnesses",
)


def mesh_fields(prim: Prim, bindings: Bindings) -> Fields:
    if prim.schema.base is not UsdGeom.Mesh:
        faces = _tet_surface(prim) if prim.schema.base is UsdGeom.TetMesh else _control_net(prim)
        topology = TopologyRecord(
            faceVertexCounts=np.full(len(faces), faces.shape[1], np.int32),
            faceVertexIndices=faces.ravel(),
            orientation=prim.get("orientation"),
            subdivisionScheme="none" if prim.schema.base is UsdGeom.TetMesh else "catmullClark",
        )
        return {"topology": topology, "refine_level": None}
    topology = {name: value for name in _FACES if (value := prim.get(name)) is not None}  # type: ignore[assignment]
    topology["subsets"] = _subsets(prim, bindings)
    subdivided = topology["subdivisionScheme"] != "none"
    subdivision = {name: prim.get(name) for name in _SUBDIVISION} if subdivided else {}
    return {"topology": topology, "subdivision": subdivision, "refine_level": None}


def curves_topology(prim: Prim) -> TopologyRecord:
    linear = TopologyRecord(type="linear", basis="bezier", wrap="nonperiodic")
    return linear | {name: value for name in _CURVES if (value := prim.get(name)) is not None}  # type: ignore[return-value]


def _subsets(mesh: Prim, bindings: Bindings) -> tuple[tuple[ArrayLike, str], ...]:
    subsets = []
    for child in mesh.children():
        if child.schema.base is UsdGeom.Subset and child.get("elementType") == "face":
            own = own_bindings(child)
            material = bound_material(own + bindings, child.path)
            # A subset that binds nothing, of another family say, must not cover one that does.
            if own or material != bound_material(bindings, mesh.path):
                subsets.append((child.get("indices"), material))
    return tuple(subsets)


def _tet_surface(prim: Prim) -> np.ndarray:
    faces = prim.get_as("surfaceFaceVertexIndices", Vt.Vec3iArray)
    if not faces and prim.get_as("tetVertexIndices", Vt.Vec4iArray):
        faces = UsdGeom.TetMesh.ComputeSurfaceFaces(UsdGeom.TetMesh(prim.usd), prim.tracker.moment.code)
    return np.asarray(faces or (), np.int32).reshape(-1, 3)


def _control_net(prim: Prim) -> np.ndarray:
    across, up = prim.get_as("uVertexCount", int) or 0, prim.get_as("vVertexCount", int) or 0
    if min(across, up) < 2 or across * up != len(prim.get_as("points", Vt.Vec3fArray) or ()):
        return np.empty((0, 4), np.int32)
    grid = np.arange(across * up, dtype=np.int32).reshape(up, across)
    return np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=-1).reshape(-1, 4)
