"""Random micrographs with known regions, to fit the default segmentation model on.

Every property is drawn from a wide range, so that the model can lean on none of them.
"""

import io

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree
from skimage import measure


def micrograph(seed, barred=0.15):
    """Return an image, with any colours along its last axis, and its true labels."""
    rng = np.random.default_rng(seed)
    side = int(between(rng, 64, 280))
    shape = (side, side) if rng.random() < 0.86 else (int(between(rng, 4, 28)), 64, 64)
    spacing = between(rng, 7, shape[-1] / rng.choice([1.5, 4]))
    draw = rng.choice([cells, particles, phases, lone], p=[0.5, 0.32, 0.08, 0.1])
    if draw is cells and rng.random() < 0.25:  # the smallest grains are the hardest
        shape, spacing = tuple(min(side, 128) for side in shape), between(rng, 7, 15)
    if draw is lone:
        shape, spacing = tuple(min(side, 128) for side in shape), rng.uniform(30, 90)
    channels = 3 if rng.random() < 0.2 else 1
    scene, truth, contrast = draw(rng, shape, spacing, channels)
    if rng.random() < barred:  # a holder or a scale bar outshines a faint specimen
        fading, bar = between(rng, 0.15, 0.8), np.s_[..., : rng.integers(8, 16)]
        scene, contrast = 0.75 + fading * (scene - 0.75), fading * contrast
        scene[bar], truth[bar] = 0.03, truth.max() + 1
    image = imaged(rng, scene, truth, contrast, spacing)
    image = image[0] if channels == 1 else np.moveaxis(image, 0, -1)
    return image.astype(np.float32), measure.label(truth + 1, connectivity=1).astype(np.int32)


def between(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def field(rng, shape, length):
    """Return Gaussian noise of unit variance that is smooth over `length`."""
    spectrum = ndimage.fourier_gaussian(np.fft.rfftn(rng.normal(size=shape)), length, shape[-1])
    spectrum.flat[0] = 0
    values = np.fft.irfftn(spectrum, shape, range(len(shape)))
    return values / (values.std() or 1)


def sites_and_pixels(rng, shape, spacing):
    """Return sites, from a lattice to a gas, and the pixels in a stretched and warped frame."""
    axes = [np.arange(-spacing / 2, side + spacing, spacing) for side in shape]
    sites = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(shape))
    sites[:, -1] += spacing / 2 * (np.round(sites[:, -2] / spacing + 0.5) % 2)
    sites += rng.normal(0, spacing * rng.choice([0.1, 0.25, 1, 1]), sites.shape)
    pixels = np.indices(shape).astype(float)
    if rng.random() < 0.4:
        pixels += [rng.uniform(0, 0.12) * spacing * field(rng, shape, spacing / 2) for _ in shape]
    if rng.random() < 0.3:
        pixels[rng.integers(len(shape))] /= rng.uniform(1, 3)
    return sites, pixels.reshape(len(shape), -1).T


def shades(rng, channels, count):
    """Return `count` random colours, from −0.5 to 0.5, with channels first."""
    grey, tint = rng.random(count) - 0.5, rng.random((channels, count)) - 0.5
    return grey + rng.random() * (tint - grey)


def cells(rng, shape, spacing, channels):
    """Grains, bubbles or cells, parted by lines, by their shades or by both."""
    sites, pixels = sites_and_pixels(rng, shape, spacing)
    distances, which = KDTree(sites).query(pixels, 3)
    own, others = which[:, 0], which[:, 1:]
    gaps = np.linalg.norm(sites[others] - sites[own, None], axis=2)
    to_walls = (distances[:, 1:] ** 2 - distances[:, :1] ** 2) / (2 * gaps)
    names = np.arange(len(sites))
    if rng.random() < 0.3:  # part of the view is empty, or one huge grain
        heights = sites @ rng.normal(size=len(shape))
        names[heights > np.quantile(heights, rng.uniform(0.3, 0.8))] = len(sites)
    lined = rng.random() < 0.5
    spread = rng.choice([0, 0, 0.1, 0.4]) if lined else 0.8
    truth = names[own]
    if not lined and spacing > 20 and rng.random() < 0.2:  # lamellae, such as twins
        normals = rng.normal(size=(len(sites) + 1, len(shape))) / between(rng, 12, 40)
        truth = 2 * truth + (np.sin(np.pi * (pixels * normals[truth]).sum(axis=1)) > 0)
    scene = 0.5 + spread * shades(rng, channels, truth.max() + 1)[:, truth]
    if lined:
        width = between(rng, 0.45, min(max(spacing / 9, 1), 3.5))
        if spacing > 16 and rng.random() < 0.3:  # a wall seen at a slant is a double line
            to_walls, width = abs(to_walls - rng.uniform(0, 2.5, len(sites))[own, None]), 0.6
        depths = rng.uniform(rng.choice([0.3, 0.6, 1]), 1, 997)[(own[:, None] + others) % 997]
        profile = np.exp(-((to_walls / width) ** rng.choice([2, 6])))
        lines = (depths * profile * (names[others] != names[own, None])).max(axis=1)
        if rng.random() < 0.3:  # the focus or the etch varies across the view
            lines *= np.exp(0.45 * field(rng, shape, shape[-1] / 4).ravel() - 0.45).clip(0.25, 1)
        shown = lines
        if rng.random() < 0.12:  # a groove lit from one side is bright there, and dark opposite
            flanks = np.gradient(ndimage.gaussian_filter(lines.reshape(shape), 0.8))
            light = np.tensordot(
                rng.choice([-1, 1], len(shape)) * rng.random(len(shape)), flanks, 1
            )
            shown = rng.uniform(0.2, 0.7) * lines + 2.5 * light.ravel()
        scene = scene + ((0.05 if rng.random() < 0.7 else 1) - scene) * shown
    contrast = 0.4 * np.quantile(lines, 0.98).clip(0.3) if lined else 0.22
    return scene.reshape(channels, *shape), truth.reshape(shape), contrast


def particles(rng, shape, spacing, channels):
    """Nuclei, pores or precipitates in a matrix, from a single one to a crowd that touches."""
    spacing = max(spacing * rng.choice([1, 1.5]), rng.uniform(7.5, 12))
    sites, pixels = sites_and_pixels(rng, shape, spacing)
    radii = (
        spacing * rng.uniform(0.15, 0.56) * rng.uniform(rng.choice([0.4, 0.8, 1]), 1, len(sites))
    )
    radii = radii.clip(2)
    present = rng.random(len(sites)) < rng.choice([0.1, 0.5, 1, 1])
    # Of two that overlap too far to show a neck, one goes.
    closest = rng.choice([0.65, 0.85])
    for i, j in KDTree(sites).query_pairs(2 * radii.max(), output_type="ndarray"):
        if present[i] and np.linalg.norm(sites[i] - sites[j]) < closest * (radii[i] + radii[j]):
            present[j] = False
    present[np.linalg.norm(sites - pixels.mean(axis=0), axis=1).argmin()] = True
    depths, own = ellipsoids(rng, sites[present], radii[present], pixels)
    depths = depths.reshape(shape)
    truth = np.where(depths > 0, 1 + own.reshape(shape), 0)
    count = present.sum() + 1
    levels = 0.4 * rng.uniform(0.5, 1, (channels, 1))
    levels = levels * (1 + rng.choice([0, 0.4, 1]) * shades(rng, channels, count))
    contrast = 0.45
    if rng.random() < 0.4:  # a few outshine the rest
        dimming = between(rng, 0.04, 0.3)
        levels *= np.where(rng.random(count) < between(rng, 0.03, 0.5), 1.6, 1.6 * dimming)
        contrast *= dimming * rng.uniform(1, 2.5)
    # A ball is thinner towards its rim.
    glow = levels[:, truth] * (truth > 0) * depths.clip(1e-3) ** rng.choice([0, 0, 0.15, 0.3])
    if spacing > 14 and rng.random() < 0.3:  # chromatin
        glow *= np.exp(rng.uniform(0.05, 0.25) * field(rng, shape, between(rng, 0.8, 2.5)))
    return 0.1 + glow if rng.random() < 0.65 else 0.85 - glow, truth, contrast


def ellipsoids(rng, sites, radii, pixels):
    """Return each pixel's greatest depth, from 1 at a centre to 0 on a surface, and in which."""
    which = KDTree(sites).query(pixels, range(1, min(len(sites), 3) + 1))[1]
    axes = rng.normal(size=sites.shape) + rng.choice([0, 2]) * rng.normal(size=sites.shape[1])
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    aspects = rng.uniform(1, np.where(radii > 4, rng.choice([1, 1.5, 2.5]), 1))[which]
    offsets = pixels[:, None] - sites[which]
    along = np.square((offsets * axes[which]).sum(axis=2))
    across = np.square(offsets).sum(axis=2) - along
    depths = 1 - (along / aspects + across * aspects) / radii[which] ** 2
    return depths.max(axis=1), which[range(len(which)), depths.argmax(axis=1)]


def phases(rng, shape, spacing, channels):
    """Two or three phases with winding borders, or nothing at all."""
    truth = np.zeros(shape, int)
    for phase in range(1, rng.choice([1, 1, 2, 2, 2, 2, 3, 3])):
        truth[field(rng, shape, max(spacing / 4, 3)) > rng.uniform(0, 1)] = phase
    levels = rng.permutation([0.25, 0.5, 0.75]) + 0.2 * shades(rng, channels, 3)
    return levels[:, truth], truth, 0.3


def lone(rng, shape, spacing, channels):
    """One large object, which may leave only a narrow way past it, and may be out of focus."""
    places = [
        (axis / n - rng.uniform(0.4, 0.6)) for axis, n in zip(np.indices(shape), shape, strict=True)
    ]
    power = rng.uniform(1.5, 5)
    radii = sum(abs(place / rng.uniform(0.15, 0.45)) ** power for place in places)
    truth = 1 * (radii + rng.uniform(0, 0.3) * field(rng, shape, spacing / 4) < 1)
    levels = rng.permutation([0.3, 0.7]) + 0.1 * shades(rng, channels, 2)
    if rng.random() < 0.55:
        return levels[:, truth], truth, 0.55
    grainy = levels[:, truth] + rng.normal(0, rng.uniform(0, 0.55), (channels, *shape))
    return ndimage.gaussian_filter(grainy, (0, *[rng.uniform(1.5, 5)] * len(shape))), truth, 0.02


def imaged(rng, scene, truth, contrast, spacing):
    """Add what a specimen and a microscope add, in proportion to the `contrast` of its borders."""
    shape, flaws = truth.shape, rng.random() < 0.75
    # A strong mottle could not be told from faint objects that have no edge of their own.
    strongest = 0.6 if np.bincount(truth.ravel()).max() < 0.3 * truth.size else 0.12
    if flaws and rng.random() < 0.55:  # mottling, which may differ from region to region
        strengths = rng.uniform(rng.choice([0, 1]), 1, truth.max() + 1)[truth]
        mottle = field(rng, shape, between(rng, 0.7, 8))
        scene = scene + strongest * between(rng, 0.15, 1) * contrast * strengths * mottle
    if flaws and rng.random() < 0.35:  # dust and hot pixels
        specks = 1.0 * (rng.random(shape) < between(rng, 5e-5, 2e-3))
        scene = scene + rng.choice([-2, 2]) * contrast * ndimage.gaussian_filter(
            specks, rng.uniform(0, 1.3)
        )
    blur = rng.choice([0, 1, 1]) * between(rng, 0.4, np.clip(spacing / 12, 0.7, 3))
    scene = ndimage.gaussian_filter(scene, (0, *[blur] * len(shape)))
    if flaws and rng.random() < 0.75:
        lighting = np.tanh(field(rng, shape, shape[-1] / rng.uniform(2, 8)))
        scene = (
            scene * (1 + rng.uniform(0, 0.35) * lighting)
            + rng.uniform(0, 0.3) * contrast * lighting
        )
    # Large regions can be seen through more noise.
    loudest = contrast * np.clip(spacing / 40, 0.25, 1)
    noise = loudest * rng.choice(
        [0, between(rng, 0.006, 0.3), rng.uniform(0.2, 1)], p=[0.06, 0.5, 0.44]
    )
    grain = flaws * rng.choice([0, 0, 0.5, 0.8])
    noises = np.stack([field(rng, shape, grain) for _ in scene]) / (1 + 2 * grain)
    if rng.random() < 0.35:  # photons are counted, so the bright parts are the noisy ones
        dark = np.quantile(scene, 0.02) * rng.choice([0, 0.95])
        noises *= np.sqrt((scene - dark).clip(0.002) / (np.quantile(scene, 0.9) - dark).clip(0.1))
    image = scene + noise * noises
    if len(shape) == 3 or not flaws or rng.random() < 0.4:
        return image
    pixels = eight_bits(image)
    return pixels if rng.random() < 0.5 else compressed(pixels, int(rng.integers(70, 96)))


def eight_bits(image):
    return np.rint(255 * image.clip(0, 1)).astype(np.uint8)


def compressed(pixels, quality):
    file = io.BytesIO()
    Image.fromarray(np.moveaxis(pixels, 0, -1).squeeze()).save(file, "JPEG", quality=quality)
    return np.moveaxis(np.atleast_3d(Image.open(file)), -1, 0)
