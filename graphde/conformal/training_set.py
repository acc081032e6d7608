"""What a model keeps of its training graphs, to say how far each new prediction can be trusted."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from graphde.common.storable import storable
from graphde.conformal.coverage import intervals, prediction_sets
from graphde.conformal.neighbours import Neighbours
from graphde.conformal.risk import Risk, out_of_fold_risks, signs_of_error
from graphde.data.graphs import Graphs
from graphde.data.targets import Target

NEIGHBOURS = 5
MOST_SEARCHED = 20_000  # training graphs whose own neighbours are found, since each is compared with all
MOST_EDGES = 2_000_000  # of graphs that are kept to be drawn


class OutOfFold(NamedTuple):
    """A method's outputs for each training graph, made without it. They are NaN if it was never held out.

    Attributes:
        folds: Graphs with one number were held out together, and those with -1 never.
        target: The form of the estimates, or None if the method predicts nothing.
        estimates: Each task's probabilities side by side, or its standardised number.
        spread: The method's own uncertainty, graphs by tasks, or None.
        ood_score: None if the method has none.
        how: ``own`` if the method gave them, ``folds`` after refits, or ``held-out`` from its one fit.
    """

    folds: np.ndarray
    target: Target | None
    estimates: Any
    spread: np.ndarray | None
    ood_score: np.ndarray | None
    how: str


class Assessment(NamedTuple):
    """Of new graphs. Each task has a column of ``error_risk``, and its sets or its low and high ends."""

    nearest: np.ndarray
    nearest_similarity: np.ndarray
    error_risk: np.ndarray
    regions: list[Any]


@storable("training-set")
@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The training graphs, and what the method made of each without it: see `OutOfFold`.

    Attributes:
        graphs: The structure and node labels of graphs that are not molecules, unless they are too many.
        tasks: The name of each column of ``y``.
        nearest: The position of each graph's most similar other one, or -1.
        error_risk: Graphs by tasks: the probability of a wrong class, or the expected absolute error.
        risks: Each task's model of that.
    """

    ids: list[str]
    smiles: list[str] | None
    graphs: Graphs | None
    y: np.ndarray | None
    tasks: list[str]
    folds: np.ndarray
    target: Target | None
    estimates: Any
    ood_score: np.ndarray | None
    how: str
    neighbours: Neighbours
    nearest: np.ndarray
    nearest_similarity: np.ndarray
    error_risk: np.ndarray
    risks: list[Risk]

    def __post_init__(self) -> None:
        arrays = self.smiles, self.y, self.folds, self.estimates, self.nearest_similarity, self.error_risk
        lengths = {len(one) for one in (*arrays, self.neighbours.index.squared_norms) if one is not None}
        if lengths != {len(self.ids)} or len(self.tasks) != len(self.target.columns if self.target else ()):
            raise ValueError("the parts of a training set do not agree")

    @staticmethod
    def of(graphs: Graphs, held: OutOfFold, tasks: list[str], seed: int = 0) -> TrainingSet:
        count, rng, tasks = len(graphs), np.random.default_rng(seed), tasks if held.target else []
        plain = Graphs(
            graphs.node_ptr, graphs.edge_ptr, graphs.neighbours, graphs.x[:, :0], graphs.node_label
        )
        self = TrainingSet(
            ids=list(getattr(graphs, "ids", ()) or map(str, range(1, count + 1))),
            smiles=None if graphs.smiles is None else graphs.smiles.tolist(),
            graphs=plain if graphs.smiles is None and graphs.edge_counts.sum() <= MOST_EDGES else None,
            y=graphs.y,
            tasks=tasks,
            **{name: value for name, value in held._asdict().items() if name != "spread"},
            neighbours=Neighbours.of(graphs),
            nearest=np.full(count, -1),
            nearest_similarity=np.full(count, np.nan),
            error_risk=np.full((count, len(tasks)), np.nan),
            risks=[],
        )
        rows = np.sort(rng.permutation(count)[:MOST_SEARCHED])
        own = np.column_stack([rows, *[held.folds[rows] + 1] * len(tasks)])
        found = self.neighbours.search(graphs[rows], self._groups, NEIGHBOURS, own)
        self.nearest[rows], self.nearest_similarity[rows] = (part[:, 0, 0] for part in found)
        if not tasks:
            return self
        risks, is_held = [], held.folds[rows] >= 0
        spread = None if held.spread is None else held.spread[rows]
        for task, signs in enumerate(self._signs(held.estimates[rows], spread, *found)):
            checked = is_held & self._known[rows, task]
            errors = np.abs(self._errors(task)[rows[checked]])
            risks.append(Risk.fit(signs[checked], errors))
            self.error_risk[rows[is_held], task] = risks[task](signs[is_held])
            self.error_risk[rows[checked], task] = out_of_fold_risks(signs[checked], errors, rng)
        return replace(self, error_risk=self.error_risk * self.units, risks=risks)

    def assess(
        self, graphs: Graphs, estimates: Any, spread: np.ndarray | None, coverage: float
    ) -> Assessment:
        """From the model's ``estimates`` and ``spread`` for new graphs."""
        found = self.neighbours.search(graphs, self._groups, NEIGHBOURS)
        risks, regions = np.empty((len(graphs), len(self.tasks))), list[Any]()
        for task, signs in enumerate(self._signs(estimates, spread, *found)):
            assert self.target is not None
            risks[:, task] = self.risks[task](signs) * self.units[task]
            held, columns = self.held(task), self.target.columns[task]
            if self.target.centre is None:
                checked = self.estimates[held, columns], self._encoded[held, task]
                regions.append(prediction_sets(*checked, estimates[:, columns], coverage))
            else:
                numbers = estimates[:, task] * self.units[task] + self.target.centre[task]
                scales = {"held_scale": self.error_risk[held, task], "scale": risks[:, task]}
                regions.append(
                    intervals(self._errors(task)[held] * self.units[task], numbers, coverage, **scales)
                )
        return Assessment(found[0][:, 0, 0], found[1][:, 0, 0], risks, regions)

    def held(self, task: int) -> np.ndarray:
        """Which graphs calibrate a task."""
        return self._known[:, task] & ~np.isnan(self.error_risk[:, task])

    @property
    def units(self) -> np.ndarray:
        """What turns each task's standardised errors into those of ``y``."""
        scale = self.target.scale if self.target else None
        return np.ones(len(self.tasks)) if scale is None else scale

    @cached_property
    def _encoded(self) -> np.ndarray:
        return self.target.encode(self.y).reshape(len(self.ids), -1) if self.target else np.empty((0, 0))

    @cached_property
    def _known(self) -> np.ndarray:
        return self.target.known(self._encoded) if self.target else np.empty((len(self.ids), 0), bool)

    @cached_property
    def _groups(self) -> np.ndarray:
        """One search among all graphs, and for each task one among those whose value the model learned."""
        learned = self._known.T & ((self.folds < 0) | (self.how != "held-out"))
        return np.vstack([np.arange(len(self.ids)), np.where(learned, self.folds + 1, -1)])

    def _errors(self, task: int) -> np.ndarray:
        assert self.target is not None
        estimates, truth = self.estimates[:, self.target.columns[task]], self._encoded[:, task]
        return estimates[:, 0] - truth if self.target.classes is None else estimates.argmax(axis=1) != truth

    def _signs(
        self, estimates: Any, spread: np.ndarray | None, positions: np.ndarray, similarities: np.ndarray
    ) -> Iterator[np.ndarray]:
        for task, columns in enumerate(self.target.columns if self.target else ()):
            values = np.nan_to_num(self._encoded[positions[:, task + 1], task])
            doubt = np.ones(len(positions)) if spread is None else spread[:, task]
            yield signs_of_error(estimates[:, columns], doubt, similarities[:, task + 1], values)
