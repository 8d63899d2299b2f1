"""Image files, and the `segment` command."""

from pathlib import Path

import imagecodecs
import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image, ImageOps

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


DEEP = np.uint16(1024) + RGB // 8  # all of its contrast is in the low byte


@pytest.mark.parametrize("name", ["a.png", "a.jp2", "a.ppm", "a.tif"])
def test_sixteen_bit_colour_keeps_its_low_byte(name):
    if name == "a.ppm":
        Path(name).write_bytes(b"P6 32 24 65535\n" + DEEP.astype(">u2").tobytes())
    else:
        encode = {"a.png": imagecodecs.png_encode, "a.jp2": imagecodecs.jpeg2k_encode}
        Path(name).write_bytes(encode.get(name, imagecodecs.tiff_encode)(DEEP))
    assert np.array_equal(colours(name), DEEP)
    assert np.array_equal(segment(name), 1 + SQUARE)


def test_sixteen_bit_grey_with_alpha():
    alpha = np.uint16(65535) * (np.indices(GREY.shape)[1] < 26)
    Path("a.png").write_bytes(imagecodecs.png_encode(np.dstack([DEEP[..., 0], alpha])))
    assert np.array_equal(segment("a.png"), (1 + SQUARE) * (alpha > 0))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiff_is_turned_as_pillow_turns_it_at_any_depth(orientation):
    picture = Image.fromarray(RGB)
    picture.getexif()[274] = orientation
    shown = np.asarray(ImageOps.exif_transpose(picture))
    tags = {"extratags": [(274, "H", 1, orientation)], "resolution": (4000, 2000)}
    tifffile.imwrite("a.tif", DEEP, **tags)
    assert np.array_equal(colours("a.tif"), 1024 + shown.astype(int) // 8)
    sides = (1 / 2000, 1 / 4000)[:: 1 if shown.shape == RGB.shape else -1]
    assert sc.read_image("a.tif")["spacing"] == pytest.approx(sides)
    tifffile.imwrite("b.tif", [RGB[..., 0]] * 5, metadata={"axes": "ZYX"}, **tags)
    assert np.array_equal(sc.read_image("b.tif")["image"], [shown[..., 0]] * 5)


@pytest.mark.parametrize("slices", [(), (5,)])
def test_min_is_white_and_palettes_hold_in_stacks_too(slices):
    def stacked(image):
        return np.broadcast_to(image, (*slices, *image.shape))

    tifffile.imwrite("a.tif", stacked(GREY), photometric="miniswhite")
    assert np.array_equal(sc.read_image("a.tif")["image"], stacked(255 - GREY))
    palette = np.zeros((3, 256), np.uint16)
    palette[:, [200, 40]] = 257 * RGB[[5, 0], [7, 0]].T.astype(int)
    tifffile.imwrite("b.tif", stacked(GREY), colormap=palette)
    assert np.array_equal(colours("b.tif"), stacked(RGB))


def test_a_geotiffs_no_data_is_masked():
    heights = np.where(np.arange(32) < 26, GREY, np.float32(-9999))
    tifffile.imwrite("a.tif", heights, extratags=[(42113, "s", 0, "-9999")])
    assert np.array_equal(segment("a.tif"), (1 + SQUARE) * (heights > 0))


OME = {
    "PhysicalSizeX": 0.25,
    "PhysicalSizeY": 0.5,
    "PhysicalSizeZ": 2000,
    "PhysicalSizeZUnit": "nm",
}


@pytest.mark.parametrize(
    ("tags", "metadata", "spacing"),
    [
        ({"imagej": True, "resolution": (4, 2)}, {"spacing": 2, "unit": "um"}, (2, 0.5, 0.25)),
        ({"imagej": True, "resolution": (4, 4)}, {"unit": "um"}, (1, 0.25, 0.25)),
        ({"imagej": True}, {"spacing": 2, "unit": "nm", "zunit": "\\u00B5m"}, (2000, 1, 1)),
        ({"imagej": True, "resolution": (4, 4)}, {"unit": "um", "axes": "TYX"}, (0.25,) * 3),
        ({"ome": True}, OME, (2, 0.5, 0.25)),
        ({"resolution": (1e4, 1e4), "resolutionunit": "centimeter"}, {}, (1e-4,) * 3),
        ({"resolution": (300, 300)}, {}, None),
        ({"imagej": True}, {}, None),
        ({}, {}, None),
    ],
)
def test_spacing_is_read_from_the_tags(tags, metadata, spacing):
    tifffile.imwrite("a.tif", np.array([GREY] * 5), metadata={"axes": "ZYX", **metadata}, **tags)
    assert sc.read_image("a.tif")["spacing"] == (spacing and pytest.approx(spacing))


def test_the_table_and_the_graph_are_in_the_files_unit(capsys):
    tags = {"axes": "ZYX", "spacing": 2, "unit": "um"}
    tifffile.imwrite("a.tif", np.array([GREY] * 5), imagej=True, resolution=(2, 2), metadata=tags)
    wanted = ["area", "centroid-0", "centroid-1", "centroid-2"]
    segment("a.tif", "--table", "regions.csv")
    assert "in pixels of 2 × 0.5 × 0.5 um" in capsys.readouterr().out
    assert pd.read_csv("regions.csv").loc[1, wanted].tolist() == [300, 4, 4.25, 5.75]
    assert sc.image_graph(**sc.read_image("a.tif"), reach=1).nodes[3839]["z"] == 8
    Image.fromarray(GREY).save("a.png")
    segment("a.png", "--table", "regions.csv", "--spacing", "3", "2")
    assert pd.read_csv("regions.csv").loc[1, wanted[:3]].tolist() == [720, 25.5, 23]


def test_fit_writes_a_model_that_segment_takes(capsys):
    Image.fromarray(GREY).save("a.png")
    assert main(["fit", "a.png"]) == 1
    assert "has no a.labels.png" in capsys.readouterr().err
    Image.fromarray(RGB).save("a.labels.png")
    assert main(["fit", "a.png", "a.labels.png", "--effort", "0.01", "--seed", "1"]) == 0
    assert "fitted to 1 image;" in capsys.readouterr().out
    assert np.array_equal(segment("a.png", "--model", "model.npz"), 1 + SQUARE)
    sc.save("other.npz", [1])
    assert main(["segment", "a.png", "--model", "other.npz"]) == 1
    assert "not a model" in capsys.readouterr().err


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
        ("a.tif --spacing 1 1 1", "one length or one for each"),
        ("a.tif --spacing 0", "spacing"),
    ]:
        assert main(["segment", *arguments.split()]) == 1
        assert cause in capsys.readouterr().err
    assert not list(Path().glob("*-segments.png"))
