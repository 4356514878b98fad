"""A plain Monte Carlo model of layered skin, one wavelength at a time, from the published formulas."""

from functools import cache

import numpy as np

WAVELENGTHS = (610, 550, 450)
# Molar extinction of oxygenated and deoxygenated haemoglobin, per centimetre.
EXTINCTION = {610: (1506, 9443.6), 550: (43016, 53412), 450: (62816, 103292)}


def layers(nm, melanin, haemoglobin=0.015, oxygenation=0.75, epidermis=0.06, dermis=1.2, fat=3.0):
    """Rows of thickness, absorption and reduced scattering, in millimetres, from the surface down."""
    bloodless = (0.244 + 85.3 * np.exp(-(nm - 154) / 66.2)) / 10
    blood = np.log(10) * np.dot(EXTINCTION[nm], (oxygenation, 1 - oxygenation)) * 150 / 64500 / 10
    skin, adipose, muscle = (a * (nm / 500) ** -b / 10 for a, b in ((46.0, 1.421), (18.4, 0.672), (13.0, 0.926)))
    return np.array(
        [
            (epidermis, melanin * 6.6e10 * nm**-3.33 + (1 - melanin) * bloodless, skin),
            (dermis, haemoglobin * blood + (1 - haemoglobin) * bloodless, skin),
            (fat, haemoglobin * blood + (1 - haemoglobin) * bloodless, adipose),
            (1e3, 0.04 * blood + 0.96 * bloodless, muscle),
        ]
    )


def fresnel(cosine, eta):
    sine = np.sqrt(1 - cosine**2) / eta
    beyond = np.sqrt(1 - np.minimum(sine, 1) ** 2)
    across, along = (cosine - eta * beyond) / (cosine + eta * beyond), (eta * cosine - beyond) / (eta * cosine + beyond)
    return (across**2 + along**2) / 2


def transport(rows, thickness, ior=1.4, photons=60_000):
    """The shares of the light that has entered head-on which leave by the front and by the back.

    The slab has the layers on both faces. A photon stops at each boundary, and is absorbed whole or not at all.
    """
    random = np.random.default_rng(1)
    half = np.minimum(np.append(0, rows[:, 0].cumsum()), thickness / 2)
    bounds = np.concatenate([half, thickness - half[-2::-1]])
    _, absorption, scattering = np.concatenate([rows, rows[::-1]]).T
    depth, cosine, layer = np.zeros(photons), np.ones(photons), np.zeros(photons, int)
    front = back = 0
    while len(depth):
        extinction = (absorption + scattering)[layer]
        wall = bounds[layer + (cosine > 0)]
        reached = depth + cosine * random.exponential(1 / extinction)
        crosses = (reached - wall) * cosine >= 0
        depth = np.where(crosses, wall, reached)
        beyond = layer + np.where(cosine > 0, 1, -1)
        at_face = crosses & ((beyond < 0) | (beyond == len(absorption)))
        chance = random.random(len(depth))
        leaves = at_face & (chance >= fresnel(abs(cosine), 1 / ior))
        absorbed = ~crosses & (chance < absorption[layer] / extinction)
        front += np.count_nonzero(leaves & (cosine < 0))
        back += np.count_nonzero(leaves & (cosine > 0))
        layer = np.where(crosses & ~at_face, beyond, layer)
        cosine = np.where(at_face, -cosine, np.where(crosses, cosine, random.uniform(-1, 1, len(depth))))
        depth, cosine, layer = (values[~leaves & ~absorbed] for values in (depth, cosine, layer))
    return front / photons, back / photons


@cache
def slab_colors(thickness, **skin):
    """RGB reflectance and transmittance."""
    return np.transpose([transport(layers(nm, **skin), thickness) for nm in WAVELENGTHS])
