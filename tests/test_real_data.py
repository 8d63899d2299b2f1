"""Known answers on third-party files. These tests are skipped where the files are absent."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import nx_spatialcomm as sc
from nx_spatialcomm.cli import main


def test_contacts_equal_the_simulators_own(real_data):
    particles = sc.read_particles(real_data / "granular/liggghts_compress4000.liggghts")
    listed = sc.read_contacts(real_data / "granular/liggghts_pair4000.txt", particles)
    assert sc.contact_graph(particles).edges == listed.edges
    assert listed.number_of_edges() == 555


def test_the_contacts_of_another_timestep_are_refused(real_data):
    particles = sc.read_particles(real_data / "granular/liggghts_compress4000.liggghts")
    with pytest.raises(ValueError, match="timestep 2000, but the particles of 4000"):
        sc.read_contacts(real_data / "granular/liggghts_pair2000.txt", particles)


def test_the_forces_on_sheared_discs_include_friction(real_data):
    particles = sc.read_particles(real_data / "granular/shear_atoms.dump.gz")
    G = sc.read_contacts(real_data / "granular/shear_pairs.dump.gz", particles)
    whole = np.array([4.38893, 1.49094]) + np.array([3.8651e-05, -0.000113778])
    assert np.abs([G[4][2918]["fx"], G[4][2918]["fy"]]) == pytest.approx(whole, rel=1e-9)


def test_what_the_first_release_wrote_reads_back(real_data):
    folder = real_data / "stored-0.1"
    G = sc.read_graph(folder / "discs.gml")
    assert (len(G), G.number_of_edges()) == (400, 1064)
    for name in ("discs.csv", "domains.xyz"):
        particles = sc.read_particles(folder / name)
        assert particles.positions[:, 0] == pytest.approx(
            [x for _, x in G.nodes(data="x")], abs=1e-8
        )
        assert sc.contact_graph(particles).number_of_edges() == 1064
    assert len(particles.columns["community"]) == 400
    assert sc.read_graph(folder / "jammed.graphml").size("weight") == 263


def test_the_maximiser_reaches_the_bound_and_q_peaks_coarser_than_newman_girvan(real_data):
    particles = sc.read_particles(real_data / "granular/packing7428.csv")
    A = sc.contact_graph(particles, create_using=csr_array)
    assert A.nnz == 2 * 20_434
    Q = sc.geometric_modularity(A, sc.geometric_communities(A, seed=1))
    assert pytest.approx(0.62987, abs=5e-6) == Q
    scan = sc.resolution_scan(A, seed=1)
    assert 2 * scan.best().resolution < scan.best("modularity").resolution


def test_the_reviews_hierarchy(real_data):
    G = sc.read_graph(real_data / "benchmarks/rn_hierarchy256.gml")
    truth = pd.read_csv(real_data / "benchmarks/rn_hierarchy256_labels.csv")
    for seed in range(3):
        levels = sc.resolution_scan(G, seed=seed).levels()
        for level, name in zip(levels, truth.columns[-2:], strict=True):
            labels = dict(zip(G, truth[name], strict=True))
            assert sc.compare_partitions(level.communities, labels).vi == 0
    for gamma, energy in [(0.22, -2547.28), (1, -1624)]:
        found = sc.potts_communities(G, gamma, seed=1)
        assert sc.potts_energy(G, found, gamma) == pytest.approx(energy)


@pytest.mark.parametrize("seed", range(10))
def test_small_networks_reach_their_best_known_partitions(real_data, seed):
    dolphins = sc.read_graph(real_data / "benchmarks/dolphins.gml")
    for gamma in (0.008, 0.02):
        found = sc.potts_communities(dolphins, gamma, trials=3, seed=seed)
        assert list(map(len, found)) == [41, 21]
    relations = np.loadtxt(real_data / "benchmarks/highland.txt", skiprows=3)
    A = csr_array((relations == 2) - 2.0 * (relations == -2))
    for gamma, energy in [
        (100, -21),
        (100 / 106, -2238 / 106),
        (100 / 211, -4697 / 211),
        (100 / 2113, -56277 / 2113),
    ]:
        found = sc.potts_communities(A, gamma, seed=seed)
        assert sc.potts_energy(A, found, gamma) == pytest.approx(energy)


@pytest.mark.parametrize(
    ("arguments", "nodes"),
    [
        ("granular/packing7428.csv", 7428),
        ("granular/liggghts_compress4000.liggghts", 415),
        ("granular/lammps_hex_atoms.du --contacts granular/lammps_hex_local.neigh", 3000),
        ("granular/pegs_particle_positions.txt --columns frame,id,x,y,r,edge --cutoff 150", 29),
        ("granular/yade_checkTestTriax.spheres", 100),
        ("granular/liggghts_compress4000.vtk", 415),
        ("granular/liggghts_tutorial.data", 514),
        ("granular/shear_atoms.dump.gz --frame 4 --contacts granular/shear_pairs.dump.gz", 3025),
        ("geographic/scigrid_lines.csv --positions geographic/scigrid_buses.csv --geographic", 585),
        ("graphs/schaefer100_connectivity.csv", 100),
        ("glass/freud_lj.gsd", 1000),
        ("glass/ka3d_1000_multiframe.atom --potential kob-andersen --frame -1", 1000),
        ("glass/binary2d_triclinic.atom --cutoff 1.5", 8192),
        ("glass/cuzr_200.POSCAR --potential correlation", 686),
        ("graphs/osmnx_roads_small.gml", 592),
        ("graphs/connectome_scale500_ds0.1.graphml --weight number_of_fibers", 1017),
        ("benchmarks/karate_weighted_nooffset.gml --weight value", 34),
        ("benchmarks/highland.txt", 16),
    ],
)
def test_detect_runs_on_each_file(real_data, arguments, nodes, tmp_path, monkeypatch):
    monkeypatch.chdir(real_data)
    assert main(["detect", *arguments.split(), "-o", str(tmp_path / "out.csv")]) == 0
    assert len(pd.read_csv(tmp_path / "out.csv")) == nodes
