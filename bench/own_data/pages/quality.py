"""How well a model predicts training graphs that it had not seen, beside the forest and a guess."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from baselines.controls.forest import Forest
from bench.own_data.pages import charts
from graphde.conformal.training_set import TrainingSet
from graphde.data.graphs import Graphs
from graphde.data.targets import roc_auc

MOST_FOREST_LABELS = 50_000


class Figures(NamedTuple):
    """``error`` is the mean absolute error, or the share of wrong classes."""

    error: float
    rmse: float | None
    auc: float | None


class TaskQuality(NamedTuple):
    """``kept`` holds the error at each of `charts.KEPT`, keeping by risk and by similarity."""

    name: str
    checked: int
    model: Figures
    forest: Figures | None
    guess: Figures
    kept: np.ndarray

    @property
    def trusted(self) -> float:
        """The error without the riskiest fifth."""
        return float(np.interp(0.8, charts.KEPT, self.kept[0]))


def forest_estimates(training: TrainingSet, graphs: Graphs) -> np.ndarray | None:
    """The forest's out-of-fold estimates, in the form of the model's; None if there are too many labels."""
    assert training.target is not None
    if training.target.known(training.target.encode(training.y)).sum() > MOST_FOREST_LABELS:
        return None
    forest = Forest(task="classify" if training.target.classes else "regress")
    estimates = forest.fit(graphs.replace(y=training.y)).out_of_fold_
    if training.target.classes:
        return estimates
    own = forest.target_
    return (estimates * own.scale + own.centre - training.target.centre) / training.target.scale


def qualities(training: TrainingSet, forest: np.ndarray | None) -> list[TaskQuality]:
    """Of the tasks that have any validated graph."""
    target = training.target
    assert target is not None
    encoded, found = target.encode(training.y).reshape(len(training.ids), -1), []
    for task, name in enumerate(training.tasks):
        if not (rows := training.held(task)).any():
            continue
        truth, columns, unit = encoded[rows, task], target.columns[task], training.units[task]
        own = training.estimates[rows, columns]
        usual = np.bincount(truth, minlength=own.shape[1]) if target.classes else truth.mean()
        figures = [
            None if estimates is None else _figures(truth, estimates, unit)
            for estimates in (own, None if forest is None else forest[rows, columns], own * 0 + usual)
        ]
        errors, counts = _errors(truth, own, unit), np.ceil(charts.KEPT * len(truth)).astype(int)
        # Ties must not fall in the file's order, which may follow the labels.
        ties = np.random.default_rng(0).random(len(truth))
        doubts = training.error_risk[rows, task], -training.nearest_similarity[rows]
        kept = np.array([errors[np.lexsort([ties, doubt])].cumsum()[counts - 1] / counts for doubt in doubts])
        found.append(TaskQuality(name, len(truth), *figures, kept))  # type: ignore[arg-type,call-arg]
    return found


def quality_charts(training: TrainingSet, tasks: list[TaskQuality]) -> dict[str, Any]:
    """Several tasks give one curve: the mean of their errors, each as a share of its whole."""
    target = training.target
    assert target is not None
    if target.several:
        kept = np.mean([task.kept / (task.model.error or 1) for task in tasks], axis=0)
        measure = "Error, as a share of that with all kept"
    else:
        kept, measure = tasks[0].kept, "Predictions that are wrong" if target.classes else "Average error"
    curves = {"Keeping the lowest error risk": kept[0], "Keeping the most similar to training": kept[1]}
    curves["Keeping at random"] = np.full(len(charts.KEPT), kept[0, -1])
    drawn = {"kept": charts.kept_curves(curves, measure, shares=target.kinds != ("numbers",)), "fit": ""}
    if target.kinds == ("numbers",):
        drawn["fit"] = charts.against_labels(
            np.array(training.y, float), target.predictions(training.estimates)
        )
    return drawn


def _errors(truth: np.ndarray, estimates: np.ndarray, unit: float) -> np.ndarray:
    return (
        unit * np.abs(estimates[:, 0] - truth)
        if truth.dtype.kind == "f"
        else estimates.argmax(axis=1) != truth
    )


def _figures(truth: np.ndarray, estimates: np.ndarray, unit: float) -> Figures:
    errors, both = _errors(truth, estimates, unit), estimates.shape[1] == 2 and 0 < truth.mean() < 1
    rmse = np.sqrt(np.mean(errors**2)) if truth.dtype.kind == "f" else None
    return Figures(errors.mean(), rmse, roc_auc(truth, estimates[:, 1]) if both else None)
