"""Compares media and glass with Mitsuba's: the mean of each quarter of a picture must agree within 2%."""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from pxr import Sdf, Usd, UsdGeom, UsdLux, UsdShade, UsdVol

from benchmarks.as_mitsuba import mi, sensor_of
from benchmarks.as_usd import define_camera, define_material, define_mesh, define_shader
from benchmarks.description import Description, Surface
from benchmarks.shapes import slab
from skinny_core.api import render
from skinny_core.render.gpu.device import open_gpu

TOLERANCE = 0.02
_SIZE = (32, 18)
_VIEW = Description((0, 2, 5), (0, 0, 0), field_of_view=40)
_SKY, _LAMP, _LAMP_AT = 0.3, 12.0, (2.5, 3.0, 0.0)
_FLOOR = (-4, -2, -4), (4, -1.01, 4)

Case = Callable[[Usd.Stage], dict[str, Any]]
"""Puts a thing on the stage, and returns the same as a Mitsuba shape."""


def _medium(extinction: np.ndarray, albedo: np.ndarray, anisotropy: float) -> dict[str, Any]:
    scale = float(extinction.max())  # Mitsuba takes no colour above 1.
    return {
        "type": "homogeneous",
        "sigma_t": {"type": "rgb", "value": (extinction / scale).tolist()},
        "scale": scale,
        "albedo": {"type": "rgb", "value": albedo.tolist()},
        "phase": {"type": "hg", "g": anisotropy},
    }


def _bind(prim: Usd.Typed, output: str, identifier: str, **inputs: Any) -> None:
    material = UsdShade.Material.Define(prim.GetPrim().GetStage(), "/Look")
    shader = define_shader(material, "Shader", identifier, **inputs)
    material.CreateOutput(f"mtlx:{output}", Sdf.ValueTypeNames.Token).ConnectToSource(shader.ConnectableAPI(), "out")
    UsdShade.MaterialBindingAPI.Apply(prim.GetPrim()).Bind(material)


def volume(stage: Usd.Stage) -> dict[str, Any]:
    absorption, scattering = np.array((0.05, 0.2, 0.6)), np.array((2.0, 1.2, 0.5))
    box = UsdVol.Volume.Define(stage, "/Fog")
    box.CreateExtentAttr([(-1, -1, -1), (1, 1, 1)])
    coefficients = {"absorption": tuple(absorption.tolist()), "scattering": tuple(scattering.tolist())}
    _bind(box, "volume", "ND_anisotropic_vdf", anisotropy=0.4, **coefficients)
    extinction = absorption + scattering
    return {"type": "cube", "bsdf": {"type": "null"}, "interior": _medium(extinction, scattering / extinction, 0.4)}


def subsurface(stage: Usd.Stage) -> dict[str, Any]:
    """Mitsuba has no such material. This is OpenPBR's medium, in a boundary that light crosses diffusely."""
    color, radius = np.array((0.8, 0.5, 0.2)), np.array((0.3, 0.2, 0.1))
    half = (1.8, 0.3, 1.2)
    box = UsdGeom.Cube.Define(stage, "/Slab")
    box.AddScaleOp().Set(half)
    inputs = {"subsurface_color": tuple(color.tolist()), "subsurface_radius_scale": tuple(radius.tolist())}
    _bind(box, "surface", "ND_open_pbr_surface_surfaceshader", subsurface_weight=1.0, specular_weight=0.0, **inputs)
    s = 4.09712 + 4.20863 * color - np.sqrt(9.59217 + 41.6808 * color + 17.7126 * color**2)
    return {
        "type": "cube",
        "to_world": mi.ScalarTransform4f().scale(half),
        "bsdf": {"type": "principledthin", "base_color": 1.0, "diff_trans": 2.0, "eta": 1.0001, "roughness": 1.0},
        "interior": _medium(1 / radius, 1 - s**2, 0.0),
    }


def glass(stage: Usd.Stage) -> dict[str, Any]:
    ball = UsdGeom.Sphere.Define(stage, "/Ball").GetPrim()
    UsdShade.MaterialBindingAPI.Apply(ball).Bind(define_material(stage, "Glass", Surface("glass")))
    return {"type": "sphere", "bsdf": {"type": "dielectric", "int_ior": 1.5, "ext_ior": 1.0}}


CASES: dict[str, Case] = {case.__name__: case for case in (volume, subsurface, glass)}


@dataclass(frozen=True)
class Comparison:
    ours: np.ndarray
    theirs: np.ndarray

    @property
    def whole(self) -> float:
        return float(self.ours.mean() / self.theirs.mean() - 1)

    @property
    def worst(self) -> float:
        """Of the channels of the picture's quarters."""
        ours, theirs = (image.reshape(2, _SIZE[1] // 2, 2, -1, 3).mean((1, 3)) for image in (self.ours, self.theirs))
        return float(abs(ours / theirs - 1).max())


def compare(case: Case, samples: int) -> Comparison:
    """Over a grey floor, under a plain sky and a round lamp."""
    stage = Usd.Stage.CreateInMemory()
    define_camera(stage, _VIEW)
    floor = Surface()
    material = define_material(stage, "Grey", floor)
    UsdShade.MaterialBindingAPI.Apply(define_mesh(stage, "/Floor", slab(*_FLOOR, floor)).GetPrim()).Bind(material)
    UsdLux.DomeLight.Define(stage, "/Sky").CreateIntensityAttr(_SKY)
    lamp = UsdLux.SphereLight.Define(stage, "/Lamp")
    lamp.CreateRadiusAttr(1)
    lamp.CreateIntensityAttr(_LAMP)
    lamp.AddTranslateOp().Set(_LAMP_AT)

    low, high = np.array(_FLOOR)
    scene = {
        "type": "scene",
        "thing": case(stage),
        "floor": {
            "type": "cube",
            "to_world": mi.ScalarTransform4f().translate((low + high) / 2).scale((high - low) / 2),
            "bsdf": {"type": "diffuse", "reflectance": floor.color[0]},
        },
        "sky": {"type": "constant", "radiance": _SKY},
        # A UsdLux lamp does not hide the sky behind it.
        "lamp": {"type": "sphere", "center": _LAMP_AT, "emitter": {"type": "area", "radiance": _LAMP + _SKY}},
        "integrator": {"type": "volpathmis", "max_depth": -1},
        "sensor": sensor_of(_VIEW, _SIZE, samples, "independent"),
    }
    ours = render(stage, size=_SIZE, samples=samples, caustics=True, filter="box", max_bounces=64)["color"]
    return Comparison(ours[..., :3].astype(np.float64), np.array(mi.render(mi.load_dict(scene)), np.float64))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--samples", type=int, default=4096)
    args = parser.parse_args()
    mi.set_variant("scalar_rgb")
    print(f"{open_gpu().name}\n\n| Scene | Whole picture | Worst quarter and channel |\n|---|---|---|")
    worst = 0.0
    for name in args.cases:
        comparison = compare(CASES[name], args.samples)
        print(f"| {name} | {comparison.whole:+.2%} | {comparison.worst:.2%} |", flush=True)
        worst = max(worst, comparison.worst)
    return int(worst > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
