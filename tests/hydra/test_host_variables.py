"""What `skinny env` and `./run` give a host."""

import os
import runpy
import subprocess
from pathlib import Path

from routes import needs_hydra

import skinny_core
from skinny_core.cli.main import main


@needs_hydra
def test_env_prints_shell_that_keeps_the_users_entries(monkeypatch, capsys):
    mine = "/it's $(mine)"
    monkeypatch.setenv("PYTHONPATH", mine)
    assert main(["env"]) == 0
    script = capsys.readouterr().out + "printenv PXR_PLUGINPATH_NAME PYTHONPATH"
    lines = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True).stdout.splitlines()
    plugins, modules = (line.split(os.pathsep) for line in lines)
    assert Path(plugins[0], "hdSkinny.so").exists()
    assert str(Path(skinny_core.__file__).parents[1]) in modules
    assert modules[-1] == mine


def test_a_rebuild_leaves_running_commands_a_whole_plugin(tmp_path):
    (tmp_path / "run").write_text((Path(__file__).parents[2] / "run").read_text())
    run = runpy.run_path(str(tmp_path / "run"))
    built, served = run["BUILD"] / "plugin" / "hdSkinny.so", run["PLUGIN"] / "hdSkinny.so"
    built.parent.mkdir(parents=True)
    built.write_text("old")
    run["publish_plugin"]()
    built.unlink()
    with served.open() as loaded:
        built.write_text("new")
        run["publish_plugin"]()
        assert (loaded.read(), served.read_text()) == ("old", "new")
