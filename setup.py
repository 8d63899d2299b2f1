"""Compile the kernels. Everything else is declared in pyproject.toml."""

import os

from Cython.Build import cythonize
from setuptools import setup

setup(
    ext_modules=cythonize(
        "nx_spatialcomm/_kernels/*.pyx",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "initializedcheck": False,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
