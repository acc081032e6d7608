import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from graphde import Classifier, Declined, GraphDEX, Graphs
from graphde.estimators.soft_targets import fit_network
from graphde.models import graphde_x
from graphde.models.evidence.model import WEIGHTS
from graphde.models.gaussian_process import GaussianProcess
from tests.baselines.graphs import random_graphs


def with_flipped(graphs, count):
    is_flipped = np.arange(len(graphs)) < count
    return graphs.replace(y=np.where(is_flipped, 1 - graphs.y, graphs.y)), is_flipped


@pytest.mark.parametrize("most", [5000, 350])
def test_wrong_labels_are_found_and_counted(most):
    train, is_flipped = with_flipped(random_graphs(400, 0, features=6), 100)
    model = GraphDEX(max_references=most).fit(train, validation=random_graphs(100, 1, features=6))
    assert model.outlier_shares_["wrong_label"] == pytest.approx(0.25, abs=0.05)
    assert roc_auc_score(is_flipped, -model.inlier_probability_) > 0.97


def test_training_outliers_do_not_vouch_for_their_like():
    def large(count, seed):
        return random_graphs(count, seed, nodes=(20, 24))

    train = Graphs.concatenate([random_graphs(210, 0), large(90, 1)]).replace(y=None)
    trimmed, whole = (
        GraphDEX(trim=trim).fit(train, validation=random_graphs(100, 2)) for trim in (True, False)
    )
    assert trimmed.outlier_ratio_ == pytest.approx(0.3, abs=0.05)
    found, missed = (model.explain(large(20, 3))["distance"].mean() for model in (trimmed, whole))
    assert found > missed + 2


def test_the_score_is_the_weighted_sum_of_its_explanation():
    model, new = GraphDEX().fit(random_graphs(80, 0, features=2)), random_graphs(9, 1, features=2)
    terms = {
        kind: model.evidence_weights_[kind] * z + WEIGHTS[kind]["far"] * np.maximum(z - 2, 0)
        for kind, z in model.explain(new).items()
    }
    assert len(terms) == 5
    np.testing.assert_allclose(model.ood_score(new), sum(terms.values()))
    strongest = [max(terms, key=lambda kind: terms[kind][graph]) for graph in range(9)]
    assert model.strongest_evidence(model.explain(new)).tolist() == strongest


def test_with_the_given_labels_it_trains_as_the_plain_backbone():
    graphs, settings = random_graphs(80, 0, features=2), {"max_epochs": 3, "width": 8}
    own, plain = (
        GraphDEX(predictor="network", labels="given", **settings).fit(graphs),
        Classifier(**settings).fit(graphs),
    )
    np.testing.assert_allclose(own.predict_proba(graphs), plain.predict_proba(graphs), atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"without": "size"}, "must be a list"),
        ({"without": ["sise"]}, "must be one of 'distance'"),
        ({"labels": "soft"}, "labels must be one of"),
        ({"max_references": 10**6}, "below 20001"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        GraphDEX(**settings).fit(random_graphs(10, 0))


@pytest.mark.parametrize("y", [None, np.ones(30, int)], ids=["no class", "one class"])
def test_without_two_classes_it_only_detects(y):
    graphs = random_graphs(30, 0).replace(y=y)
    model = GraphDEX().fit(graphs)
    unlabelled = GraphDEX(use_labels=False).fit(graphs)
    np.testing.assert_array_equal(model.ood_score(graphs), unlabelled.ood_score(graphs))
    for call in (model.predict, model.predict_proba, model.spread):
        with pytest.raises(ValueError, match="can only detect"):
            call(graphs)
    with pytest.raises(Declined):
        Classifier().fit(graphs)


def shifted(count, seed, by):
    """One feature of twelve moves a little, which no distance notices."""
    graphs = random_graphs(count, seed, features=12).replace(y=None)
    return graphs.replace(x=graphs.x + by * (np.arange(12) == 3))


def test_a_clean_set_teaches_a_shift_that_no_distance_sees():
    train, is_outlier = Graphs.concatenate([shifted(210, 0, 0), shifted(90, 1, 1.2)]), np.arange(300) >= 210
    found = [
        roc_auc_score(is_outlier, -model.fit(train, validation=shifted(150, 2, 0)).inlier_probability_)
        for model in (GraphDEX(), GraphDEX(without=["shift"]))
    ]
    assert found[0] > max(0.8, found[1] + 0.05)


@pytest.mark.parametrize("block", [2000, 100])
def test_a_batch_teaches_its_own_shift_in_any_order(monkeypatch, block):
    monkeypatch.setattr(graphde_x, "BATCH_BLOCK", block)
    model = GraphDEX().fit(shifted(150, 0, 0))
    batch, is_ood = Graphs.concatenate([shifted(80, 1, 0), shifted(80, 2, 1.0)]), np.arange(160) >= 80
    alone, together = model.ood_score(batch), model.batch_ood_score(batch)
    assert roc_auc_score(is_ood, together) > max(0.8, roc_auc_score(is_ood, alone) + 0.1)
    np.testing.assert_allclose(model.batch_ood_score(batch[::-1])[::-1], together, atol=1e-4)
    np.testing.assert_allclose(model.ood_score(batch[:5]), alone[:5], rtol=0, atol=1e-6)  # float32 products


def test_copies_in_a_batch_are_not_taken_for_its_shift():
    train, new = shifted(150, 0, 0), Graphs.concatenate([shifted(40, 1, 0), shifted(20, 2, 1.0)])
    model = GraphDEX().fit(train)
    scores = model.batch_ood_score(Graphs.concatenate([new, new[np.zeros(30, int)], train[:60]]))
    np.testing.assert_allclose(scores[:60], model.batch_ood_score(new), atol=1e-4)
    assert set(scores[60:90]) == {scores[0]} and scores[90:].max() < scores[:90].min()
    assert np.isfinite(model.batch_ood_score(train[:3])).all()


def measurements(graphs, seed):
    means = np.add.reduceat(graphs.x[:, 0], graphs.node_ptr[:-1]) / graphs.node_counts
    return 100 + 10 * means + np.random.default_rng(seed).normal(0, 0.5, len(graphs))


def test_wrong_numbers_are_found_and_do_little_harm():
    train, test = random_graphs(300, 0, features=2), random_graphs(200, 1, features=2)
    y, is_wrong = measurements(train, 0), np.arange(300) < 60
    y[is_wrong] = np.roll(y[is_wrong], 1)
    robust, plain = GraphDEX().fit(train, y), GraphDEX(labels="given").fit(train, y)
    errors = [np.std(model.predict(test) - measurements(test, 1)) for model in (robust, plain)]
    assert errors[0] < 0.8 * errors[1]
    assert roc_auc_score(is_wrong, -robust.inlier_probability_) > 0.85


@pytest.mark.parametrize("most", [5000, 200])
def test_out_of_fold_outputs_are_like_those_on_new_graphs(most):
    train, test = random_graphs(300, 0, features=2), random_graphs(300, 1, features=2)
    y = np.column_stack([measurements(train, 0), np.where(np.arange(300) % 3, np.nan, train.node_counts)])
    model = GraphDEX(max_references=most).fit(train, y)
    errors = model.predict(test)[:, 0] - measurements(test, 1)
    assert np.std(model.out_of_fold_[:, 0] - y[:, 0]) == pytest.approx(np.std(errors), rel=0.25)
    assert np.median(np.abs(model.out_of_fold_ - y)[:, 0]) == pytest.approx(
        np.median(np.abs(errors)), rel=0.25
    )
    assert np.std(errors / model.spread(test)[:, 0]) == pytest.approx(1, rel=0.2)
    assert np.corrcoef(model.out_of_fold_[:, 1], train.node_counts)[0, 1] > 0.8
    for own, new in (
        (model.out_of_fold_spread_, model.spread(test)),
        (model.out_of_fold_ood_score_, model.ood_score(test)),
    ):
        np.testing.assert_allclose(np.median(own, axis=0), np.median(new, axis=0), rtol=0.1, atol=0.15)


def test_predictor_alone_chooses_the_network():
    graphs = random_graphs(40, 0, features=2)
    with pytest.warns(UserWarning, match="only predictor='network' reads max_epochs"):
        kernel = GraphDEX(max_epochs=2).fit(graphs)
    np.testing.assert_array_equal(kernel.predict_proba(graphs), GraphDEX().fit(graphs).predict_proba(graphs))
    network = GraphDEX(max_epochs=2, predictor="network").fit(graphs)
    assert network.classifier_.n_epochs_ == 2 and not hasattr(kernel, "classifier_")
    np.testing.assert_array_equal(network.predict_proba(graphs), network.classifier_.predict_proba(graphs))


def test_landmarks_hold_all_of_a_rare_class_and_learn_from_every_row():
    graphs = random_graphs(300, 0, features=2).replace(y=(np.arange(300) < 15).astype(int))
    model = GraphDEX(max_references=50).fit(graphs)
    assert len(model.evidence_.pool) == 50
    assert model.evidence_.label_model.centre[1] == pytest.approx(15 / 300)
    assert model.out_of_fold_[:, 1].mean() < 0.08


def blobs(count, seed, classes=4, apart=1.2):
    """Class k has its nodes' feature k raised."""
    graphs, y = random_graphs(count, seed, features=6), np.arange(count) % classes
    noise = np.random.default_rng(seed).normal(size=graphs.x.shape)
    return graphs.replace(x=(noise + apart * np.eye(6)[y][graphs.graph_of_node]).astype(np.float32), y=y)


def test_one_way_flips_are_found_and_undone():
    train, test = blobs(400, 0), blobs(400, 1)
    is_moved = (train.y % 2 == 0) & (np.arange(400) < 160)
    settings = {"metric": "balanced_accuracy", "follow_metric": True}
    own, plain = (model(**settings).fit(train, train.y + is_moved) for model in (GraphDEX, GaussianProcess))
    truth = [[0.6, 0.4, 0, 0], [0, 1, 0, 0], [0, 0, 0.6, 0.4], [0, 0, 0, 1]]
    np.testing.assert_allclose(own.flip_matrix_, truth, atol=0.1)
    assert np.mean(own.corrected_labels_.argmax(axis=1) == train.y) > 0.92
    assert own.score(test) > plain.score(test) + 0.02


def test_with_the_given_labels_it_predicts_as_the_plain_process():
    train, test = blobs(80, 0), blobs(20, 1)
    own, plain = GraphDEX(labels="given").fit(train), GaussianProcess().fit(train)
    np.testing.assert_allclose(own.predict_proba(test), plain.predict_proba(test))
    np.testing.assert_allclose(own.out_of_fold_, plain.out_of_fold_)


def test_under_balanced_accuracy_a_rare_class_weighs_as_much():
    train, test = blobs(400, 0, 2, 0.4), blobs(400, 1, 2, 0.4)
    train = train[np.flatnonzero((train.y == 0) | (np.arange(400) < 50))]
    scores = [
        balanced_accuracy_score(test.y, GaussianProcess(**settings).fit(train).predict(test))
        for settings in ({}, {"metric": "balanced_accuracy", "follow_metric": True})
    ]
    assert scores[1] > scores[0] + 0.05


def test_an_unseen_class_is_doubted_but_two_classes_give_doubt_no_weight():
    graphs = blobs(500, 0, classes=5)
    model, new = GraphDEX().fit(graphs[np.flatnonzero(graphs.y < 4)]), blobs(200, 1, classes=5)
    assert roc_auc_score(new.y == 4, model.explain(new)["class_doubt"]) > 0.85
    assert model.evidence_weights_["class_doubt"] > 0.5
    assert max(model.kernel_weights_, key=model.kernel_weights_.get) == "statistics"
    assert GraphDEX().fit(blobs(60, 0, classes=2)).evidence_weights_["class_doubt"] == 0


def test_soft_labels_that_all_favour_the_common_class_still_teach_the_rare_one():
    train, test = blobs(200, 0, 2, 2.0), blobs(100, 1, 2, 2.0)
    soft = np.where(train.y[:, None] == 1, [0.7, 0.3], [0.99, 0.01])
    owner = GraphDEX(metric="balanced_accuracy", follow_metric=True, max_epochs=15, width=16, batch_size=16)
    assert fit_network(owner, train, None, soft).score(test) > 0.9
