"""Link switches, which leave out of a kernel the code that a picture does not need.

Each is an `extern` in the shaders, and a row of the table here. `Needs` turns on those that follow objects and
materials, `Lights` those of lights, and `Wavefront` those of AOVs. `MaterialTable` gives those of graphs and textures.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from skinny_core.render.geometry.objects import Draw
from skinny_core.render.gpu.caches import Switch
from skinny_core.render.materials import IS_CLOSED, IS_HAIR
from skinny_core.render.ray_flags import HAS_HIDDEN
from skinny_core.scene.materials import Material

# The modules of integrator/ and caustics/ that each is linked into. One is compiled for each set of their values.
_OF_OBJECTS = {
    "HAS_ROUND": ("trace", "shadow"),
    "HAS_SDFS": ("trace", "shadow", "shade", "emit", "carry"),
    "HAS_MOTION": ("trace", "shadow"),
    "HAS_NON_OPAQUE": ("trace", "shadow"),
    "HAS_ABSORBING_GLASS": ("shadow",),
    "HAS_SKIN": ("shade",),
    "HAS_HAIR": ("shade", "carry"),
}
_OF_RAY_FLAGS = {"HAS_RAY_FLAGS": ("trace", "shadow", "shade", "volumes", "walk")}
_OF_MATERIALS = {
    "HAS_COAT": ("shade",),
    "HAS_GLASS": ("shade",),
    "HAS_RARE_LOBES": ("shade", "carry"),
    "HAS_RARE_GLASS": ("shade", "carry"),
}
_OF_LIGHTS = {
    "HAS_LOCAL_LIGHTS": ("shade", "volumes", "emit"),
    "HAS_EMITTERS": ("shade", "volumes", "emit"),
    "HAS_RARE_LIGHTS": ("shade", "volumes", "emit"),
    "HAS_SHADOW_KINDS": ("shadow",),
    "HAS_PHOTONS": ("shade", "volumes"),
}
_OF_AOVS = {
    "HAS_PASSES": ("shade", "shadow", "volumes", "walk"),
    "COUNTS_STEPS": ("trace",),
}
_OF_TEXTURES = {"MAY_BE_PAGED": ("trace", "shadow")}
_OF_GRAPHS = {
    "CUT_OUT_GRAPHS": ("trace",),
    "SHADOW_GRAPHS": ("shadow",),
}
_MODULES = _OF_OBJECTS | _OF_RAY_FLAGS | _OF_MATERIALS | _OF_TEXTURES | _OF_GRAPHS | _OF_LIGHTS | _OF_AOVS
_PLAIN: dict[str, Switch] = {**dict.fromkeys(_MODULES, False), **dict.fromkeys(_OF_GRAPHS, "")}

_PLAIN_GLASS = "solid glass"
"""Counted with the switches. With two such materials, one may be inside the other."""

_RARE_PARAMETERS = (
    "base_diffuse_roughness",
    "coat_roughness_anisotropy",
    "fuzz_weight",
    "metal_weight",
    "specular_roughness_anisotropy",
    "subsurface_weight",
    "thin_film_weight",
)


def linked_into(module: str, switches: Mapping[str, Switch]) -> dict[str, Switch]:
    return {name: switches[name] for name, modules in _MODULES.items() if module in modules}


def plain_switches(module: str) -> dict[str, Switch]:
    """Those of a scene that needs nothing."""
    return linked_into(module, _PLAIN)


def usual_switches() -> list[dict[str, Switch]]:
    """Those of the scenes that have no skin, hair, SDF, light AOV or rare light, the simplest first."""
    lobes = [(), ("HAS_COAT",), ("HAS_COAT", "HAS_GLASS"), ("HAS_COAT", "HAS_GLASS", "HAS_RARE_LOBES")]
    lobes += [(*each, "HAS_RARE_GLASS") for each in lobes[2:]]
    lights = [(), ("HAS_LOCAL_LIGHTS",), ("HAS_LOCAL_LIGHTS", "HAS_EMITTERS")]
    lights += [(*each, "HAS_PHOTONS") for each in lights]
    combined = sorted((first + second for first in lobes for second in lights), key=len)
    return [_PLAIN | dict.fromkeys(names, True) for names in combined]


def draft_switches(switches: Mapping[str, Switch]) -> dict[str, Switch]:
    """For integrator/draft.slang. They follow a scene's only where the other kernels rely on it."""
    followed = {name: switches.get(name, False) for name in ("HAS_SDFS", "HAS_PASSES")}
    return plain_switches("shade") | followed | {"HAS_LOCAL_LIGHTS": True}


def lobes_of(switches: Mapping[str, Switch]) -> dict[str, Switch]:
    """A scene can be drawn with any other's values of these. It then lacks the lobes that they leave out."""
    return {name: switches[name] for name in _OF_MATERIALS}


def lobe_switches(material: Material) -> tuple[str, ...]:
    """Those that the kernels which shade it must be linked with."""
    if any(material.input(name) != (0.0,) for name in _RARE_PARAMETERS):
        return "HAS_COAT", "HAS_GLASS", "HAS_RARE_LOBES"
    if material.input("transmission_weight") != (0.0,):
        return "HAS_COAT", "HAS_GLASS"
    return ("HAS_COAT",) if material.input("coat_weight") != (0.0,) else ()


def _glass_switches(material: Material) -> tuple[str, ...]:
    if not material.may_be_positive("transmission_weight") or material.input("geometry_thin_walled") == (1.0,):
        return ()
    return ("HAS_RARE_GLASS",) if material.may_be_positive("transmission_dispersion_scale") else (_PLAIN_GLASS,)


def _object_switches(draw: Draw, materials: Sequence[Material]) -> tuple[str, ...]:
    geometry = draw.object.geometry
    is_filled = bool(_filled_with_glass(draw, materials))
    needs = {
        "HAS_COAT": is_filled,
        "HAS_GLASS": is_filled,
        "HAS_ROUND": geometry.radii is not None,
        "HAS_SDFS": geometry.sdf is not None,
        "HAS_MOTION": len(draw.object.world_from_object) > 1 or geometry.key_count > 1,
        "HAS_NON_OPAQUE": draw.flags & ~(HAS_HIDDEN | IS_HAIR) != 0,
        "HAS_ABSORBING_GLASS": any(map(_tints_by_depth, materials)),
        "HAS_SKIN": any(material.is_skin for material in materials),
        "HAS_HAIR": draw.flags & IS_HAIR != 0,
    }
    return tuple(name for name, is_needed in needs.items() if is_needed)


def _filled_with_glass(draw: Draw, materials: Sequence[Material]) -> tuple[int, ...]:
    """The rows of the materials that are glass only because the object is closed."""
    if not draw.flags & IS_CLOSED:
        return ()
    return tuple(row for row, each in zip(draw.material_rows, materials, strict=True) if each.refracts_if_closed)


def _tints_by_depth(material: Material) -> bool:
    return material.may_be_positive("transmission_weight") and material.may_be_positive("transmission_depth")


class Needs:
    """What the objects on show and the bound materials ask of the kernels, counted so that an edit scans nothing."""

    def __init__(self) -> None:
        self.instance_count = 0
        self._users: Counter[str] = Counter()
        self._of_materials: dict[str, tuple[str, ...]] = {}
        self._of_objects: dict[str, tuple[tuple[str, ...], int]] = {}
        self._filled: dict[str, tuple[int, ...]] = {}
        self._filled_users: Counter[int] = Counter()

    @property
    def switches(self) -> dict[str, bool]:
        switches = {name: self._users[name] > 0 for name in (*_OF_OBJECTS, *_OF_MATERIALS)}
        kinds_of_glass = self._users[_PLAIN_GLASS] + len(+self._filled_users)
        return switches | ({"HAS_RARE_GLASS": True} if kinds_of_glass > 1 else {})

    def set_material(self, path: str, material: Material | None) -> None:
        self._users.subtract(self._of_materials.pop(path, ()))
        if material:
            self._of_materials[path] = lobe_switches(material) + _glass_switches(material)
            self._users.update(self._of_materials[path])

    def set_object(self, path: str, draw: Draw | None, materials: Sequence[Material]) -> None:
        switches, instances = self._of_objects.pop(path, ((), 0))
        for name in switches:
            self._users[name] -= 1
        self.instance_count -= instances
        if path in self._filled:
            self._filled_users.subtract(self._filled.pop(path))
        if draw and draw.shown:
            switches, instances = _object_switches(draw, materials), draw.object.world_from_object.shape[1]
            self._of_objects[path] = switches, instances
            for name in switches:
                self._users[name] += 1
            self.instance_count += instances
            if rows := _filled_with_glass(draw, materials):
                self._filled[path] = rows
                self._filled_users.update(rows)
