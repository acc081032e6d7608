"""Training on a user's graphs, and calibrating and validating on outputs that were made without each."""

from __future__ import annotations

from typing import Any

import numpy as np

import graphde
from bench.own_data.folds import FOLDS, out_of_fold
from bench.own_data.methods import default_model, task_names
from graphde.conformal.calibration import Calibration, check_false_alarm, warn_if_too_few
from graphde.conformal.training_set import TrainingSet
from graphde.data.targets import Target, roc_auc


def fit(
    graphs: Any, model: Any = None, *, false_alarm: float = 0.05, seed: int = 0, calibration: str = "auto"
) -> tuple[Any, dict[str, str]]:
    """Fit and calibrate ``model`` (by default `default_model`), as ``graphde fit`` does.

    Returns the model and its figures on graphs that were left out: see `out_of_fold` for ``calibration``.
    """
    check_false_alarm(false_alarm)
    graphs = graphde.pack(graphs)
    model = default_model(None, graphs, seed=seed) if model is None else model
    held = out_of_fold(model, graphs, calibration=calibration, false_alarm=false_alarm, seed=seed)
    # A plain scikit-learn estimator does not note these itself.
    model.featuriser_ = getattr(graphs, "featuriser", None)
    model.standardiser_ = getattr(graphs, "standardiser", None)
    model.training_set_ = TrainingSet.of(graphs, held, task_names(graphs), seed)
    rows = held.folds >= 0
    figures = {
        "graphs": {
            "own": f"{len(graphs):,} to fit on, each validated out of fold",
            "folds": f"{len(graphs):,} to fit on, validated in {FOLDS} folds",
            "held-out": f"{(~rows).sum():,} to fit on, {rows.sum():,} held out",
        }[held.how]
    }
    if epochs := getattr(model, "n_epochs_", None):
        if isinstance(backbone := getattr(model, "backbone", None), str):
            figures["backbone"] = backbone
        figures["epochs"] = f"{epochs}{', cut short by the work cap' * getattr(model, 'capped_', False)}"
    if target := held.target:
        encoded = target.encode(graphs.y).reshape(len(graphs), -1)
        known, lines = target.known(encoded), dict[str, list[str]]()
        for task, name in enumerate(task_names(graphs)):
            if (checked := rows & known[:, task]).any():
                guess = held.estimates[checked, target.columns[task]]
                for metric, figure in _quality(target, task, encoded[checked, task], guess).items():
                    lines.setdefault(f"validation {metric}", []).append(f"{name}: " * target.several + figure)
        figures |= {heading: "\n".join(each) for heading, each in lines.items()}
    if held.ood_score is not None:
        model.calibration_ = Calibration(held.ood_score[rows], false_alarm)
        warn_if_too_few(rows.sum(), false_alarm)
        low, median, high = np.quantile(model.calibration_.scores, [0, 0.5, 1])
        figures["validation OOD scores"] = f"{low:.4g} to {high:.4g}, median {median:.4g}"
        figures["false-alarm rate"] = f"{false_alarm:g}; the smallest p-value is {1 / (rows.sum() + 1):.2g}"
    return model, figures


def _quality(target: Target, task: int, truth: np.ndarray, estimates: np.ndarray) -> dict[str, str]:
    if target.scale is not None:
        error, spread = (
            target.scale[task] * np.sqrt(np.mean((g - truth) ** 2)) for g in (estimates[:, 0], 0)
        )
        return {"RMSE": f"{error:.4g} (the training mean has {spread:.4g})"}
    accuracy, commonest = np.mean(estimates.argmax(axis=1) == truth), np.bincount(truth).max() / len(truth)
    figures = {"accuracy": f"{accuracy:.1%} (the commonest class has {commonest:.1%})"}
    if estimates.shape[1] == 2:
        both = 0 < truth.mean() < 1
        figures["ROC-AUC"] = (
            f"{roc_auc(truth, estimates[:, 1]):.1%}" if both else "undefined: one class was held out"
        )
    return figures
