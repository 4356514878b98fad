"""From rendered AOVs to files."""

from skinny_core.output.display import Display, display_encoded
from skinny_core.output.images import Header, check_output, write_image

__all__ = ["Display", "Header", "check_output", "display_encoded", "write_image"]
