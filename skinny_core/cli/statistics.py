"""What `skinny render --stats` writes."""

import json
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from skinny_core.scene.files import replacing
from skinny_core.scene.problems import Problem
from skinny_core.scene.settings import Settings


@dataclass(frozen=True)
class Written:
    """One file."""

    path: str
    frame: float | None
    """None for the default time."""
    camera: str | None
    width: int
    height: int
    layers: list[str]
    samples: float
    """For each pixel, on average."""
    load_seconds: float
    """Reading the stage, and sending it to the device."""
    render_seconds: float
    """Compiling, tracing and denoising."""
    write_seconds: float
    device: str
    device_bytes: int
    settings: Settings

    @property
    def seconds(self) -> float:
        return self.load_seconds + self.render_seconds + self.write_seconds


@dataclass
class Statistics:
    stage: str
    files: list[Written] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)

    def save(self, path: Path) -> None:
        contents = {
            "stage": self.stage,
            "seconds": time.monotonic() - self.started,
            "files": list(map(asdict, self.files)),
            "warnings": list(map(asdict, self.warnings)),
        }
        with replacing(path) as partial:
            partial.write_text(json.dumps(contents, indent=2) + "\n")
