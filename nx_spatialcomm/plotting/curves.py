"""Plots of scans and phase diagrams."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from ..core import checks
from ..core.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

_RESOLUTION = "resolution γ"
_PHASE_MARKS = {"easy": ("o", "white"), "hard": ("^", "orange"), "unsolvable": ("X", "crimson")}


class _Level(Protocol):
    @property
    def resolution(self) -> float: ...
    @property
    def resolution_range(self) -> tuple[float, float]: ...
    @property
    def n_communities(self) -> int: ...


class Columns(Protocol):
    """Measures by name."""

    def __getitem__(self, name: str) -> NDArray[Any]: ...
    def __iter__(self) -> Iterator[str]: ...


class Scanned(Columns, Protocol):
    """As much of a scan as its plots need."""

    def levels(self) -> Sequence[_Level]: ...
    def best(self, by: str, *, warn: bool) -> _Level: ...


def plot_scan(scan: Scanned) -> "Figure":
    """Draw the measures against γ, with the levels shaded."""
    pyplot = checks.require("matplotlib.pyplot", "plot")
    figure, axes = pyplot.subplots(4, sharex=True, figsize=(7, 9), layout="constrained")
    counts, similarity, bits, modularity = axes
    counts.plot(scan["resolution"], scan["n_communities"], ".-", color="0.2")
    counts.set(ylabel="communities", yscale="log")
    _plot_means(similarity, scan, nmi="NMI", agreement="agreement")
    similarity.set(ylabel="between replicas", ylim=(-0.05, 1.05))
    _plot_means(bits, scan, entropy="entropy", mutual_information="mutual information", vi="VI")
    bits.set_ylabel("bits")
    plot_modularities(scan, modularity)
    for level in scan.levels():
        for ax in axes:
            ax.axvspan(*level.resolution_range, color="gold", alpha=0.25, linewidth=0)
        counts.annotate(
            f"{level.n_communities:,}",
            (level.resolution, 1.02),
            xycoords=counts.get_xaxis_transform(),
            horizontalalignment="center",
        )
    return cast("Figure", figure)


def plot_modularities(scan: Scanned, ax: "Axes") -> None:
    """Draw each modularity against γ, with its peak marked."""
    curves = [("modularity", "Newman-Girvan modularity", ax, "C0")]
    if "geometric_modularity" in scan:  # it is far smaller, so it gets a scale of its own
        curves.append(("geometric_modularity", "geometric modularity", ax.twinx(), "C3"))
    for name, label, axes, colour in curves:
        axes.plot(scan["resolution"], scan[name], ".-", color=colour)
        axes.axvline(scan.best(name, warn=False).resolution, color=colour, linestyle=":")
        axes.set_ylabel(label, color=colour)
        axes.tick_params("y", labelcolor=colour)
    positive = scan["resolution"][scan["resolution"] > 0]
    if len(positive) == len(scan["resolution"]):
        ax.set_xscale("log")
    elif len(positive):
        ax.set_xscale("symlog", linthresh=positive[0])
    ax.set_xlabel(_RESOLUTION)


def _plot_means(ax: "Axes", scan: Columns, **labels: str) -> None:
    for name, label in labels.items():
        mean, spread = scan[name], scan[f"{name}_std"]
        ax.plot(scan["resolution"], mean, ".-", label=label)
        ax.fill_between(scan["resolution"], mean - spread, mean + spread, alpha=0.2)
    ax.legend()


def plot_phase_diagram(diagram: Columns) -> "Figure":
    """Draw four measures over γ and the temperature, with the phases marked."""
    pyplot = checks.require("matplotlib.pyplot", "plot")
    figure, axes = pyplot.subplots(
        2, 2, sharex=True, sharey=True, figsize=(9, 7.5), layout="constrained"
    )
    titles = {"nmi": "NMI", "entropy": "entropy (bits)"}
    for ax, name in zip(axes.flat, ["nmi", "entropy", "energy", "susceptibility"], strict=True):
        # One cell for each value, since the user's grid may be neither linear nor logarithmic.
        figure.colorbar(ax.imshow(diagram[name], origin="lower", aspect="auto"), ax=ax)
        for phase, (marker, colour) in _PHASE_MARKS.items():
            rows, columns = np.nonzero(diagram["phase"] == phase)
            style = {"c": colour, "edgecolors": "black", "linewidths": 0.6}
            ax.scatter(columns, rows, s=45, marker=marker, label=phase, **style)
        ax.set(title=titles.get(name, name), xlabel=_RESOLUTION, ylabel="temperature")
        _label_cells(ax.xaxis, diagram["resolution"][0])
        _label_cells(ax.yaxis, diagram["temperature"][:, 0])
        ax.label_outer()
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return cast("Figure", figure)


def _label_cells(axis: "Axis", values: Floats) -> None:
    cells = range(0, len(values), len(values) // 7 + 1)
    axis.set_ticks(cells, [f"{values[cell]:.2g}" for cell in cells])
