"""Stages that grow in one respect, for benchmarks/growth.py. Each takes its size, and a folder for its files."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from pxr import Sdf, Usd, UsdGeom, Vt

_PLACED = 'double3 xformOp:translate = {}\nuniform token[] xformOpOrder = ["xformOp:translate"]\n'
_CAMERA = f'def Camera "Cam" {{ {_PLACED.format((0, 0, 4))} }}'
_BINDS = '(apiSchemas = ["MaterialBindingAPI"])'


def _stage(prims: Iterable[str]) -> Usd.Stage:
    layer = Sdf.Layer.CreateAnonymous(".usda")
    # USD wants a line's end before a closing brace.
    layer.ImportFromString("\n".join(["#usda 1.0", _CAMERA, *prims]).replace("}", "\n}"))
    return Usd.Stage.Open(layer)


def _spot(number: int, z: float = 0) -> str:
    x, y = 2 * (number * 0.7548777 % 1) - 1, 2 * (number * 0.5698403 % 1) - 1
    return _PLACED.format((x, y, z))


def _tile(number: int, body: str = "") -> str:
    return f'def Cube "Tile{number}" {_BINDS} {{ double size = 0.02\n{_spot(number)}{body}\n}}'


def _lamp(number: int, body: str = "") -> str:
    return f'def SphereLight "Lamp{number}" {{ float inputs:radius = 0.01\n{_spot(number, 1)}{body}\n}}'


def _material(number: int, color: str = "", nodes: str = "") -> str:
    return f"""def Material "M{number}" {{
        token outputs:surface.connect = </M{number}/Surface.outputs:surface>
        def Shader "Surface" {{
            uniform token info:id = "UsdPreviewSurface"
            color3f inputs:diffuseColor{color or f" = (0.5, 0.5, {1 / (number + 1)})"}
            token outputs:surface
        }}
        {nodes}
    }}"""


def _bound(number: int) -> str:
    return f"rel material:binding = </M{number}>"


def _scattered(count: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(-1, 1, (count, 3)).astype(np.float32)


def _mesh(stage: Usd.Stage, points: np.ndarray, corners: int) -> Usd.Stage:
    mesh = UsdGeom.Mesh.Define(stage, "/Mesh")
    mesh.CreateSubdivisionSchemeAttr("none")
    mesh.CreatePointsAttr(Vt.Vec3fArray.FromNumpy(points))
    mesh.CreateFaceVertexCountsAttr(Vt.IntArray.FromNumpy(np.full(len(points) // corners, corners)))
    mesh.CreateFaceVertexIndicesAttr(Vt.IntArray.FromNumpy(np.arange(len(points))))
    return stage


def _specks(count: int) -> np.ndarray:
    """Three points for each."""
    return (_scattered(count)[:, None] + 0.002 * np.eye(3)).reshape(-1, 3)


def triangles(count: int, _: Path) -> Usd.Stage:
    return _mesh(_stage([]), _specks(count), 3)


def prims(count: int, _: Path) -> Usd.Stage:
    return _stage(map(_tile, range(count)))


def point_instances(count: int, _: Path) -> Usd.Stage:
    stage = _stage([f'def PointInstancer "Crowd" {{ rel prototypes = </Crowd/Tile0>\n{_tile(0)} }}'])
    crowd = UsdGeom.PointInstancer.Get(stage, "/Crowd")
    crowd.CreatePositionsAttr(Vt.Vec3fArray.FromNumpy(10 * _scattered(count)))
    crowd.CreateProtoIndicesAttr(Vt.IntArray(count))
    return stage


def prototypes(count: int, _: Path) -> Usd.Stage:
    targets = ", ".join(f"</Crowd/Tile{number}>" for number in range(count))
    arrays = f"int[] protoIndices = {list(range(count))}\npoint3f[] positions = {[(0, 0, 0)] * count}"
    return _stage(
        [f'def PointInstancer "Crowd" {{ rel prototypes = [{targets}]', arrays, *map(_tile, range(count)), "}"]
    )


def native_instances(count: int, _: Path) -> Usd.Stage:
    copies = (
        f'def Xform "Copy{n}" (instanceable = true; references = </Model>) {{ {_spot(n)} }}' for n in range(count)
    )
    return _stage([f'class "Model" {{ {_tile(0)} }}', *copies])


def lights(count: int, _: Path) -> Usd.Stage:
    return _stage([_tile(0), *map(_lamp, range(count))])


def light_links(count: int, _: Path) -> Usd.Stage:
    link = "uniform bool collection:lightLink:includeRoot = 0\nrel collection:lightLink:includes = </Tile{}>"
    return _stage(_tile(n) + "\n" + _lamp(n, link.format(n)) for n in range(count))


def materials(count: int, _: Path) -> Usd.Stage:
    return _stage(_tile(n, _bound(n)) + "\n" + _material(n) for n in range(count))


def collection_bindings(count: int, _: Path) -> Usd.Stage:
    sets = ", ".join(f'"CollectionAPI:c{n}"' for n in range(count))
    binding = """rel collection:c{0}:includes = </All/Tile{0}>
        rel material:binding:collection:c{0} = [</All.collection:c{0}>, </M0>]"""
    members = (_tile(n) + "\n" + binding.format(n) for n in range(count))
    return _stage([_material(0), f'def Xform "All" (apiSchemas = ["MaterialBindingAPI", {sets}]) {{', *members, "}"])


def _textured(count: int, folder: Path) -> Iterable[str]:
    import OpenImageIO as oiio

    for number in range(count):
        file = folder / f"{count}-{number}.png"
        oiio.ImageBuf(np.random.default_rng(number).integers(0, 255, (32, 32, 3), np.uint8)).write(str(file))
        image = f"""def Shader "Image" {{
            uniform token info:id = "UsdUVTexture"
            asset inputs:file = @{file}@
            float3 outputs:rgb
        }}"""
        yield _tile(number, _bound(number))
        yield _material(number, f".connect = </M{number}/Image.outputs:rgb>", image)


def textures(count: int, folder: Path) -> Usd.Stage:
    return _stage(_textured(count, folder))


def subsets(count: int, _: Path) -> Usd.Stage:
    subset = 'def GeomSubset "Part{0}" {1} {{ uniform token familyName = "materialBind"\nint[] indices = {2}\n{3} }}'
    parts = (subset.format(n, _BINDS, list(range(50 * n, 50 * n + 50)), _bound(n % 2)) for n in range(count))
    return _mesh(_stage([_material(0), _material(1), 'def Mesh "Mesh" {', *parts, "}"]), _specks(50 * count), 3)


def curves(count: int, _: Path) -> Usd.Stage:
    stage = _stage([])
    hair = UsdGeom.BasisCurves.Define(stage, "/Hair")
    hair.CreatePointsAttr(Vt.Vec3fArray.FromNumpy((_scattered(count)[:, None] + 0.01 * _scattered(4)).reshape(-1, 3)))
    hair.CreateCurveVertexCountsAttr(Vt.IntArray.FromNumpy(np.full(count, 4)))
    hair.CreateWidthsAttr([0.001])
    hair.SetWidthsInterpolation("constant")
    return stage


def time_samples(count: int, folder: Path) -> Usd.Stage:
    """All within the shutter."""
    stage = prims(20, folder)
    UsdGeom.Camera.Get(stage, "/Cam").CreateShutterCloseAttr(1)
    for tile in range(20):
        place = stage.GetAttributeAtPath(f"/Tile{tile}.xformOp:translate")
        with Sdf.ChangeBlock():
            for sample in range(count):
                place.Set((tile / 20, sample / count, 0), sample / count)
    return stage


def graph_nodes(count: int, _: Path) -> Usd.Stage:
    """A balanced tree of sums over the position."""

    def node(number: int) -> str:
        inputs = (
            f"float inputs:in{side}.connect = </M0/{f'N{child}' if child < count else 'Noise'}.outputs:out>"
            for side, child in ((1, 2 * number + 1), (2, 2 * number + 2))
        )
        body = "\n".join(inputs)
        return f'def Shader "N{number}" {{ uniform token info:id = "ND_add_float"\n{body}\nfloat outputs:out }}'

    head = """def Material "M0" {
        token outputs:mtlx:surface.connect = </M0/Surface.outputs:out>
        def Shader "Surface" {
            uniform token info:id = "ND_open_pbr_surface_surfaceshader"
            float inputs:specular_roughness.connect = </M0/N0.outputs:out>
            token outputs:out
        }
        def Shader "Noise" { uniform token info:id = "ND_cellnoise3d_float"\nfloat outputs:out }"""
    return _stage([_tile(0, _bound(0)), head, *map(node, range(count)), "}"])


def concave_corners(count: int, _: Path) -> Usd.Stage:
    """One star."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    radii = 0.9 + 0.1 * (np.arange(count) % 2)
    return _mesh(_stage([]), np.stack([radii * np.cos(angles), radii * np.sin(angles), 0 * angles], axis=1), count)


def depth(count: int, _: Path) -> Usd.Stage:
    return _stage([*(f'def Xform "A" {{ {_tile(number)}' for number in range(count)), "}\n" * count])
