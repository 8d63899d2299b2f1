"""The columns of `community_table`, and force chains."""

import shutil
import subprocess
from itertools import combinations, product

import ase.build
import networkx as nx
import numpy as np
import pytest
from oracles import GRAPH_TYPES, as_type
from scipy.sparse import csr_array
from scipy.spatial import ConvexHull, HalfspaceIntersection, Voronoi

import nx_spatialcomm as sc
from nx_spatialcomm.generators.crystals import CRYSTALS
from nx_spatialcomm.space import cells
from nx_spatialcomm.space.geometry import Geometry

SIZE = {2: "area", 3: "volume"}
SHEARED_PACKING = """
dimension {dimensions}
atom_style sphere
newton off
comm_modify vel yes
lattice {lattice}
region cell prism 0 {cells} 0 {cells} {z} 0 0 0
create_box 1 cell
create_atoms 1 box
variable size atom random(0.9,1.1,7)
set group all diameter v_size
pair_style gran/hooke/history 2000 NULL 20 0 0.5 0
pair_coeff * *
fix move all nve/sphere
fix drag all viscous 2
fix shear all deform 1 xy erate 0.03 remap x
{flat}
compute pair all property/local patom1 patom2 cutoff radius
compute force all pair/local fx fy fz p1 p2 p3 cutoff radius
compute virial all pressure NULL pair
compute each all stress/atom NULL pair
timestep 0.002
run 1000
unfix shear
run 1000
thermo_style custom step c_virial[*]
dump atoms all custom 1 atoms.dump id x y z radius c_each[*]
dump pairs all local 1 pairs.dump c_pair[*] c_force[*]
dump_modify atoms format float %.12g
run 1
print "$(c_virial[1]) $(c_virial[2]) $(c_virial[4]) $(c_virial[3])" file virial.txt
"""


@pytest.fixture(scope="module")
def packing():
    return sc.generators.jammed_packing(200, [0.5, 0.7] * 100, 0.87, seed=1)


@pytest.mark.skipif(not shutil.which("lmp"), reason="LAMMPS is not installed")
@pytest.mark.parametrize(
    "sample",
    [
        {
            "dimensions": 2,
            "lattice": "hex 1.19",
            "cells": 9,
            "z": "-0.5 0.5",
            "flat": "fix flat all enforce2d",
        },
        {"dimensions": 3, "lattice": "fcc 1.45", "cells": 4, "z": "0 4", "flat": ""},
    ],
)
def test_the_stress_is_lammps_own_virial(sample, tmp_path):
    script = SHEARED_PACKING.format(**sample)
    subprocess.run(["lmp", "-screen", "none"], input=script, text=True, cwd=tmp_path, check=True)
    particles = sc.read_particles(tmp_path / "atoms.dump", -1)
    names = "id1,id2,fx,fy,fz,tx,ty,tz"
    G = sc.read_contacts(tmp_path / "pairs.dump", particles, columns=names)
    size = sample["dimensions"]
    columns = ["stress_xx", "stress_yy", "stress_xy", "stress_zz"][: size + 1]
    virial = np.loadtxt(tmp_path / "virial.txt")[: size + 1]
    whole = sc.community_table(G, [set(G)])
    assert whole[columns].to_numpy()[0] == pytest.approx(virial, abs=2e-3 * virial[0])
    left = (particles.positions[:, 0] < 2).astype(int)
    table = sc.community_table(G, left)
    moments = table["stress_yy"] * table["area" if size == 2 else "volume"]
    assert moments.tolist() == pytest.approx(
        -np.bincount(left, particles.columns["c_each[2]"]), 2e-3
    )


@pytest.mark.parametrize("ends", [(0, 1), (1, 0)])
@pytest.mark.parametrize("tensile", [0, 1])
def test_the_stress_of_one_contact(ends, tensile):
    G = nx.empty_graph(ends)
    G.add_edge(0, 1, force=3, fx=3, fy=1, tensile=tensile)
    place = {"pos": {0: (3.5, 1), 1: (0.5, 1)}, "radius": 0.5, "box": [4, 2]}
    row = sc.community_table(G, [{0, 1}], **place).iloc[0]
    moments = 8 * row[["stress_xx", "stress_yy", "stress_xy", "pressure"]] * (-1) ** tensile
    assert moments.tolist() == pytest.approx([3, 0, 0.5, 1.5])
    assert row[["fabric_xx", "fabric_yy", "fabric_xy"]].tolist() == [1, 0, 0]
    G[0][1]["load"] = 8
    assert sc.community_table(G, [{0, 1}], force="load", **place)["stress_xx"][0] == pytest.approx(
        1
    )


@pytest.mark.parametrize("dimensions", [2, 3])
def test_cells_equal_the_intersection_of_half_spaces(dimensions):
    rng, side = np.random.default_rng(0), 5
    sites = np.indices([side] * dimensions).reshape(dimensions, -1).T
    cell = side * (np.eye(dimensions) + 0.2 * np.eye(dimensions, k=-1))
    positions = (sites + rng.uniform(-0.15, 0.15, sites.shape)) / side @ cell
    radii = rng.uniform(0.3, 0.5, len(sites))
    particles = sc.Particles(positions, radii, box=sc.Box(cell))
    sizes = sc.community_table(particles, range(len(sites)))[SIZE[dimensions]]
    shifts = np.array(list(product((-1, 0, 1), repeat=dimensions))) @ cell
    for i in range(0, len(sites), 7):
        apart = (positions - positions[i] + shifts[:, None]).reshape(-1, dimensions)
        squares = (apart**2).sum(axis=1)
        planes = np.c_[2 * apart, np.tile(radii, len(shifts)) ** 2 - radii[i] ** 2 - squares]
        corners = HalfspaceIntersection(planes[squares > 0], np.zeros(dimensions)).intersections
        assert sizes[i] == pytest.approx(ConvexHull(corners).volume)
    assert sizes.sum() == pytest.approx(side**dimensions)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize(("count", "tilt"), [(3, 0), (12, 0.4), (60, 0), (60, 2.3)])
def test_the_cells_of_random_points_are_scipys(dimensions, count, tilt):
    cell = np.eye(dimensions) + tilt % 1 * np.eye(dimensions, k=-1)
    positions = np.random.default_rng(count).random((count, dimensions)) @ cell
    shifts = np.array(list(product((0, -1, 1), repeat=dimensions))) @ cell
    tiling = Voronoi(np.concatenate(positions + shifts[:, None]))
    expected = [ConvexHull(tiling.vertices[tiling.regions[r]]) for r in tiling.point_region[:count]]
    cell[1] += tilt // 1 * cell[0]
    sizes = sc.community_table(positions, range(count), box=cell)[SIZE[dimensions]]
    assert sizes.tolist() == pytest.approx([hull.volume for hull in expected])


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("spread", [0, 0.5])
def test_the_cells_of_a_gas_fill_the_box_on_any_number_of_threads(dimensions, spread):
    rng = np.random.default_rng(1)
    positions = rng.random((9000, dimensions))
    positions[:300] = positions[-1]
    radii = 0.2 * 9000 ** (-1 / dimensions) * rng.lognormal(0, spread, 9000)
    gas = Geometry(positions, radii, box=sc.Box([1] * dimensions))
    volumes = cells.cell_volumes(gas, 1)
    assert volumes.sum() == pytest.approx(1, abs=1e-12)
    assert np.array_equal(volumes, cells.cell_volumes(gas, 2))


@pytest.mark.parametrize("noise", [0, 1e-13, 0.03])
@pytest.mark.parametrize("radius", [1.6, 3, 6])
def test_a_nanoparticle_has_its_own_volume_in_any_box(noise, radius):
    sites = np.random.default_rng(0).normal(CRYSTALS["fcc"].ball(radius), noise)
    volumes = [
        sc.community_table(positions, [0] * len(sites), box=box)["volume"][0]
        for positions, box in [
            (sites, None),
            (sites % 40, [40] * 3),
            (sites, sc.Box([2 * radius + 5] * 3, [True, True, False])),
        ]
    ]
    assert volumes == pytest.approx([volumes[0]] * 3)
    assert volumes[0] == pytest.approx(len(sites) / 2**0.5, rel=0.06)


@pytest.mark.parametrize("lattice", ["triangular", "bcc"])
@pytest.mark.parametrize("flaw", [None, "islands", "mixed radii", "pore", "twins"])
def test_a_grains_surface_encloses_the_sum_of_its_cells(lattice, flaw, monkeypatch):
    A = sc.generators.polycrystal(
        9000, 2, lattice=lattice, noise=0.04, periodic=True, seed=1, create_using=csr_array
    )
    positions, labels, rng = A.pos + 1000, A.grain.copy(), np.random.default_rng(0)
    radii = rng.uniform(0.45, 0.5, len(labels)) if flaw == "mixed radii" else A.radius
    kept = np.arange(len(labels))
    if flaw == "islands":
        labels[rng.choice(len(labels), 30)] = 2
    elif flaw == "pore":
        kept = kept[np.linalg.norm(A.pos - A.pos[100], axis=1) > 5]
    elif flaw == "twins":
        kept = np.r_[kept, 5, 6]
    sample = sc.Particles(positions[kept], radii[kept], box=sc.Box(A.box))
    each = cells.cell_volumes(Geometry(sample.positions, sample.radii, box=sample.box))
    if flaw not in ("pore", "twins"):  # which do need every cell
        monkeypatch.delattr(cells, "cell_volumes")
    sizes = sc.community_table(sample, labels[kept])[SIZE[positions.shape[1]]]
    assert sizes.tolist() == pytest.approx(np.bincount(labels[kept], each), rel=1e-9)


def test_rows_on_opposite_faces_or_a_hair_apart_do_not_count_twice():
    sites = np.indices((9, 9)).reshape(2, -1).T - 4.0
    assert sc.community_table(sites, [0] * 81, box=[8, 8])["area"][0] == pytest.approx(64)
    clump = np.random.default_rng(0).normal(0, 1e-160, (100, 2))
    assert np.isfinite(cells.cell_volumes(Geometry(np.r_[sites, clump]))).all()


def test_a_vacancy_belongs_to_the_crystal_and_the_vacuum_over_a_slab_does_not():
    A = sc.generators.fcc_lattice(4, radius=0.5, periodic=True, create_using=csr_array)
    box = sc.Box(A.box)
    assert sc.community_table(A.pos[1:], [0] * 255, box=box)["volume"][0] == pytest.approx(
        box.volume
    )
    slab = sc.community_table(A.pos, [0] * 256, box=box.cell + np.diag([0, 0, 3]))
    assert slab["volume"][0] == pytest.approx(box.volume)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_no_measure_depends_on_how_the_box_is_written(dimensions):
    positions = np.random.default_rng(0).random((300, dimensions)) * 10
    labels = np.linalg.norm((positions + 5) % 10 - 5, axis=1) < 4
    upright, tilted = (
        sc.community_table(positions, labels, box=10 * np.eye(dimensions) + tilt)
        for tilt in (0, 20 * np.eye(dimensions, k=-1))
    )
    columns = ["radius_of_gyration", "aspect_ratio", "axis_x", SIZE[dimensions]]
    assert tilted[columns].to_numpy() == pytest.approx(upright[columns].to_numpy())


@pytest.mark.parametrize("box", [None, [8, 8, 1]])
def test_a_layer_that_is_flat_but_for_rounding_has_an_area(box):
    sites = np.indices((8, 8, 1)).reshape(3, -1).T + np.random.default_rng(0).normal(
        0, 1e-12, (64, 3)
    )
    table = sc.community_table(sc.Box(box).wrap(sites) if box else sites, [0] * 64, box=box)
    assert table["area"][0] == pytest.approx(64)


@pytest.mark.parametrize("periodic", [True, False])
def test_crystals_have_their_packing_fraction_and_order(periodic):
    for G, fraction, order in [
        (sc.generators.hexagonal_lattice(12, 12, periodic=periodic), np.pi / 12**0.5, 1),
        (sc.generators.square_lattice(12, 12, periodic=periodic), np.pi / 4, 1),
        (sc.generators.fcc_lattice(4, periodic=periodic), np.pi / 18**0.5, 0.5745),
    ]:
        row = sc.community_table(G, [set(G)]).iloc[0]
        assert row["packing_fraction"] == pytest.approx(fraction, 1e-9 if periodic else 0.03)
        assert row["order"] == pytest.approx(order, 1e-3 if periodic else 0.03)


def test_a_giant_among_small_particles_has_its_own_room():
    sites = np.indices((60, 60)).reshape(2, -1).T - 29.5
    positions = np.vstack([[0, 0], sites[np.linalg.norm(sites, axis=1) > 15.5]])
    radii = np.r_[15, np.full(len(positions) - 1, 0.5)]
    table = sc.community_table(sc.Particles(positions, radii), (radii < 1).astype(int))
    assert table["packing_fraction"].tolist() == pytest.approx([0.99, np.pi / 4], abs=0.02)


@pytest.mark.parametrize("degrees", [0, 20, 50, 100])
def test_a_turned_strip_across_the_corner_of_a_box(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    strip = (np.indices((24, 6)).reshape(2, -1).T - 2) @ np.array([[cos, sin], [-sin, cos]])
    for positions, box in (
        (strip % 30, [30, 30]),
        (np.pad(strip % 30, [(0, 0), (0, 1)]), [30, 30, 1]),
    ):
        row = sc.community_table(positions, [0] * 144, radius=0.5, box=box).iloc[0]
        assert row["aspect_ratio"] == pytest.approx(4, 0.01)
        assert abs(row["axis_x"] * cos + row["axis_y"] * sin) == pytest.approx(1)
        assert row["angle"] == pytest.approx(degrees % 90, abs=1e-3)


def test_the_coordination_of_atoms_is_their_first_shell():
    atoms = ase.build.bulk("Ar", a=1.59).repeat(6)
    for sample in (atoms, sc.potential_graph(atoms, create_using=csr_array)):
        assert sc.community_table(sample, [0] * 216)["mean_coordination"][0] == 12


def test_places_on_the_earth_and_tracked_labels():
    G = sc.contact_graph([[179.5, 0], [-179.5, 0], [0, 50]], cutoff=112, box="geographic")
    table = sc.community_table(G, [70, 70, -1])
    assert abs(table.loc[70, ["lon", "lat", "mean_coordination"]]).tolist() == [180, 0, 1]
    assert table.loc[70, "radius_of_gyration"] == pytest.approx(55.6, 1e-3)
    assert "area" not in table


def test_nodes_that_share_a_place_are_still_measured():
    table = sc.community_table(nx.path_graph(6), [0] * 6, pos=[(0, 0)] * 3 + [(2, 0)] * 3)
    assert table.loc[0, ["size", "x", "radius_of_gyration"]].tolist() == [6, 1, 1]


def test_the_gap_factor_equals_its_definition(packing):
    chains, box = sc.force_chains(packing, seed=1), sc.Box(packing.graph["box"])
    pos = {v: np.array([data["x"], data["y"]]) for v, data in packing.nodes.items()}
    expected = []
    for chain in (chain for chain in chains if len(chain) > 1):
        hops, pairs = (
            dict(nx.shortest_path_length(packing.subgraph(chain))),
            [*combinations(chain, 2)],
        )
        steps = [hops[u][v] for u, v in pairs]
        apart = np.linalg.norm(box.minimum_image([pos[u] - pos[v] for u, v in pairs]), axis=1)
        expected.append(np.corrcoef(steps, apart)[0, 1] if max(steps) > 1 else 1)
    table = sc.community_table(packing, chains)
    assert (1 - table["gap_factor"].dropna()).tolist() == pytest.approx(expected)
    weights = table["size"][: len(expected)] / len(chains[0])
    assert sc.gap_factor(packing, chains) == pytest.approx(1 - np.mean(weights * expected))


def test_resolution_is_the_force_that_binds():
    G = nx.path_graph(4)
    nx.set_edge_attributes(G, {(0, 1): 6, (1, 2): 2, (2, 3): 1}, "force")
    largest = [len(sc.force_chains(G, gamma)[0]) for gamma in (0.3, 0.5, 1.9, 2.1)]
    assert largest == [4, 3, 2, 1]


@pytest.mark.parametrize("force", [0.1, 0.3, 0.7, 2, 1e-9])
def test_equal_forces_make_no_chain_in_any_library(force):
    G = nx.cycle_graph(30)
    for name in ("force", "weight"):
        nx.set_edge_attributes(G, force, name)
    for kind in GRAPH_TYPES:
        ring = as_type(G, kind)
        assert len(sc.community_table(ring, sc.force_chains(ring))) == 30
        assert len(sc.community_table(ring, sc.force_chains(ring, 0.99))) == 1


def test_the_chosen_resolution_gives_branched_chains(packing):
    gamma = sc.chain_resolution(packing, seed=1)
    chosen = sc.force_chains(packing, None, seed=1)
    assert chosen == sc.force_chains(packing, gamma, seed=1)
    for extreme in (0.1, 2.1):
        others = sc.force_chains(packing, extreme, seed=1)
        assert sc.gap_factor(packing, chosen) > sc.gap_factor(packing, others)
    bare = nx.Graph(packing.edges(data=True))
    with pytest.raises(ValueError, match="no positions"):
        sc.force_chains(bare, None)
    pos = {v: (data["x"], data["y"]) for v, data in packing.nodes.items()}
    assert len(sc.force_chains(bare, None, pos=pos, box=packing.graph["box"])[0]) > 2
    with pytest.raises(ValueError, match="box is 3D"):
        sc.force_chains(packing, None, box=[1, 1, 1])
    with pytest.raises(ValueError, match="box is 3D"):
        sc.chain_resolution(packing, box=[1, 1, 1])


@pytest.mark.parametrize("call", [sc.force_chains, sc.chain_resolution])
@pytest.mark.parametrize("option", [{"effort": 0}, {"workers": 0}, {"seed": "a"}, {"weight": "a"}])
def test_the_options_of_force_chains_reach_the_solve(packing, call, option):
    with pytest.raises((TypeError, ValueError), match=f"{next(iter(option))}|attribute 'a'"):
        call(packing, **option)


def test_the_chosen_resolution_is_where_the_smoothed_gap_factor_peaks():
    G = nx.cycle_graph(12)
    nx.set_edge_attributes(G, {edge: 1 + 9 * (i < 8) for i, edge in enumerate(G.edges)}, "force")
    pos = np.random.default_rng(0).random((12, 2))
    gammas = np.arange(1, 22) / 10
    factors = np.array([sc.gap_factor(G, sc.force_chains(G, gamma), pos=pos) for gamma in gammas])
    chosen = sc.chain_resolution(G, pos=pos)
    assert chosen != 1
    assert factors[gammas == chosen] == pytest.approx(np.nanmax(factors))


def test_a_slightly_long_community_has_an_axis_and_a_round_one_none():
    for shape, axis in [((6, 5), 1), ((5, 5), np.nan)]:
        sites = np.indices(shape).reshape(2, -1).T
        row = sc.community_table(sites, [0] * len(sites)).iloc[0]
        assert abs(row["axis_x"]) == pytest.approx(axis, nan_ok=True)


def test_particles_with_no_closed_cell_each_have_their_bounding_square():
    assert sc.community_table([[0, 0], [4, 0]], [0, 1], radius=2)["area"].tolist() == [16, 16]
