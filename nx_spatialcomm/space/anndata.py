"""What biologists hold: the positions and the matrices of an AnnData."""

import sys
from typing import Any

import numpy as np


def is_anndata(given: object) -> bool:
    anndata = sys.modules.get("anndata")
    return anndata is not None and isinstance(given, anndata.AnnData)


def cell_positions(cells: Any) -> Any:
    """Return where the cells lie, which Scanpy and Squidpy keep in ``obsm["spatial"]``."""
    if "spatial" not in cells.obsm:
        raise ValueError(
            f"an AnnData needs its positions in obsm['spatial'], but obsm has {list(cells.obsm)}"
        )
    return np.asarray(cells.obsm["spatial"])


def named_values(cells: Any, name: str) -> Any:
    """Return the matrix, the column of `obs` or the gene of this name, or None."""
    if name == "X":
        return cells.X
    for store in (cells.obsm, cells.layers, cells.obs):
        if name in store:
            return store[name]
    return cells[:, name].X if name in cells.var_names else None


def value_names(cells: Any) -> list[str]:
    """Return the names that `named_values` knows, but for those of the genes."""
    return ["X", *cells.obsm, *filter(None, cells.layers), *cells.obs]
