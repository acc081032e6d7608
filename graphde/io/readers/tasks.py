"""From a file's label columns to ``y``: one task or several, censored values, and thresholds."""

import warnings
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from graphde.data.packing import class_array
from graphde.data.targets import MOST_FRACTIONAL_CLASSES
from graphde.io.readers.labels import Censored, Gap, are_measurements, label_values
from graphde.io.readers.rows import NO_LABELS, Row, Source, invalid_rows, listing, quoted

_DROPPED = Gap("its label is censored")
_REMEDY = "--censored bound takes its limit as the value, and --censored drop leaves it out"


@dataclass
class _Column:
    name: str
    values: list[Any]
    is_censored: bool

    @property
    def known(self) -> list[Any]:
        return [value for value in self.values if not isinstance(value, Gap)]


def read_targets(rows: list[Row], source: Source, *, from_text: bool) -> tuple[np.ndarray | None, str | None]:
    """``y`` for the rows that stay valid, and whether it is to ``classify`` or to ``regress``.

    A row gets a problem if a cell is faulty, or if it lacks the only task's label.
    """
    cells = {name: [row.cells.get(name) for row in rows] for name in source.tasks}
    cells = cells or {source.used.get("label", source.label_column or "y"): [row.label for row in rows]}
    columns = [
        _column(name, cells[name], threshold, source, from_text)
        for name, threshold in zip(cells, _thresholds(source, len(cells)), strict=True)
    ]
    for column in columns:
        if all(isinstance(value, Gap) and not value.is_faulty for value in column.values):
            if source.labels and (source.label_column is not None or source.threshold is not None):
                raise ValueError(f"{source.path} has no value under {column.name!r}")
            return None, None
    several = len(columns) > 1
    for column in columns:
        for row, value in zip(rows, column.values, strict=True):
            if isinstance(value, Gap) and (value.is_faulty or not several):
                row.problem = row.problem or f"under {column.name!r}, " * several + value.problem
    invalid = [row for row in rows if row.problem]
    # The user has asked for those to be left out.
    refused = [row for row in invalid if row.problem != _DROPPED.problem]
    if (refused and not source.skip_invalid) or len(invalid) == len(rows):
        refusal = invalid_rows(source.path, refused or invalid)
        raise ValueError(f"{refusal}\nTo use no labels, pass {NO_LABELS}")
    valid = [index for index, row in enumerate(rows) if not row.problem]
    task = _task(columns, source)
    if not several:
        return class_array([columns[0].values[index] for index in valid]), task
    table = [[None if isinstance(c.values[i], Gap) else c.values[i] for c in columns] for i in valid]
    return np.array(table, float if task == "regress" else object), task


def _thresholds(source: Source, tasks: int) -> list[Any]:
    given: Any = source.threshold
    given = list(given) if isinstance(given, list | tuple | np.ndarray) else [given]
    if source.threshold is not None:
        if not all(isinstance(one, Real) and np.isfinite(float(one)) for one in given):
            raise ValueError(f"a threshold must be a finite number, not {quoted(source.threshold)}")
        if len(given) not in (1, tasks):
            raise ValueError(f"give one --threshold, or one for each label column: {tasks}, not {len(given)}")
        if source.task == "regress" or not source.labels:
            raise ValueError("--threshold makes classes, which --task regress and --no-labels rule out")
    return given * (tasks // len(given))


def _column(name: str, cells: list[Any], threshold: Any, source: Source, from_text: bool) -> _Column:
    where = f"{source.path}: the label column {name!r}"
    is_asked_for = source.censored != "refuse" and any(map(Censored.of, set(cells)))
    task = "regress" if threshold is not None or is_asked_for else source.task
    values = label_values(cells, where, from_text=from_text, task=task)
    censored = [index for index, value in enumerate(values) if isinstance(value, Censored)]
    undecided = 0
    for index in censored:
        limit, is_above, is_strict = values[index]
        if threshold is not None and (limit >= threshold if is_above else limit < threshold):
            values[index] = limit
        elif threshold == limit and is_strict:
            values[index] = -np.inf
        else:
            side = " and may lie on either side of the threshold" * (threshold is not None)
            refusal = Gap(f"its label {quoted(cells[index])} is censored{side}; {_REMEDY}", True)
            values[index] = {"refuse": refusal, "bound": limit, "drop": _DROPPED}[source.censored]
            undecided += 1
    if undecided and source.censored != "refuse":
        source.censored_counts[name] = undecided
    if threshold is not None:
        values = [value if isinstance(value, Gap) else int(value >= threshold) for value in values]
    return _Column(name, values, bool(censored) and threshold is None)


def _task(columns: list[_Column], source: Source) -> str:
    if source.task != "auto":
        return source.task
    numbers = [column.name for column in columns if column.is_censored or are_measurements(column.known)]
    classes = [c.name for c in columns if c.name not in numbers and _are_surely_classes(c.known)]
    if numbers and classes:
        raise ValueError(
            f"{source.path}: a model's tasks are all classes or all numbers, but {listing(numbers, 3)} "
            f"holds numbers and {listing(classes, 3)} classes; fit two models, or pass --task or --threshold"
        )
    for column in columns * (not numbers):
        if len(distinct := set(column.known)) > MOST_FRACTIONAL_CLASSES and not _are_surely_classes(distinct):
            warnings.warn(
                f"{source.path}: the {len(distinct):,} whole numbers under {column.name!r} count as classes; "
                'if they are measurements, pass --task regress (task="regress" in Python)',
                stacklevel=2,
            )
    return "regress" if numbers else "classify"


def _are_surely_classes(values: Any) -> bool:
    return set(values) <= {-1, 0, 1} or not all(isinstance(value, Real) for value in values)
