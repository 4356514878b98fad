"""From a Wavefront OBJ file to a USD file. Assimp reads its geometry."""

import os
import re
import tempfile
from pathlib import Path
from typing import Any

import assimp_py
import numpy as np
from pxr import Sdf, Usd, UsdGeom, UsdShade, Vt

from skinny_core.gltf.materials import write_material
from skinny_core.gltf.model import BadModel
from skinny_core.gltf.names import Namer, legal_name
from skinny_core.gltf.writing import choose_output, write_output
from skinny_core.importers.mtl import MaterialLibrary, read_text
from skinny_core.scene.images import linear_from_srgb
from skinny_core.scene.problems import Problem, Report, SkinnyError, Warn, one_line

# Assimp would open any file that a library's name leads to, and its bindings take neither lines nor points.
_OWN_STATEMENTS = re.compile(r"\n(mtllib|usemtl|s|l|p|curv|surf)(?![^ \t\n])([^\n]*)")
_NOT_FACES = {"l": "lines", "p": "points", "curv": "curves", "surf": "free-form surfaces"}
_INDENT = re.compile(r"\n[ \t]+")
_NO_MATERIAL = "none"


def import_obj(
    source: Path,
    output: str | os.PathLike[str] | None,
    overwrite: bool,
    root: str | os.PathLike[str] | None,
    search_path: str,
    report: Report,
) -> Path:
    target, warnings = choose_output(source, output, overwrite), list[str]()
    library = MaterialLibrary(
        source, Path(root or source.parent), search_path, legal_name(target.stem), warnings.append
    )
    try:
        scene, names = _read(source, library, warnings.append)
        stage = _stage_of(scene, source.stem, names, library)
    except (BadModel, OSError) as fault:
        raise SkinnyError(f"cannot import {source}: {fault}") from None
    write_output(stage.GetRootLayer(), library.images, target, overwrite)
    for message in dict.fromkeys(warnings):
        report(Problem(str(source), message))
    return target


def _read(source: Path, library: MaterialLibrary, warn: Warn) -> tuple[Any, dict[str, str]]:
    """Assimp's scene, and the file's name for each of its materials."""
    aliases: dict[str, str] = {}
    smoothing_groups = set()

    def take(statement: re.Match[str]) -> str:
        keyword, rest = statement[1], statement[2].strip()
        if keyword == "usemtl":
            return f"\nusemtl {aliases.setdefault(rest, f'material{len(aliases)}')}"
        if keyword == "mtllib":
            library.read(rest)
        elif keyword == "s":
            smoothing_groups.add(rest.lower().replace("off", "0"))
        else:
            warn(f"its {_NOT_FACES[keyword]} are left out")
        return "\n"

    text = _OWN_STATEMENTS.sub(take, _INDENT.sub("\n", f"\n{read_text(source)}\n"))
    if not re.search(r"\nf[ \t]", text):
        raise BadModel("it has no faces, or is not OBJ text in UTF-8")
    steps = assimp_py.Process_Triangulate | assimp_py.Process_JoinIdenticalVertices
    if smoothing_groups - {"0"} and not re.search(r"\nvn[ \t]", text):
        if len(smoothing_groups) == 1:
            steps |= assimp_py.Process_GenSmoothNormals
        else:
            warn("it has several smoothing groups and no normals, so it is drawn flat: export it with normals")
    with tempfile.TemporaryDirectory() as folder:
        # Faces that come before any material would be given the first one.
        (plain := Path(folder, "model.obj")).write_text(f"usemtl {_NO_MATERIAL}{text}", "utf-8")
        try:
            return assimp_py.import_file(str(plain), steps), {alias: name for name, alias in aliases.items()}
        except (RuntimeError, ValueError) as error:
            cause = one_line(error).rpartition("': ")[2][:200]
            raise BadModel(f"it is not valid OBJ, so export it again ({cause})") from None


def _stage_of(scene: Any, title: str, names: dict[str, str], library: MaterialLibrary) -> Usd.Stage:
    """OBJ has no unit of length, so none is authored."""
    stage = Usd.Stage.CreateInMemory()
    UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.y)
    namer = Namer(stage)
    stage.SetDefaultPrim(top := namer.define(stage.GetPseudoRoot(), title, "Xform"))
    looks, materials = namer.define(top, "Looks", "Scope"), dict[tuple[str, bool], UsdShade.Material]()
    meshes = scene.meshes
    for mesh, prim in zip(meshes, namer.define_all(top, [mesh.name for mesh in meshes], "Mesh"), strict=True):
        has_colors = _write_mesh(UsdGeom.Mesh(prim), mesh)
        name = names.get(scene.materials[mesh.material_index]["NAME"])
        if name is not None and (surface := library.surface(name, has_colors)):
            if (name, has_colors) not in materials:
                write_material(material := namer.define(looks, name, "Material"), surface, namer)
                materials[name, has_colors] = UsdShade.Material(material)
            UsdShade.MaterialBindingAPI.Apply(prim).Bind(materials[name, has_colors])
    return stage


def _write_mesh(prim: UsdGeom.Mesh, mesh: Any) -> bool:
    """Returns whether it has colours."""

    def rows(values: memoryview) -> np.ndarray:
        return np.asarray(values).reshape(mesh.num_vertices, -1)

    points, primvars = rows(mesh.vertices), UsdGeom.PrimvarsAPI(prim)
    prim.CreatePointsAttr(points)
    prim.CreateExtentAttr(np.array([points.min(axis=0), points.max(axis=0)]))
    prim.CreateFaceVertexCountsAttr(Vt.IntArray.FromNumpy(np.full(mesh.num_faces, 3, np.int32)))
    prim.CreateFaceVertexIndicesAttr(Vt.IntArray.FromNumpy(np.asarray(mesh.indices).astype(np.int32)))
    prim.CreateSubdivisionSchemeAttr(UsdGeom.Tokens.none)
    prim.CreateDoubleSidedAttr(True)
    if mesh.normals:
        prim.CreateNormalsAttr(rows(mesh.normals))
    if mesh.texcoords:
        uvs = rows(mesh.texcoords[0])[:, :2].copy()
        primvars.CreatePrimvar("st", Sdf.ValueTypeNames.TexCoord2fArray, "vertex").Set(uvs)
    if mesh.colors:
        # Scanners and sculpting programs write them in sRGB, some as whole numbers up to 255.
        colors = rows(mesh.colors[0])[:, :3]
        prim.CreateDisplayColorPrimvar("vertex").Set(linear_from_srgb(colors / (255 if colors.max() > 1 else 1)))
    return bool(mesh.colors)
