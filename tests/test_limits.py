"""Small stages that ask for huge things. As a program, it reads them all under a cap on memory and time."""

import skinny_core  # noqa: F401 - it must be loaded before pxr.

# isort: split
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from pxr import Sdf, UsdGeom
from routes import HAS_HYDRA
from stages import add_instance, add_materialx, add_prim, add_shader, new_stage

from skinny_core.gltf import accessors, hierarchy
from skinny_core.intake.assets import file_tokens, image_files
from skinny_core.intake.mtlx import documents, shading
from skinny_core.intake.records import limits
from skinny_core.intake.stage import StageSource
from skinny_core.intake.translate import intake, lenses
from skinny_core.intake.translate.geometry import budget
from skinny_core.intake.translate.lights import ies
from skinny_core.intake.translate.materials import network, noise, patterns, reading
from skinny_core.intake.translate.volumes import blur, grids, volumes
from skinny_core.output import frames
from skinny_core.scene import automaton, view

TESTS = Path(__file__).parent


def add_crowd(stage, path, counts, kind="Cube", prims=1):
    """Instancers inside one another, over that many prims."""
    for count in counts:
        crowd = add_prim(stage, path, "PointInstancer", positions=[(0, 0, 0)] * count, protoIndices=[0] * count)
        crowd.GetRelationship("prototypes").AddTarget(path := f"{path}/In")
    add_prim(stage, path, "Xform")
    for number in range(prims):
        add_prim(stage, f"{path}/Leaf{number}", kind)


def add_native_crowd(stage):
    add_prim(stage, f"{stage.CreateClassPrim('/Level0').GetPath()}/Leaf", "Cube")
    for level in range(1, 13):
        stage.CreateClassPrim(f"/Level{level}")
        for number in range(10):
            add_instance(stage, f"/Level{level}/Copy{number}", f"/Level{level - 1}")
    add_instance(stage, "/Crowd", "/Level12")


def add_chain(stage):
    last = 0.5
    for number in range(300):
        last = add_shader(stage, f"/M/N{number}", "ND_add_float", in1=last).CreateOutput(
            "out", Sdf.ValueTypeNames.Float
        )
    add_prim(stage, "/Painted", "Cube", material=add_materialx(stage, "/M", specular_roughness=last))


# What makes each, the words of its warning, and how many prims get one.
HUGE = {
    "nested": (lambda stage: add_crowd(stage, "/Crowd", [1000] * 3), "1,000,000,000 instances", 1),
    "native": (add_native_crowd, "1,000,000,000,000 instances", 1),
    "many prims": (lambda stage: add_crowd(stage, "/Crowd", [300] * 3, prims=9), "past the limit of 40,000,000", 9),
    "lights": (lambda stage: add_crowd(stage, "/Crowd", [300] * 3, "RectLight"), "past the limit of 10,000,000", 1),
    "suns": (lambda stage: add_crowd(stage, "/Crowd", [40] * 2, "DistantLight"), "the limit is 1,000", 1),
    "chain": (add_chain, "more than 100 shaders", 1),
    "corners": (
        lambda stage: add_prim(
            stage, "/Mesh", "Mesh", faceVertexCounts=[2 * 10**9], faceVertexIndices=[0], points=[(0, 0, 0)]
        ),
        "adds up to",
        1,
    ),
}
ROUTES = ["StageScenes", "HydraScenes"][: 1 + HAS_HYDRA]


def read_all():
    import scenes

    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    for name, (add, _, _) in HUGE.items():
        stage = new_stage('def Cube "Good" {}')
        add(stage)
        for route in ROUTES:
            scene = scenes.fresh(vars(scenes)[route], stage)
            yield f"{name} {route}", ([problem.message for problem in scene.problems], "/Good" in scene.objects)


@pytest.fixture(scope="module")
def outcomes():
    # Each thread's stack counts toward the cap.
    threads = dict.fromkeys(("OPENBLAS_NUM_THREADS", "PXR_WORK_THREAD_LIMIT"), "2")
    paths = os.pathsep.join([str(TESTS.parent), str(TESTS / "stage"), *sys.path])
    done = subprocess.run(
        [sys.executable, __file__], env=os.environ | threads | {"PYTHONPATH": paths}, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("name", HUGE)
def test_a_huge_thing_is_refused_before_it_is_made_and_the_rest_stays(outcomes, name, route):
    messages, has_the_rest = outcomes[f"{name} {route}"]
    _, words, count = HUGE[name]
    assert [words in message and "memory" not in message for message in messages] == [True] * count, messages
    assert has_the_rest


def test_the_largest_crowds_give_way_and_come_back_as_on_a_fresh_load(monkeypatch):
    monkeypatch.setattr(intake, "MAX_INSTANCES", 100)
    stage = new_stage()
    add_crowd(stage, "/Large", [60])
    source, taker = StageSource(stage), intake.Intake()

    def drawn():
        taker.ingest(source.read(0))
        counts = sorted(each.world_from_object.shape[1] for each in taker.scene.objects.values() if each.visible)
        return counts, len(taker.scene.problems)

    assert drawn() == ([60], 0)
    add_crowd(stage, "/Small", [25], prims=2)
    assert drawn() == ([25, 25], 1)
    UsdGeom.Imageable.Get(stage, "/Small/In/Leaf0").MakeInvisible()
    assert drawn() == ([25, 60], 0)
    add_crowd(stage, "/Other", [30])
    assert drawn() == ([25, 30], 1)
    stage.RemovePrim("/Small")
    assert drawn() == ([30, 60], 0)
    source.close()


def test_the_page_states_the_limits_in_force():
    in_force = [
        *(view.LONGEST_SIDE, view.MOST_PIXELS, view.MOST_AOVS, automaton.MOST_STATES, frames.MOST_FRAMES),
        *(limits.MAX_ELEMENTS, limits.MAX_INSTANCES, limits.MAX_LIGHTS, limits.MAX_INFINITE_LIGHTS),
        *(volumes.MOST_INSTANCES, limits.MAX_NESTING, limits.MAX_UNFOLDED, limits.MAX_UNFOLDED_IF_DEEP),
        int(limits.MAX_COORDINATE),
        *(limits.MAX_REFINE_LEVEL, limits.MAX_REFINED_TRIANGLES, budget.TRIANGLE_BUDGET, limits.MAX_CONCAVE_CORNERS),
        *(image_files.LONGEST_SIDE, image_files.MOST_TEXELS, file_tokens._TILE_COUNT),
        *(network.MOST_OUTPUTS, network.DEEPEST_CHAIN, reading._MOST_COMPILED_NODES, int(patterns._MOST_OCTAVES)),
        noise._MOST_OCTAVES,
        *(documents._MOST_BYTES >> 20, documents._MOST_INCLUDES, documents._DEEPEST_INCLUDE, shading._MOST_NODES),
        *(ies._MOST_BYTES >> 20, lenses.MOST_SURFACES),
        *(volumes._LARGEST_FILE >> 20, grids.LONGEST_SIDE, grids.MOST_BRICKS, grids.MOST_NODES),
        *(blur.MOST_BLURRED_CELLS, volumes._MOST_EMISSIVE_CELLS),
        *(accessors._MOST_ROWS, accessors._MOST_ROWS_WITHOUT_DATA, hierarchy._DEEPEST),
    ]
    table = (TESTS.parent / "docs/limits.md").read_text().partition("|---|\n")[2].partition("\n\n")[0]
    assert [row.split(" | ")[1] for row in table.splitlines()] == [f"{limit:,}" for limit in in_force]


if __name__ == "__main__":
    print(json.dumps(dict(read_all())))
