"""Fixtures for rendering tests. A test that takes `render` or `follow` runs once by each route."""

import skinny_core  # noqa: F401 - it must be loaded before pxr.

# isort: split
import pytest
from routes import ROUTES

from skinny_core.scene.settings import SETTINGS


@pytest.fixture(autouse=True)
def no_settings_from_the_environment(monkeypatch):
    for name in SETTINGS.keys() - {"device", "tracer"}:
        monkeypatch.delenv(SETTINGS[name].variable, raising=False)


@pytest.fixture(params=ROUTES)
def follow(request):
    """`follow(stage_or_path, size=32, camera=None, samples=16, **settings)` gives a `routes.Route`."""
    opened = []

    def open_route(stage, **options):
        opened.append(request.param(stage, **options))
        return opened[-1]

    yield open_route
    for route in opened:
        route.close()


@pytest.fixture
def render(follow):
    """`render(stage_or_path, frame=None, **options_of_follow)` gives linear RGBA from a fresh load."""
    return lambda stage, frame=None, **options: follow(stage, **options).render(frame)
