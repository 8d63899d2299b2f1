"""Image files, and the `segment` command."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image

import nx_spatialcomm as sc
from nx_spatialcomm.cli import main

SQUARE = np.zeros((24, 32), bool)
SQUARE[4:14, 6:18] = True
GREY = np.where(SQUARE, 200, 40).astype(np.uint8)
RGB = np.where(SQUARE[..., None], [220, 40, 40], [40, 40, 220]).astype(np.uint8)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def segment(*arguments):
    assert main(["segment", *arguments, "--labels", "labels.npy"]) == 0
    return np.load("labels.npy")


def colours(path):
    stored = sc.read_image(path)
    return np.moveaxis(stored["image"], stored["channel_axis"], -1)


@pytest.mark.parametrize(
    ("axes", "lead", "slices"),
    [("CYX", (2,), ()), ("CYX", (6,), ()), ("ZYX", (3,), (3,)), ("ZCYX", (5, 2), (5,))],
)
@pytest.mark.parametrize("flavour", ["imagej", "ome"])
def test_recorded_axes_tell_channels_from_slices(axes, lead, slices, flavour):
    stack = np.broadcast_to(GREY, (*lead, *GREY.shape))
    tifffile.imwrite(
        "a.tif", stack, photometric="minisblack", metadata={"axes": axes}, **{flavour: True}
    )
    assert np.array_equal(segment("a.tif"), np.broadcast_to(1 + SQUARE, (*slices, *GREY.shape)))


def test_the_channel_axis_overrides_the_file():
    np.save("a.npy", [GREY] * 2)
    tifffile.imwrite("a.tif", np.array([GREY] * 3), photometric="rgb", planarconfig="separate")
    assert segment("a.npy").shape == (2, 24, 32)
    assert segment("a.npy", "--channel-axis", "0").shape == segment("a.tif").shape == (24, 32)
    assert segment("a.tif", "--channel-axis", "none").shape == (3, 24, 32)


@pytest.mark.parametrize("name", ["a.tif", "A.TIFF", "a.png"])
def test_sixteen_bits_and_lzw_are_kept(name):
    Image.fromarray(GREY * np.uint16(257)).save(name, compression="tiff_lzw")
    assert np.array_equal(sc.read_image(name)["image"], GREY * np.uint16(257))


@pytest.mark.parametrize(
    ("name", "mode"), [("a.jpg", "CMYK"), ("a.tif", "CMYK"), ("a.tif", "P"), ("a.png", "P")]
)
def test_colours_are_those_that_a_viewer_shows(name, mode):
    Image.fromarray(RGB).convert(mode, palette=Image.Palette.ADAPTIVE).save(name)
    assert abs(colours(name) - RGB.astype(float)).mean() < 5


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_exif_orientation_is_applied(name):
    exif = Image.Exif()
    exif[274] = 6  # turn clockwise to view
    Image.fromarray(GREY).save(name, exif=exif)
    assert np.array_equal(sc.read_image(name)["image"] > 120, np.rot90(SQUARE, -1))


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.npy"])
@pytest.mark.parametrize("image", [RGB, GREY])
def test_only_transparent_pixels_are_masked(name, image):
    alpha = np.full(GREY.shape, 255, np.uint8)
    alpha[0, 0], alpha[:, 26:] = 254, 0
    pixels = np.dstack([image, alpha])
    np.save(name, pixels) if name == "a.npy" else Image.fromarray(pixels).save(name)
    assert np.array_equal(segment(name, "--features", "intensity"), (1 + SQUARE) * (alpha > 0))


def test_a_mask_adds_to_transparency():
    rows, columns = np.indices(GREY.shape)
    Image.fromarray(np.dstack([RGB, np.uint8(255) * (columns < 26)])).save("a.png")
    Image.fromarray(rows < 20).convert("RGB").save("mask.png")
    assert np.array_equal(segment("a.png", "--mask", "mask.png") > 0, (columns < 26) & (rows < 20))


def test_the_table_measures_each_region():
    Image.fromarray(GREY).save("a.png")
    segment("a.png", "--table", "regions.csv", "--block", "1x1")
    table = pd.read_csv("regions.csv", index_col="label")
    wanted = ["area", "centroid-0", "centroid-1", "intensity_mean"]
    assert table.loc[2, wanted].tolist() == [120, 8.5, 11.5, 200]
    assert table["area"].sum() == GREY.size


def test_a_volume_gets_a_table_and_labels_that_read_back():
    np.save("a.npy", [RGB] * 3)
    assert main(["segment", "a.npy", "--labels", "labels.tif", "--table", "regions.csv"]) == 0
    stored = sc.read_image("labels.tif")
    assert stored["channel_axis"] is None
    assert np.array_equal(stored["image"], [1 + SQUARE] * 3)
    assert pd.read_csv("regions.csv")["intensity_mean-2"].tolist() == [220, 40]


def test_refusals_name_the_cause_and_write_nothing(capsys):
    tifffile.imwrite(
        "movie.tif", np.zeros((2, 3, 8, 8), "u1"), imagej=True, metadata={"axes": "TZYX"}
    )
    tifffile.imwrite("a.tif", GREY)
    Path("cut.tif").write_bytes(Path("a.tif").read_bytes()[:400])
    for _ in range(2):
        tifffile.imwrite("two.tif", GREY, append=True)
    Image.fromarray(GREY[1:]).save("a.png")
    for arguments, cause in [
        ("movie.tif", "TZYX"),
        ("two.tif", "several separate images"),
        ("cut.tif", "cut.tif: cannot be read as an image"),
        ("a.tif --channel-axis 2", "channel_axis is 2"),
        ("a.png --channel-axis 0", "fixes its own channels"),
        ("a.tif --mask a.png", "the mask has shape (23, 32)"),
        ("a.tif --block 3x3x3", "one for each"),
    ]:
        assert main(["segment", *arguments.split()]) == 1
        assert cause in capsys.readouterr().err
    assert not list(Path().glob("*-segments.png"))
