"""New lights, shapes and materials, sized and aimed so that they show at once."""

from dataclasses import dataclass
from typing import Self

from pxr import Gf, Sdf, Usd, UsdGeom, UsdLux, UsdShade

from skinny_core.scene.arrays import Color

# Each light's sizes, in radii of the spot, and the intensity that then shows a surface at about its own colour.
LIGHTS: dict[str, tuple[dict[str, float], float]] = {
    "DistantLight": ({}, 3.0),
    "SphereLight": ({"radius": 0.1}, 72.0),
    "DomeLight": ({}, 1.0),
    "RectLight": ({"width": 0.4, "height": 0.4}, 14.0),
    "DiskLight": ({"radius": 0.2}, 18.0),
}
# Each shape's sizes when it is 1 across.
PRIMITIVES: dict[str, dict[str, float]] = {
    "Sphere": {"radius": 0.5},
    "Cube": {"size": 1.0},
    "Cylinder": {"radius": 0.5, "height": 1.0},
    "Cone": {"radius": 0.5, "height": 1.0},
    "Capsule": {"radius": 0.25, "height": 0.5},
    "Plane": {"width": 1.0, "length": 1.0},
}
_PRIMITIVE_SIZE = 0.4  # In radii of the spot.
_PLANE_LIFT = 0.01  # Of its size, so that it does not lie in the surface that it is put on.
_LIGHT_HEIGHT, _LIGHT_OFFSET = 0.65, 0.35  # In radii. The offset is both to the viewer's left and toward the viewer.


@dataclass(frozen=True)
class Spot:
    """The part of the world that new things are made for."""

    centre: Gf.Vec3d
    radius: float
    right: tuple[float, ...] = (1.0, 0.0, 0.0)
    """The viewer's. New lights stand over the viewer's left shoulder."""

    @classmethod
    def around(cls, prim: Usd.Prim, time: Usd.TimeCode) -> Self:
        purposes = [UsdGeom.Tokens.default_, UsdGeom.Tokens.render]
        bounds = UsdGeom.BBoxCache(time, purposes, True).ComputeWorldBound(prim).ComputeAlignedRange()
        if bounds.IsEmpty():
            return cls(Gf.Vec3d(0), 1.0)
        return cls(bounds.GetMidpoint(), bounds.GetSize().GetLength() / 2 or 1.0)


def up_vector(up_axis: str) -> Gf.Vec3d:
    return Gf.Vec3d.ZAxis() if up_axis == "Z" else Gf.Vec3d.YAxis()


def shape_light(prim: Usd.Prim, spot: Spot, intensity: float | None, color: Color | None) -> Gf.Matrix4d:
    """Authors a new light's inputs, and returns its place in the world."""
    kind, up_axis = prim.GetTypeName(), UsdGeom.GetStageUpAxis(prim.GetStage())
    sizes, usual_intensity = LIGHTS[kind]
    light = UsdLux.LightAPI(prim)
    light.CreateIntensityAttr(usual_intensity if intensity is None else intensity)
    light.CreateColorAttr(Gf.Vec3f(*(color or (1, 1, 1))))
    for name, size in sizes.items():
        light.GetInput(name).Set(_rounded(size * spot.radius))
    if kind == "DistantLight":
        light.CreateNormalizeAttr(True)
    if kind == "DomeLight":
        return Gf.Matrix4d(Gf.Rotation(Gf.Vec3d.YAxis(), up_vector(up_axis)), spot.centre)
    up, right = up_vector(up_axis), Gf.Vec3d(*spot.right)
    right = right.GetComplement(up).GetNormalized() if abs(right * up) < 0.99 else Gf.Vec3d.XAxis()
    place = spot.centre + (up * _LIGHT_HEIGHT + (Gf.Cross(right, up) - right) * _LIGHT_OFFSET) * spot.radius
    return Gf.Matrix4d().SetLookAt(place, spot.centre, up).GetInverse()


def shape_primitive(prim: Usd.Prim, spot: Spot, time: Usd.TimeCode) -> Gf.Matrix4d:
    """Authors a new shape's sizes, and returns its place in the world: standing on the spot."""
    kind, up_axis = prim.GetTypeName(), UsdGeom.GetStageUpAxis(prim.GetStage())
    across = _rounded(_PRIMITIVE_SIZE * spot.radius)
    for name, size in PRIMITIVES[kind].items():
        prim.GetAttribute(name).Set(size * across)
    if axis := prim.GetAttribute("axis"):
        axis.Set(up_axis)
    fit_extent(prim, time)
    lift = across * (_PLANE_LIFT if kind == "Plane" else 0.5)
    return Gf.Matrix4d().SetTranslate(spot.centre + up_vector(up_axis) * lift)


def shape_camera(prim: Usd.Prim, eye: Gf.Vec3d, target: Gf.Vec3d) -> Gf.Matrix4d:
    """Authors a clipping range to suit the target's distance, and returns the camera's place in the world."""
    gaze, up = target - eye, up_vector(UsdGeom.GetStageUpAxis(prim.GetStage()))
    distance = gaze.Normalize()
    UsdGeom.Camera(prim).CreateClippingRangeAttr(Gf.Vec2f(distance / 100, distance * 10_000))
    if abs(gaze * up) > 0.9999:
        up = Gf.Cross(up, Gf.Vec3d.XAxis())
    return Gf.Matrix4d().SetLookAt(eye, target, up).GetInverse()


def fit_extent(prim: Usd.Prim, time: Usd.TimeCode) -> None:
    boundable = UsdGeom.Boundable(prim)
    boundable.CreateExtentAttr(UsdGeom.Boundable.ComputeExtentFromPlugins(boundable, time))


def define_material(stage: Usd.Stage, path: Sdf.Path, color: Color) -> UsdShade.Material:
    material = UsdShade.Material.Define(stage, path)
    surface = UsdShade.Shader.Define(stage, path.AppendChild("Surface"))
    surface.CreateIdAttr("UsdPreviewSurface")
    surface.CreateInput("diffuseColor", Sdf.ValueTypeNames.Color3f).Set(Gf.Vec3f(*color))
    surface.CreateInput("roughness", Sdf.ValueTypeNames.Float).Set(0.4)
    surface.CreateInput("metallic", Sdf.ValueTypeNames.Float).Set(0.0)
    material.CreateSurfaceOutput().ConnectToSource(surface.CreateOutput("surface", Sdf.ValueTypeNames.Token))
    return material


def _rounded(size: float) -> float:
    return float(f"{size:.2g}")
