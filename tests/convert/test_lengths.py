"""A per-node array of the wrong length is refused before any kernel can read past its end.

On the sanitized build, these tests also show that no kernel reads out of bounds on the way.
"""

import contextlib
import inspect

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

import nx_spatialcomm as sc

#: The public functions that take a graph or a sample first.
FUNCTIONS = {
    name: function
    for name in sc.__all__
    if inspect.isfunction(function := getattr(sc, name))
    and {"G", "particles", "particles_or_G", "sample", "G_or_sample"}
    & set(inspect.signature(function).parameters)
    and not name.startswith(("read_", "draw_"))
}
#: What makes each call quick, and fills what it requires.
QUICK = {
    "resolution": 0.5,
    "resolutions": [0.5],
    "temperatures": [0.1],
    "replicas": 2,
    "draws": 2,
    "seed": 1,
    "correlations": [[0.0, 1.0, 2.0], [1.0, 2.0, 1.0]],
}
ARRAYS = {
    "pos": lambda n: np.random.default_rng(n).random((n, 2)) * 3,
    "x": lambda n: np.arange(n) * 1.0,
    "lon": lambda n: np.arange(n) * 1.0,
    "radius": lambda n: np.full(n, 0.6),
    "radii": lambda n: np.full(n, 0.6),
    "ids": lambda n: np.arange(n) + 100,
    "type": lambda n: np.arange(n) % 2,
    "types": lambda n: np.arange(n) % 2,
    "frame": lambda n: np.arange(n) % 2,
    "atom": lambda n: np.arange(n) // 2,
    "importance": lambda n: np.ones(n),
    "size": lambda n: np.ones(n),
    "features": lambda n: np.random.default_rng(n).random((n, 2)),
    "communities": lambda n: np.arange(n) % 2,
    "initial": lambda n: np.arange(n) % 2,
    "fixed": lambda n: np.arange(n) % 2 == 0,
}
SIZES = st.tuples(st.integers(5, 9), st.sampled_from([1, 2, 3, 4, 10, 12, 5000]))


def ring(count):
    return csr_array(nx.to_scipy_sparse_array(nx.cycle_graph(count), dtype=float))


def call(function, G, count, folder, **arrays):
    parameters = inspect.signature(function).parameters
    usual = {name: ARRAYS[name](count) for name in ("communities", "features")}
    usual |= QUICK | {"path": folder / f"out.{function.__name__[-3:]}"}
    keywords = {name: value for name, value in usual.items() if name in parameters} | arrays
    first = next(name for name in parameters if name != "path")
    return function(**{first: G}, **keywords)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lengths")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
@settings(max_examples=3)
@given(sizes=SIZES, kind=st.sampled_from([np.array, np.ndarray.tolist]))
def test_a_matrix_attribute_of_the_wrong_length_is_refused_or_unused(function, folder, sizes, kind):
    count, wrong = sizes

    def outcome(**attributes):
        A = ring(count)
        vars(A).update({"pos": ARRAYS["pos"](count)} | attributes)
        try:
            return str(call(function, A, count, folder))
        except (ValueError, TypeError) as error:
            return str(error)

    right = {name: ARRAYS[name](count) for name in ("frame", "atom")}
    for name, others in [
        ("pos", {}),
        ("radius", {}),
        ("ids", {}),
        ("type", {}),
        ("x", {"pos": None, "y": np.ones(count)}),
        ("lon", {"lat": np.ones(count)}),
        ("frame", right | {"time_coupling": 1.0}),
        ("atom", right | {"time_coupling": 1.0}),
    ]:
        found = outcome(**others | {name: kind(ARRAYS[name](wrong))})
        if f"{name!r} must hold a value for each of the {count} nodes" not in found:
            assert found == outcome(**others | {name: kind(ARRAYS[name](count))})


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
@settings(max_examples=4)
@given(sizes=SIZES, kind=st.sampled_from(["networkx", "igraph", "matrix", "particles"]))
def test_an_argument_of_the_wrong_length_is_refused(function, folder, sizes, kind):
    count, wrong = sizes
    parameters = inspect.signature(function).parameters
    positions = ARRAYS["pos"](count)
    if kind == "particles" or "particles" in parameters:
        G = sc.Particles(positions)
    else:
        library = {"networkx": nx.Graph, "igraph": igraph.Graph, "matrix": csr_array}[kind]
        G = sc.contact_graph(positions, cutoff=5, create_using=library)
    for name in sorted(ARRAYS.keys() & parameters.keys()):
        start = {"initial": ARRAYS["initial"](count)} if name == "fixed" else {}
        with pytest.raises((ValueError, TypeError)):
            call(function, G, count, folder, **start, **{name: ARRAYS[name](wrong)})


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
@pytest.mark.parametrize("field", ["radii", "ids", "types"])
def test_particles_with_a_field_of_the_wrong_length_are_refused(function, field, folder):
    for wrong in (3, 12):
        particles = sc.Particles(ARRAYS["pos"](6), **{field: ARRAYS[field](wrong)})
        with pytest.raises((ValueError, TypeError), match=f"there are {wrong}|not Particles"):
            call(function, particles, 6, folder)


@pytest.mark.parametrize("size", [3, 5000])
def test_a_resized_matrix_has_lost_its_attributes(size, folder):
    A = sc.generators.square_lattice(3, 3, create_using=csr_array)
    A.resize((size, size))
    assert A.shape == (size, size)
    with pytest.raises(ValueError, match="'pos' no longer holds"):
        sc.geometric_communities(A)
    for function in FUNCTIONS.values():
        with contextlib.suppress(ValueError, TypeError):
            call(function, A, size, folder)
