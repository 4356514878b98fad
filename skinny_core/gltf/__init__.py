"""Converts glTF 2.0 to USD."""

from skinny_core.gltf.importing import import_gltf

__all__ = ["import_gltf"]
