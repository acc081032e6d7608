"""The columns of ``graphde score`` for one batch of graphs."""

from __future__ import annotations

import math
import warnings
from typing import Any

import numpy as np

from bench.own_data.folds import as_estimates, has_spread, predicted, target_of
from bench.own_data.methods import heading
from graphde.conformal.calibration import Calibration
from graphde.conformal.coverage import held_needed
from graphde.conformal.training_set import TrainingSet
from graphde.data.graphs import Graphs
from graphde.io.readers.rows import listing, quoted

Columns = dict[str, list[Any]]


class ModelColumns:
    """``rate`` flags graphs. ``late`` names the columns that come after ``reason``."""

    def __init__(self, model: Any, rate: float | None, coverage: float, *, explain: bool) -> None:
        from graphde.estimators.contract import capabilities

        self.model, self.rate, self.coverage = model, rate, coverage
        self.calibration: Calibration | None = getattr(model, "calibration_", None)
        self.training: TrainingSet | None = getattr(model, "training_set_", None)
        self.detects = "detect" in capabilities(model)
        # Only the kind of target matters where there is no training set.
        self.target = self.training.target if self.training else target_of(model, np.zeros(1))
        count = len(self.target.columns) if self.target else 0
        self.tasks = self.training.tasks if self.training else [str(task + 1) for task in range(count)]
        self.kinds = list(model.evidence_weights_) if explain else []
        classifies = bool(self.target and self.target.classes)
        self.early = [
            *("ood_score", "p_value", "is_ood"),
            *self._each_task(["predicted_class", "probability"] if classifies else ["prediction"]),
            *["evidence", *(f"z_{kind}" for kind in self.kinds)] * explain,
        ]
        regions = ["prediction_set"] if classifies else ["low", "high"]
        self.late = [
            *["error_risk"] * bool(self.target),
            *("nearest_id", "nearest_similarity"),
            *self._each_task(["error_risk"] * self._several + regions),
        ] * bool(self.training)

    @property
    def _several(self) -> bool:
        return bool(self.target and self.target.several)

    def _each_task(self, columns: list[str]) -> list[str]:
        return [heading(column, task, self._several) for task in self.tasks for column in columns]

    def __call__(self, graphs: Graphs | None) -> Columns:
        headings = [*self.early, *self.late]
        return dict(zip(headings, self._values(graphs) if graphs else [[] for _ in headings], strict=True))

    def _values(self, graphs: Graphs) -> list[list[Any]]:
        columns: list[list[Any]] = [[None] * len(graphs)] * 3
        if self.detects:
            columns[0] = np.asarray(self.model.ood_score(graphs)).tolist()
        if self.calibration is not None:
            p_values = self.calibration.p_value(columns[0])
            columns[1:] = p_values.tolist(), (p_values <= self.rate).astype(int).tolist()
        estimates = None
        if target := self.target:
            estimates = as_estimates(target, outputs := predicted(self.model, target, graphs))
            if target.classes is None:
                columns += np.reshape(outputs, (len(graphs), -1)).T.tolist()
            for classes, task in zip(target.classes or (), target.columns, strict=False):
                table = estimates[:, task]
                columns += [classes[table.argmax(axis=1)].tolist(), table.max(axis=1).tolist()]
        if self.kinds:
            z = np.array(list(self.model.explain(graphs).values()))
            terms = z + np.log(list(self.model.evidence_weights_.values()))[:, None]
            columns += [[self.kinds[best] for best in terms.argmax(axis=0)], *z.round(2).tolist()]
        return columns + (self._trust(self.training, graphs, estimates) if self.training else [])

    def _trust(self, training: TrainingSet, graphs: Graphs, estimates: Any) -> list[list[Any]]:
        spreads = self.target and has_spread(self.model)
        spread = np.reshape(self.model.spread(graphs), (len(graphs), -1)) if spreads else None
        nearest, similarity, risks, regions = training.assess(graphs, estimates, spread, self.coverage)
        columns = [[training.ids[position] for position in nearest], similarity.tolist()]
        if not self.target:
            return columns
        columns.insert(0, (risks / training.units if self._several else risks).mean(axis=1).tolist())
        for task, region in enumerate(regions):
            columns += [risks[:, task].tolist()] * self._several
            if self.target.classes is None:
                columns += [[end if math.isfinite(end) else None for end in ends.tolist()] for ends in region]
            else:
                columns.append(["|".join(map(str, self.target.classes[task][row])) for row in region])
        return columns

    def warn_if_too_few(self) -> None:
        """Of the tasks and classes whose graphs are too few for the coverage."""
        if not (self.training and self.target):
            return
        needed, scarce = held_needed(self.coverage), []
        encoded = self.target.encode(self.training.y).reshape(-1, len(self.tasks))
        for task, name in enumerate(self.tasks):
            values = encoded[self.training.held(task), task]
            if self.target.classes is None:
                scarce += [name] * (len(values) < needed)
                continue
            classes = self.target.classes[task]
            rare = classes[np.bincount(values, minlength=len(classes)) < needed].tolist()
            scarce += [f"{name}: {quoted(one)}" if self._several else one for one in rare]
        if scarce:
            effect = (
                "low and high are empty for" if self.target.classes is None else "every prediction_set holds"
            )
            cause = f"a coverage of {self.coverage:g} needs {needed:,} validated graphs of each"
            warnings.warn(f"{effect} {listing(scarce, 5)}: {cause}", stacklevel=2)
