"""The guided walk under a surface finds the light of the plain one."""

from pathlib import Path

import numpy as np
import pytest
from bsdf_probe import random_numbers
from chi_square import assert_follows

PROBE = str(Path(__file__).with_name("walk_probe.slang"))
WALKS = 1 << 15


def medium(gpu, anisotropy):
    fields = {"extinction": (1, 1.5, 3), "albedo": (0.97, 0.9, 0.5), "anisotropy": anisotropy}
    return gpu.upload(gpu.record(PROBE, "Medium", fields))


@pytest.mark.parametrize("anisotropy", [0, -0.3])
def test_turns_follow_their_density(gpu, anisotropy):
    def ask(u, wi):
        turns = np.zeros(max(len(u), len(wi)), gpu.dtype(PROBE, "Turn"))
        turns["u"], turns["wi"] = u, wi
        block = gpu.upload(turns)
        gpu.launch(gpu.kernel(PROBE, "turn"), len(turns), medium=medium(gpu, anisotropy), turns=block, count=len(turns))
        return gpu.read(block, turns.dtype, len(turns))

    assert_follows(ask(random_numbers(100_000)[:, :2], [(0, 0, 1)])["drawn"], lambda wi: ask([(0, 0)], wi)["pdf"])


@pytest.mark.parametrize(("anisotropy", "thickness"), [(0, 1.0), (0.3, 1.0), (0, 12.0)])
def test_a_slab_reflects_and_transmits_the_same_with_less_noise_in_front(gpu, anisotropy, thickness):
    def outcomes(up):
        dtype = gpu.dtype(PROBE, "Outcome")
        block = gpu.allocate(WALKS * dtype.itemsize)
        uniforms = {"medium": medium(gpu, anisotropy), "outcomes": block, "thickness": thickness, "up": up}
        gpu.launch(gpu.kernel(PROBE, "cross_slab"), WALKS, count=WALKS, **uniforms)
        return gpu.read(block, dtype, WALKS)

    guided, plain = outcomes(1.0), outcomes(0.0)
    for side in ("reflected", "transmitted"):
        error = np.sqrt((guided[side].var(axis=0) + plain[side].var(axis=0)) / WALKS)
        assert (abs(guided[side].mean(axis=0) - plain[side].mean(axis=0)) < 4 * error + 1e-6).all()
    assert (guided["reflected"].var(axis=0) < plain["reflected"].var(axis=0)).all()
    assert thickness == 1 or guided["steps"].mean() < 0.8 * plain["steps"].mean()
    # Each channel is weighed against all three over the whole walk, so a plain one has no fireflies.
    assert (plain["reflected"] + plain["transmitted"]).sum(axis=1).max() <= 3.001
