"""The `skinny:ui:default` values of a stage that is rendered with no controls on show."""

from pxr import Usd

from skinny_core.editing.control_fields import apply_defaults
from skinny_core.editing.controls import ControlIndex
from skinny_core.editing.editor import Editor
from skinny_core.editing.runtime import SessionSync
from skinny_core.scene.problems import Report
from skinny_core.scene.settings import SETTINGS, Value


class Defaults:
    """Those of attributes are authored under the stage's session layer. For the rest, it stands in for a renderer."""

    def __init__(self, stage: Usd.Stage, report: Report) -> None:
        self.settings: dict[str, Value] = {}
        editor = Editor(stage)
        self.overrides = SessionSync(stage, editor.history)
        for problem in apply_defaults(ControlIndex(stage).bound(), editor, self):
            report(problem)

    def setting(self, name: str) -> Value:
        return self.settings.get(name, SETTINGS[name].default)

    def set_setting(self, name: str, value: object) -> None:
        self.settings[name] = SETTINGS[name].parse(value)

    def material(self, path: str) -> None:
        return None
