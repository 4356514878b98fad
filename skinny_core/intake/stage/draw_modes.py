"""The stand-ins that `UsdGeom.ModelAPI` asks for in place of a model."""

from skinny_core.intake.records import Record
from skinny_core.intake.stage.inherited import Inherited
from skinny_core.intake.stage.tracking import Prim


def applies_draw_mode(prim: Prim, mode: str) -> bool:
    return False


def stand_in(prim: Prim, inherited: Inherited) -> dict[str, Record]:
    return {}
