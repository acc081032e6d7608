"""Which of a table's labels to check, and why."""

from __future__ import annotations

import warnings
from typing import Any, NamedTuple

import numpy as np

from bench.own_data.duplicates import conflicts, structure_numbers
from bench.own_data.folds import as_estimates, draw, predicted, target_of
from bench.own_data.methods import (
    default_model,
    heading,
    holds_measurements,
    methods_that,
    settle_task,
    task_names,
)
from bench.own_data.own_predictions import own_estimates
from bench.own_data.wrong_labels import flags, typical_error, wrong_classes, wrong_numbers
from graphde.data.graphs import Graphs
from graphde.data.packing import pack
from graphde.data.targets import Target
from graphde.io.readers.rows import quoted

FEWEST_LABELS = 20
COPIES_APART = 1.5  # typical errors of the model, beyond which the numbers of two copies conflict


class TaskAudit(NamedTuple):
    """One label column's findings, with an entry for each graph.

    Attributes:
        estimates: Its out-of-fold probabilities, or its number in the label's units.
        chance: The probability that its label is wrong; NaN if it was not judged.
        rival: The position of a copy that contradicts it, or -1.
    """

    name: str
    classes: np.ndarray | None
    labels: np.ndarray
    estimates: np.ndarray
    chance: np.ndarray
    is_suspect: np.ndarray
    rival: np.ndarray

    def prediction(self, row: int) -> Any:
        if np.isnan(estimate := self.estimates[row]).any():
            return None
        return estimate.item() if self.classes is None else self.classes.item(estimate.argmax())

    def reason(self, row: int, ids: list[str], same: str) -> str:
        label = f"labelled {shown(self.labels[row])}, but"
        if (rival := self.rival[row]) >= 0:
            return f"{label} its duplicate {ids[rival]} ({same}) is labelled {shown(self.labels[rival])}"
        if self.classes is None:
            return f"{label} {shown(self.prediction(row), 3)} is predicted"
        others = np.where(self.classes == self.labels[row], -1, self.estimates[row])
        return f"{label} the model gives {self.classes[others.argmax()]} a probability of {others.max():.0%}"

    @property
    def judged(self) -> int:
        return int(np.sum(~np.isnan(self.chance)))

    @property
    def wrong(self) -> float:
        return float(np.nansum(self.chance))

    def summary(self) -> str:
        if not self.judged:
            return "no label was judged"
        return (
            f"an estimated {self.wrong:,.0f} of {self.judged:,} labels are wrong "
            f"({self.wrong / self.judged:.1%}); flagged {self.is_suspect.sum():,}, "
            f"of which {np.sum(self.rival >= 0):,} conflict with a duplicate"
        )

    def swamped(self) -> list[Any]:
        """The classes of which most members are flagged."""
        classes = [] if self.classes is None else self.classes.tolist()
        flagged = ((one, self.is_suspect[self.labels == one]) for one in classes)
        return [one for one, members in flagged if members.sum() > max(5, len(members) / 2)]


class Audit(dict[str, list[Any]]):
    """The columns of ``graphde audit``, by heading. ``tasks`` holds the findings for each label column."""

    tasks: list[TaskAudit]

    @property
    def wrong_labels(self) -> float:
        """The estimate of how many labels are wrong: the sum of their probabilities."""
        return sum(task.wrong for task in self.tasks)


def audit(graphs: Any, model: Any = None, *, predictions: Any = None) -> Audit:
    """Judge each label by a prediction that was made without it, as ``graphde audit`` does.

    Parameters:
        model: It is fitted on all graphs. By default it is `default_model`.
        predictions: Your own out-of-fold ones, in place of a model: what ``predict_proba`` gives for classes,
            or ``predict`` for numbers. For two classes, the probability of one will do.
    """
    graphs, spread, found = pack(graphs), None, Audit()
    ids = ids_of(graphs)
    if predictions is None:
        model = default_model(None, graphs) if model is None else model
        target, estimates, spread = _fitted(model, graphs)
    elif model is not None or graphs.y is None:
        raise ValueError("predictions need labels to be compared with, and take the place of a model")
    else:
        target = Target.fit(graphs.y, "regress" if holds_measurements(graphs) else "classify")
        estimates = own_estimates(predictions, target, target.encode(graphs.y).reshape(len(ids), -1), ids)
    found.tasks = tasks = _judged(graphs, target, estimates, spread) if target else []
    several, rows = graphs.y is not None and graphs.y.ndim == 2, range(len(graphs))
    worst = np.fmax.reduce([np.full(len(graphs), np.nan), *(task.chance for task in tasks)])

    found["inlier_probability"] = _cells(1 - worst if model is None else model.inlier_probability_)
    if graphs.y is not None and not (several and getattr(graphs, "tasks", ())):
        found["label"] = graphs.y.tolist()
    for task in tasks:
        column = "prediction" if task.classes is None else "predicted_class"
        each = list(map(task.prediction, rows))
        if several and "label" in found:  # Tasks without names also have one list a graph.
            for cell, value in zip(found.setdefault(column, [[] for _ in rows]), each, strict=True):
                cell.append(value)
        found[heading("label", task.name, several)] = _cells(task.labels)
        found[heading(column, task.name, several)] = each

    same = "the same Weisfeiler-Lehman hash" if graphs.smiles is None else "the same structure"
    found["reason"] = [
        "; ".join(f"{t.name}: " * several + t.reason(row, ids, same) for t in tasks if t.is_suspect[row])
        if tasks
        else "unlike the other graphs" * (found["inlier_probability"][row] < 0.5)
        for row in rows
    ]
    found["is_suspect"] = [int(bool(reason)) for reason in found["reason"]]
    if tasks:
        found["wrong_probability"] = _cells(worst)
        found.update({f"wrong_probability_{task.name}": _cells(task.chance) for task in tasks if several})
    return found


def _fitted(model: Any, graphs: Graphs) -> tuple[Target | None, Any, Any]:
    """Fit the model. Returns the form of its out-of-fold estimates, those, and their spread."""
    from sklearn.base import clone

    from graphde.estimators.contract import capabilities

    if "audit" not in capabilities(model):
        able = ", ".join(methods_that("audit"))
        raise ValueError(f"{type(model).__name__} gives no inlier probability; choose from {able}")
    settle_task(model, graphs)
    model.fit(graphs)
    if graphs.y is None or (target := target_of(model, graphs.y)) is None:
        return None, None, None
    if (own := getattr(model, "out_of_fold_", None)) is None:
        folds = draw(graphs, numbers=not target.classes, false_alarm=None, seed=getattr(model, "seed", 0))
        estimates = np.full((len(graphs), target.outputs), np.nan)
        for held in np.unique(folds[folds >= 0])[:, None] == folds:
            fitted = clone(model).fit(graphs[~held])
            estimates[held] = as_estimates(target, predicted(fitted, target, graphs[held].replace(y=None)))
        return target, estimates, None
    if not hasattr(model, "spread"):  # Such a method keeps estimates, and not predictions.
        return target, own, None
    return target, as_estimates(target, own), np.reshape(model.out_of_fold_spread_, (len(graphs), -1))


def _judged(graphs: Graphs, target: Target, estimates: np.ndarray, spread: Any) -> list[TaskAudit]:
    assert graphs.y is not None
    count, structures, tasks = len(graphs), structure_numbers(graphs), []
    encoded = target.encode(graphs.y).reshape(count, -1)
    for task, name in enumerate(task_names(graphs)):
        values, own, known = (
            encoded[:, task],
            estimates[:, target.columns[task]],
            target.known(encoded)[:, task],
        )
        rows = known & ~np.isnan(own).any(axis=1)
        chance, is_suspect, rival = np.full(count, np.nan), np.zeros(count, bool), np.full(count, -1)
        if rows.sum() < FEWEST_LABELS or np.ptp(values[rows]) == 0:
            cause = f"that needs {FEWEST_LABELS} labels with a prediction, and not all equal"
            warnings.warn(
                f"only duplicates are checked in {quoted(name)}, and no model: {cause}", stacklevel=3
            )
        else:
            if missing := np.sum(known & ~rows):
                warnings.warn(f"{missing:,} labels in {quoted(name)} have no prediction", stacklevel=3)
            chance[rows] = (
                wrong_classes(values[rows], own[rows])
                if target.classes
                else wrong_numbers(values[rows], own[rows, 0], None if spread is None else spread[rows, task])
            )
            is_suspect[rows] = flags(chance[rows])

        error = 0 if target.classes or not rows.any() else typical_error(values[rows], own[rows, 0])
        against, furthest = conflicts(structures[known], values[known], COPIES_APART * error)
        outvoted = (labelled := np.flatnonzero(known))[against >= 0.5]
        is_suspect[outvoted], rival[outvoted] = True, labelled[furthest[against >= 0.5]]
        chance[outvoted] = np.fmax(chance[outvoted], against[against >= 0.5])

        if target.scale is not None and target.centre is not None:
            own = own * target.scale[task] + target.centre[task]
        classes, labels = (
            target.classes[task] if target.classes else None,
            graphs.y.reshape(count, -1)[:, task],
        )
        tasks.append(TaskAudit(name, classes, labels, own, chance, is_suspect, rival))
        for one in tasks[-1].swamped():
            doubt = "the model may merely fail to learn that class"
            warnings.warn(f"most labels {quoted(one)} in {quoted(name)} are flagged: {doubt}", stacklevel=3)
    return tasks


def ids_of(graphs: Graphs) -> list[str]:
    return list(getattr(graphs, "ids", ()) or map(str, range(1, len(graphs) + 1)))


def shown(value: Any, digits: int = 4) -> str:
    """A number to so many digits, or whole if it is large. Anything else is left as it is."""
    if not isinstance(value, float | np.floating):
        return str(value)
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(float(value)) < 1e9 else f"{value:.{digits}g}"


def _cells(values: Any) -> list[Any]:
    return [value if value == value else None for value in np.asarray(values).tolist()]
