"""These tests download, install or take long, so they run only when named: `./run pytest tests/slow`."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def environments(tmp_path_factory):
    """Where environments are made. Name a folder in KEPT_ENVIRONMENTS to use them again."""
    return Path(os.environ.get("KEPT_ENVIRONMENTS") or tmp_path_factory.mktemp("environments")).absolute()
