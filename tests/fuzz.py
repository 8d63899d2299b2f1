"""Fuzz one of the package's parsers. It needs atheris, and is no part of the test suite.

    python tests/fuzz.py {dump,contacts,rows,table,graph,edges,data,xyz,gro,vtk} -max_total_time=600

Every outcome must be a result, or a ValueError that names the file. Anything else is printed once,
with the input that caused it.
"""

import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import atheris
import numpy as np
from sample_files import CLEAN, dump

import nx_spatialcomm as sc
from nx_spatialcomm.io import readers

PARTICLES = sc.Particles(np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 1]]), ids=np.array([1, 5, 7]))
TILTED = "ITEM: BOX BOUNDS xy xz yz pp pp pp\n-2 10 -2\n0 8 0\n-0.5 0.5 0\n"
CONTACTS = "1 5 1 -3 0 0\n2 7 1 0 -2 -2\n"
DATA = (
    "title\n\n2 atoms\n1 atom types\n\n-1 9 xlo xhi\n0 8 ylo yhi\n0 4 zlo zhi\n\n"
    "Atoms # sphere\n\n5 1 1.0 2500 8.5 1 2\n1 1 2.0 2500 -0.5 1 3\n"
)
XYZ = (
    '1\nLattice="2 0 0 0 2 0 0 0 2" pbc="T T F" Properties=species:S:1:pos:R:3:id:I:1\nA 0 0 1 7\n'
)
WIRE = '1\nLattice=[0,0,2d0] \'a b\'="c \\" d" pbc={F F T} Properties=Z:I:1:pos:R:3\n6 0 0 1\n'
GRO = "t= 0.0\n1\n    1ROD      C  101   1.000   1.000   1.000\n9 9 9\n"
VTK = (
    "# vtk DataFile Version 5.1\ntitle\nASCII\nDATASET POLYDATA\nPOINTS 1 double\n0 0 1\n"
    "POINT_DATA 1\nGLOBAL_IDS id vtkIdType\n7\n"
)


def particles(path):
    return list(sc.read_trajectory(path))


TARGETS = {
    "dump": (
        particles,
        [dump() * 2, dump("id element xs ys diameter", "1 C .5 1e-01 2\n", TILTED)],
    ),
    "contacts": (
        lambda path: sc.read_contacts(path, PARTICLES),
        [dump(names, CONTACTS, kind="ENTRIES") for names in ("a b c d e f", "i id1 id2 fx fy fz")]
        + [dump("a b c d e", "1 5 1 .5 10\n5 7 1.7 .2 2\n1 7 1.4 .3 4\n", kind="ENTRIES")]
        + ["frame,i,j,force\n0,1,5,2\n0,5,1,2\n0,7,wall,1\n"],
    ),
    "table": (
        particles,
        [
            CLEAN,
            "Title\n\n# frame;X [mm];Y [mm]\n1;0,5;2\n",
            "1.5 2 3 .5\n" * 2,
            "t name x y\ns - m m\n1 0 #a 1 2\n",
            "#format x_y_z_r\n0 0 0 1\n",
        ],
    ),
    "graph": (
        lambda path: (readers.holds_graph(path), sc.read_graph(path)),
        [
            "source,target,weight\na,b,2\n",
            "1 2\n2 3\n",
            "0 1 0 0 1\n1 0 1 0 0\n0 1 0 1 0\n",
            ",a,b,c\na,1,2,3\nb,2,1,4\nc,3,4,1\n",
            "0 1 {'weight': 4}\n",
            "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 4\n3 1 5\n",
            "graph [\nnode [ id 0 ] edge [ source 0 target 0 ] ]",
        ],
    ),
    "data": (particles, [DATA, DATA.replace("# sphere", "")]),
    "xyz": (particles, [XYZ * 2, WIRE]),
    "edges": (
        lambda path: sc.read_graph(path, format="edges"),
        ["a b 1\nfrom to 2\n", 'Title\r\nfrom;to;tonnes\r\n"a""";007;1,5\r\n'],
    ),
    "rows": (
        lambda path: sc.read_contacts(path, sc.Particles(PARTICLES.positions)),
        ["type,i,j,fx,fy,fz\nSS,0,1,-3,0,0\nSA,2,0,0,0,1\n", "i j load\n1 2 5\n2 3 1\n"],
    ),
    "gro": (lambda path: list(sc.read_trajectory(path, format="gromacs")), [GRO * 2]),
    "vtk": (particles, [VTK]),
}


def main():
    read, samples = TARGETS[sys.argv[1]]
    folder, seen = Path(tempfile.mkdtemp()), set()
    (corpus := folder / "corpus").mkdir()
    for i, sample in enumerate(samples):
        (corpus / str(i)).write_text(sample)
    path = folder / "input.txt"

    def attempt(data):
        path.write_bytes(data)
        try:
            read(path)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            place = [frame[:2] for frame in frames if "nx_spatialcomm" in frame.filename][-1]
            clear = isinstance(error, ValueError) and path.name in str(error)
            if not clear and place not in seen:
                seen.add(place)
                print(f"FINDING {error!r:.200} at {place} on {data!r}", flush=True)

    warnings.simplefilter("error", RuntimeWarning)
    for name, module in list(sys.modules.items()):
        if name.startswith(readers.__name__):
            classes = [vars(item) for item in vars(module).values() if isinstance(item, type)]
            for names in (vars(module), *classes):
                for item in names.values():
                    if hasattr(item, "__code__") and item.__module__ == name:
                        atheris.instrument_func(item)
    atheris.Setup([sys.argv[0], str(corpus), "-max_len=600", "-timeout=20", *sys.argv[2:]], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
