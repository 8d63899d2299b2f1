"""Tables of particles, in files and DataFrames."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_files import CLEAN

import nx_spatialcomm as sc
from nx_spatialcomm.cli.arguments import parser
from nx_spatialcomm.cli.inputs import read_samples
from nx_spatialcomm.io.readers import holds_graph
from nx_spatialcomm.io.readers.tables.cells import split

ROWS = CLEAN.partition("\n")[2]
SPACED = CLEAN.replace(",", " ")


def assert_clean(particles):
    assert particles.ids.tolist() == [3, 7, 9]
    assert particles.positions.tolist() == [[0.5, 1.25], [1.5, -2.5], [1000.5, 0.001]]
    assert particles.radii.tolist() == [0.5, 0.75, 0.5]


def with_column(name, *values, table=CLEAN):
    rows = zip(table.splitlines(), (name, *values), strict=True)
    return "".join(f"{row},{value}\n" for row, value in rows)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", "\xa0"),
        CLEAN.replace(",", ",\t"),
        CLEAN.replace(",", "\t").replace("x\t", "x\t\t"),
        CLEAN.replace(",", "\t", 3).replace(",", " "),
        SPACED.replace(".", ","),
        SPACED.replace("x y radius", "x [mm] y [mm] r [mm]"),
        SPACED.replace("0.75", "0.75 # the large one"),
        "# " + SPACED,
        "#" + CLEAN,
        "% columns: " + SPACED,
        "# id, x, y, radius\n" + ROWS.replace(",", " "),
        "#format id_x_y_z_r\n3\t.5\t1.25\t0\t.5\n7\t1.5\t-2.5\t0\t.75\n9\t1000.5\t.001\t0\t.5\n",
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "\ufeff" + CLEAN.upper().replace("\n", "\r\n"),
        "Run 4, packed on 2 May\n\n" + CLEAN.replace("\n7", "\n\n,,,\n7") + ",,,\n",
        "# compressed from 0.80 to 0.84\n" + CLEAN,
        "# source,target,weight,time\n" + CLEAN,
        "Converted from LIGGGHTS to CSV\n" + SPACED,
        "x and y of discs\n" + SPACED,
        "Positions,x,y\nBox,10,10\nCount,3\n" + CLEAN,
        '# a 5" tray\n' + CLEAN.replace("\n7", "\n# 8,0,0,1\n% a note\n7") + "# end\n",
        CLEAN.replace("\n", ",\n").replace(",", ", "),
        CLEAN.replace("id,x,y,radius", "Particle ID,Position X [mm],Position Y [mm],R (mm)"),
        CLEAN.replace("radius\n", "radius\n-,mm,mm,mm\n"),
        "ID,POSITION_X,POSITION_Y,RADIUS\nSpot ID,X,Y,R\n,(micron),(micron),(µm)\n" + ROWS,
        "y,diameter,x,id\n1.25,1,0.5,3\n-2.5,1.5,1.5,7\n1e-3,1,1000.5,9",
        "id\tx\ty\tr\n"
        + "".join(f"{i}\t{row}\n" for i, row in enumerate(ROWS.split(), 1)).replace(",", "\t"),
        '"id" "x" "y" "r"\n'
        + "".join(f'"p{row[0]}" {row}\n' for row in ROWS.split()).replace(",", " "),
        "id,x,y,diameter,R,G,B\n3,.5,1.25,1,9,0,0\n7,1.5,-2.5,1.5,9,0,0\n9,1000.5,.001,1,9,0,0\n",
        with_column("note", '"two\nlines"', '"a; b, c"', ""),
        "# source to target mapping\n" + SPACED,
        with_column("time", 0.1, 0.2, 0.3),
        with_column("2020", 1, "", "NA"),
    ],
)
def test_tables_as_people_save_them(saved, text):
    assert not holds_graph(saved(text))
    assert_clean(sc.read_particles(saved(text)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("1.5,", ",", 1), "line 3: x is ''"),
        (CLEAN.replace("1.5,", "#N/A,", 1), "line 3: x is '#N/A'"),
        (CLEAN.replace("1.5,", "1_5,", 1), "line 3: x is '1_5'"),
        (CLEAN.replace("\n7,1.5,-2.5,0.75", "\n#REF!,#REF!,#REF!,#REF!"), "line 3"),
        (CLEAN.replace("\n7", "\n#7"), "line 3: '#7' may be a name"),
        (CLEAN.replace("\n7", '\n"7'), "line 3: a quotation mark"),
        (CLEAN.replace("\n9", "\n3"), "line 4: the id 3 appears more than once"),
        (CLEAN + "Total,9,9,1.75\n", "line 5: 'Total' sums up"),
        (CLEAN + "11,1,1,1,1\n", "line 5: 5 values"),
        (CLEAN + CLEAN, "line 5: the header comes again"),
        (with_column("z", "", "", ""), "line 2: z is"),
        ('x,y\n"1,234",1\n"2,500",2\n', "line 2: .*decimals or thousands"),
        ("x y radius\n1 2 3\n1 2\n", "line 3: 2 values"),
        ("0 3 5.0 5.0 5.0\n" + "0.5 1.5 4.5\n" * 3, "line 1: 5 values.*a box, start it with #"),
        (ROWS, "name the columns"),
        ("# x and y of discs\n" + "1.5 2 3 4 5\n" * 3, "name the columns"),
        ("1 2\n2 3\n1 3\n", "--format edges.*--format particles"),
        (CLEAN.replace("x,y", "East,North"), r"\['id', 'East', 'North', 'radius'\].*--columns"),
        ("# x,y\nEast,North\n0.5,1\n1.5,2\n", r"\['East', 'North'\]"),
        ("0,1\n0.5,1.5\n1.5,2.5\n", r"\['0', '1'\]"),
        (CLEAN.replace("x,y,radius", "x (m),y (m),radius (mm)"), "in m, .* in mm"),
        (CLEAN.replace("radius\n", "radius\n,m,m,mm\n"), "in m, .* in mm"),
        ("x,y,t\n" + "0,0,1\n1,0,2\n2,0,1\n3,0,1\n", "frame=t.*frame=none"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(saved, text, cause):
    with pytest.raises(ValueError, match=f"table.csv.*{cause}"):
        sc.read_particles(saved(text))


def test_a_lattice_whose_diagonal_is_zero_is_no_matrix(saved):
    rows = "".join(f"{i % 3},{i // 3},0,0,0,0.5\n" for i in range(6))
    path = saved("x,y,z,vx,vy,radius\n" + rows)
    assert not holds_graph(path)
    assert sc.contact_graph(sc.read_particles(path)).number_of_edges() == 7


@pytest.mark.parametrize("names", [["#A1", "#A2", "B1"], ["#a", "#b", "%c"], ["007", "7", "=1"]])
def test_names_stay_as_they_are(saved, names):
    rows = "".join(f"{name.replace('=', chr(39) + '=')},{i},0.5\n" for i, name in enumerate(names))
    assert sc.read_particles(saved("name,x,y\n" + rows)).ids.tolist() == names


@pytest.mark.parametrize("rows", [3, 31_000])
@pytest.mark.parametrize("last", ["12345678901234567", "007", "1e5", "+4", "1" * 25, "A7"])
def test_a_name_does_not_depend_on_the_length_of_its_table(saved, rows, last):
    text = "".join(f"{i},{i}.5,0,{i}\n" for i in range(rows))
    particles = sc.read_particles(saved(f"id,x,y,code\n{text}{last},1,1,007\n"))
    assert (str(particles.ids[-1]), particles.columns["code"][-1]) == (last, "007")


def test_padded_numbers_still_are_numbers(saved):
    (frame,) = sc.read_trajectory(saved("step,x,y\n0100,007,+1\n0100,010,-1\n"))
    assert (frame.timestep, frame.positions.tolist()) == (100, [[7, 1], [10, -1]])


def test_long_ids_in_an_array_keep_their_digits(tmp_path):
    np.savez(tmp_path / "a.npz", positions=np.eye(2), id=[2**60, 2**60 + 1])
    assert sc.read_particles(tmp_path / "a.npz").ids.tolist() == [2**60, 2**60 + 1]


@given(
    st.lists(st.lists(st.text('ab1é,;"\n\t ', max_size=4), min_size=1, max_size=4), max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_cells_are_those_that_the_csv_module_wrote(rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n").writerows(rows)
    found = [row.cells for row in split(text.getvalue().encode(), separator)]
    expected = [[cell.strip() for cell in row] for row in rows]
    assert list(filter(any, found)) == list(filter(any, expected))


def test_a_feature_is_neither_a_radius_nor_a_time(saved):
    path = saved("x,y,r,time\n0,0,-1,1\n1,0,2,1\n2,0,3,2\n3,0,4,2\n")
    options = parser().parse_args(["detect", str(path)])
    options.features = "r,time"
    (sample,) = read_samples(options)
    assert (sample.particles.radii, sample.particles.columns["r"].tolist()) == (None, [-1, 2, 3, 4])


def test_a_table_is_opened_once(saved, monkeypatch):
    path, opened, real = saved(CLEAN), [], open
    monkeypatch.setattr("builtins.open", lambda p, *a, **k: opened.append(p) or real(p, *a, **k))
    (sample,) = read_samples(parser().parse_args(["detect", str(path)]))
    assert (len(sample.particles), opened.count(path)) == (3, 1)


@pytest.mark.parametrize(
    "names", ["0.125 0.25 0.5 1.0 10", "5e-05 0.1 1 1.5", "1.5 1.10 1.15 2.0", "0.05 0.10 0.15"]
)
def test_a_series_is_in_the_order_of_its_numbers(saved, tmp_path, names):
    for i, name in enumerate(names.split()):
        saved(f"x,y\n{i},0\n", f"t{name}.csv")
    order = [frame.positions[0, 0] for frame in sc.read_trajectory(tmp_path / "t*.csv")]
    assert order == list(range(len(names.split())))


def test_numbers_keep_every_digit(saved):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(9000, 2)) * 10.0 ** rng.integers(-120, 120, (9000, 2))
    table = pd.DataFrame(values, columns=["x", "y"])
    particles = sc.read_particles(saved(table.to_csv()))
    assert (particles.positions == table.to_numpy()).all()


def test_a_vast_header_over_short_rows_is_refused(saved):
    with pytest.raises(ValueError, match="far shorter"):
        sc.read_particles(saved("x,y" + "," * 50_000 + "\n" + "1,2\n" * 50_000))


def test_named_columns(saved):
    assert_clean(sc.read_particles(saved(ROWS), columns="id,x,y,radius"))
    assert_clean(sc.read_particles(saved(ROWS), columns="id=0,x=1,y=2,radius=3"))
    path = saved(CLEAN.replace("x,y", "East,North"))
    assert_clean(sc.read_particles(path, columns={"x": "east", "y": 2}))
    assert_clean(sc.read_particles(path, columns=["id", "x", "y", "r"]))
    assert sc.read_particles(saved(CLEAN), columns="radius=none").radii is None
    assert sc.read_particles(saved("1 2\n2 3\n"), format="particles").positions[1, 1] == 3


def test_spreadsheets(saved, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "table.xlsx") as book:
        pd.DataFrame({"Notes": ["packed on 2 May"]}).to_excel(book, sheet_name="notes")
        pd.read_csv(saved(CLEAN)).to_excel(book, index=False, startrow=2, startcol=1)
    assert_clean(sc.read_particles(path))
    book = openpyxl.load_workbook(path)
    for row in (4, 5, 6):
        book["Sheet1"][f"E{row}"] = "=1/2"
    book.save(path)
    with pytest.raises(ValueError, match="line 4: the formula in E4 has no stored value"):
        sc.read_particles(path)


def test_numpy_files(saved, tmp_path):
    table = pd.read_csv(saved(CLEAN))
    np.save(tmp_path / "named.npy", table.to_records(index=False))
    np.save(tmp_path / "bare.npy", table.to_numpy())
    np.savez(tmp_path / "arrays.npz", positions=table[["x", "y"]], radii=table.radius, id=table.id)
    assert_clean(sc.read_particles(tmp_path / "named.npy"))
    assert_clean(sc.read_particles(tmp_path / "bare.npy", columns="id,x,y,radius"))
    assert_clean(sc.read_particles(tmp_path / "arrays.npz"))


@pytest.mark.parametrize("name", ["frame", "Timestep", "time", "t", "Slice", "fov", "sample"])
def test_a_column_tells_frames_apart(saved, name):
    path = saved(f"{name},x,y\n10,5,6\n10,7,8\n9,1,2\n9,3,4\n")
    assert [p.positions[:, 0].tolist() for p in sc.read_trajectory(path)] == [[1, 3], [5, 7]]
    assert len(sc.read_particles(path, columns="frame=none")) == 4


def test_each_field_of_view_has_its_own_frames(saved):
    rows = [f"f{fov},{t},{fov + t},{y}\n" for t in (0, 0.5) for fov in (10, 9) for y in (0, 1)]
    frames = sc.read_trajectory(saved("fov,t,x,y\n" + "".join(rows)))
    assert [p.positions[0, 0] for p in frames] == [9, 9.5, 10, 10.5]


@pytest.mark.parametrize("header", ["mass,particle", "ID,TRACK_ID"])
def test_tracked_particles_keep_their_ids_and_order(saved, header):
    path = saved(f"y,x,frame,{header}\n0,2,0,1,102\n0,1,0,2,101\n1,1,1,3,101\n1,2,1,4,102\n")
    for particles in sc.read_trajectory(path):
        assert (particles.ids.tolist(), particles.positions[:, 0].tolist()) == ([101, 102], [1, 2])


def test_a_dataframe_is_read_by_name(saved):
    table = pd.read_csv(saved(CLEAN))
    G = sc.contact_graph(table[["radius", "y", "x", "id"]])
    assert G.nodes[7] == {"x": 1.5, "y": -2.5, "radius": 0.75}
    assert "z" in sc.contact_graph(pd.DataFrame(np.eye(3)), 1).nodes[0]
    for other, cause in [
        (table.rename(columns={"x": "East"}), "'East'"),
        (table.assign(frame=[0, 0, 1]), "2 frames"),
        (table.rename(columns={"x": "lon", "y": "lat"}), "past 360"),
    ]:
        with pytest.raises(ValueError, match=cause):
            sc.contact_graph(other)


def test_the_r_beside_g_and_b_is_red(saved):
    particles = sc.read_particles(saved("r,x,y,R,G,B\n0.5,0,0,255,0,0\n0.25,1,0,9,0,0\n"))
    assert particles.radii.tolist() == [0.5, 0.25]


def test_frames_of_unequal_size_may_be_numbered_by_t(saved):
    path = saved("t,x,y\n0,0,0\n0,1,0\n0,2,0\n1,0,0\n1,1,0\n")
    assert [len(frame) for frame in sc.read_trajectory(path)] == [3, 2]


def test_the_columns_of_a_table_without_a_header_are_counted(saved):
    with pytest.raises(ValueError, match="id,x,y,radius"):
        sc.read_particles(saved("1,0.5,0.5,1\n2,1.5,0.5,1\n"))
    particles = sc.read_particles(saved("0.5,1.5,7\n1.5,2.5,8\n"), columns="x=0,y=1")
    assert particles.columns["column 3"].tolist() == [7, 8]


def test_an_array_of_three_axes_is_no_table(tmp_path):
    np.save(tmp_path / "frames.npy", np.zeros((4, 5, 2)))
    with pytest.raises(ValueError, match=r"shape \(4, 5, 2\) are no table"):
        sc.read_particles(tmp_path / "frames.npy")


@pytest.mark.parametrize("ids", [False, True])
def test_row_names_or_a_trailing_separator(saved, ids):
    header = "id," * ids + "x,y,note"
    rows = "".join(f'"{i}",{f"{i + 6}," * ids}{i}.5,0.25,\n' for i in (1, 2, 3))
    with pytest.raises(ValueError, match=r"row name.*or the last"):
        sc.read_particles(saved(f"{header}\n{rows}", "a.csv"))
    named = sc.read_particles(saved(f",{header}\n{rows}", "a.csv"))
    assert named.positions.tolist() == [[1.5, 0.25], [2.5, 0.25], [3.5, 0.25]]
    trailing = sc.read_particles(saved(f"{header},\n{rows}", "a.csv"))
    assert trailing.positions[0].tolist() == [7 if ids else 1, 1.5]


def test_counted_ids_before_a_trailing_separator_are_ids(saved):
    particles = sc.read_particles(saved("id,x,y,r\n1,0.5,2,1,\n2,1.5,3,1,\n", "a.csv"))
    assert particles.positions.tolist() == [[0.5, 2], [1.5, 3]]
