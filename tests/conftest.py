import gzip
import os
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

#: Third-party files beside the checkout, which cannot be redistributed.
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

os.environ["MPLBACKEND"] = "agg"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_report_header():
    return f"testing {find_spec('nx_spatialcomm').origin}"


@pytest.fixture
def real_data():
    if not DATA.is_dir():
        pytest.skip("the third-party data files are not beside this checkout")
    return DATA


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        data = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return save


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
