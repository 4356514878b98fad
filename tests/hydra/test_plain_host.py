"""Buffer formats and the data window, in a C++ host that leaves Skinny to start Python."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from routes import read_image

HERE = Path(__file__).parent
EXAMPLE = HERE.parents[1] / "examples" / "plain_host"
BUFFERS = (
    "color.UNorm8Vec4.raw",
    "color.Float16Vec4.raw",
    "color.Float32Vec3.raw",
    "color.Float32Vec4.exr",
    "depth.Float32.raw",
    "elementId.Int32.raw",
    "normal.Float16Vec3.raw",
    "unheardOf.Float32.raw",
)

pytestmark = pytest.mark.skipif(not Path(sys.prefix, "pxrConfig.cmake").exists(), reason="needs a full USD: use ./run")

# tiles.usda at two pixels a tile. The window starts at (3, 1), so its last column lies outside the buffer.
PICTURE = np.array(
    [
        list(row)
        for row in [
            "..........",
            "...RR..GG.",
            "...RR..GG.",
            "..........",
            "..........",
            "...GGGG...",
            "...GGGG...",
            "...RRRRRR.",
            "...RRRRRR.",
            "..........",
            "..........",
            "..........",
        ]
    ]
)
COVERED = (PICTURE != ".")[..., None]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain_host")
    options = ["-G", "Ninja", f"-DCMAKE_PREFIX_PATH={sys.prefix}", f"-DCMAKE_CXX_COMPILER={sys.prefix}/bin/c++"]
    subprocess.run(["cmake", "-S", EXAMPLE, "-B", folder, *options], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)
    outputs = [word for name in BUFFERS for word in (*name.split(".")[:2], folder / name)]
    command = [folder / "plain_host", HERE / "tiles.usda", "/main_cam", "10x12:8x8+3+1", *outputs]
    subprocess.run(command, check=True, timeout=300)
    return folder


@pytest.fixture
def read_buffer(folder):
    return lambda name, dtype: np.fromfile(folder / f"{name}.raw", dtype).reshape(12, 10, -1)[::-1].astype(float)


@pytest.mark.parametrize(
    ("name", "dtype", "white"),
    [("UNorm8Vec4", np.uint8, 255), ("Float16Vec4", np.float16, 1), ("Float32Vec3", np.float32, 1)],
)
def test_colour_fills_the_data_window_over_the_clear_colour(read_buffer, name, dtype, white):
    colours = {"R": (1, 0, 0, 1), "G": (0, 1, 0, 1), ".": (0, 0, 0.5, 1)}
    expected = np.array([[colours[letter] for letter in row] for row in PICTURE])
    got = read_buffer(f"color.{name}", dtype) / white
    np.testing.assert_allclose(got, expected[..., : int(name[-1])], atol=0.01)


def test_depth_normals_and_faces(read_buffer):
    np.testing.assert_allclose(read_buffer("depth.Float32", np.float32), np.where(COVERED, 0.5, 1), atol=1e-4)
    np.testing.assert_allclose(read_buffer("normal.Float16Vec3", np.float16), COVERED * (0, 0, 1), atol=0.01)
    face_of_column = (np.arange(10)[:, None] + 1) % 2
    np.testing.assert_array_equal(read_buffer("elementId.Int32", np.int32), np.where(COVERED, face_of_column, -1))


def test_an_unknown_aov_keeps_its_clear_value(read_buffer):
    assert (read_buffer("unheardOf.Float32", np.float32) == -1).all()


def test_an_image_file_is_the_right_way_up(folder, read_buffer):
    image = read_image(folder / "color.Float32Vec4.exr")
    np.testing.assert_allclose(image[..., :3], read_buffer("color.Float32Vec3", np.float32), atol=0.01)
