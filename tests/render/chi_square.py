"""Pearson's test that a sampler of directions follows the density it claims.

assert_follows(directions, pdf)  # (count, 3) samples; a function from (n, 3) directions to n densities
"""

import numpy as np
from scipy.special import chdtrc

SIGNIFICANCE = 1e-4
LEAST_EXPECTED = 10
"""Bins that expect fewer samples are pooled, since the statistic's law does not hold for them."""


def assert_follows(directions, pdf, *, axis=(0, 0, 1), spread=np.pi, bins=(16, 16), nodes=12):
    """Fails unless the directions, drawn from independent random numbers, follow `pdf` per solid angle.

    A row of zeros is a sample that failed, for which the density must leave room. The bins divide the angle
    from `axis`, out to `spread`, and the turn about it: aim them at a narrow lobe. Each is integrated with
    `nodes` squared points; raise that for a density with steps.
    """
    directions = np.asarray(directions, float)
    assert np.isfinite(directions).all(), "a sampled direction is not finite"
    lengths = np.linalg.norm(directions, axis=1)
    assert np.allclose(lengths[lengths > 0], 1, atol=1e-4), "a sampled direction is not of unit length"
    frame = _frame_around(axis)
    observed = _count(directions[lengths > 0] @ frame.T, spread, bins)
    shares = _integrate(lambda local: pdf((local @ frame).astype(np.float32)), spread, bins, nodes)
    assert shares.sum() < 1.01, f"the density integrates to {shares.sum():.4f}"
    assert observed.sum() > 0.01 * len(directions), "too few samples fall in the bins to test anything"
    expected = shares * len(directions)
    alone = expected >= LEAST_EXPECTED
    # The last bin holds the pooled ones, the failed samples and those beyond `spread`.
    observed = np.append(observed[alone], len(directions) - observed[alone].sum())
    expected = np.append(expected[alone], len(directions) - expected[alone].sum())
    # Being a difference, it takes on the quadrature's error from all the others.
    variance = np.append(expected[:-1], max(expected[-1], LEAST_EXPECTED) + (1e-3 * len(directions)) ** 2)
    statistic = ((observed - expected) ** 2 / variance).sum()
    chance = chdtrc(len(expected) - 1, statistic)
    assert chance > SIGNIFICANCE, f"chi-square is {statistic:.0f} over {len(expected)} bins (p = {chance:.1e})"


def _frame_around(axis):
    z = np.asarray(axis, float) / np.linalg.norm(axis)
    x = np.cross(np.eye(3)[np.abs(z).argmin()], z)
    x /= np.linalg.norm(x)
    return np.array([x, np.cross(z, x), z])


def _count(local, spread, bins):
    angle = np.arctan2(np.hypot(local[:, 0], local[:, 1]), local[:, 2])
    turn = np.arctan2(local[:, 1], local[:, 0])
    return np.histogram2d(angle, turn, bins, [(0, spread), (-np.pi, np.pi)])[0].ravel()


def _integrate(pdf, spread, bins, nodes):
    # Each row of nodes is shifted by the golden ratio, so that no step in the density runs along a column.
    rows, columns = np.indices((bins[0] * nodes, bins[1] * nodes))
    angle = (rows + 0.5) * spread / rows.shape[0]
    turn = (columns + (0.5 + 0.618034 * rows) % 1) * 2 * np.pi / rows.shape[1] - np.pi
    local = np.stack([np.sin(angle) * np.cos(turn), np.sin(angle) * np.sin(turn), np.cos(angle)], axis=-1)
    density = np.asarray(pdf(local.reshape(-1, 3)), float).reshape(rows.shape)
    assert np.isfinite(density).all() and (density >= 0).all(), "a density is negative or not finite"
    areas = 2 * np.sin(angle) * np.sin(spread / rows.shape[0] / 2) * 2 * np.pi / rows.shape[1]
    return (density * areas).reshape(bins[0], nodes, bins[1], nodes).sum(axis=(1, 3)).ravel()
