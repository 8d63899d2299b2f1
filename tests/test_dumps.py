import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array, triu

import nx_spatialcomm as sc
from nx_spatialcomm._kernels.numbers import parse_rows

BOX = "ITEM: BOX BOUNDS pp pp ff\n-1 9\n0 8\n0 4\n"
ROWS = "5 1 8.5 1 2 0.5\n1000000 2 3 4 1 1\n1 1 -0.5 1 2 0.5\n"
POSITIONS = [[-0.5, 1, 2], [8.5, 1, 2], [3, 4, 1]]


def dump(columns="id type x y z radius", rows=ROWS, box=BOX, kind="ATOMS", count=None):
    count = len(rows.splitlines()) if count is None else count
    return (
        f"ITEM: TIMESTEP\n0\nITEM: NUMBER OF {kind}\n{count}\n{box}ITEM: {kind} {columns}\n{rows}"
    )


@pytest.fixture
def saved(tmp_path):
    def save(text, name="sample.dump"):
        data = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        dump(),
        dump().replace("\n", " \r\n"),
        "\ufeffITEM: UNITS\nsi\nITEM: TIME\n0.5\n" + dump() + "\n\n",
        dump("diameter zu yu xu id", "1 2 1 8.5 5\n2 1 4 3 1e+06\n1 2 1 -0.5 1\n"),
        dump("id xs ys zs radius", "5 .95 .125 .5 .5\n1000000 .4 .5 .25 1\n1 .05 .125 .5 .5\n"),
    ],
)
@pytest.mark.parametrize("name", ["sample.txt", "sample.gz"])
def test_every_style_gives_the_same_particles(saved, text, name):
    particles = sc.read_particles(saved(text, name))
    assert particles.ids.tolist() == [1, 5, 1_000_000]
    assert particles.positions == pytest.approx(np.array(POSITIONS))
    assert particles.radii.tolist() == [0.5, 0.5, 1]
    assert particles.box == sc.Box([10, 8, 4], [True, True, False], [-1, 0, 0])
    assert list(sc.contact_graph(particles).edges) == [(1, 5)]


@pytest.mark.parametrize(("columns", "rows"), [("x y", "1 2\n3 4\n"), ("x y z", "1 2 7\n3 4 7\n")])
def test_flat_triclinic_dump_without_flags(saved, columns, rows):
    box = "ITEM: BOX BOUNDS xy xz yz\n-2 10 -2\n0 8 0\n-0.5 0.5 0\n"
    particles = sc.read_particles(saved(dump(columns, rows, box)))
    assert particles.positions.tolist() == [[1, 2], [3, 4]]
    assert particles.box == sc.Box([[10, 0], [-2, 8]])


@given(st.lists(st.floats(-1e30, 1e30) | st.floats(-9, 9), min_size=1), st.integers(0, 18))
def test_numbers_are_read_exactly(values, digits):
    cells = [f"{value:.{digits}{style}}" for value in values for style in "gefE"]
    numbers, faulty = parse_rows(cells, np.array([False]))
    assert (numbers[0].tolist(), faulty) == (list(map(float, cells)), -1)


@pytest.mark.parametrize("cell", ["", "-", ".", "1.2.3", "1e", "1e*05", "e+05", "1 2", "0x1"])
def test_what_is_no_number_is_a_faulty_row(cell):
    assert parse_rows(["1", cell], np.array([False]))[1] == 1


def test_frames_are_streamed_and_picked(saved):
    frames = "".join(dump("id x y", f"1 {t} 0\n") for t in range(3))
    path = saved(frames)
    assert [p.positions[0, 0] for p in sc.read_trajectory(path)] == [0, 1, 2]
    assert sc.read_particles(path, -1).positions[0, 0] == 2
    with pytest.raises(ValueError, match="no frame 3"):
        sc.read_particles(path, 3)
    trajectory = sc.read_trajectory(saved(frames + "ITEM: TIMESTEP\n"))
    assert len(next(trajectory)) == 1
    with pytest.raises(ValueError, match="cut off"):
        list(trajectory)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "line 1: the file is empty"),
        (dump()[:-8], "line 12: .*cut off"),
        (dump(rows="1 1 0 0 0 .25\n2 1 1 1 1 .2"), "line 11: .*cut off"),
        (dump()[:40], "line 4: .*cut off"),
        (dump(count=4), "line 12: .*3 of its 4"),
        (dump(count=4) + dump(), "line 12: .*3 of its 4"),
        (dump(count=2), "line 12: more rows"),
        (dump().replace("1000000", "5"), "line 11: the id 5 appears more than once"),
        (dump().replace("8.5", "nan"), "line 10: the position"),
        (dump().replace("8.5", "8,5"), "line 10: x is '8,5'"),
        (dump().replace("4 1 1", "4 1 -1"), "line 11: the radius"),
        (dump().replace("-1 9", "9 -1"), "line 8: an upper bound"),
        (dump("id type a b c d"), "line 9: no x and y"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(saved, text, cause):
    with pytest.raises(ValueError, match=f"sample.dump, {cause}"):
        sc.read_particles(saved(text))


def test_a_contact_list_is_joined_by_id(saved):
    particles = sc.read_particles(saved(dump()))
    rows = "11 5 1 0 -3 0.5 0\n12 1000000 1 -9 0.7 0.6 -0.2\n"
    path = saved(dump("index c[1] c[2] c[3] c[4] c[5] c[6]", rows, kind="ENTRIES"), "contacts")
    named = sc.read_contacts(path, particles, columns="id1=c[1],id2=c[2],force=3")
    assert list(named.edges(data="force")) == [(1, 5, 0), (1, 1_000_000, 9)]
    with pytest.raises(ValueError, match="line 10: no particle has the id 6"):
        sc.read_contacts(saved(dump("id1 id2", "1 6\n", kind="ENTRIES")), particles)


def test_the_columns_of_a_contact_list_are_recognised(saved):
    A = sc.generators.jammed_packing(60, seed=1, create_using=csr_array)
    particles = sc.Particles(A.pos, ids=np.arange(1, 61), box=sc.Box(A.box))
    contacts = triu(A.force).tocoo()
    branches = particles.box.minimum_image(A.pos[contacts.row] - A.pos[contacts.col])
    distances = np.linalg.norm(branches, axis=1)
    forces = branches * (contacts.data / distances)[:, None]
    table = np.column_stack(
        [range(contacts.nnz), contacts.row + 1, contacts.col + 1, distances, forces]
    )
    rows = "".join(" ".join(map(str, row)) + "\n" for row in table)
    path = saved(dump("index c[1] c[2] c[3] c[4] c[5]", rows, kind="ENTRIES"))
    found = sc.read_contacts(path, particles, create_using=csr_array)
    assert found.force.toarray() == pytest.approx(A.force.toarray())


def test_lammps_data_and_extended_xyz(saved):
    data = (
        "title\n\n2 atoms\n1 atom types\n\n-1 9 xlo xhi\n0 8 ylo yhi\n0 4 zlo zhi\n\n"
        "Atoms # sphere\n\n5 1 1.0 2500 8.5 1 2\n1 1 2.0 2500 -0.5 1 3\n"
    )
    xyz = (
        '2\nLattice="10 0 0 0 8 0 0 0 4" Properties=species:S:1:pos:R:3:radius:R:1\n'
        "Cu -0.5 1 3 1.0\nZr 8.5 1 2 0.5\n"
    )
    for path in (saved(data, "sample.data"), saved(xyz, "sample.xyz")):
        particles = sc.read_particles(path)
        assert particles.positions.tolist() == [[-0.5, 1, 3], [8.5, 1, 2]]
        assert particles.radii.tolist() == [1, 0.5]
        assert sc.contact_graph(particles).number_of_edges() == 1
