"""The formats that are read. A file's own follows from its signature, or else from its name."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from .files import FilePath, fault, opened, suffix
from .tables.columns import ColumnNames, Columns
from .tables.reading import ARRAYS, EXCEL, read_table
from .tables.table import Table

#: The formats that libraries read for us. Those of ASE have its names for them.
ASE = "cfg", "cif", "gen", "proteindatabank", "traj", "vasp", "vasp-out", "vasp-xdatcar", "xsf"
MDTRAJ = "gromacs", "xtc", "trr", "dcd"
GEODATA = "geojson", "gpkg", "shapefile"
PARTICLES = "particles", "dump", "lammps-data", "xyz", "gsd", "vtk", "vtu", *ASE, *MDTRAJ, *GEODATA
GRAPHS = "edges", "networkx", "adjlist", "matrix", "mtx", "sparse", "gml", "graphml", "gexf"
_ENDINGS = {
    **{name: name for name in ("cfg", "cif", "gen", "traj", "vasp", "xsf", "xtc", "trr", "dcd")},
    **{name: name for name in ("gsd", "vtk", "vtu", "geojson", "gpkg", "adjlist", "mtx", "gexf")},
    **{"pdb": "proteindatabank", "ent": "proteindatabank", "gro": "gromacs", "shp": "shapefile"},
    **{"poscar": "vasp", "contcar": "vasp", "outcar": "vasp-out", "xdatcar": "vasp-xdatcar"},
    **dict.fromkeys(("edges", "edgelist", "edge", "el", "ncol"), "edges"),
    "axsf": "xsf",
}
#: The formats of a table. The last is that of one whose header is to say what it holds.
_TABLES = ("particles", "edges", "matrix", "table")
#: Rows that end in a dict of attributes, as NetworkX writes an edge list by default.
_WITH_DICTS = re.compile(rb"^[^\s#%]+[ \t]+\S+[ \t]+\{('.*:.*)?\}\s*$", re.MULTILINE)

_NUMBERS = r"(?:[-+.\d][^\s]{0,40}[ \t]+)"
_SIGNATURES = {
    "dump": r"(?im)^[ \t]*ITEM: *(TIMESTEP|NUMBER OF)",
    "lammps-data": rf"(?m)^[ \t]*{_NUMBERS}{{2,3}}(xlo[ \t]+xhi|avec)\b",
    "xyz": r"(?i)\s*\d+[ \t]*\n.*\bProperties=",
    "vtk": r"# vtk DataFile",
    "mtx": r"(?i)%%MatrixMarket",
    "graphml": r"(?s)\s*<.*<graphml\b|\s*<graphml\b",
    "gml": r"(?m)^[ \t]*graph\s*\[",
}
_AS_TEXT = "dump it in the text style `custom`"
_AS_CSV = "export the ids, positions and radii as CSV"
#: The endings of formats that are not read: what each is, and the way to convert it.
_UNREAD = {
    ".bin .lammpsbin": f"a binary dump: convert it with LAMMPS's binary2txt, or {_AS_TEXT}",
    ".yaml .yml": f"YAML: if it is a LAMMPS dump, {_AS_TEXT}",
    ".mat": "a MATLAB file: load it with scipy.io.loadmat, or save it with MATLAB's writematrix",
    ".h5ad": "an AnnData file: load it with anndata, and pass obsm['spatial'] or a matrix of obsp",
    ".h5 .hdf5 .h5md .nc": "HDF5 or NetCDF: load the positions with h5py or netCDF4",
    ".dem .dfg .efd": f"an EDEM deck: in EDEM's Analyst, {_AS_CSV}",
    ".restart .fstat": "a restart or MercuryDPM file: have MercuryDPM write its particles as VTK, "
    "or LAMMPS convert it with -restart2data",
    ".vtp .pvd .pvtu .vtm": "XML polydata or a collection: in ParaView, save it as .vtk or .csv",
    ".net .dot .gv": "Pajek or Graphviz: load it with NetworkX, and save it as GraphML",
    ".json": "JSON: load a graph with networkx.node_link_graph, or a table with pandas.read_json",
    ".parquet .feather .pickle .pkl .ods": "a stored table or object: load it with pandas, and "
    "pass the DataFrame or save it as CSV",
    ".zip .tar .tgz .zst .7z": "an archive: unpack it first",
    ".ctf .ang": "an orientation map: use read_orientation_map",
    ".png .jpg .jpeg .tif .tiff": "an image: give it to segment",
}
#: MercuryDPM's .data starts with the count, the time and the corners, above rows of 8 or 14.
_MERCURY = re.compile(r"\d+( +\S+){5}( *\n(\S+ +){7}|( +\S+){2} *\n(\S+ +){13})\S+ *\n")


@dataclass(frozen=True)
class InputFile:
    """What one look at a file has found. It stands for the path, so that none looks again."""

    path: FilePath
    format: str
    columns: Columns
    #: The content, if the format is that of a table.
    table: Table | None = None

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return str(self.path)


def identify(
    path: FilePath, format: str | None = None, columns: ColumnNames | None = None, holds: str = ""
) -> InputFile:
    """Find a file's format, unless `format` says it. `holds` is what a table should hold."""
    if isinstance(path, InputFile):
        return path
    if format is not None and format not in PARTICLES + GRAPHS:
        raise ValueError(f"format must be one of {', '.join(PARTICLES + GRAPHS)}, not {format!r}")
    with opened(path, "rb") as file:
        if not (start := file.read(16384)).strip():
            raise fault(path, 1, "the file is empty")
        format = format or _format(path, start)
        if format in ("table", "edges") and _WITH_DICTS.search(start[:2000]):
            format = "networkx"
        given = Columns(columns, holds if format == "table" else format, format != "table")
        file.seek(0)
        table = read_table(path, file.read(), given) if format in _TABLES else None
    return InputFile(path, format, given, table)


def _format(path: FilePath, raw: bytes) -> str:
    start = raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n").decode("utf-8-sig", "replace")
    ending = suffix(path)
    if ending in EXCEL + ARRAYS:
        # SciPy's archives start with the indices of the entries.
        is_sparse = re.search(rb"(indices|row|coords|offsets)\.npy", raw[:60])
        return "sparse" if ending == ".npz" and is_sparse else "table"
    for name, pattern in _SIGNATURES.items():
        if (re.search if "^" in pattern else re.match)(pattern, start):
            return name
    if ending in (".xyz", ".extxyz"):  # point clouds have this ending too, but no count
        return "xyz" if re.match(r"\s*\d+[ \t]*\n", start) else "table"
    if ending[1:] in _ENDINGS:
        return _ENDINGS[ending[1:]]
    vasp = re.search("POSCAR|CONTCAR|XDATCAR|OUTCAR", Path(path).name)
    if vasp and ending not in (".csv", ".tsv", ".txt", ".dat"):
        return _ENDINGS[vasp[0].lower()]
    for endings, advice in _UNREAD.items():
        # Octave and NumPy users also save plain matrices as .mat.
        if ending in endings.split() and (ending != ".mat" or b"\0" in raw):
            raise fault(path, None, f"this format is not read. It is {advice}")
    if re.match(r"---\s+creator: LAMMPS", start):
        raise fault(path, None, f"YAML dumps are not read: {_AS_TEXT}")
    if ending == ".data" and _MERCURY.match(start):
        raise fault(path, None, "MercuryDPM's format is not read: have it write VTK")
    if b"\0" in raw and not raw.startswith((b"\xff\xfe", b"\xfe\xff")):  # which mark UTF-16
        advice = f"{_AS_CSV}; or if it is a LAMMPS dump, {_AS_TEXT}"
        raise fault(path, None, f"this binary format is not read: {advice}")
    return "table"
