"""The mixture against simulations, in which each label's true chance of being wrong is known."""

import numpy as np
import pytest
from cleanlab.filter import find_label_issues
from sklearn.metrics import f1_score

from bench.own_data.duplicates import conflicts
from bench.own_data.wrong_labels import flags, wrong_classes, wrong_numbers


def flipped(rates, count=4000):
    """Labels, a model's timid probabilities, which labels are wrong, and Bayes's chance of that."""
    rng, rates = np.random.default_rng(0), np.array(rates)
    classes = len(rates)
    true = rng.dirichlet(np.full(classes, 0.3), count)
    truth = (rng.random((count, 1)) > true.cumsum(axis=1)).sum(axis=1)
    wrong = rng.random(count) < rates[truth]
    labels = (truth + wrong * rng.integers(1, classes, count)) % classes
    transitions = np.where(np.eye(classes), 1 - rates, rates / (classes - 1)).T
    joint = true * transitions[:, labels].T
    timid = np.sqrt(true) / np.sqrt(true).sum(axis=1, keepdims=True)
    return labels, timid, wrong, 1 - joint[np.arange(count), labels] / joint.sum(axis=1)


@pytest.mark.parametrize("rates", [(0.1, 0.1), (0.25, 0), (0.15, 0.15, 0.15, 0.15)])
def test_classes_get_the_chances_of_bayes_and_better_flags_than_cleanlabs(rates):
    labels, probabilities, wrong, bayes = flipped(rates)
    chances = wrong_classes(labels, probabilities)
    assert np.abs(chances - bayes).mean() < 0.02
    assert chances.sum() == pytest.approx(wrong.sum(), rel=0.15)
    theirs = find_label_issues(labels, probabilities, n_jobs=1)
    assert f1_score(wrong, flags(chances)) > f1_score(wrong, theirs)


def test_a_model_that_errs_is_no_reason_to_flag_right_labels():
    labels, probabilities, _, _ = flipped((0, 0))
    assert np.mean(probabilities.argmax(axis=1) != labels) > 0.1
    assert flags(wrong_classes(labels, probabilities)).mean() < 0.01


@pytest.mark.parametrize("wrong", [0, 100])
def test_numbers_are_judged_against_their_own_spread(wrong):
    rng = np.random.default_rng(0)
    predictions, spread = rng.normal(500, 300, 2000), rng.choice([10.0, 30.0], 2000)
    values = 20 + 1.1 * predictions + spread * rng.normal(size=2000)
    values[:wrong] += rng.choice([-300, 300], wrong)
    chances = wrong_numbers(values, predictions, spread)
    assert chances.sum() == pytest.approx(wrong, abs=6)
    assert np.sum(flags(chances) != (np.arange(2000) < wrong)) <= 3


def test_the_flags_have_the_best_expected_f1():
    chances = np.random.default_rng(0).beta(0.5, 1.5, 60)
    best = max(chances, key=lambda c: chances[chances >= c].sum() / (np.sum(chances >= c) + chances.sum()))
    assert flags(chances).tolist() == (chances >= best).tolist()
    assert not flags(chances / 10).any()


def test_conflicts_equal_a_comparison_of_all_pairs():
    rng = np.random.default_rng(0)
    structures, values = rng.integers(30, size=80), rng.normal(size=80)
    same, apart = structures[:, None] == structures, np.abs(values[:, None] - values)
    shares, rivals = conflicts(structures, values, 0.7)
    np.testing.assert_allclose(shares, (same & (apart > 0.7)).sum(axis=1) / same.sum(axis=1), atol=1e-12)
    assert rivals.tolist() == np.where(same, apart, -1).argmax(axis=1).tolist()
