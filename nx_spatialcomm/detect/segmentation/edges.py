"""The edge network: a small U-Net, from pixels to the log-odds that a border passes each.

See Ronneberger, Fischer and Brox, MICCAI 2015, 234. It is what tells a thick, noisy membrane from
the grain beside it, and finds the neck between two nuclei.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ...builders.images.filters import Pixels, blurred, quantiles
from ...core.arrays import Flags
from .grids import FINE, as_volume, connected_pieces, evenly_spread, probabilities, slopes, totals
from .network import Pass, standardised
from .scale import LEAST_NOISE, Grid

#: The channels at each level. The first has half the rows and columns of the image, and so on.
_WIDTHS = 16, 32, 64, 64, 64
#: Rows and columns must be a multiple of this.
STRIDE = 2 ** len(_WIDTHS)
#: The maps that it reads, and those that it gives: see `EdgeMaps`.
INPUTS, OUTPUTS = 6, 3
#: A region of this side is as likely large as small.
MIDDLING = 40
#: The blur that lines and spots stand out from, and that of colour, which is the noisier.
_SURROUND, _COLOUR_BLUR = 2.5, 1.5
#: Borders are thin lines if they correlate with the detail by this much. Etched grains reach 0.85,
#: and small discs 0.35.
_LINED = 0.65
#: Most of those lines lie in networks of more pixels than this.
_NETWORK = 150
#: No pixel is less likely than this to be on a border.
_RARE = 1e-4
#: The side of the tiles that bound the memory, and the margin that the network sees round one.
_TILE, _MARGIN = 1024, STRIDE
#: Slices of a volume go through the network about this many pixels at a time.
_PIXELS_AT_ONCE = 100_000


def u_net(network: Pass, maps: Pixels) -> Pixels:
    def refined(values: Pixels) -> Pixels:
        return network.residual(values, lambda v: network.layer(v, v.shape[-1], 3))

    def with_coarser(values: Pixels, level: int) -> Pixels:
        def coarser(fine: Pixels) -> Pixels:
            coarse = refined(network.layer(network.down(fine), _WIDTHS[level]))
            if level + 1 < len(_WIDTHS):
                coarse = with_coarser(coarse, level + 1)
            return network.up(network.layer(coarse, 4 * fine.shape[-1], relu=False))

        return refined(network.residual(values, coarser))

    maps = with_coarser(network.layer(network.down(maps), _WIDTHS[0], 3), 1)
    return network.up(network.layer(maps, 4 * OUTPUTS, 3, relu=False))


class Filtered(NamedTuple):
    """What both networks read of a grid."""

    grid: Grid
    #: The length of the gradient, and its lower quartile, which noise of any grain sets.
    slope: Pixels
    floor: float
    #: The lightness less that of its surround: below 0 in a dark line, above 0 in a bright one.
    detail: Pixels
    #: The deviation of that detail.
    contrast: float
    colour_slope: Pixels
    #: The median of each channel.
    medians: Pixels
    #: The cues of the whole image, which tell the networks what they are looking at.
    context: Pixels

    @classmethod
    def of(cls, grid: Grid) -> "Filtered":
        channels, inside = grid.picture
        fine = blurred(channels, FINE)
        slope, detail = slopes(fine), fine[0] - blurred(channels[:1], _SURROUND)[0]
        colour_slope = slopes(blurred(channels[1:], _COLOUR_BLUR))
        places = evenly_spread(inside)
        colours = fine.reshape(len(fine), -1)[:, places]
        medians = np.median(colours, axis=1)
        lightness, details = colours[0], detail.take(places)
        steepness = quantiles(slope.take(places), [0.25, 0.6, 0.9]) + LEAST_NOISE
        low, middle, high = quantiles(details.copy(), [0.03, 0.5, 0.97])
        spread = details.std() + LEAST_NOISE
        sizes = [
            grid.noise,
            grid.edge,
            *steepness,
            spread,
            np.median(abs(details)),
            lightness.std(),
            np.median(abs(lightness - medians[0])),
            colour_slope.take(places).mean(),
            np.sqrt(colours[1:].var(axis=1).sum()),
        ]
        context = [
            *np.log(np.add(sizes, LEAST_NOISE)),
            # The noise that the fit adds to each cue would hide these ratios.
            np.log(grid.edge / steepness[1] + LEAST_NOISE),
            np.log(steepness[2] / steepness[0]),
            np.log(steepness[0] / grid.noise),
            colour_slope.take(places).mean() / steepness[1],
            # Whether objects, and then whether lines, are dark or bright.
            medians[0],
            (lightness.mean() - medians[0]) / (lightness.std() + LEAST_NOISE),
            (high + low - 2 * middle) / spread,
            np.arcsinh(np.mean(np.square(details) * details) / spread**3),
            inside.ndim - 2,
        ]
        floor, cues = float(steepness[0]), np.array(context, np.float32)
        return cls(grid, slope, floor, detail, float(spread), colour_slope, medians, cues)

    def inputs(self, window: tuple[slice, ...]) -> Pixels:
        """Return the edge network's maps of some slices, rows and columns, with channels last.

        Those taken against the noise let a dim object stand out beside a bright one.
        """
        slope, detail, colour_slope, *channels = (
            as_volume(grid)[window]
            for grid in (self.slope, self.detail, self.colour_slope, *self.grid.picture.channels)
        )
        maps = np.zeros((*slope.shape, INPUTS), np.float32)
        maps[..., 0] = np.log(slope / (2 * self.floor) + 0.5)
        maps[..., 1] = np.arcsinh(detail / (2 * self.floor))
        maps[..., 2] = np.log1p(colour_slope * 100)
        for index, gain in enumerate([3, 8, 8][: len(channels)]):
            maps[..., 3 + index] = gain * (channels[index] - self.medians[index])
        return maps


class EdgeMaps(NamedTuple):
    """What the edge network makes of each pixel."""

    #: The log-odds that it is on a border, and the chance that it is near one.
    odds: Pixels
    near: Pixels
    #: The logarithm of the side that its region seems to have, over `MIDDLING`.
    extent: Pixels
    #: −1 if the borders are dark lines, 1 if they are bright ones, and otherwise 0.
    lines: int

    @classmethod
    def of(cls, filtered: Filtered, scale: Pixels, weights: list[Pixels]) -> "EdgeMaps":
        """A volume goes through slice by slice. Its maps are of 3D filters, so they also show a
        border that lies in the slice."""
        context = standardised(filtered.context[None], scale)
        shape = depth, rows, columns = as_volume(filtered.slope).shape
        found = np.empty((OUTPUTS, *shape), np.float32)
        step = max(_PIXELS_AT_ONCE // (rows * columns), 1)
        for z, (y, wide_y, in_y), (x, wide_x, in_x) in product(
            range(0, depth, step), _tiles(rows), _tiles(columns)
        ):
            slices = slice(z, z + step)
            maps = filtered.inputs((slices, wide_y, wide_x))
            maps = np.pad(maps, [(0, 0), *((0, -n % STRIDE) for n in maps.shape[1:3]), (0, 0)])
            maps = u_net(Pass(iter(weights), context), maps)
            found[:, slices, y, x] = np.moveaxis(maps[:, in_y, in_x], -1, 0)
        found[1] = probabilities(found[1])
        odds, near, extent = found.reshape(OUTPUTS, *filtered.slope.shape)
        return cls(odds, near, extent, _sign_of_lines(filtered, odds))

    def summary(self, inside: Flags) -> dict[str, float]:
        """Return cues of the whole image: how many borders it has, how sure, and round what."""
        places = evenly_spread(inside)
        on, near = probabilities(self.odds.take(places)) + _RARE, self.near.take(places) + _RARE
        extent = self.extent.take(places)
        cues = {
            "image density": np.log(near.mean()),
            "image crispness": np.average(on, weights=on),
            "image sureness": np.average(near, weights=near),
            "image extent at borders": np.average(extent, weights=on),
            "image extent": extent.mean(),
            "image range of extents": extent.std(),
        }
        return {name: float(value) for name, value in cues.items()}


def _sign_of_lines(filtered: Filtered, odds: Pixels) -> int:
    places = evenly_spread(filtered.grid.picture.mask)
    on, details = probabilities(odds.take(places)), filtered.detail.take(places)
    covariance = np.mean((on - on.mean()) * details)
    if abs(covariance) < _LINED * (on.std() + LEAST_NOISE) * filtered.contrast:
        return 0
    # Tiny objects are all border too, but they form no network.
    sign = 1 if covariance > 0 else -1
    crests = sign * filtered.detail > filtered.contrast / 2
    sizes = totals(connected_pieces(crests.astype(np.int32) - 1))
    return sign if 2 * sizes[sizes > _NETWORK].sum() > sizes.sum() else 0


def _tiles(side: int) -> Iterator[tuple[slice, slice, slice]]:
    """Yield each tile along an axis, then with its margins, and then where it lies in those."""
    for start in range(0, side, _TILE):
        end, before = min(start + _TILE, side), min(start, _MARGIN)
        wide = slice(start - before, end + _MARGIN)
        yield slice(start, end), wide, slice(before, before + end - start)
