"""Write particles, contacts and forces for ParaView."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..convert.layers import contacts
from ..convert.types import BoxLike, NodeValues, PartitionLike
from ..core import checks
from ..core.docstrings import shares_parameters
from ..space.columns import Column
from .readers.files import FilePath
from .scenes import Samples, Scene, is_trajectory, read_scenes
from .writers import replacing, write_xyz

if TYPE_CHECKING:
    from ..analyse.tracking import Tracks

ENDINGS = (".vtu", ".vtk")


@shares_parameters(write_xyz)
def write_vtk(
    path: FilePath,
    G: Samples,
    communities: PartitionLike | Tracks,
    *,
    pos: NodeValues | None = None,
    radius: NodeValues | None = None,
    box: BoxLike | None = None,
) -> None:
    """Write particles as points and contacts as lines, which ParaView opens. Needs meshio.

    Points have ``community``, and ``id``, ``radius`` and ``type`` where these are numbers. Lines
    have their ``force`` or ``weight``, the ``chain`` that holds both ends (else −1), and
    ``periodic``, which is 1 where a line crosses the box to reach a periodic image.

    Parameters
    ----------
    path : str or path
        It ends in ``.vtu``, or in ``.vtk`` for the legacy format.
    G : graph or particles
        With :class:`Tracks`, one for each frame. Then ``out.vtu`` stands for the files
        ``out_0000.vtu``, ``out_0001.vtu`` and so on, which ParaView opens as one series.
    communities, pos, radius, box

    See Also
    --------
    write_xyz

    Examples
    --------
    >>> G = sc.contact_graph(np.array([[0.0, 0], [1, 0], [5, 0]]), 0.5)
    >>> sc.write_vtk("discs.vtu", G, [0, 0, 1])
    >>> sc.read_particles("discs.vtu").columns["community"].tolist()
    [0, 0, 1]
    """
    with vtk_files(path, series=is_trajectory(communities)) as add:
        for scene in read_scenes(G, communities, pos=pos, radius=radius, box=box):
            add(scene)


def numbered(path: FilePath, frame: int) -> Path:
    return Path(path).with_stem(f"{Path(path).stem}_{frame:04}")


@contextmanager
def vtk_files(path: FilePath, series: bool) -> Iterator[Callable[[Scene], None]]:
    """Yield a function that writes a frame. No file appears unless the whole block succeeds."""
    if Path(path).suffix.lower() not in ENDINGS:
        raise ValueError(f"cannot write {path}: use one of {' '.join(ENDINGS)}")
    checks.require("meshio", "vtk")
    frames = count()
    with ExitStack() as drafts:

        def add(scene: Scene) -> None:
            target = numbered(path, next(frames)) if series else path
            _mesh(scene).write(drafts.enter_context(replacing(target)))

        yield add
        if series and (stale := numbered(path, next(frames))).exists():
            raise ValueError(
                f"cannot write {path}: ParaView would add {stale}, of a longer series, to this one"
            )


def _mesh(scene: Scene) -> Any:
    source, labels, placed = scene.source, scene.labels, scene.placed
    known = {"community": labels, "id": scene.ids, "radius": placed.radii, "type": scene.types}
    known |= scene.columns
    point_data = {k: _wide(v) for k, v in known.items() if v is not None and v.dtype.kind in "iuf"}
    name = "force" if "force" in source.edge_attributes() else "weight"
    _, first, second, values, _ = contacts(source, name).edges()
    direct = placed.positions[second] - placed.positions[first]
    shortest = placed.box.minimum_image(direct) if placed.box else direct
    line_data = {
        name: np.broadcast_to(values, len(first)),
        "chain": np.where(labels[first] == labels[second], labels[first].astype(np.int64), -1),
        "periodic": (shortest != direct).any(axis=1),
    }
    # A grid shows only its cells, so without contacts each point becomes one.
    lines, vertices = np.column_stack([first, second]), np.arange(len(labels))[:, None]
    return checks.require("meshio", "vtk").Mesh(
        scene.points,
        [("line", lines) if len(lines) else ("vertex", vertices)],
        point_data,
        {key: [_wide(column)] for key, column in line_data.items() if len(lines)},
    )


def _wide(values: Column) -> Column:
    """meshio gives narrower integers names, such as vtktypeint32, that VTK does not read."""
    return values.astype(np.float64 if values.dtype.kind == "f" else np.int64)
