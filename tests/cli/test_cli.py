import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from skimage import io

import nx_spatialcomm as sc
from nx_spatialcomm.cli import main

DISCS = "id,x,y,radius\n=1+1,0,0,0.5\n-b,1,0,0.5\né,5,0,0.5\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("discs.csv").write_text(DISCS, encoding="utf-8")


def run(line):
    assert main(line.split()) == 0


def test_generate_then_detect_finds_the_grains(capsys):
    run("generate polycrystal -n 1500 --grains 4 --seed 1 -o crystal.csv")
    run("detect crystal.csv -o out.csv --plot out.png --seed 1")
    assert "4 communities among 1,500 nodes" in capsys.readouterr().out
    found = pd.read_csv("out.csv")
    assert list(found) == ["id", "community", "x", "y"]
    assert sc.compare_partitions(found.community, pd.read_csv("crystal.csv").grain).nmi > 0.95
    assert io.imread("out.png").std() > 0


def test_a_graph_and_a_spreadsheet_of_positions_are_one_command():
    G = sc.generators.polycrystal(800, 3, seed=1)
    nx.write_gml(nx.Graph(G.edges), "contacts.gml")
    pd.DataFrame([G.nodes[v] for v in G]).to_excel("positions.xlsx", index=False)
    run("detect contacts.gml --positions positions.xlsx --method geometric --min-size 9 -o out.xyz")
    assert len(set(sc.read_particles("out.xyz").columns["community"])) == 3


def test_names_stay_text():
    run("detect discs.csv --resolution 1 -o out.csv")
    lines = Path("out.csv").read_text(encoding="utf-8").splitlines()
    assert lines[1:] == ["'=1+1,0,0.0,0.0", "'-b,0,1.0,0.0", "é,1,5.0,0.0"]


def test_scan_prints_levels_and_saves_its_table(capsys):
    run("generate hierarchy --seed 1")
    run("scan hierarchy.gml --seed 1 -o scan.csv --plot scan.svg")
    assert capsys.readouterr().out.count("level: <") == 2
    assert pd.read_csv("scan.csv").n_communities[0] == 1


def test_segment_saves_an_overlay_and_labels():
    io.imsave("halves.png", np.tile(np.repeat([0, 255], 20), (30, 1)).astype(np.uint8))
    run("segment halves.png --labels labels.npy")
    assert io.imread("halves-segments.png").shape == (30, 40, 3)
    assert np.bincount(np.load("labels.npy").ravel()).tolist() == [0, 600, 600]


def test_demo_runs_as_a_module():
    subprocess.run([sys.executable, "-m", "nx_spatialcomm", "demo", "-n", "200"], check=True)
    assert io.imread("demo.png").std() > 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("detect absent.csv -o old.csv", "absent.csv: No such file"),
        ("detect old.csv -o new.csv", "old.csv"),
        ("detect discs.csv -o ./discs.csv", "will not write over discs.csv"),
        ("detect discs.csv -o old.csv --plot nowhere/out.png", "folder does not exist"),
        ("detect discs.csv -o old.csv --plot out.doc", "use one of"),
        ("detect discs.csv -o old.csv --resolution -1", "resolution"),
        ("generate stencil --grains 3", "--grains does not apply"),
        ("generate hierarchy -o old.csv", "would lose"),
        ("segment discs.csv", "cannot be read as an image"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(line, cause, capsys):
    Path("old.csv").write_text("precious")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(line.split()) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("channels", [(), (3,)])
def test_segment_draws_an_image_whose_masked_pixels_are_not_finite(channels):
    image, mask = np.ones((20, 20, *channels)), np.ones((20, 20), bool)
    image[:5], image[0], mask[:5] = np.nan, np.inf, False
    np.save("image.npy", image)
    np.save("mask.npy", mask)
    run("segment image.npy --mask mask.npy")
    assert io.imread("image-segments.png")[10].all()
