"""The benchmark's graphs, as CSR matrices in shuffled node order."""

from functools import cache

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array
from scipy.spatial import Delaunay
from skimage import data, transform

import nx_spatialcomm as sc
from nx_spatialcomm.generators.lattices import fcc_sites, hexagonal_sites

RESOLUTIONS = (1e-4, 2e-3, 0.05, 1)


def contacts(positions, cutoff=1.001):
    shuffled = np.random.default_rng(0).permutation(positions)
    return sc.contact_graph(shuffled, cutoff=cutoff, create_using=csr_array)


def shuffled(A):
    order = np.random.default_rng(0).permutation(A.shape[0])
    B = A[order][:, order]
    B.sort_indices()
    B.missing_weight = getattr(A, "missing_weight", 1.0)
    return B


def triangular(n):
    side = round(n**0.5)
    return contacts(hexagonal_sites(side, side))


def diluted_sites(n):
    side = int((n / 0.9) ** 0.5) + 1
    return np.random.default_rng(1).permutation(hexagonal_sites(side, side))[:n]


def diluted(n):
    return contacts(diluted_sites(n))


def jittered(n):
    side = round(n**0.5)
    sites = hexagonal_sites(side, side)
    return contacts(sites + np.random.default_rng(6).normal(0, 0.05, sites.shape), 1.1)


def path(n):
    return diags_array([np.ones(n - 1)] * 2, offsets=[-1, 1], format="csr")


def warm_fcc(n):
    sites = fcc_sites(int(np.ceil((n / 4) ** (1 / 3))))
    return sites + np.random.default_rng(2).normal(0, 0.12, sites.shape)


def random_3d(n):
    points = np.random.default_rng(3).random((n, 3)) * n ** (1 / 3)
    return contacts(points, (7.5 / np.pi) ** (1 / 3))  # ten neighbours each


def dem_packing(n):
    """A periodic jammed packing of two sizes of disc, repeated to fill `n`."""
    cell = jammed_cell()
    side, copies = sc.Box(cell.box).cell[0, 0], int(np.ceil((n / len(cell.pos)) ** 0.5))
    positions = np.concatenate(
        [cell.pos + side * np.array(at) for at in np.ndindex(copies, copies)]
    )
    return shuffled(
        sc.contact_graph(positions, np.tile(cell.radius, copies**2), create_using=csr_array)
    )


@cache
def jammed_cell():
    return sc.generators.jammed_packing(
        3000, [0.5, 0.7] * 1500, 0.87, seed=1, create_using=csr_array
    )


def delaunay(n):
    corners = Delaunay(np.random.default_rng(7).random((n, 2))).simplices
    A = coo_array((np.ones(corners.size, bool), (corners.ravel(), np.roll(corners, 1, 1).ravel())))
    return shuffled((A + A.T).tocsr().astype(float))


def porous_cube(n):
    side = int((n / 0.7) ** (1 / 3)) + 1
    sites = np.indices((side,) * 3).reshape(3, -1).T.astype(float)
    return contacts(np.random.default_rng(8).permutation(sites)[:n])


def lennard_jones(n):
    crystal = sc.generators.polycrystal(n, 40, radius=0.56, seed=1, create_using=csr_array)
    positions = crystal.pos + np.random.default_rng(4).normal(0, 0.02, crystal.pos.shape)
    return shuffled(sc.potential_graph(positions, create_using=csr_array))


def photograph(n):
    image = transform.resize(data.astronaut(), (int(n**0.5) + 1,) * 2)
    return shuffled(sc.image_graph(image, create_using=csr_array))


def hubs(n):
    """Power-law degrees, with 60% of the edges inside planted groups of very mixed sizes."""
    rng, groups = np.random.default_rng(5), n // 100
    total = np.cumsum(np.append(0, np.minimum(rng.pareto(1.8, n) + 1, 300)))
    group = np.sort(rng.integers(groups, size=n) ** 2 // groups)
    first = np.searchsorted(total, rng.uniform(0, total[-1], 5 * n)) - 1
    low, high = (total[np.searchsorted(group, group[first], side)] for side in ("left", "right"))
    anywhere = rng.random(len(first)) > 0.6
    low[anywhere], high[anywhere] = 0, total[-1]
    second = np.searchsorted(total, rng.uniform(low, high)) - 1
    A = coo_array((first != second, (first, second)), shape=(n, n)).tocsr()
    A.eliminate_zeros()
    return shuffled((A + A.T).astype(float))


#: Those marked * played no part in choosing the constants of the default solve.
SPATIAL = {
    "triangular lattice": triangular,
    "diluted lattice": diluted,
    "3D packing": lambda n: contacts(warm_fcc(n), 1.05),
    "3D random points": random_3d,
    "jittered lattice": jittered,
    "DEM packing": dem_packing,
    "Lennard-Jones": lennard_jones,
    "photograph": photograph,
    "Delaunay mesh*": delaunay,
    "porous cube*": porous_cube,
}
ALL = SPATIAL | {"hubs (not spatial)": hubs}
