"""The page of ``fit``, ``score`` and ``drift``: a model's quality, and how a new file looks to it."""

from __future__ import annotations

from os import PathLike
from typing import Any

import numpy as np

from baselines.controls.forest import Forest
from bench.own_data.auditing import shown
from bench.own_data.methods import heading
from bench.own_data.pages import charts
from bench.own_data.pages.pictures import Structure, Surroundings, picture, structure_at
from bench.own_data.pages.quality import MOST_FOREST_LABELS, forest_estimates, qualities, quality_charts
from bench.own_data.pages.rendering import Card, Side, likeness, percent, write_page
from bench.own_data.pages.sample import BINS, KEPT, Entry, Sample
from bench.own_data.scoring import DRIFT_LEVEL, Scored, Scorer
from graphde.conformal.training_set import TrainingSet
from graphde.data.graphs import Graphs
from graphde.data.packing import pack, pack_raw
from graphde.io.readers.reading import source_of
from graphde.io.readers.rows import Source

MOST_TASKS_ON_A_CARD = 12


def report(
    model: Any,
    out: str | PathLike[str],
    new: Any = None,
    *,
    graphs: Any = None,
    jobs: int = 1,
    **options: Any,
) -> None:
    """Write the page of ``graphde fit --report``, or with a ``new`` file or ``DataFrame`` that of ``score``.

    Parameters:
        model: From `fit`. It keeps the forest's predictions, so that only its first page waits for them.
        graphs: Those that it was fitted on. Without them the forest sees no features of plain graphs.
        options: ``false_alarm``, ``coverage`` and ``fdr`` as for `score`, and options of `graphde.read`.
    """
    page = ModelPage(model, graphs=None if graphs is None else pack(graphs))
    if new is None:
        return page.write(out)
    rate, limits = (
        options.pop("false_alarm", None),
        {name: options.pop(name, None) for name in ("coverage", "fdr")},
    )
    scorer = Scorer(model, rate, **limits)
    source = source_of(new, **options | scorer.reading)
    for scored in scorer.stream(source, jobs, graphs=True):
        page.add(scored)
    page.write(out, source, scorer)


class ModelPage:
    """Takes the batches of a scored file, if there is one, and then writes the page."""

    def __init__(
        self, model: Any, name: str = "", graphs: Graphs | None = None, of_drift: bool = False
    ) -> None:
        if getattr(model, "training_set_", None) is None:
            raise ValueError(
                f"a report needs the training graphs, which {name or 'the model'} lacks: fit it again"
            )
        self.model, self.name, self.graphs, self.sample = model, name, graphs, Sample()
        self.training: TrainingSet = model.training_set_
        self.of_drift = of_drift
        self.molecules = self.training.smiles is not None
        self.drawable = self.molecules or self.training.graphs is not None

    def add(self, scored: Scored) -> None:
        self.sample.add(scored)

    def write(
        self, out: str | PathLike[str], source: Source | None = None, scorer: Scorer | None = None
    ) -> None:
        training, sample, everyone = self.training, self.sample, np.arange(len(self.training.ids))
        if self.needs_forest:
            self.model.forest_estimates_ = forest_estimates(training, self.graphs or self._graphs(everyone))
        tasks = qualities(training, getattr(self.model, "forest_estimates_", None)) if training.target else []
        drawn = quality_charts(training, tasks) if tasks else {}
        drawn["similarities"] = charts.similarities(
            np.histogram(training.nearest_similarity, BINS)[0], sample.similarities
        )
        if self.drawable:
            rows, mapped = (
                np.random.default_rng(0).permutation(everyone)[: KEPT["mapped"]],
                sample.lists["mapped"],
            )
            new = self._bare(Graphs.concatenate([entry.graph for entry in mapped])) if mapped else None
            flagged = np.array([bool(entry.cells["is_ood"]) for entry in mapped], bool)
            drawn["map"] = charts.chemical_map(self._graphs(rows), new, flagged)
        seen = Surroundings(filter(None, map(self._structure, everyone.tolist())))
        if scorer:
            unfamiliar = [entry for entry in sample.lists["unfamiliar"] if entry.cells["is_ood"] != 0]
            lists = {"unfamiliar": unfamiliar, "risky": sample.lists["risky"] * (not self.of_drift)}
            cards = {name: [self._new_card(entry, seen) for entry in each] for name, each in lists.items()}
        else:
            rows = np.argsort(training.nearest_similarity, kind="stable")[:6]
            cards = {"isolated": [self._training_card(row, seen) for row in rows]}
        drift = scorer.drift() if scorer else None
        write_page(
            "model",
            out,
            self.molecules,
            name=self.name,
            is_forest=isinstance(self.model, Forest),
            training=training,
            numbers=bool(training.target and not training.target.classes),
            tasks=tasks,
            forest_limit=MOST_FOREST_LABELS,
            charts=drawn,
            cards=cards,
            file=source and source.path.name,
            of_drift=self.of_drift,
            scorer=scorer,
            sample=sample,
            mapped=KEPT["mapped"],
            drift=drift,
            drifted=bool(drift and drift.p_value <= DRIFT_LEVEL),
        )

    @property
    def needs_forest(self) -> bool:
        is_known = hasattr(self.model, "forest_estimates_") or isinstance(self.model, Forest)
        return bool(self.training.target and (self.graphs or self.drawable)) and not is_known

    def _graphs(self, rows: np.ndarray) -> Graphs:
        if self.training.smiles is None:
            assert self.training.graphs is not None
            return self.training.graphs[rows]
        from graphde.data.molecules import smiles_graph

        return pack_raw((smiles_graph(self.training.smiles[row]) for row in rows), one_direction=True)

    def _bare(self, graph: Graphs) -> Graphs:
        """A new graph, as the model keeps its training graphs."""
        smiles = graph.smiles if self.molecules else None
        return graph.replace(**dict.fromkeys(graph.fields("edge")), smiles=smiles)

    def _structure(self, row: int) -> Structure | None:
        if self.training.smiles is not None:
            return self.training.smiles[row]
        return self.training.graphs and structure_at(self.training.graphs, row)

    def _new_card(self, entry: Entry, seen: Surroundings) -> Card:
        training, cells, structure = self.training, entry.cells, structure_at(self._bare(entry.graph), 0)
        facts, several = [], bool(training.target and training.target.several)
        for task in training.tasks[:MOST_TASKS_ON_A_CARD]:
            names = "prediction", "low", "high", "predicted_class", "prediction_set", "error_risk"
            number, low, high, best, plausible, risk = (
                cells.get(heading(name, task, several)) for name in names
            )
            if number is not None:
                fact = shown(number, 3) + f" (likely {shown(low, 3)} to {shown(high, 3)})" * (low is not None)
            else:
                fact = str(best) if risk is None else f"{best} ({percent(risk)} risk of error)"
                fact += ", too close to call" * (plausible != str(best))
            facts.append(f"{task}: {fact}" if several else f"Predicted {task}: {fact}")
        marks = seen.marks(structure) if self.drawable else None
        # Ids may repeat, so the neighbour is looked up again.
        (nearest,), _ = training.neighbours.nearest(entry.graph)
        subject = Side(entry.id, picture(structure, marks), facts)
        return self._card(subject, structure, nearest, cells["nearest_similarity"])

    def _training_card(self, row: int, seen: Surroundings) -> Card:
        training, structure = self.training, self._structure(row)
        drawing = picture(structure, seen.marks(structure, is_counted=True)) if structure else None
        subject = Side(training.ids[row], drawing, self._labels(row))
        return self._card(subject, structure, training.nearest[row], training.nearest_similarity[row])

    def _card(self, subject: Side, structure: Any, nearest: int, similarity: float) -> Card:
        other = self._structure(nearest)
        drawing, facts = picture(other, like=structure) if other else None, self._labels(nearest)
        return subject, Side(
            self.training.ids[nearest], drawing, [*facts, likeness(similarity, structure, other)]
        )

    def _labels(self, row: int) -> list[str]:
        values = [] if self.training.y is None else self.training.y[row : row + 1].ravel().tolist()
        pairs = zip(self.training.tasks[:MOST_TASKS_ON_A_CARD], values, strict=False)
        return [f"{task}: {shown(value)}" for task, value in pairs if value is not None and value == value]
