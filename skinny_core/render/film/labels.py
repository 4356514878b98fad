"""The names behind the numbers that light groups and mattes have on the device."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from skinny_core.render.device_scene import DeviceScene
from skinny_core.render.world import World
from skinny_core.scene.lights import DEFAULT_GROUP
from skinny_core.scene.view import MATTES

_NO_MATERIAL = "none"


@dataclass(frozen=True)
class Labels:
    """Each is worked out when it is asked for, which a plain picture never does."""

    world: World
    scene: DeviceScene
    stage_path: Callable[[str], str]

    @property
    def light_groups(self) -> list[str]:
        """The default one, and those of the scene's lights."""
        lights = (*self.world.lights.values(), *(obj.light for obj in self.world.objects.values()))
        return sorted({DEFAULT_GROUP, *(light.influence.group for light in lights if light)})

    @property
    def group_numbers(self) -> Mapping[str, int]:
        return self.scene.light_groups

    def manifests(self, aovs: Collection[str]) -> dict[str, list[str]]:
        """For each Cryptomatte among the AOVs, all that it may tell apart."""
        paths = {"cryptoObject": self.world.objects.keys(), "cryptoMaterial": self.world.users.keys()}
        return {aov: list(map(self._name, paths[aov])) for aov in MATTES if aov in aovs}

    def matte_names(self, aov: str) -> dict[int, str]:
        """By prim id, or by material row."""
        if aov == "cryptoObject":
            return {obj.prim_id: self._name(path) for path, obj in self.world.objects.items() if obj.prim_id >= 0}
        return {row: self._name(path) for row, path in self.scene.material_paths.items()}

    def _name(self, path: str) -> str:
        return self.stage_path(path) if path else _NO_MATERIAL
