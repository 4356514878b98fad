"""The user's switches that only the renderer sees. A worker holds them without loading USD."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from skinny_core.scene.light_mix import Level
from skinny_core.scene.materials import Constant
from skinny_core.scene.settings import Value

_FOR_THIS_RUN = frozenset({"device", "tracer", "texture_memory", "furnace"})


@dataclass(frozen=True)
class Solo:
    light: str
    others: frozenset[str]
    """The lights that were switched off for it."""


@dataclass(frozen=True)
class RuntimeState:
    """What the user has switched in the renderer alone. It is never authored on the open stage."""

    disabled: frozenset[str] = frozenset()
    """Prims that are off, with all below them."""
    overrides: Mapping[tuple[str, str], Constant] = field(default_factory=dict)
    """By material path and surface parameter."""
    mix: Mapping[str, Level] = field(default_factory=dict, kw_only=True)
    """The light mixer's, by light group."""
    settings: Mapping[str, Value] = field(default_factory=dict)
    solo: Solo | None = None

    @property
    def saved_settings(self) -> dict[str, Value]:
        """Not those that suit one machine, or one look at a material."""
        return {name: value for name, value in self.settings.items() if name not in _FOR_THIS_RUN}

    @property
    def saved(self) -> object:
        """All of it that is saved, to compare."""
        return self.saved_settings, self.disabled
