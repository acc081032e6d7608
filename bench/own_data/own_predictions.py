"""A user's own out-of-fold predictions, in the form of a model's estimates."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from graphde.data.targets import Target, roc_auc
from graphde.io.readers.labels import number_in
from graphde.io.readers.rows import listing, quoted

_GAPS = ("", "none", "nan", "na", "n/a", "<na>")


def own_estimates(predictions: Any, target: Target, encoded: np.ndarray, ids: list[str]) -> np.ndarray:
    """From a column for each task, or for each class. Gaps become NaN."""
    if isinstance(predictions, list) and predictions and np.ndim(predictions[0]) == 2:
        predictions = np.hstack(predictions)
    cells = np.array(predictions, object, ndmin=1)
    if len(cells) != len(ids):
        raise ValueError(f"there are {len(cells):,} predictions for {len(ids):,} graphs")
    cells, tasks = cells.reshape(len(ids), -1), len(target.columns)
    if cells.shape[1] not in (tasks, target.outputs):
        each_class = f", or {target.outputs} (each class's probability)" * (target.classes is not None)
        raise ValueError(
            f"the predictions need {tasks} (one a task){each_class}, not {cells.shape[1]}, columns"
        )
    if target.classes is None:
        return (_numbers(cells, ids) - target.centre) / target.scale
    if cells.shape[1] == tasks:
        each = zip(cells.T, target.classes, encoded.T, strict=True)
        return np.hstack([_from_one_column(*task, ids) for task in each])
    table = _probabilities(cells, ids)
    for task in target.columns:
        if (off := np.abs(table[:, task].sum(axis=1) - 1) > 0.02).any():
            raise ValueError(f"the probabilities of {quoted(ids[off.argmax()])} do not add up to 1")
    return table


def _from_one_column(cells: np.ndarray, classes: np.ndarray, given: np.ndarray, ids: list[str]) -> np.ndarray:
    """It holds predicted classes, or the probability of one of two."""
    names = classes.tolist()
    table = dict(zip(map(_key, names), np.eye(len(names)), strict=True))
    table |= {gap: np.full(len(names), np.nan) for gap in _GAPS if gap not in table}
    if all(_key(cell) in table for cell in cells):
        warnings.warn("the predictions are classes; probabilities make a far sharper audit", stacklevel=4)
        return np.array([table[_key(cell)] for cell in cells])
    if len(names) != 2:
        raise ValueError(f"the predictions need a column of probabilities for each of {listing(names)}")
    second = _probabilities(cells[:, None], ids)[:, 0]
    both = ~np.isnan(second) & (given >= 0)
    if len(set(given[both])) == 2 and roc_auc(given[both], second[both]) < 0.5:
        warnings.warn(f"the predictions fit as the probability of {quoted(names[0])}", stacklevel=4)
        second = 1 - second
    return np.column_stack([1 - second, second])


def _key(cell: Any) -> Any:
    return number if (number := number_in(cell)) is not None else str(cell).casefold()


def _numbers(cells: np.ndarray, ids: list[str]) -> np.ndarray:
    table = np.full(cells.shape, np.nan)
    for place, cell in np.ndenumerate(cells):
        if not isinstance(key := _key(cell), str):
            table[place] = key
        elif key not in _GAPS:
            raise ValueError(f"the prediction for {quoted(ids[place[0]])}, {quoted(cell)}, is not a number")
    return table


def _probabilities(cells: np.ndarray, ids: list[str]) -> np.ndarray:
    table = _numbers(cells, ids)
    if (outside := ((table < 0) | (table > 1)).any(axis=1)).any():
        raise ValueError(f"the prediction for {quoted(ids[outside.argmax()])} is no probability from 0 to 1")
    return table
