"""Fitting a method so that training graphs get outputs that were made without them."""

from __future__ import annotations

from typing import Any

import numpy as np

import graphde
from bench.own_data.methods import holds_measurements, settle_task
from graphde.common.parameters import check_choice
from graphde.conformal.calibration import graphs_needed
from graphde.conformal.training_set import OutOfFold
from graphde.data.graphs import Graphs
from graphde.data.targets import Target

CALIBRATIONS = ("auto", "folds", "held-out")
FOLDS = 5
MOST_HELD_OUT = 10_000


def out_of_fold(
    model: Any, graphs: Any, *, calibration: str = "auto", false_alarm: float = 0.05, seed: int = 0
) -> OutOfFold:
    """Fit ``model``, and give the outputs for training graphs that it makes without them.

    Parameters:
        calibration: ``folds`` fits five copies on four fifths each, and the model on all graphs. ``held-out``
            fits once, without a fifth. ``auto`` fits once on all graphs if the method has such outputs of its
            own. Else a detector is ``held-out``, since its scale may change from fit to fit, and any other
            method gets ``folds``.
        false_alarm: Up to half of the graphs are held out, if this rate needs them.
    """
    from sklearn.base import clone

    from graphde.estimators.contract import capabilities
    from graphde.estimators.training_parameters import TrainingParameters

    check_choice("calibration", calibration, CALIBRATIONS)
    if len(graphs := graphde.pack(graphs)) < 3:
        raise ValueError(f"there are too few graphs ({len(graphs)}) to train on some and hold others out")
    settle_task(model, graphs)
    offers = has_spread(model) and not (isinstance(model, TrainingParameters) and model._trains_a_network())
    if calibration == "auto" and offers and (own := _own(model.fit(graphs), len(graphs))):
        return own
    if calibration == "auto":
        calibration = "held-out" if "detect" in capabilities(model) else "folds"
    refits = calibration == "folds"
    task = getattr(model, "task", None)
    numbers = task == "regress" or (task != "classify" and holds_measurements(graphs))
    folds = draw(graphs, numbers=numbers, false_alarm=None if refits else false_alarm, seed=seed)
    model.fit(graphs if refits else graphs[folds < 0])
    target = target_of(model, graphs.y)
    estimates = np.full((len(graphs), target.outputs), np.nan) if target else None
    spread = np.full((len(graphs), len(target.columns)), np.nan) if target and has_spread(model) else None
    scores = np.full(len(graphs), np.nan) if "detect" in capabilities(model) else None
    for fold in np.unique(folds[folds >= 0]):
        held = graphs[folds == fold].replace(y=None)
        fitted = clone(model).fit(graphs[folds != fold]) if refits else model
        if target and estimates is not None:
            estimates[folds == fold] = as_estimates(target, predicted(fitted, target, held))
        if spread is not None:
            spread[folds == fold] = np.reshape(fitted.spread(held), (len(held), -1))
        if scores is not None:
            scores[folds == fold] = fitted.ood_score(held)
    return OutOfFold(folds, target, estimates, spread, scores, calibration)


def _own(model: Any, count: int) -> OutOfFold | None:
    """None if the method lacks any of the outputs that it needs."""
    from graphde.estimators.contract import capabilities

    target = target_of(model, None)
    names = ("out_of_fold_", "out_of_fold_spread_", "out_of_fold_ood_score_")
    outputs, spread, scores = (getattr(model, name, None) for name in names)
    if (target and (outputs is None or spread is None)) or (
        "detect" in capabilities(model) and scores is None
    ):
        return None
    estimates = as_estimates(target, outputs) if target else None
    spread = np.asarray(spread).reshape(count, -1) if target else None
    return OutOfFold(np.arange(count), target, estimates, spread, scores, "own")


def draw(graphs: Graphs, *, numbers: bool, false_alarm: float | None, seed: int) -> np.ndarray:
    """Each graph's fold, at random. With a ``false_alarm`` rate there is one fold, and -1 for the rest."""
    order = np.random.default_rng(seed).permutation(len(graphs))
    folds = np.argsort(order) % FOLDS
    if false_alarm is not None:
        count = max(1, min(round(len(graphs) / FOLDS), MOST_HELD_OUT))
        if count < graphs_needed(false_alarm) <= len(graphs) // 2:
            count = graphs_needed(false_alarm)
        folds = np.where(np.argsort(order) < count, 0, -1)
    # Every fit must see each class, and a number of each task.
    members: dict[Any, list[int]] = {}
    for index in () if graphs.y is None else order.tolist():
        for task, value in enumerate(graphs.y[index : index + 1].ravel().tolist()):  # type: ignore[index]
            if value is not None and value == value:
                members.setdefault((task, None if numbers else value), []).append(index)
    spared = folds.copy()
    spared[[group[-1] for group in members.values() if len(set(folds[group].tolist())) == 1]] = -1
    return spared if (spared >= 0).any() else folds


def target_of(model: Any, y: np.ndarray | None) -> Target | None:
    """The form of a fitted model's predictions. One that has no ``target_`` and regresses needs ``y``."""
    from graphde.estimators.contract import capabilities

    able = capabilities(model)
    if "classify" in able and hasattr(model, "classes_"):
        return Target.of_classes(model.classes_)
    if "regress" not in able:
        return None
    return getattr(model, "target_", None) or (None if y is None else Target.fit(y, "regress"))


def has_spread(model: Any) -> bool:
    return callable(getattr(model, "spread", None))


def predicted(model: Any, target: Target, graphs: Graphs) -> Any:
    return model.predict(graphs) if target.classes is None else model.predict_proba(graphs)


def as_estimates(target: Target, outputs: Any) -> np.ndarray:
    """From what ``predict`` gives for numbers, or ``predict_proba`` for classes."""
    if target.classes is None:
        return (np.reshape(outputs, (-1, target.outputs)) - target.centre) / target.scale
    return np.asarray(np.hstack(outputs) if target.several else outputs, np.float64)
