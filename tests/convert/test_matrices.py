"""Our matrices keep what they carry through SciPy's operations, or refuse."""

import copy
import pickle

import igraph
import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import nx_spatialcomm as sc

UNCHANGED = {
    "copy": lambda A: A.copy(),
    "astype": lambda A: A.astype(np.longdouble).astype(float),
    "times one": lambda A: A * 1,
    "rescaled": lambda A: (4 * A) / 4,
    "transposed": lambda A: A.T,
    "symmetrised": lambda A: (A + A.T) / 2,
    "formats": lambda A: A.tocoo().tolil().tocsc().todok().asformat("csr"),
    "pickled": lambda A: pickle.loads(pickle.dumps(A)),
    "deep copy": copy.deepcopy,
    "shallow copy": copy.copy,
    "all rows": lambda A: A.tocsr()[:, :],
}


@pytest.fixture(scope="module")
def packing():
    radii = [0.5, 0.7] * 40
    return sc.generators.jammed_packing(80, radii, seed=1, create_using=sparse.csr_array)


def energies(packing, kind=sparse.csr_array):
    atoms = sc.Particles(packing.pos, ids=np.arange(80) * 3, box=sc.Box(packing.box))
    return sc.potential_graph(atoms, create_using=kind)


@pytest.mark.parametrize("operation", UNCHANGED.values(), ids=UNCHANGED)
def test_operations_that_change_nothing_change_no_answer(packing, operation):
    labels = sc.force_chains(packing, seed=1)
    assert np.array_equal(sc.force_chains(operation(packing), seed=1), labels)
    assert sc.geometric_modularity(operation(packing), labels) == sc.geometric_modularity(
        packing, labels
    )
    for kind in (sparse.csr_array, sparse.csr_matrix, sparse.coo_array):
        A = energies(packing, kind)
        assert isinstance(A, kind)
        assert sc.potts_energy(operation(A), labels, 1) == sc.potts_energy(A, labels, 1)
        assert np.array_equal(operation(A).ids, A.ids)


def test_the_price_of_a_missing_edge_follows_a_change_of_unit(packing):
    A, labels = energies(packing), np.arange(80) % 2
    energy, scaled = sc.potts_energy(A, labels, 1), 8 * A
    A *= 8
    assert sc.potts_energy(scaled, labels, 1) == sc.potts_energy(A, labels, 1) == 8 * energy


def test_a_copy_has_attributes_of_its_own(packing):
    twin = packing.copy()
    twin.pos += 1
    twin.force.data[:] = 0
    assert (twin.pos != packing.pos).all()
    assert packing.force.sum() > 0


def test_taking_some_nodes_takes_their_attributes(packing):
    G = sc.generators.jammed_packing(80, [0.5, 0.7] * 40, seed=1)
    kept = np.random.default_rng(0).permutation(80)[:50]
    expected = sc.community_table(G.subgraph(kept), [set(kept)]).to_numpy()
    for part in (packing[kept][:, kept], packing[np.ix_(kept, kept)], packing[:, kept][kept, :]):
        assert np.array_equal(part.pos, packing.pos[kept])
        assert sc.community_table(part, np.zeros(50, int)).to_numpy() == pytest.approx(
            expected, nan_ok=True
        )


def test_dropped_edges_lose_their_forces(packing):
    strong = packing.force > packing.force.data.mean()
    table = sc.community_table(packing.multiply(strong), np.zeros(80, int))
    assert table["mean_force"][0] == pytest.approx(packing.force[strong].mean())


def test_a_call_that_needs_what_was_lost_is_refused(packing):
    A, shuffle = energies(packing), sparse.eye_array(80, format="csr")[::-1]
    for changed in (abs(A), -A, A.power(2), A.multiply(A), A * -1):
        with pytest.raises(ValueError, match="'missing_weight' no longer holds"):
            sc.potts_communities(changed.copy(), 1)
        assert len(sc.potts_communities(changed, 1, missing_weight=1)) == 80
        assert np.array_equal(changed.pos, A.pos)
    for changed in (shuffle @ packing @ shuffle.T, packing[::-1]):
        with pytest.raises(ValueError, match="no longer holds"):
            sc.geometric_communities(changed)


def test_force_chains_need_forces(packing):
    contacts = sc.contact_graph(packing.pos, packing.radius, create_using=sparse.csr_array)
    for A in (contacts, 2 * contacts, sparse.csr_array(packing), energies(packing)):
        with pytest.raises(ValueError, match="'force'"):
            sc.force_chains(A)
    assert np.array_equal(sc.force_chains(packing.force, seed=1), sc.force_chains(packing, seed=1))


@pytest.mark.parametrize("kind", [nx.Graph, igraph.Graph, sparse.csr_array])
def test_frames_are_matched_by_id(packing, kind):
    def frame(order, ids=None):
        particles = sc.Particles(
            packing.pos[order], packing.radius[order], order if ids is None else ids
        )
        return sc.contact_graph(particles, create_using=kind)

    rows = np.arange(80)
    same, shuffled = (
        sc.resolution_scan([frame(rows), frame(order)], [0.3], seed=1)
        for order in (rows, np.random.default_rng(0).permutation(80))
    )
    for name in ("energy", "nmi", "geometric_modularity"):
        assert shuffled[name] == pytest.approx(same[name])
    with pytest.raises(ValueError, match=r"only one has the node (0|80)"):
        sc.resolution_scan([frame(rows), frame(rows, rows + 1)], [0.3])


def test_a_cast_that_changes_the_weights_loses_the_price_of_a_missing_edge(packing):
    for dtype in (bool, int):
        cast = energies(packing).astype(dtype)
        assert np.array_equal(cast.pos, packing.pos)
        with pytest.raises(ValueError, match="'missing_weight' no longer holds"):
            sc.potts_communities(cast.astype(float), 1)


def test_an_operation_that_is_not_promised_loses_the_attributes(packing):
    for changed in (packing.sin(), packing.real, packing.reshape(40, 160).reshape(80, 80)):
        with pytest.raises(ValueError, match="no longer holds"):
            sc.geometric_communities(changed)


def test_edits_in_place_keep_the_attributes(packing):
    A = packing.copy()
    A.data[:2] = 0
    A.eliminate_zeros()
    assert A.nnz == len(A.data) == packing.nnz - 2
    assert np.array_equal(A.pos, packing.pos)


def test_a_part_takes_lists_too_and_loses_what_does_not_fit(packing):
    A = packing.copy()
    A.radius, A.pos, A.box = A.radius.tolist(), A.pos[:70], [20, 20]
    part = A[:60][:, :60]
    assert (part.radius, part.box) == (A.radius[:60], [20, 20])
    with pytest.raises(ValueError, match="'pos' no longer holds"):
        sc.geometric_communities(part)
