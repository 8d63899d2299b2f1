import ase.io
import meshio
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import nx_spatialcomm as sc
from nx_spatialcomm.cli import main


@pytest.fixture
def atoms(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shape = {"lattice": "bcc", "noise": 0.04, "seams": "closed", "periodic": True}
    made = sc.generators.polycrystal(4000, 3, seed=1, create_using=csr_array, **shape)
    atoms = sc.Particles(made.pos, box=sc.Box(made.box))
    sc.write_xyz("iron.xyz", atoms, made.grain)
    return atoms


def test_the_tables_and_marks_are_those_of_the_functions(atoms, capsys):
    assert not main(["detect", "iron.xyz", "--seed", "0", "-o", "out.xyz", "--table", "grains.csv"])
    grains = sc.grain_communities(atoms, seed=0)
    marks = sc.grain_defects(atoms, grains).cat.codes.to_numpy()
    assert ase.io.read("out.xyz").arrays["defect"].tolist() == marks.tolist()
    expected, written = sc.grain_table(atoms, grains), pd.read_csv("grains.csv", index_col=0)
    pd.testing.assert_frame_equal(
        written[list(expected)], expected, check_index_type=False, check_dtype=False
    )
    assert "radius_of_gyration" in written
    # Every atom is in a grain, but those of the boundaries are not crystalline.
    assert np.bincount(grains).min() > 1
    assert "100%" not in capsys.readouterr().out

    assert not main(
        [
            "detect",
            "iron.xyz",
            "--seed",
            "0",
            "-o",
            "out.vtu",
            "--boundaries",
            "b.csv",
            "--ipf",
            "x",
            "--plot",
            "a.png",
        ]
    )
    assert meshio.read("out.vtu").point_data["defect"].tolist() == marks.tolist()
    boundaries = sc.grain_boundaries(atoms, grains)
    pd.testing.assert_frame_equal(pd.read_csv("b.csv"), boundaries, check_dtype=False)


def test_each_frame_has_its_boundaries(atoms):
    with open("iron.xyz") as frame, open("twice.xyz", "w") as file:
        file.write(2 * frame.read())
    assert not main(["detect", "twice.xyz", "--all-frames", "--boundaries", "b.csv"])
    assert pd.read_csv("b.csv").frame.tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("options", ["--ipf z", "--boundaries b.csv --method potts"])
def test_options_that_would_do_nothing_are_refused(atoms, options, capsys):
    assert main(f"detect iron.xyz {options}".split())
    assert "does not apply" in capsys.readouterr().err
