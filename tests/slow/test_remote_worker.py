"""A worker behind ssh that cannot see the host's files, and assets that only the host's resolver can open."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
import psutil
import pytest
from installs import ROOT, build
from pxr import Sdf, Usd, UsdLux, UsdShade, UsdVol
from routes import HydraViewport, needs_hydra, read_image, wait_for
from stages import add_emissive, add_light, add_material, add_prim, add_quad, add_shader, color_at, stage_with_camera
from usdview_process import needs_usdview, run_on_a_display

from examples.vdb_files import write_vdb
from skinny_core.app.final_render import FinalRender, Order
from skinny_core.app.live import Live
from skinny_core.editing.editor import Editor
from skinny_core.editing.render_product import RenderProduct
from skinny_core.scene.cache import cache_folder

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
RECORD = ["usdrecord", "--disableGpu", "--renderer", "Skinny", "--camera", "/Cam"]
RED, GREEN, BLUE = np.eye(3)
COLORS = {
    "texture": ((-1.5, 1.5), RED),
    "UDIM": ((-0.5, 1.5), GREEN),
    "usdz": ((0.5, 1.5), BLUE),
    "VDB": ((1.5, 1.5), np.exp(-0.5)),
    "IES, bright side": ((0.5, -0.5), 0.75),
    "IES, dim side": ((-0.5, -1.5), 0.125),
}
IN_USDVIEW = """
import os
from user import User

def testUsdviewInputFunction(controller):
    user = User(controller)
    controller._dataModel.viewSettings.showHUD = False
    user.viewport.SetPhysicalWindowSize(32, 32)
    user.picture()
    assert controller.GrabViewportShot().save(os.environ["SHOT"])
"""

pytestmark = needs_hydra


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    """The server, on loopback with keys of its own, and the ssh command that reaches it."""
    if not SSHD:
        pytest.skip("needs sshd (Debian: apt install openssh-server)")
    folder = tmp_path_factory.mktemp("ssh")
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "server").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        "PidFile none\nStrictModes no\nAuthenticationMethods publickey\n"
    )
    (folder / "client").write_text(
        f"Host gpubox\nHostName 127.0.0.1\nPort {port}\nIdentityFile {folder}/user\nIdentitiesOnly yes\n"
        f"IdentityAgent none\nUserKnownHostsFile {folder}/known\nBatchMode yes\n"
    )
    command = [SSHD, "-D", "-e", "-f", folder / "server"]
    if os.geteuid() == 0:  # It then needs /run/sshd, so it gets a /run of its own.
        command = [
            "unshare",
            "--mount",
            "sh",
            "-c",
            'mount -t tmpfs none /run && mkdir /run/sshd && exec "$0" "$@"',
            *command,
        ]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert "listening" in (said := server.stderr.readline()), said
            yield server, ["ssh", "-F", str(folder / "client"), "gpubox"]
        finally:
            server.terminate()


@pytest.fixture
def assets(tmp_path):
    (folder := tmp_path / "assets").mkdir()
    for name, color in {"red.png": RED, "tile.1001.png": GREEN, "tile.1002.png": RED, "blue.png": BLUE}.items():
        write_color(folder / name, color)
    with Sdf.ZipFileWriter.CreateNew(str(folder / "packed.usdz")) as package:
        package.AddFile(str(folder / "blue.png"), "blue.png")
    (folder / "blue.png").unlink()
    write_vdb(folder / "fog.vdb", {"density": np.full((16, 16, 16), 0.5)}, voxel=1 / 16, origin=(-15 / 32,) * 3)
    (folder / "lamp.ies").write_text(
        "TILT=NONE\n1 -1 1 2 5 1 2 0 0 0 1 1 9\n0 90\n0 90 180 270 360\n4 4 2 2 0 0 1 1 4 4"
    )
    return folder


@pytest.fixture
def blind_worker(assets):
    """A SKINNY_WORKER. In its mount namespace, the folder of assets is empty."""
    worker = ["env", f"PYTHONPATH={ROOT}", f"SKINNY_CACHE={cache_folder('')}", sys.executable, "-m", "skinny_core"]
    blind = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', str(assets)]
    assert subprocess.check_output([*blind, "ls", "-A", str(assets)]) == b""
    return shlex.join([*blind, *worker, "worker"])


@pytest.fixture
def remote(sshd, blind_worker):
    return shlex.join([*sshd[1], blind_worker])


def write_color(path, color):
    assert oiio.ImageBuf(np.array([[color]], np.float32)).write(str(path))


def write_stage(path, folder):
    """It shows COLORS, each by way of an asset in that folder."""
    stage = stage_with_camera()
    for name, file in {"texture": "red.png", "UDIM": "tile.<UDIM>.png", "usdz": "packed.usdz[blue.png]"}.items():
        texture = add_shader(stage, f"/{name}Look/Texture", "UsdUVTexture", file=Sdf.AssetPath(f"{folder}/{file}"))
        look = add_emissive(stage, f"/{name}Look", texture.CreateOutput("rgb", Sdf.ValueTypeNames.Float3))
        add_quad(stage, f"/{name}", at=(*COLORS[name][0], 0), material=look)

    add_quad(stage, "/Backdrop", at=(1.5, 1.5, 0), material=add_emissive(stage, "/Bright", (1, 1, 1)))
    medium, token = UsdShade.Material.Define(stage, "/Soot"), Sdf.ValueTypeNames.Token
    vdf = add_shader(stage, "/Soot/Vdf", "ND_anisotropic_vdf", absorption=(1.0, 1.0, 1.0)).CreateOutput("out", token)
    shader = add_shader(stage, "/Soot/Volume", "ND_volume", vdf=vdf)
    medium.CreateVolumeOutput("mtlx").ConnectToSource(shader.CreateOutput("out", token))
    fog = add_prim(stage, "/Fog", "Volume", at=(1.5, 1.5, 1), material=medium)
    grid = add_prim(stage, "/Fog/Density", "OpenVDBAsset", filePath=f"{folder}/fog.vdb", fieldName="density")
    UsdVol.Volume(fog).CreateFieldRelationship("density", grid.GetPath())

    add_quad(stage, "/Floor", at=(0, -1, 0), size=2, material=add_material(stage, "/White", diffuseColor=(1, 1, 1)))
    lamp = add_light(stage, kind="Sphere", at=(0, -1, 100), radius=0, normalize=True, intensity=np.pi * 1e4)
    UsdLux.ShapingAPI.Apply(lamp).CreateShapingIesFileAttr(f"{folder}/lamp.ies")
    stage.Export(str(path))
    return path


def assert_colors(image, **changed):
    for name, (place, color) in COLORS.items():
        np.testing.assert_allclose(color_at(image, *place), changed.get(name, color), atol=0.06, err_msg=name)


def record(stage, width=32, **variables):
    variables = os.environ | {"SKINNY_SAMPLES": "128"} | variables
    command = [*RECORD, "--imageWidth", str(width), stage, stage.with_suffix(".exr")]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0 and "Skinny:" not in done.stderr, done.stderr
    return read_image(stage.with_suffix(".exr"))


def vault(assets, environments):
    """The variables with which `vault:` is that folder."""
    resolver = build(Path(__file__).with_name("vault_resolver"), environments / "vault_resolver")
    return {"VAULT": str(assets), "PXR_PLUGINPATH_NAME": f"{resolver}:{os.environ['PXR_PLUGINPATH_NAME']}"}


def workers(sshd):
    with suppress(psutil.NoSuchProcess):
        return [each for each in sshd[0].children(recursive=True) if each.cmdline()[-2:] == ["skinny_core", "worker"]]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_every_kind_of_asset_arrives(remote, assets, tmp_path):
    assert_colors(record(write_stage(tmp_path / "shot.usda", assets), SKINNY_WORKER=remote))


def test_a_final_render_gets_every_kind_of_asset_and_its_file_comes_back(blind_worker, assets, monkeypatch):
    monkeypatch.setenv("SKINNY_WORKER", blind_worker)
    editor = Editor(Usd.Stage.Open(str(write_stage(assets / "shot.usda", assets))))
    RenderProduct(editor).set_size((32, 32))
    render = FinalRender(editor, Order.of(editor, ""), "/Cam")
    wait_for(lambda: render.follow() or not render.is_running)
    assert render.has_succeeded and not render.warnings, (render.text, render.warnings)
    assert_colors(read_image(assets / "shot.exr"))


@pytest.mark.parametrize("where", ["here", "behind ssh"])
def test_a_custom_resolvers_assets_arrive(remote, assets, environments, tmp_path, where):
    variables = vault(assets, environments) | ({"SKINNY_WORKER": remote} if where == "behind ssh" else {})
    assert_colors(record(write_stage(tmp_path / "shot.usda", "vault:"), **variables))


@pytest.mark.parametrize("way", ["resolver", "remote", "resolver and remote"])
def test_paged_textures_give_the_picture_that_plain_files_do(blind_worker, assets, environments, tmp_path, way):
    """A .tx, a UDIM set of PNGs and a .tx in a usdz, whose tiles pass the budget."""
    for seed, name in enumerate(("a.tx", "b.1001.png", "c.tx")):
        image = oiio.ImageBuf(np.random.default_rng(seed).integers(0, 256, (448, 448, 3), np.uint8))
        make = (
            partial(oiio.ImageBufAlgo.make_texture, oiio.MakeTxTexture) if name.endswith("tx") else oiio.ImageBuf.write
        )
        assert make(image, str(assets / name))
    with Sdf.ZipFileWriter.CreateNew(str(assets / "maps.usdz")) as package:
        package.AddFile(str(assets / "c.tx"), "c.tx")

    def cards(folder):
        stage = stage_with_camera()
        add_light(stage)
        for x, name in enumerate(("a.tx", "b.<UDIM>.png", "maps.usdz[c.tx]")):
            texture = add_shader(stage, f"/M{x}/Map", "UsdUVTexture", file=Sdf.AssetPath(f"{folder}/{name}"))
            look = add_material(stage, f"/M{x}", diffuseColor=texture.CreateOutput("rgb", Sdf.ValueTypeNames.Float3))
            add_quad(stage, f"/Card{x}", size=1.3, at=(1.3 * x - 1.3, 0, 0), material=look)
        stage.Export(str(tmp_path / "shot.usda"))
        return tmp_path / "shot.usda"

    settings = {"SKINNY_SAMPLES": "1"}
    expected = record(cards(assets), 768, **settings)
    settings |= {"SKINNY_TEXTURE_MEMORY": "1"}
    settings |= {"SKINNY_WORKER": f"{blind_worker} 3<&- 4<&-"} if "remote" in way else {}
    settings |= vault(assets, environments) if "resolver" in way else {}
    assert expected[384, :, :3].std() > 0.05
    np.testing.assert_array_equal(record(cards("vault:" if "resolver" in way else assets), 768, **settings), expected)


def test_a_viewport_follows_edits_and_files_and_outlives_its_worker(sshd, remote, assets, tmp_path):
    stage = Usd.Stage.Open(str(write_stage(tmp_path / "shot.usda", assets)))
    with closing(HydraViewport(stage, 32, "/Cam", SKINNY_WORKER=remote, SKINNY_SAMPLES="128")) as host:
        live = Live(host.hydra.GetRendererSetting, host.hydra.SetRendererSetting)

        def picture():
            host.draw_until("converged")
            return live.image("color")

        assert_colors(picture())
        stage.GetAttributeAtPath("/usdzLook/Texture.inputs:file").Set(f"{assets}/tile.1001.png")
        assert_colors(picture(), usdz=GREEN)
        write_color(assets / "red.png", BLUE)
        wait_for(lambda: color_at(picture(), *COLORS["texture"][0])[2] > 0.9)

        [worker] = wait_for(lambda: workers(sshd))
        worker.kill()
        wait_for(lambda: host.draw_once() or host.status["starts"] == 2)
        assert_colors(picture(), usdz=GREEN, texture=BLUE)
        [worker], live = wait_for(lambda: workers(sshd)), None
    wait_for(lambda: has_ended(worker))


@needs_usdview[0]
@needs_usdview[1]
def test_usdview_shows_the_picture(remote, assets, tmp_path):
    (script := tmp_path / "script.py").write_text(IN_USDVIEW)
    stage, shot = write_stage(tmp_path / "shot.usda", assets), tmp_path / "shot.png"
    command = ["testusdview", "--renderer", "Skinny", "--camera", "/Cam", "--testScript", script, stage]
    done = run_on_a_display(command, script, SKINNY_WORKER=remote, SKINNY_SAMPLES="128", SHOT=str(shot))
    assert done.returncode == 0 and "Traceback" not in done.stdout, done.stdout
    assert_colors(read_image(shot) ** 2.2)


def test_the_worker_ends_when_the_host_is_killed(sshd, remote, assets, tmp_path):
    command = [*RECORD, "--imageWidth", "32", write_stage(tmp_path / "shot.usda", assets), tmp_path / "shot.exr"]
    variables = os.environ | {"SKINNY_WORKER": remote, "SKINNY_SAMPLES": "1000000"}
    with psutil.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as host:
        try:
            assert any("Skinny renders on" in line for line in host.stderr)
            [worker] = wait_for(lambda: workers(sshd))
            started = [*host.children(recursive=True), worker, *worker.children()]
        finally:
            host.kill()
    wait_for(lambda: all(map(has_ended, started)))
