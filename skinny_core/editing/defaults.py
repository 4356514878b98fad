"""The `skinny:ui:default` values of a stage that is rendered with no controls on show."""

from pxr import Usd

from skinny_core.editing.runtime_state import RuntimeState
from skinny_core.scene.problems import Report


def take_defaults(stage: Usd.Stage, report: Report) -> RuntimeState | None:
    """Authors those of attributes under the stage's session layer, and returns the rest. None if there are none."""
    if not any(prim.HasProperty("skinny:ui:default") for prim in stage.Traverse()):
        return None
    # Only now, as most stages have none.
    from skinny_core.editing.control_fields import apply_defaults
    from skinny_core.editing.controls import ControlIndex
    from skinny_core.editing.editor import Editor

    editor = Editor(stage)
    for problem in apply_defaults(ControlIndex(stage).bound(), editor):
        report(problem)
    return editor.history.runtime
