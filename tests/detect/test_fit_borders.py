"""The script that fits the border model of images."""

import importlib
from pathlib import Path

import numpy as np
from benchmarks import specimens

from nx_spatialcomm.detect.segmentation import model as loading


def test_a_small_fit_is_written_as_the_package_loads_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    script = importlib.import_module("fit_borders")
    image, truth = specimens.etched(np.random.default_rng(0), 30, (80, 80))
    fitted = script.fit([(image, [truth])], passes=[(3, 2, 10, 2)])
    script.write(fitted, tmp_path / "borders.json")
    loaded = loading.read_model(tmp_path / "borders.json")
    assert loaded.cues == loading.fitted_model().cues

    image, truth = specimens.etched(np.random.default_rng(1), 30, (80, 80))
    survey, (overlap,) = script.prepared(image, [truth])
    odds, real = loaded.odds(survey, survey.regions), script.parted(survey.regions, overlap)
    assert np.allclose(odds, fitted.odds(survey, survey.regions), atol=0.02)
    assert np.mean((odds > 0) == real) > 0.9
