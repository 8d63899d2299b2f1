"""The particles that simulators write."""

import ase.build
import ase.io
import gsd.hoomd
import mdtraj
import meshio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_files import ROWS, dump

import nx_spatialcomm as sc
from nx_spatialcomm._kernels.numbers import parse_rows

POSITIONS = [[-0.5, 1, 2], [8.5, 1, 2], [3, 4, 1]]


@pytest.mark.parametrize(
    "text",
    [
        dump(),
        dump().replace("\n", " \r\n"),
        "\ufeffITEM: UNITS\nsi\nITEM: TIME\n0.5\n" + dump() + "\n\n",
        dump(
            "id type type x y z radius",
            ROWS.replace(" 1 8", " 1 1 8").replace(" 2 3", " 2 2 3").replace("1 1 -", "1 1 1 -"),
        ),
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
    particles = sc.read_particles(saved(dump(columns, rows, box), "sample.dump"))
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
    path = saved(frames, "sample.dump")
    assert [p.positions[0, 0] for p in sc.read_trajectory(path)] == [0, 1, 2]
    assert sc.read_particles(path, -1).positions[0, 0] == 2
    with pytest.raises(ValueError, match="no frame 3"):
        sc.read_particles(path, 3)
    trajectory = sc.read_trajectory(saved(frames + "ITEM: TIMESTEP\n", "sample.dump"))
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
        sc.read_particles(saved(text, "sample.dump"))


def test_type_labels_are_species(saved):
    particles = sc.read_particles(
        saved(dump("id typelabel xu yu", "2 Ni 0 0\n1 P 1 1\n"), "sample.dump")
    )
    assert particles.types.tolist() == ["P", "Ni"]


def test_a_series_is_in_the_order_of_its_timesteps(saved, tmp_path):
    def frames(*steps):
        return "".join(dump("id x y", f"1 {step} 0\n", step=step) for step in steps)

    paths = [saved(frames(*steps), f"dump.{steps[0]}.txt") for steps in [(1000,), (20, 500), (90,)]]
    for series in (paths, tmp_path / "dump.*.txt"):
        assert [p.timestep for p in sc.read_trajectory(series)] == [20, 90, 500, 1000]
        assert sc.read_particles(series, -1).positions[0, 0] == 1000
    with pytest.raises(ValueError, match="starts at timestep 90 too"):
        sc.read_particles([*paths, saved(frames(90), "other.txt")])
    for number in (10, 9):
        saved(f"x,y\n{number},0\n", f"frame{number}.csv")
    assert [p.positions[0, 0] for p in sc.read_trajectory(tmp_path / "*.csv")] == [9, 10]


def data_file(rows, style="", box="-1 9 xlo xhi\n0 8 ylo yhi\n0 4 zlo zhi\n"):
    count = len(rows.splitlines())
    return f"title\n\n{count} atoms\n2 atom types\n\n{box}\nAtoms {style}\n\n{rows}"


def test_the_style_of_a_data_file_is_asked_for_where_it_matters(saved):
    rows = "1 1 2 1.0 1 1 1\n2 2 2 1.0 3 1 1\n3 1 1 1.0 6 6 3\n"
    with pytest.raises(ValueError, match=r"--atom-style full.*--atom-style sphere"):
        sc.read_particles(saved(data_file(rows), "sample.dump"))
    for path, style in [
        (saved(data_file(rows), "bare"), "sphere"),
        (saved(data_file(rows), "bare"), "id type diameter density x y z"),
        (saved(data_file(rows, "# sphere") + "\nVelocities\n\n1 0 0 0\n", "hinted"), None),
        (saved(data_file(rows.replace("1 1 1.0", "1 1.001 1.0")), "fractional"), None),
    ]:
        particles = sc.read_particles(path, atom_style=style)
        assert particles.radii == pytest.approx([1, 1, 0.5], abs=1e-3)
        assert particles.types.tolist() == [1, 2, 1]


def test_the_boundaries_of_a_data_file_are_asked_for_where_they_matter(saved):
    rows = "5 1 1.0 2500 8.5 1 2 0 0 0\n1 1 1.0 2500 -0.5 1 2.01 0 0 0\n"
    path = saved(data_file(rows, "# sphere"), "sample.dump")
    assert not sc.contact_graph(sc.read_particles(path), cutoff=0.9).edges
    with pytest.raises(ValueError, match="--periodic xyz or --periodic none"):
        sc.contact_graph(sc.read_particles(path), cutoff=1.1)
    for periodic, edges in [("x", 1), (True, 1), ("yz", 0), ("none", 0), ([False, True, True], 0)]:
        particles = sc.read_particles(path, periodic=periodic)
        assert sc.contact_graph(particles, cutoff=1.1).number_of_edges() == edges
    crossed = saved(data_file(rows.replace("2 0 0 0", "2 -1 0 0"), "# sphere"), "sample.dump")
    assert sc.contact_graph(sc.read_particles(crossed), cutoff=1.1).number_of_edges() == 1


def test_a_data_file_with_a_general_cell_and_type_labels(saved):
    box = "2 2 0 avec\n0 2 2 bvec\n2 0 2 cvec\n-1 -1 -1 abc origin\n"
    particles = sc.read_particles(
        saved(data_file("2 Ni 0 0 0\n1 P 1 1 1 # last\n", box=box), "sample.dump")
    )
    assert particles.box == sc.Box([[2, 2, 0], [0, 2, 2], [2, 0, 2]], origin=-1)
    assert particles.types.tolist() == ["P", "Ni"]


def test_xyz(saved):
    plain = "3\nlattice=fcc mixture\nA 0 0 0\nA 1 0 0\nB 0 1 1\n"
    frames = list(sc.read_trajectory(saved(f"{plain}\n{plain}", "sample.xyz")))
    assert [p.types.tolist() for p in frames] == [["A", "A", "B"]] * 2
    lammps = sc.read_particles(saved("2\nAtoms. Timestep: 40\n1 0 0 0\n2 1 1 1\n", "sample.xyz"))
    assert (lammps.types.tolist(), lammps.timestep) == ([1, 2], 40)
    extended = (
        '2\nLattice="10 0 0 0 8 0 0 0 4" pbc="T T F" Origin="-1 0 0" '
        "Properties=species:S:1:pos:R:3:radius:R:1:id:I:1\nCu -0.5 1 3 1.0 7\nZr 8.5 1 2 0.5 9\n"
    )
    particles = sc.read_particles(saved(extended, "sample.txt"))
    assert particles.box == sc.Box([10, 8, 4], [True, True, False], [-1, 0, 0])
    assert list(sc.contact_graph(particles).edges) == [(7, 9)]
    assert len(sc.read_particles(saved(plain, "sample.txt"), format="xyz")) == 3
    assert len(list(sc.read_trajectory(saved(2 * plain, "sample.csv"), format="xyz"))) == 2
    assert len(sc.read_particles(saved("0.5 0 -1\n1 1 1\n", "cloud.xyz"))) == 2


@pytest.mark.parametrize(
    "name",
    ["a.cfg", "a.cif", "a.gen", "a.pdb", "a.traj", "a.xsf", "a.xyz", "POSCAR", "XDATCAR"],
)
def test_what_ase_writes(tmp_path, name):
    atoms = ase.build.bulk("NaCl", "rocksalt", 5.6, cubic=True)
    ase.io.write(tmp_path / name, atoms)
    particles = sc.read_particles(tmp_path / name)
    assert sorted(particles.types) == sorted(atoms.symbols)
    assert particles.box.cell == pytest.approx(atoms.cell[:], abs=1e-5)
    assert sc.contact_graph(particles, cutoff=2.81).number_of_edges() == 12


@pytest.mark.parametrize(
    "comment",
    [
        "Lattice='9 0 0 0 9 0 0 0 9' pbc='T T T'",
        'Lattice="0.9d1 0d0 0 0 9D+00 0 0 0 9.0"',
        'Lattice="9 0 0 0 9 0 0 0 9" unit-lattice="4 0 0 0 4 0 0 0 4" old.pbc=F',
        r'Lattice="9 0 0 0 9 0 0 0 9" note="of \"run 3\" with pbc=F" dir="c:\\"',
        '"Lattice" = [[9, 0, 0], [0, 9, 0], [0, 0, 9]] pbc=[T, true, TRUE] tags=["a] pbc=F", b]',
        'Lattice={9 9 9} "a pbc=F"=1',
        "Ann's run Lattice=\"9 9 9\" of Bob's lattice",
    ],
)
def test_the_header_of_extended_xyz(saved, comment):
    text = f"2\n{comment} Properties=Z:I:1:pos:R:3:soap:R:120\n"
    text += "".join(f"{z} 1 1 {z}d-1{' 0.5' * 120}\n" for z in (18, 36))
    particles = sc.read_particles(saved(text, "a.xyz"))
    assert particles.box == sc.Box([9, 9, 9])
    assert (particles.types.tolist(), particles.positions[1, 2]) == ([18, 36], 3.6)
    assert particles.columns["soap"].shape == (2, 120)


@pytest.mark.parametrize(
    "atoms",
    [
        ase.build.nanotube(4, 1),
        ase.build.mx2(size=(3, 3, 1)),
        ase.Atoms("C3", np.eye(3) + 0.5, cell=[[0, 0, 0], [2, 2, 1], [0, 0, 0]], pbc=[0, 1, 0]),
    ],
)
def test_a_wire_or_a_layer_has_no_edge_where_it_is_open(tmp_path, atoms):
    ase.io.write(tmp_path / "a.xyz", atoms)
    particles = sc.read_particles(tmp_path / "a.xyz")
    assert particles.box.periodic == tuple(atoms.pbc)
    assert np.linalg.det(particles.box.cell) > 0
    near = atoms.get_all_distances(mic=True) < 1.45 + ("S" in atoms.symbols)
    G = sc.contact_graph(particles, cutoff=1.45 + ("S" in atoms.symbols))
    assert 2 * G.number_of_edges() == near.sum() - len(atoms)


def gro(title="two beads t= 0.0", numbers=(101, 102), box="9 8 7"):
    rows = (
        f"    1ROD     CU{n:5}{1 + 0.3 * i:8.3f}   1.000{i:8.3f}\n" for i, n in enumerate(numbers)
    )
    return f"{title}\n{len(numbers)}\n{''.join(rows)}{box}\n"


def test_gro_keeps_its_units_its_numbers_and_its_frames(saved):
    text = gro() + gro("t=1", box="9 8 7 0 0 1 0 2 3") + gro("", box="0 0 0") + "\n"
    first, tilted, unbounded = sc.read_trajectory(saved(text, "a.gro.gz"))
    assert first.positions.tolist() == [[1, 1, 0], [1.3, 1, 1]]
    assert (first.ids.tolist(), first.types.tolist()) == ([101, 102], ["CU", "CU"])
    assert (first.box, unbounded.box) == (sc.Box([9, 8, 7]), None)
    assert tilted.box == sc.Box([[9, 0, 0], [1, 8, 0], [2, 3, 7]])
    assert sc.read_particles(saved(gro(numbers=(1, 0, 1)), "a.gro")).ids.tolist() == [1, 2, 3]


@pytest.mark.parametrize("ending", ["xtc", "trr", "dcd"])
def test_binary_trajectories_keep_their_units(tmp_path, ending):
    positions, lengths = np.float32([POSITIONS, np.add(POSITIONS, 1)]), np.float32([[9, 8, 7]] * 2)
    with mdtraj.open(str(path := tmp_path / f"a.{ending}"), "w") as file:
        if ending == "dcd":
            file.write(positions, lengths, np.full((2, 3), 90, np.float32))
        else:
            file.write(positions, step=np.int32([0, 50]), box=np.float32([*map(np.diag, lengths)]))
    last = sc.read_particles(path, -1)
    assert last.positions == pytest.approx(positions[1])
    assert (last.box, last.timestep) == (sc.Box([9, 8, 7]), None if ending == "dcd" else 50)


@pytest.mark.parametrize("kind", ["PolyData", "UnstructuredGrid"])
@pytest.mark.parametrize("has_cells", [False, True])
@pytest.mark.parametrize("version", [42, 51])
@pytest.mark.parametrize("encoding", [1, 2], ids=["ascii", "binary"])
def test_what_vtk_writes(tmp_path, kind, has_cells, version, encoding):
    writer = getattr(pytest.importorskip("vtkmodules.vtkIOLegacy"), f"vtk{kind}Writer")()
    from vtkmodules import vtkCommonCore, vtkCommonDataModel
    from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray

    mesh, points = getattr(vtkCommonDataModel, f"vtk{kind}")(), vtkCommonCore.vtkPoints()
    points.SetData(numpy_to_vtk(np.array(POSITIONS), deep=True))
    points.GetData().GetRange(-1)  # which makes VTK write METADATA
    mesh.SetPoints(points)
    mesh.Allocate(1)
    if has_cells:
        mesh.InsertNextCell(vtkCommonDataModel.VTK_LINE, 2, [0, 1])
    data = mesh.GetPointData()
    for add, name, values in [
        (data.SetGlobalIds, "id", numpy_to_vtkIdTypeArray(np.array([7, 5, 9]), deep=True)),
        (data.SetScalars, "radius", numpy_to_vtk(np.float32([0.5, 0.5, 1]), deep=True)),
        (data.SetNormals, "axis", numpy_to_vtk(np.eye(3), deep=True)),
        (data.AddArray, "type", numpy_to_vtk(np.int32([1, 2, 1]), deep=True)),
        (data.AddArray, "mol", numpy_to_vtk(np.int64([4, 4, 6]), deep=True)),
    ]:
        values.SetName(name)
        add(values)
    writer.SetInputData(mesh)
    writer.SetFileName(str(tmp_path / "a.vtk"))
    writer.SetFileVersion(version)
    writer.SetFileType(encoding)
    writer.Write()
    particles = sc.read_particles(tmp_path / "a.vtk")
    assert (particles.positions.tolist(), particles.ids.tolist()) == (POSITIONS, [7, 5, 9])
    assert (particles.radii.tolist(), particles.types.tolist()) == ([0.5, 0.5, 1], [1, 2, 1])
    assert particles.columns["mol"].tolist() == [4, 4, 6]


def test_outcar(saved):
    lines = [
        *[" POTCAR: PAW_PBE Cu 22Jun2005"] * 2,
        " ions per type = 2",
        " Iteration 1( 1)",
        " direct lattice vectors\n4 0 0 .25 0 0\n0 4 0 0 .25 0\n0 0 4 0 0 .25",
        " POSITION          TOTAL-FORCE (eV/Angst)\n---\n0 0 0 0 0 0\n2 2 1 0 0 0",
        " FREE ENERGIE OF THE ION-ELECTRON SYSTEM (eV)\n---\nfree energy TOTEN = -1 eV\n",
        " energy without entropy= -1 energy(sigma->0) = -1\n",
    ]
    particles = sc.read_particles(saved("\n".join(lines), "OUTCAR"))
    assert (particles.positions[1].tolist(), particles.types[1]) == ([2, 2, 1], "Cu")


def test_a_placeholder_cell_is_no_box(saved):
    atom = "ATOM  {0:5}  CA  GLY A{0:4}    {1:8.3f}   0.000{2:8.3f}  1.00  0.00           C\n"
    text = "CRYST1    1.000    1.000    1.000  90.00  90.00  90.00 P 1           1\n"
    text += "".join(atom.format(i, 3.8 * i, i % 2) for i in range(10))
    particles = sc.read_particles(saved(text, "chain.pdb"))
    assert sc.contact_graph(particles, cutoff=4.5).number_of_edges() == 9


@pytest.mark.parametrize("record", ["\x1b[31mATOM", " ATOM", "atom"])
def test_no_atom_of_a_pdb_file_is_passed_over(saved, record):
    rest = "      1  CA  GLY A   1       0.000   0.000   0.000  1.00  0.00           C\n"
    with pytest.raises(ValueError, match=r"line 3: .*start with ATOM"):
        sc.read_particles(saved(f"REMARK ATOM 1\nATOM{rest}{record}{rest}", "chain.pdb"))


def test_hoomd(tmp_path):
    frame = gsd.hoomd.Frame()
    frame.configuration.box, frame.configuration.step = [10, 8, 0, 0.5, 0, 0], 70
    frame.particles.N, frame.particles.position = 2, [[-4.5, 0, 0], [4.5, 0, 0]]
    frame.particles.types, frame.particles.typeid = ["A", "B"], [1, 0]
    for diameters, radii in [(None, None), ([1, 2], [0.5, 1])]:
        frame.particles.diameter = diameters
        with gsd.hoomd.open(tmp_path / "a.gsd", "w") as file:
            file.append(frame)
        particles = sc.read_particles(tmp_path / "a.gsd")
        assert particles.box == sc.Box([[10, 0], [4, 8]], origin=[-7, -4])
        assert (particles.types.tolist(), particles.timestep) == (["B", "A"], 70)
        assert np.array_equal(particles.radii, radii)


def test_vtk(tmp_path):
    start = b"# vtk DataFile Version 4.0\ntitle\n%s\nDATASET POLYDATA\nPOINTS 3 double\n%s\n"
    rest = b"VERTICES 1 2\n%s\nPOINT_DATA 3\nFIELD FieldData 1\nradius 1 3 double\n%s\n"
    points, radii = np.array(POSITIONS, ">f8"), np.array([0.5, 0.5, 1], ">f8")
    as_text = " ".join(map(str, points.ravel())).encode()
    (tmp_path / "a.vtk").write_bytes(start % (b"ASCII", as_text) + rest % (b"1 0", b".5 .5 1"))
    binary = start % (b"BINARY", points.tobytes()) + rest % (bytes(8), radii.tobytes())
    (tmp_path / "b.vtk").write_bytes(binary)
    mesh = meshio.Mesh(POSITIONS, [("vertex", [[0]])], {"radius": radii.astype(float)})
    for name in ("c.vtk", "d.vtu"):
        mesh.write(tmp_path / name)
    for path in tmp_path.iterdir():
        particles = sc.read_particles(path)
        assert particles.positions.tolist() == POSITIONS
        assert (particles.radii.tolist(), particles.timestep) == ([0.5, 0.5, 1], None)
    (tmp_path / "run2_400.vtk").write_bytes(binary.replace(b"title", b"Generated by LIGGGHTS"))
    assert sc.read_particles(tmp_path / "run2_400.vtk").timestep == 400


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("tray.restart", "name tray\nParticles 2\n0 0 0 .5\n1 0 0 .5\n", "MercuryDPM"),
        ("tray.data", "1 0 0 0 0 1 1 1\n" + "0.5 " * 14 + "\n", "MercuryDPM"),
        ("dump.bin", "\0\1", "binary2txt"),
        ("dump", "\0\1", "binary format"),
        ("dump.txt", "---\ncreator: LAMMPS\n", "YAML"),
        ("a.mat", "MATLAB 5.0\0", "loadmat"),
        ("a.h5ad", "HDF\0", "anndata"),
        ("deck.dem", "\0", "EDEM"),
        (
            "POSCAR",
            "title\n1\n1 0 0\n0 1 0\n0 0 1\nA\n1\nDirect\n0 0 0\n",
            "the name 'A' is unknown",
        ),
        ("a.vtk", "# vtk DataFile Version 4.0\ntitle\nASCII\n", "cannot be read as VTK: ."),
        ("a.xyz", "3\n\nA 0 0 0\n", "line 3: .*1 of its 3"),
        ("a.xyz", "1\n\nA 0 0 0\nA 1 1 1\n", "line 4: more rows"),
        ("a.data", data_file("1 1 0 0 0\n") + "2 1 1 1 1\n", "line 13: more atoms"),
        ("a.gro", gro()[:-80], "cannot be read as GRO"),
        ("a.xyz", "1\nProperties=pos:R:999999999\n0 0 0\n", "line 2: .*999,999,999 columns"),
        ("a.cif", "data_a\n", "no atoms"),
        ("a.ctf", "Channel Text File\n", "read_orientation_map"),
        ("a.dump", dump("id x x y", "1 0 1 0\n"), "both called x"),
    ],
)
def test_what_is_not_read_is_named(saved, name, text, cause):
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        sc.read_particles(saved(text, name))


def test_options_that_do_not_apply_are_refused(saved):
    for text, options in [
        (dump(), {"columns": "id,type,x,y,z,radius"}),
        (dump(), {"atom_style": "sphere"}),
        ("x,y\n0,0\n", {"periodic": True}),
    ]:
        with pytest.raises(ValueError, match="does not apply"):
            next(sc.read_trajectory(saved(text, "sample.dump"), **options))


def test_three_periodic_flags_serve_a_flat_sample(saved):
    path = saved(dump("id x y", "1 0 0\n2 1 0\n"), "sample.dump")
    assert list(sc.read_particles(path, periodic=[False, True, True]).box.periodic) == [False, True]


@pytest.mark.parametrize("bounds", ["9 0\n0 8\n0 4", "0 9\n8 0\n0 4", "0 9\n0 8\n4 0"])
def test_a_box_that_is_inside_out_is_refused(saved, bounds):
    with pytest.raises(ValueError, match="below its lower bound"):
        sc.read_particles(saved(dump(box=f"ITEM: BOX BOUNDS pp pp pp\n{bounds}\n"), "sample.dump"))
