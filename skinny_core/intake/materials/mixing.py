"""Two surfaces as one, with blended parameters. That is the true mix where the share is 0 or 1, and near it between."""

from collections.abc import Mapping

from skinny_core.intake.materials.arithmetic import ONE, ZERO, blend, times
from skinny_core.scene.materials import PARAMETERS, Input, Material

_NOT_OF_METAL = (
    "base_weight",
    "base_color",
    "base_diffuse",
    "specular_ior",
    "specular_level",
    "transmission_",
    "subsurface_",
)


def mixed_surfaces(front: Mapping[str, Input], back: Mapping[str, Input], share: Input) -> dict[str, Input]:
    """A parameter that shows on one side only is not blended, or its lobe would fade twice."""
    metals_differ = {side.get("base_metalness", ZERO) for side in (front, back)} == {ZERO, ONE}
    first, second = (_shown(Material(side), metals_differ) for side in (front, back))
    return {
        name: blend(first.get(name, either), second.get(name, either), share)
        for name, either in (first | second).items()
    }


def _shown(material: Material, metal_apart: bool) -> dict[str, Input]:
    if material.input("geometry_opacity") == ZERO:
        return {"geometry_opacity": ZERO}
    inputs = {name: material.input(name) for name in PARAMETERS}
    hidden = list(material.idle_parameters)
    if material.emits:
        inputs |= {
            "emission_luminance": ONE,
            "emission_color": times(inputs["emission_color"], inputs["emission_luminance"]),
        }
    else:
        inputs["emission_luminance"] = ZERO
        hidden.append("emission_color")
    if inputs["base_weight"] == ZERO:
        hidden.append("base_color")
    if (
        inputs["specular_weight"] == ZERO
        or (inputs["specular_level"], inputs["base_metalness"], inputs["transmission_weight"]) == (ZERO,) * 3
    ):
        hidden.append("specular_roughness")
    if metal_apart and inputs["base_metalness"] == ONE:
        inputs |= {"metal_weight": ONE, "metal_color": times(inputs["base_color"], inputs["base_weight"])}
        hidden = [name for name in hidden if name != "metal_color"] + list(_NOT_OF_METAL)
    elif metal_apart:
        hidden.append("metal_")
    return {name: value for name, value in inputs.items() if not name.startswith(tuple(hidden))}
