import sys
from pathlib import Path

from installs import call, make_venv, pip_install


def test_the_add_on(environments, tmp_path):
    prefix = make_venv(environments / "bpy")
    pip_install(prefix, "bpy==5.0.1", "pytest")
    (tmp_path / "skinny").symlink_to(Path(sys.prefix, "bin", "skinny"))
    command = 'PATH="$PATH:$BLENDER_USER_RESOURCES" python -m pytest -rP --noconftest --basetemp "$0" "$1"'
    scenarios = Path(__file__).with_name("blender_scenarios.py")
    print(call(prefix, "sh", "-c", command, tmp_path / "scenarios", scenarios, BLENDER_USER_RESOURCES=tmp_path))
