import io
import math
from itertools import combinations

import numpy as np
import pytest
from benchmarks import specimens
from PIL import Image
from scipy import ndimage
from scipy.sparse import csr_array
from skimage import data, measure
from skimage.segmentation import find_boundaries
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

import nx_spatialcomm as sc
from nx_spatialcomm.builders.images import filters
from nx_spatialcomm.builders.images.features import fills
from nx_spatialcomm.detect.segmentation import edges
from nx_spatialcomm.detect.segmentation.grids import connected_pieces

Y, X = np.mgrid[:96, :96]
DISC = (X - 48) ** 2 + (Y - 48) ** 2 < 28**2


def noisy(image, level, seed=0):
    return image + np.random.default_rng(seed).normal(0, level, image.shape)


def match(truth, image, **options):
    return adjusted_rand_score(truth.ravel(), sc.segment_image(image, seed=1, **options).ravel())


@pytest.mark.parametrize("shape", [(4, 5), (3, 2, 5), (1, 6)])
def test_weights_equal_the_formula(shape):
    image = np.random.default_rng(0).integers(3, size=shape)
    image.flat[:4] = 0, 0, 2, 2
    G = sc.image_graph(image, reach=2, decay=3, contrast=0.6, background=-0.2, channel_axis=None)
    expected = {}
    for (i, a), (j, b) in combinations(enumerate(np.ndindex(shape)), 2):
        if (r := math.dist(a, b)) <= 2:
            alike = math.exp(-(((image[a] - image[b]) / 2 / 0.6) ** 2))
            expected[i, j] = -0.2 - (1 - 2 * alike) * math.exp((1 - r) / 3)
    assert {(u, v): w for u, v, w in G.edges(data="weight")} == pytest.approx(expected)
    assert G.graph["missing_weight"] == 0.2


def test_the_default_call_on_an_image_graph_finds_the_disc():
    A = sc.image_graph(noisy(DISC, 0.05)[::2, ::2], create_using=csr_array)
    assert adjusted_rand_score(DISC[::2, ::2].ravel(), sc.potts_communities(A, seed=1)) > 0.95


@pytest.mark.parametrize(
    "image",
    [
        DISC,
        noisy(DISC, 0.3),
        (1e-9 * noisy(DISC, 0.1)).astype(np.float32),
        (1000 + 50 * noisy(DISC, 0.1)).astype(np.uint16),
        (100 * noisy(DISC - 0.5, 0.1)).astype(np.int8),
        noisy(np.where(DISC[..., None], [200, 60, 60], [60, 130, 60]), 8).astype(np.uint8),
        np.dstack([DISC, DISC, ~DISC, DISC | True]) * 255,
    ],
)
def test_any_type_and_range(image):
    assert match(DISC, image) > 0.97


def test_a_volume():
    ball = np.square(np.indices((32, 32, 32)) - 16).sum(axis=0) < 100
    assert match(ball, noisy(ball, 0.2)) > 0.97
    flat = noisy(DISC, 0.3)
    one_slice = sc.segment_image(flat[:, None], channel_axis=None, seed=1)
    assert np.array_equal(one_slice[:, 0], sc.segment_image(flat, seed=1))
    image, grains = specimens.etched(np.random.default_rng(0), 12, (40, 40, 40))
    assert match(grains, image) > 0.9


def test_a_disc_in_heavy_noise_is_found_on_nearly_every_seed():
    assert sum(match(DISC, noisy(DISC, 0.8, seed)) > 0.85 for seed in range(50)) >= 47
    assert min(match(DISC, noisy(DISC, 1, seed), block=7) for seed in range(5)) > 0.8


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("grains", [30, 400])
def test_grains_are_found_by_dark_or_bright_lines(grains, seed):
    image, truth = specimens.etched(np.random.default_rng(seed), grains, (192, 192))
    assert match(truth, image) > 0.95
    assert match(truth, -image) > 0.95


def test_grains_are_found_by_their_shades():
    # Neighbours may have one shade by chance, so single images vary.
    drawn = [specimens.grey_levels(np.random.default_rng(s), 120, (192, 192)) for s in range(4)]
    assert np.mean([match(truth, image) for image, truth in drawn]) > 0.87


@pytest.mark.parametrize("lighting", [0, 0.2])
def test_a_step_no_higher_than_the_noise_parts_two_grains_and_lighting_parts_none(lighting):
    y, x = np.indices((240, 240))
    truth = y // 40 * 6 + x // 40
    # Grains come in pairs, which differ from each other by the noise and plainly from the rest.
    scene = 0.3 + 0.3 * ((y // 40 + x // 80) % 2) + 0.02 * (x // 40 % 2) + lighting * y / 240
    assert np.mean([match(truth, noisy(scene, 0.02, seed)) for seed in range(3)]) > 0.88
    pairs = y // 40 * 3 + x // 80
    scene += lighting * x / 240 - 0.02 * (x // 40 % 2)
    assert np.mean([match(pairs, noisy(scene, 0.02, seed)) for seed in range(3)]) > 0.95


@pytest.mark.parametrize("shape", [(1, 1), (3, 50), (70, 90), (4, 9, 2)])
def test_filters_equal_scipys_and_numpys(shape):
    grid = np.random.default_rng(0).random(shape, np.float32)
    for sigma in 0.1, 0.7, 6, np.arange(1, 1 + len(shape)):
        expected = ndimage.gaussian_filter(grid, sigma, truncate=3)
        assert np.allclose(filters.blurred(grid[None], sigma)[0], expected, atol=1e-6)
    shares = [0, 0.02, 0.5, 0.77, 1]
    assert np.allclose(filters.quantiles(grid.flatten(), shares), np.quantile(grid, shares))


def test_every_nucleus_is_found_under_uneven_lighting():
    image, _ = specimens.nuclei(np.random.default_rng(0))
    assert sc.segment_image(image, seed=1).max() == 257


@pytest.mark.parametrize("seed", range(3))
def test_a_tiny_object_stands_and_a_speck_flattens_nothing(seed):
    tiny = (X - 20) ** 2 + (Y - 70) ** 2 <= 4
    assert match(tiny, noisy(tiny, 0.02, seed)) > 0.9
    image = noisy(300 + 200 * DISC, 10, seed)
    image[:7, :7] = 65535
    assert match(DISC, image) > 0.95


def test_an_enlarged_image_gives_the_same_regions():
    drawn = [specimens.etched(np.random.default_rng(seed), 20, (80, 80)) for seed in range(4)]
    scores = [match(ndimage.zoom(t, 6, order=0), ndimage.zoom(image, 6)) for image, t in drawn]
    assert np.mean(scores) > 0.85


def found(truth, labels):
    """Count the true objects that some region matches, with an intersection over union of 0.5."""
    shared = contingency_matrix(truth.ravel(), labels.ravel())
    unions = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
    return np.count_nonzero((2 * shared > unions)[1:])


@pytest.mark.parametrize("sign", [1, -1])
def test_thick_noisy_membranes(sign):
    rng = np.random.default_rng(0)
    truth = specimens.voronoi(rng, 20, (192, 192))
    walls = ndimage.binary_dilation(find_boundaries(truth))
    grain = ndimage.gaussian_filter(rng.normal(0, 0.45, truth.shape), 0.8)
    assert match(truth, sign * (ndimage.gaussian_filter(0.7 - 0.4 * walls, 1) + grain)) > 0.85


def test_dim_nuclei_beside_bright_ones():
    y, x = np.indices((200, 200))
    truth = ndimage.label(np.hypot((y % 40 - 20) / 9, (x % 40 - 20) / 12) < 1)[0]
    levels = np.append(0, np.where(np.arange(25) % 8, np.linspace(12, 25, 25), 200))
    image = np.random.default_rng(0).poisson(30 + ndimage.gaussian_filter(levels[truth], 1))
    labels = sc.segment_image(image, seed=1)
    assert (found(truth, labels), labels.max()) == (25, 26)


def test_nuclei_that_touch_are_parted_at_the_neck():
    sites = np.array([(y, x + dx) for y in (25, 70) for x in (20, 75) for dx in (0, 20)])
    distances, _, which = specimens.nearest_sites(sites, (96, 120))
    truth = np.where(distances < 11, which + 1, 0)
    image = noisy(ndimage.gaussian_filter((1 - np.square(distances / 11)).clip(0) ** 0.3, 1), 0.04)
    assert found(truth, sc.segment_image(image, seed=1)) == 8


@pytest.mark.parametrize(("step", "spacing"), [(1, None), (2, None), (3, (1.5, 0.5, 0.5))])
def test_a_confocal_stack_of_colloids(step, spacing):
    rng = np.random.default_rng(0)
    sites = 7 + 13 * np.indices((3, 4, 4)).reshape(3, -1).T + rng.uniform(-1, 1, (48, 3))
    distances = specimens.nearest_sites(sites, (40, 54, 54))[0]
    stack = rng.poisson(1 + 20 * ndimage.gaussian_filter(1.0 * (distances < 4.5), (1.5, 1, 1)))
    labels = sc.segment_image(stack[::step], spacing=spacing, seed=1)
    at_centres = labels[tuple(np.rint(sites / (step, 1, 1)).astype(int).T)]
    assert len(set(at_centres) - {1}) >= 47
    assert labels.max() < 55


def test_mottled_grains():
    rng = np.random.default_rng(0)
    truth = specimens.voronoi(rng, 30, (200, 200))
    mottle = ndimage.gaussian_filter(rng.normal(0, 0.3, truth.shape), 2.5)
    image = specimens.photographed(rng, rng.uniform(0.2, 0.8, 30)[truth] + mottle, 0.02, 1, 0)
    assert match(truth, image) > 0.7


@pytest.mark.parametrize(("radius", "blur"), [(2.5, 0.7), (2.9, 0), (1.5, 0.7), (3, 0.7)])
@pytest.mark.parametrize("sign", [1, -1])
def test_small_discs_in_a_dense_lattice(radius, blur, sign):
    y, x = np.indices((153, 153))
    truth = ndimage.label(np.hypot(y % 9 - 4, x % 9 - 4) <= radius)[0]
    image = noisy(sign * ndimage.gaussian_filter(1.0 * (truth > 0), blur), 0.03)
    assert found(truth, sc.segment_image(image, seed=1)) == 17**2


@pytest.mark.parametrize(("fill", "rows"), [(np.uint16(65535), 24), (np.float32(-9999), 400)])
def test_an_information_bar_or_a_no_data_strip_is_a_region_and_spoils_nothing(fill, rows):
    coins = data.coins()
    image = np.vstack([coins, np.full((rows, 384), fill)])
    image[-15:-8, 20:200:6] = 0  # lettering
    labels = sc.segment_image(image, seed=1)
    assert adjusted_rand_score(labels[:303].ravel(), sc.segment_image(coins, seed=1).ravel()) > 0.95
    assert np.array_equal(labels == labels[-1, -1], image == fill)


def test_saturated_objects_are_no_fill():
    image = ndimage.gaussian_filter(200.0 * DISC[::8, ::8], 1.5)
    image = noisy(np.pad(image, 42), 0.5).clip(max=90)
    assert not fills(image[None], np.ones(image.shape, bool)).any()


def test_the_plateaus_that_jpeg_leaves_in_a_sky_are_one_region():
    y, x = np.indices((160, 200))
    sun = np.hypot(y - 70, x - 120) < 25
    sky = np.where(sun, 30, 190 - (y**2 + x**2) / 3000)
    file = io.BytesIO()
    Image.fromarray(noisy(sky, 1).astype(np.uint8)).save(file, "JPEG", quality=75)
    assert match(sun, np.asarray(Image.open(file))) > 0.9


@pytest.mark.parametrize("quality", [60, 90])
@pytest.mark.parametrize("scale", [1, 1 / 255])
def test_the_rings_that_jpeg_leaves_in_a_vignette_are_one_region(quality, scale):
    y, x = np.indices((320, 480))
    sun = np.hypot(y - 140, x - 240) < 30
    sky = np.multiply.outer(1 - ((y - 160) ** 2 + (x - 240) ** 2) / 3e5, [105, 165, 200])
    file = io.BytesIO()
    pixels = noisy(np.where(sun[..., None], 30, sky), 1).astype(np.uint8)
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    assert match(sun, scale * np.asarray(Image.open(file))) > 0.9


def test_tiles_leave_no_seams(monkeypatch):
    image, _ = specimens.etched(np.random.default_rng(0), 30, (150, 170))
    whole = sc.segment_image(image, seed=1)
    monkeypatch.setattr(edges, "_TILE", 64)
    assert match(whole, image) > 0.995


def test_the_bubbles_of_a_foam(real_data):
    labels = sc.segment_image(**sc.read_image(real_data / "micrographs" / "foam.tif"), seed=1)
    sizes = np.bincount(labels[:340, 60:720].ravel())
    assert sizes.max() < 2500  # a bubble has about 600 pixels
    assert sizes[sizes > 200].sum() > 0.8 * sizes.sum()  # the rest lies inside double lines
    assert len(np.unique(labels[460:620, 100:700])) == 1  # the liquid below


def test_resolution_raises_the_number_of_regions():
    counts = [sc.segment_image(data.coffee()[::3, ::3], r, seed=1).max() for r in (0.2, 1, 5)]
    assert counts[0] < counts[1] < counts[2]


def test_a_warm_bath_keeps_the_disc_and_a_hot_one_melts_it():
    image = noisy(DISC, 0.2)
    assert match(DISC, image, temperature=0.2) > 0.95
    image, _ = specimens.etched(np.random.default_rng(0), 60, (96, 96))
    hot = [sc.segment_image(image, temperature=5, seed=seed) for seed in (1, 1, 2)]
    assert np.array_equal(hot[0], hot[1])
    assert not np.array_equal(hot[0], hot[2])
    assert not np.array_equal(hot[0], sc.segment_image(image, seed=1))


def test_regions_are_connected_and_numbered_by_size_whatever_the_workers():
    image = data.astronaut()[::4, ::4]
    labels = sc.segment_image(image, seed=1, workers=1)
    assert measure.label(labels, connectivity=1).max() == labels.max()
    assert (np.diff(np.bincount(labels.ravel())[1:]) <= 0).all()
    assert np.array_equal(labels, sc.segment_image(image, seed=1, workers=3))
    with pytest.raises(ValueError, match="workers"):
        sc.segment_image(image, workers=0)


def test_a_rectangular_block_averages_along_its_own_axes():
    stripes = X[:12, :12] % 2

    def weights(block):
        return sc.image_graph(
            stripes, block=block, reach=1, contrast=0.2, create_using=csr_array
        ).data

    assert np.array_equal(weights((2, 1)), weights(1))
    assert np.mean(weights((1, 2)) > 0) > 0.9
    assert np.mean(weights(1) > 0) == 0.5
    bands = X // 12 % 2
    assert match(X // 12, bands, block=(24, 1)) > 0.95
    assert match(X // 12, bands, block=(1, 24)) < 0.5
    with pytest.raises(ValueError, match="one for each"):
        weights((1, 2, 3))


def test_a_scan_solves_each_settings_graph_and_finds_the_steady_one():
    disc, inside = DISC[::6, ::6], X[:16, :16] < 15
    image = np.stack([noisy(disc, 0.05), noisy(0 * disc, 0.05, 1), 1 - disc])
    shared = {"features": "intensity", "block": (1, 2), "reach": 2, "contrast": 0.1}
    shared |= {"mask": inside, "channel_axis": 0}
    table = sc.image_scan(
        image, [0.01, 0.03, 9], [-0.3, -0.02], [1, 4], replicas=3, seed=1, **shared
    )
    assert len(table) == 12
    for (background, decay), rows in table.groupby(["background", "decay"]):
        A = sc.image_graph(
            image, background=background, decay=decay, create_using=csr_array, **shared
        )
        scan = sc.resolution_scan(A, [0.01, 0.03, 9], replicas=3, seed=1)
        assert np.array_equal(rows[["energy", "nmi"]].T, [scan["energy"], scan["nmi"]])
    labels = table.loc[table["steadiness"].idxmax(), "labels"]
    assert np.array_equal(labels > 0, inside)
    assert adjusted_rand_score(disc[inside], labels[inside]) > 0.7


@pytest.mark.parametrize("seed", range(10))
def test_connected_pieces_equal_scikit_images(seed):
    labels = np.random.default_rng(seed).integers(-1, 2, (1 + seed % 3, 7, 9), dtype=np.int32)
    assert np.array_equal(connected_pieces(labels) + 1, measure.label(labels + 1, connectivity=1))


def test_separate_objects_are_separate_regions():
    pores = (X % 16 - 8) ** 2 + (Y % 16 - 8) ** 2 < 25
    assert sc.segment_image(noisy(pores, 0.1), seed=1).max() == 37
    sizes = np.bincount(sc.segment_image(data.coins(), seed=1).ravel())
    assert np.count_nonzero((sizes > 900) & (sizes < 3500)) == 24
    assert sizes[1] > 0.6 * sizes.sum()


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (50, 50)])
def test_a_featureless_image_is_one_region(shape):
    assert (sc.segment_image(np.ones(shape)) == 1).all()
    assert (sc.segment_image(np.ones(shape), features="fourier") == 1).all()


def test_noise_and_uneven_lighting_are_one_region():
    for seed in range(10):
        assert sc.segment_image(noisy(0 * X, 1, seed), seed=1).max() == 1
        assert sc.segment_image(noisy(X + Y, 5, seed), seed=1).max() == 1


def test_masked_pixels_are_zero_and_play_no_part():
    mask = X < 60
    labels = sc.segment_image(np.where(mask, noisy(DISC, 0.1), np.nan), mask=mask, seed=1)
    assert np.array_equal(labels > 0, mask)
    assert adjusted_rand_score(DISC[mask], labels[mask]) > 0.97
    assert len(sc.image_graph(DISC[:9, :70], mask=mask[:9, :70])) == 540
    with pytest.raises(ValueError, match=r"pixel \(0, 60\)"):
        sc.segment_image(np.where(mask, 0, np.nan))


def test_fourier_weights_part_textures_that_intensity_cannot():
    image = noisy(np.sin(np.where(DISC, X, Y) * np.pi / 2 + 0.3), 0.2)
    assert match(DISC, image, features="fourier") > 0.9
    assert match(DISC, image, features="intensity") < 0.2
