"""Material networks to OpenPBR parameters."""

from skinny_core.intake.materials.reading import image_requests, read_material

__all__ = ["image_requests", "read_material"]
