import numpy as np
import pytest
from scipy import stats

from graphde import Calibration
from graphde.conformal import discoveries, drift
from graphde.conformal.many_graphs import Tally


@pytest.mark.parametrize("foreign", [0, 15, 150])
def test_discoveries_equal_scipys_also_from_a_stream(foreign):
    rng = np.random.default_rng(foreign)
    calibration, scores = Calibration(rng.normal(size=500)), rng.normal(size=300)
    scores[:foreign] += 4
    p_values, tally = calibration.p_value(scores), Tally(calibration)
    for part in np.array_split(scores, 7):
        tally.add(part)
    expected = stats.false_discovery_control(p_values) <= 0.1
    assert expected.sum() >= 0.8 * foreign
    np.testing.assert_array_equal(discoveries(p_values, 0.1), expected)
    np.testing.assert_array_equal(p_values <= tally.largest_discovery(0.1), expected)


@pytest.mark.parametrize("decimals", [0, 9])
@pytest.mark.parametrize("shift", [-1, 0.1, 0.4])
def test_drift_is_the_one_sided_test_of_kolmogorov_and_smirnov(shift, decimals):
    rng = np.random.default_rng(0)
    held, new = rng.normal(size=400).round(decimals), rng.normal(shift, size=150).round(decimals)
    exact, found = stats.ks_2samp(held, new, alternative="greater"), drift(held, new).p_value
    assert found == pytest.approx(np.exp(-2 * exact.statistic**2 * 400 * 150 / 550))
    assert exact.pvalue <= found <= 2 * exact.pvalue


def test_the_ood_share_leaves_out_false_alarms():
    rng = np.random.default_rng(0)
    held, new = rng.normal(size=(2, 5000))
    assert drift(held, new).ood_share < 0.01
    assert drift(held, new + 9 * (np.arange(5000) < 1500)).ood_share == pytest.approx(0.3, abs=0.01)
