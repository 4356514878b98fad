"""The stage source: prim records straight from a `Usd.Stage`, for where there is no Hydra."""

from skinny_core.intake.stage.source import StageSource

__all__ = ["StageSource"]
