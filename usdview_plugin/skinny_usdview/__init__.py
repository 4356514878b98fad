"""Skinny's menu, docks and gizmo in usdview."""

import sys
from typing import Any

from pxr import Tf
from pxr.Usdviewq.plugin import PluginContainer
from pxr.Usdviewq.qt import PySideModule


class SkinnyPlugin(PluginContainer):
    def registerPlugins(self, registry: Any, api: Any) -> None:
        self._api = api

    def configureView(self, registry: Any, builder: Any) -> None:
        if PySideModule != "PySide6":
            print(f"Skinny's docks need a usdview that runs on PySide6, not {PySideModule}", file=sys.stderr)
            return
        from skinny_usdview.workspace import install

        install(self._api)


Tf.Type.Define(SkinnyPlugin)
