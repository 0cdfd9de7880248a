import numpy as np
import pytest

from morphray.models.taggers.calibration import Calibration


def test_overconfident_probabilities_come_to_mean_what_they_say():
    rng = np.random.default_rng(0)
    true = rng.uniform(0.3, 1, 50_000)
    stated, right = (true**3 / (true**3 + (1 - true) ** 3)).astype(np.float32), rng.random(50_000) < true
    calibrated = Calibration.fit(stated, right)(stated)
    assert right[abs(stated - 0.9) < 0.03].mean() < 0.75
    assert right[abs(calibrated - 0.9) < 0.03].mean() == pytest.approx(0.9, abs=0.02)


def test_a_faultless_tagger_stays_sure():
    stated = np.array([0.8, 0.99, 1], np.float32)
    assert (Calibration.fit(stated, np.ones(3, bool))(stated) >= stated - 1e-5).all()


def test_the_default_changes_nothing():
    stated = np.array([0, 0.25, 0.9, 1], np.float32)
    assert Calibration()(stated) == pytest.approx(stated, abs=1e-5)
