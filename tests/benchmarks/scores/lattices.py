"""The grains' lattices, cells, orientations and misorientations, and the grains of EBSD maps."""

import shutil

import annealing
import numpy as np
import structures
from harness import DATA, in_new_process, table
from lattices import made_map
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from sklearn.metrics import adjusted_rand_score

import nx_spatialcomm as sc

#: The lattice and the edges of each planted crystal.
PLANTED = {
    "a15": ("cP", 5.29, 5.29),
    "corundum": ("hR", 4.759, 12.99),
    "gan": ("hP", 3.19, 5.19),
    "graphite": ("hP", 2.46, 6.71),
    "ice": ("hP", 4.5, 7.35),
    "laves_c15": ("cF", 7.03, 7.03),
    "magnesium": ("hP", 3.21, 5.21),
    "quartz": ("hP", 4.916, 5.405),
    "rutile": ("tP", 4.594, 2.959),
    "srtio3": ("cP", 3.905, 3.905),
    "tin": ("tI", 5.83, 3.18),
}
MIXED = ["fcc_and_bcc", "cube_on_cube", "bain", "kurdjumov_sachs"]
HELD_OUT = {"FePt": "tP", "calcite": "hR", "selenium": "hP", "gallium": "oS", "cementite": "oP"}
HELD_OUT |= {"α manganese": "cI", "garnet": "cI"}
RELAXED = ["cu_300K", "cu_1000K", "cu_textured", "cu_nuclei", "fe_600K", "mg_300K", "si_600K"]
#: Element, kelvin and strain.
PULLED = [("W", 2500, 0), ("Zr", 600, 0.05), ("Al", 500, 0.06)]
GROUPS = {"c": "O", "hP": "D6", "hR": "D3", "t": "D4", "o": "D2"}
#: For each of OVITO's structure types: the lattice, and the atoms of its conventional cell.
TEMPLATES = {1: ("cF", 4), 2: ("hP", 2), 3: ("cI", 2), 6: ("cF", 8)}

INTRODUCTION = """## Lattices and orientations

Grains are found and measured with no options, and each is compared with the planted grain that most
of it lies in. Errors are the worst over a sample's grains, or over its boundaries. The first table
has unrelaxed polycrystals with 4% noise, whose cells and rotations are known. Those marked * played
no part in choosing any rule or constant.

"""
AGAINST_OVITO = """
Where the truth is not recorded, the reference is OVITO's polyhedral template matching, averaged
over each grain of at least 500 atoms. Cells are compared by the cube root of their volume, which it
gives as the median Voronoi volume of the matched atoms. Both methods have errors, and in a hot or
bent grain they weigh its parts differently.

"""
MAPS = """
For orientation maps, the peer is a flood fill over neighbours within a threshold, with
misorientations from orix. The score is the adjusted Rand index over indexed points. The measured
maps have no other truth, so there it is with the flood fill at 5°. The made maps have 27 grains on
200 × 200 points, and the flood fill has the threshold that suits each best, from 1° to 10°.

"""


def _group(lattice):
    return Rotation.create_group(GROUPS.get(lattice) or GROUPS[lattice[0]])


def _disorientation(a, b, first, second):
    """By brute force, in degrees."""
    turns = (a * _group(first)).inv().as_quat()[:, None], (b * _group(second)).as_quat()
    return np.degrees(
        (Rotation.from_quat(turns[0]) * Rotation.from_quat(turns[1])).magnitude().min()
    )


def _row(name, atoms, truth_of):
    """`truth_of(members, row)` gives a grain's lattice, error of its cell and rotation, or None."""
    grains = sc.grain_communities(atoms, seed=0)
    found, known = sc.grain_table(atoms, grains), {}
    right, edges, turns = [], [], []
    for row in found.itertuples():
        if (truth := truth_of(grains == row.Index, row)) is None:
            continue
        lattice, error, turn = known[row.Index] = truth
        right.append(row.lattice == lattice)
        edges.append(error)
        ours = Rotation.from_quat([row.qx, row.qy, row.qz, row.qw])
        turns.append(_disorientation(ours, turn, lattice, lattice))
    between = [
        abs(row.misorientation - _disorientation(a[2], b[2], a[0], b[0]))
        for row in sc.grain_boundaries(atoms, grains).itertuples()
        if (a := known.get(row.first)) and (b := known.get(row.second))
    ]
    return {
        "Sample": name,
        "Lattice": ", ".join(sorted({truth[0] for truth in known.values()})),
        "Right": f"{sum(right)} of {len(right)}",
        "Cell": f"{np.max(edges):.2%}",
        "Orientation": f"{np.max(turns):.2f}°",
        "Misorientation": f"{np.max(between):.2f}°" if between else "",
    }


def _planted_truth(lattice, edges, labels, turns):
    def truth_of(members, row):
        error = abs(np.array([row.a, row.b, row.c]) / edges - 1).max()
        return lattice, error, turns[int(np.bincount(labels[members]).argmax())]

    return truth_of


def _stored(name):
    data = np.load(DATA / "crystals" / f"{name}.npz")
    atoms = sc.Particles(data["positions"], types=data["species"], box=sc.Box(data["box"]))
    return atoms, data["labels"], Rotation.from_matrix(data["rotations"])


def planted():
    for name, (lattice, a, c) in PLANTED.items():
        atoms, *truth = _stored(name)
        yield _row(name, atoms, _planted_truth(lattice, [a, a, c], *truth))
    for seed, (name, lattice) in enumerate(HELD_OUT.items()):
        turns = Rotation.random(4, seed)
        atoms, labels, _ = structures.polycrystal(name, 16_000, seed=seed, turns=turns)
        edges = structures.STRUCTURES[name][1]
        yield _row(f"{name} *", atoms, _planted_truth(lattice, edges, labels, turns))


def _templates(positions, box, diamond):
    from ovito.data import DataCollection
    from ovito.modifiers import PolyhedralTemplateMatchingModifier as Matching
    from ovito.modifiers import VoronoiAnalysisModifier

    data = DataCollection()
    data.create_particles(count=len(positions)).create_property("Position", data=positions)
    data.create_cell(np.c_[box.cell.T, box.origin], box.periodic)
    matching = Matching(output_orientation=True, rmsd_cutoff=0.15)
    matching.structures[Matching.Type.CUBIC_DIAMOND].enabled = diamond
    data.apply(matching)
    data.apply(VoronoiAnalysisModifier())
    names = "Structure Type", "Orientation", "Atomic Volume"
    return [np.array(data.particles[name]) for name in names]


def _all_templates(jobs):
    return [_templates(*job) for job in jobs]


def _ovito_truth(types, quaternions, volumes):
    def truth_of(members, row):
        if row.size < 500:
            return None
        kind = np.bincount(types[members & (types > 0)]).argmax()
        (lattice, count), members = TEMPLATES[kind], members & (types == kind)
        each, group = Rotation.from_quat(quaternions[members]), _group(lattice)
        settings = Rotation.from_quat(each.as_quat()[:, None]) * group
        # Our result only says which of the equivalent rotations are to be averaged.
        cosines = abs(settings.as_quat() @ [row.qx, row.qy, row.qz, row.qw])
        nearest = settings.as_quat()[np.arange(len(each)), cosines.argmax(axis=1)]
        mean = Rotation.from_quat(nearest).mean()
        alike = (mean.inv() * Rotation.from_quat(nearest)).magnitude() < np.radians(10)
        volume = row.a * row.b * row.c * np.sin(np.radians(row.gamma))
        error = abs((volume / count / np.median(volumes[members][alike])) ** (1 / 3) - 1)
        return lattice, error, Rotation.from_quat(nearest[alike]).mean()

    return truth_of


def relaxed():
    samples = {name: _stored(name)[0] for name in MIXED}
    samples |= {name: sc.read_particles(DATA / "grains" / f"{name}.dump.gz") for name in RELAXED}
    samples["palladium"] = sc.read_particles(DATA / "crystals" / "palladium.dump.gz")
    for element, kelvin, strain in PULLED if shutil.which("lmp") else []:
        name = f"{element}, {kelvin} K{f', pulled {strain:.0%}' if strain else ''} *"
        samples[name] = annealing.polycrystal(element, kelvin, strain).atoms
    jobs = [(atoms.positions, atoms.box, name[:2] == "si") for name, atoms in samples.items()]
    for (name, atoms), theirs in zip(
        samples.items(), in_new_process(_all_templates, jobs), strict=True
    ):
        yield _row(name, atoms, _ovito_truth(*theirs))


def _flood_fills(xmap, thresholds):
    from orix.quaternion import Orientation

    points = np.c_[xmap.x, xmap.y]
    i, j = KDTree(points).query_pairs(1.1 * xmap.dx, output_type="ndarray").T
    i, j = (end[xmap.is_indexed[i] & xmap.is_indexed[j]] for end in (i, j))
    group = xmap.phases[int(xmap.phase_id.max())].point_group.proper_subgroup
    each = Orientation(xmap.rotations.data, group)
    steps = each[i].angle_with(each[j], degrees=True)
    for threshold in thresholds:
        links = steps < threshold
        graph = coo_array((np.ones(links.sum()), (i[links], j[links])), (xmap.size,) * 2)
        yield csgraph.connected_components(graph, directed=False)[1]


def maps():
    def count(labels):
        return np.count_nonzero(np.bincount(labels) >= 5)

    for name in ("magnesium_twins.ctf.gz", "steel.ang.gz"):
        xmap = sc.read_orientation_map(DATA / "ebsd" / name)
        ours, (theirs,) = sc.grain_communities(xmap, seed=0), _flood_fills(xmap, [5])
        score = adjusted_rand_score(theirs[xmap.is_indexed], ours[xmap.is_indexed])
        yield name.partition(".")[0], f"{score:.3f}", count(ours), "", count(theirs)
    for noise, step in [(0.5, 4), (1, 4), (1.5, 6)]:
        xmap, truth = made_map(200, 27, noise, step)
        ours = sc.grain_communities(xmap, seed=0)
        fills = _flood_fills(xmap, np.arange(1, 10.5, 0.5))
        theirs = max(fills, key=lambda labels, truth=truth: adjusted_rand_score(truth, labels))
        scores = [f"{adjusted_rand_score(truth, labels):.3f}" for labels in (ours, theirs)]
        name = f"Boundaries from {step}°, noise of {noise}° on each axis"
        yield name, scores[0], count(ours), scores[1], count(theirs)


def section():
    heads = "Map", "Ours", "Our grains", "Flood fill", "Its grains of 5 points"
    parts = INTRODUCTION, table(list(planted())), AGAINST_OVITO, table(list(relaxed())), MAPS
    return "".join(parts) + table([dict(zip(heads, row, strict=True)) for row in maps()])
