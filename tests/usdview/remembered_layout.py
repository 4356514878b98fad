"""Opens usdview as a user would, with saved settings, and prints how the plugin was found. Then changes that."""

import sys

from pxr import Usdviewq
from PySide6.QtWidgets import QDockWidget
from user import User

from skinny_usdview.render_controls import Transport


class Launcher(Usdviewq.Launcher):
    def LaunchProcess(self, options, application, controller):
        controller._stageView.setUpdatesEnabled(False)
        user = User(controller)
        docks = [dock.windowTitle() for dock in user.window.findChildren(QDockWidget) if dock.isVisible()]
        print("Found", user.workspace.gizmo.mode.name, sorted(docks))
        assert not user.dock("Render").findChild(Transport).isVisible()
        user.menu("Skinny", "Gizmo", "Rotate in Local")
        user.menu("Skinny", "Render")
        user.dock("Material Graph")
        user.press("Ctrl+Q")


sys.argv[1:1] = ["--renderer", "Skinny"]
Launcher().Run()
