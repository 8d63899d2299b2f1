"""Compiled loops over contiguous arrays. Callers validate; kernels trust their input."""

from importlib.util import find_spec

if find_spec(f"{__name__}.solver") is None:
    raise ImportError(
        "this is the uncompiled source of nx-spatialcomm: "
        "run pip install -e . in the clone, or start Python in another folder"
    )
