"""Confident learning and AUM against their authors' packages, and DivideMix against its formulas."""

import numpy as np
import pytest
import torch
from aum import AUMCalculator
from cleanlab.count import compute_confident_joint, estimate_latent
from cleanlab.filter import find_label_issues
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

import graphde
from baselines.debiasing import dividemix
from baselines.debiasing.aum import AUM, MarginRecorder
from baselines.debiasing.confident_learning import ConfidentLearning, confident_joint, label_issues
from graphde import Declined, Graphs
from graphde.estimators.backbones import BACKBONES
from graphde.estimators.registry import create_method
from graphde.nn import observing
from tests.baselines.graphs import random_graphs

NAMES = ["confident-learning", "aum", "dividemix"]


def separable(count, seed, wrong=0):
    graphs = random_graphs(count, seed, features=2)
    x = graphs.x + 2 * graphs.y[graphs.graph_of_node, None] - 1.5
    return graphs.replace(x=x, y=np.where(np.arange(count) < wrong, 1 - graphs.y, graphs.y))


def short(name, epochs, **params):
    warmup = {"warmup_epochs": epochs // 2} if name == "dividemix" else {}
    network = {"backbone": "gat", "scale_features": False, "width": 16}
    return create_method(name, max_epochs=epochs, batch_size=16, **network | warmup | params)


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.9, 0.1], [0.6, 0.3, 0.1], [0.2] * 5])
@pytest.mark.parametrize("strength", [0.5, 3])
def test_the_joint_and_the_issues_are_cleanlabs(shares, strength):
    rng, classes = np.random.default_rng(0), len(shares)
    truth = rng.choice(classes, 500, p=shares)
    y = np.where(rng.random(500) < 0.25, rng.integers(classes, size=500), truth)
    probabilities = softmax(strength * np.eye(classes)[truth] + rng.normal(size=(500, classes)), axis=1)
    joint, expected = confident_joint(y, probabilities), compute_confident_joint(y, probabilities)
    # Equal counts have equal remainders, and either may be the one that is rounded up.
    assert np.abs(joint - expected).max() <= (classes > 3)
    assert joint.sum(axis=1).tolist() == np.bincount(y).tolist()
    issues = label_issues(y, probabilities, expected)
    assert issues.any() and issues.tolist() == find_label_issues(y, probabilities, n_jobs=1).tolist()


@pytest.mark.slow
def test_the_last_fit_weighs_classes_as_cleanlab_does():
    graphs = separable(80, 0, wrong=21)[np.r_[0:21:2, 21:80]]
    model = short("confident-learning", 4).fit(graphs)
    _, noise, _ = estimate_latent(compute_confident_joint(graphs.y, model.out_of_fold_), graphs.y)
    np.testing.assert_allclose(model.class_weights_, 1 / noise.diagonal(), rtol=1e-3)
    assert model.outlier_ratio_ == pytest.approx(11 / 70, abs=0.05)


def test_a_wrong_label_is_removed_although_its_copies_agree_with_it():
    graphs = separable(62, 0, wrong=2)
    model = short("confident-learning", 4).fit(Graphs.concatenate([graphs, *[graphs[:2]] * 3]))
    np.testing.assert_allclose(model.out_of_fold_[62:], np.tile(model.out_of_fold_[:2], (3, 1)), rtol=1e-5)
    assert model.removed_[62:].all() and not model.removed_[2:62].any()


def test_too_few_graphs_are_declined():
    graphs = random_graphs(9, 0).replace(y=np.array(["common"] * 8 + ["rare"]))
    with pytest.raises(Declined, match="class 'rare'"):
        ConfidentLearning().fit(graphs)
    with pytest.raises(Declined, match="more graphs than classes"):
        AUM().fit(graphs[7:])


def test_the_areas_are_the_aum_packages(monkeypatch, tmp_path):
    calculator, steps = AUMCalculator(tmp_path), []
    make, loss = MarginRecorder.make_objective, MarginRecorder.loss

    def make_objective(self, training):
        losses = make(self, training)
        return lambda indices, epoch: steps.append(indices) or losses(indices, epoch)

    def recorded(self, logits, y, epoch):
        calculator.update(logits.detach(), y, steps[-1].tolist())
        return loss(self, logits, y, epoch)

    monkeypatch.setattr(MarginRecorder, "make_objective", make_objective)
    monkeypatch.setattr(MarginRecorder, "loss", recorded)
    areas = AUM(margin_epochs=3, batch_size=10)._areas(separable(30, 0).replace(y=np.arange(30) % 3))
    assert set(calculator.counts.values()) == {3}
    np.testing.assert_allclose(areas, [calculator.sums[index] / 3 for index in range(30)], atol=1e-6)


@pytest.mark.parametrize(("cap", "removed"), [(0.5, [0, 1, 2, 3]), (0.1, [0, 1])])
def test_aum_removes_what_lies_below_the_moved_graphs(monkeypatch, cap, removed):
    moved = []

    def areas(self, graphs):
        moved.append(graphs.y == 2)
        return np.where(moved[-1], 3.5, np.arange(30))

    monkeypatch.setattr(AUM, "_areas", areas)
    model = AUM(max_epochs=1, max_removed=cap).fit(separable(30, 0))
    assert np.sum(moved, axis=1).tolist() == [10, 10] and not np.all(moved, axis=0).any()
    assert model.aum_.tolist() == list(range(30))
    assert np.flatnonzero(model.removed_).tolist() == removed


def test_aum_does_not_doubt_a_class_for_being_rare_where_classes_weigh_the_same():
    graphs = random_graphs(100, 0, features=2).replace(y=(np.arange(100) < 10).astype(int))

    def gap(follow_metric):
        model = AUM(max_epochs=5, batch_size=20, metric="balanced_accuracy", follow_metric=follow_metric)
        areas = model.fit(graphs).aum_
        return areas[10:].mean() - areas[:10].mean()

    assert gap(True) < 0.5 < gap(False)


def test_dividemix_divides_each_class_by_itself():
    # The rare class's right labels have higher losses than the common class's wrong ones.
    losses = np.repeat([0.05, 0.6, 1.0, 3.0], [40, 10, 8, 2]) + np.linspace(0, 0.01, 60)
    y = np.repeat([0, 1], [50, 10])
    logits = np.log(np.where(np.eye(2)[y], np.exp(-losses)[:, None], -np.expm1(-losses)[:, None]))
    expected = np.repeat([1, 0, 1, 0], [40, 10, 8, 2])
    np.testing.assert_allclose(dividemix.clean_probability(logits, y), expected, atol=1e-6)
    assert dividemix.clean_probability(np.zeros((3, 2)), np.array([0, 0, 1])).tolist() == [1, 1, 1]


def test_dividemixs_targets_and_loss():
    labels, own, joint = (torch.tensor([row, row]) for row in ([1.0, 0], [0.5, 0.5], [0.25, 0.75]))
    targets = dividemix.refined_targets(labels, torch.tensor([0.6, 0.4]), own, joint)
    np.testing.assert_allclose(targets, [[16 / 17, 1 / 17], [0.1, 0.9]], rtol=1e-6)
    logits, shares = torch.tensor([[0.8, 0.2], [0.4, 0.6]]).log(), torch.tensor([0.7, 0.3])
    drift = 0.7 * np.log(0.7 / 0.6) + 0.3 * np.log(0.3 / 0.4)
    errors = (0.8 - 16 / 17) ** 2, 0.3**2
    for is_labelled, expected in [
        ([True, False], -(16 * np.log(0.8) + np.log(0.2)) / 17 + 5 * errors[1]),
        ([False, False], 5 * np.mean(errors)),
    ]:
        loss = dividemix.semi_supervised_loss(logits, targets, torch.tensor(is_labelled), 5, shares)
        assert loss.item() == pytest.approx(expected + drift, rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_wrong_labels_are_found_and_only_the_last_fit_is_observed(name):
    epochs = []
    with observing(lambda epoch, _: epochs.append(epoch)):
        model = short(name, 6).fit(separable(100, 0, wrong=16), validation=separable(20, 1))
    assert epochs == list(range(6))
    assert roc_auc_score(np.arange(100) >= 16, model.inlier_probability_) > 0.95
    assert model.score(separable(40, 2)) > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("backbone", [entry.name for entry in BACKBONES.entries() if entry.built_in])
@pytest.mark.parametrize("name", NAMES)
def test_a_model_on_any_backbone_is_saved(name, backbone, tmp_path):
    graphs = separable(20, 0)
    model = short(name, 2, backbone=backbone).fit(graphs)
    graphde.save(model, tmp_path / "model")
    np.testing.assert_array_equal(graphde.load(tmp_path / "model").logits(graphs), model.logits(graphs))


def test_dividemix_warms_up_until_it_predicts_enough_labels():
    graphs = random_graphs(40, 0).replace(y=np.arange(40) % 8)

    def weights(**params):
        return short("dividemix", 3, select_from=2, **params).fit(graphs, validation=graphs).weights_

    plain = weights(warmup_epochs=3)
    np.testing.assert_array_equal(weights(warmup_epochs=1), plain)
    assert not np.allclose(weights(warmup_epochs=1, least_agreement=0), plain)


def test_dividemix_draws_the_classes_equally_often_if_they_count_the_same(monkeypatch):
    graphs, drawn = separable(40, 0).replace(y=(np.arange(40) < 4).astype(int)), []
    model = short("dividemix", 1, metric="balanced_accuracy", follow_metric=True, least_agreement=0)
    task, _ = model.fit(graphs)._prepare(graphs, graphs)
    batch = model._training.batch
    monkeypatch.setattr(model._training, "batch", lambda rows: drawn.append(rows) or batch(rows))
    task.losses(np.arange(400) % 40, 0)
    assert graphs.y[drawn[0]].mean() == pytest.approx(0.5, abs=0.1)


def test_confident_learning_does_not_weigh_balanced_classes_again():
    graphs = separable(20, 0)
    model = short("confident-learning", 1, folds=2, metric="balanced_accuracy", follow_metric=True).fit(
        graphs
    )
    model.class_weights_ = np.array([1.0, 9.0])
    losses = model._prepare(graphs, graphs)[0].losses(np.arange(20), 0).detach()
    np.testing.assert_allclose(
        losses, -np.log(model.predict_proba(graphs)[np.arange(20), graphs.y]), rtol=1e-4
    )
