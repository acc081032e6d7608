"""Ratings: methods meet on each split, and every data set weighs the same."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from bench.evaluation.metrics import TIME
from bench.report.results.boards import Board, enters
from bench.report.results.cells import Cell
from bench.report.statistics.bradley_terry import Tournament

ANCHOR_RATING = 1000
HELD_OUT, DEVELOPMENT, ALL = GROUPS = ("held-out", "development", "all")


class Run(NamedTuple):
    cell: Cell
    score: float
    finished: bool
    seconds: float | None


@dataclass(frozen=True)
class Standing:
    """How one method did on one data set or more."""

    percent: float  # the mean of its scores that are percentages
    other: float  # and that of the rest, such as RMSE
    seconds: float
    runs: int
    unfinished: int
    data_sets: int
    developed: bool


class DataSet:
    """The boards that share a data set, as one game between each two methods."""

    def __init__(self, boards: Sequence[Board], methods: Sequence[str], anchor: str) -> None:
        splits = {board: list(_splits(board, anchor)) for board in boards}
        shares = [
            _mean([_win_shares(s, methods, b.measure.sign) for s in splits[b]]) for b in boards if splits[b]
        ]
        self.wins = np.nan_to_num(_mean(shares)) if shares else np.zeros((len(methods), len(methods)))
        runs: dict[str, dict[Board, list[Run]]] = defaultdict(lambda: defaultdict(list))
        for board in boards:
            for run in (run for split in splits[board] for run in split):
                runs[run.cell.where.method][board].append(run)
        self.standings = {method: _standing(by_board) for method, by_board in runs.items()}


def _splits(board: Board, anchor: str) -> Iterator[list[Run]]:
    """The runs on each split. One without a score takes the anchor's or, for lack of that, the worst."""
    by_seed = defaultdict(list)
    for cell in (cell for cell in board.cells if not cell.where.params):
        for record in cell.records:
            if enters(record, board.task, board.metric):
                by_seed[record.seed].append((cell, record))
    for _, entrants in sorted(by_seed.items()):
        # Runs meet only on the same graphs. A run that failed before it had any counts on the commonest.
        graphs = Counter(r.fingerprint for c, r in entrants if r.seed in c.sample(board.metric).values)
        for fingerprint in graphs:
            here = [
                (cell, cell.sample(board.metric).values.get(record.seed), record.seed)
                for cell, record in entrants
                if (record.fingerprint or graphs.most_common(1)[0][0]) == fingerprint
            ]
            scores = {c: score for c, score, _ in here if score is not None and c.role != "oracle"}
            if not scores:
                continue
            anchors = {c.where.backbone: score for c, score in scores.items() if c.where.method == anchor}
            worst = min(scores.values(), key=lambda score: board.measure.sign * score)
            stand_in = fmean(anchors.values()) if anchors else worst
            yield [
                Run(
                    cell,
                    anchors.get(cell.where.backbone, stand_in) if score is None else score,
                    score is not None,
                    cell.sample(TIME).values.get(seed),
                )
                for cell, score, seed in here
            ]


def _win_shares(split: Sequence[Run], methods: Sequence[str], sign: int) -> np.ndarray:
    """1, 0.5 or 0 for each two methods, or NaN. Where they share backbones, they meet on those alone."""
    merit = sign * np.round([run.score for run in split], 10)
    backbones = np.array([run.cell.where.backbone for run in split])
    owner = np.array([[run.cell.where.method == method for method in methods] for run in split], dtype=float)
    alike = backbones[:, None] == backbones
    share_a_backbone = owner @ (owner.T @ alike @ owner) @ owner.T > 0
    meet = (alike | ~share_a_backbone) & (owner @ owner.T == 0)
    points = (np.sign(merit[:, None] - merit) + 1) / 2
    with np.errstate(invalid="ignore"):
        return (owner.T @ (points * meet) @ owner) / (owner.T @ meet @ owner)


def _mean(values: Iterable[Any]) -> Any:
    """Of those that are not NaN, or NaN. Unlike `numpy.nanmean`, it does not warn."""
    stacked = np.array(list(values), dtype=float)
    with np.errstate(invalid="ignore"):
        return np.nansum(stacked, axis=0) / (~np.isnan(stacked)).sum(axis=0)


def _standing(by_board: dict[Board, list[Run]]) -> Standing:
    means = {board: fmean(run.score for run in runs) for board, runs in by_board.items()}
    return Standing(
        _mean(mean for board, mean in means.items() if board.measure.percent),
        _mean(mean for board, mean in means.items() if not board.measure.percent),
        _mean(_mean(run.seconds for run in runs) for runs in by_board.values()),
        sum(map(len, by_board.values())),
        sum(not run.finished for runs in by_board.values() for run in runs),
        data_sets=1,
        developed=any(runs[0].cell.developed_here for runs in by_board.values()),
    )


@dataclass(frozen=True)
class Ratings:
    """Those of one task, track and group of data sets. ``methods`` are rated; an oracle is only shown."""

    task: str
    track: str
    group: str
    methods: list[str]
    anchor: str  # the one that was asked for; it may have no runs
    cells: dict[str, Cell]  # one of each method
    data_sets: dict[str, DataSet]
    repeats_a_track: bool

    @cached_property
    def standings(self) -> dict[str, Standing]:
        found = defaultdict(list)
        for data_set in self.data_sets.values():
            for method, standing in data_set.standings.items():
                found[method].append(standing)
        return {
            method: Standing(
                float(_mean(part.percent for part in parts)),
                float(_mean(part.other for part in parts)),
                float(_mean(part.seconds for part in parts)),
                sum(part.runs for part in parts),
                sum(part.unfinished for part in parts),
                len(parts),
                any(part.developed for part in parts),
            )
            for method, parts in found.items()
        }

    @property
    def unscored(self) -> list[str]:
        """The methods that finished no run here, so that their rating is only the anchor's."""
        return [method for method, own in self.standings.items() if own.unfinished == own.runs]

    @cached_property
    def in_percent(self) -> bool:
        """Whether the means are of percentages. Errors have their own units, so count only where all are."""
        return any(not np.isnan(own.percent) for own in self.standings.values())

    def mean(self, method: str) -> float:
        return self.standings[method].percent if self.in_percent else self.standings[method].other

    @cached_property
    def base(self) -> str:
        """The method that stands at 1,000: the anchor or, if that met no other, the first that met most."""
        games = dict(
            zip(self.methods, (self._wins + self._wins.swapaxes(1, 2)).sum(axis=(0, 2)).round(6), strict=True)
        )
        return self.anchor if games.get(self.anchor) else max(games, key=games.__getitem__)

    def leads(self, over: str) -> dict[str, np.ndarray]:
        """Each method's lead over this one, and the limits of the lead's interval."""
        return dict(zip(self.methods, self._leads(self.methods.index(over)), strict=True))

    @cached_property
    def _wins(self) -> np.ndarray:
        return np.array([data_set.wins for data_set in self.data_sets.values()])

    @cached_property
    def _leads(self) -> Callable[[int], np.ndarray]:
        return cache(Tournament(self._wins).leads)


def data_set_of(board: Board) -> tuple[str, str]:
    """The name of the board's data set, and its group."""
    known = board.results.content.report
    sources = sorted({record.config.get("source", board.scenario) for record in board.records})
    name = known.data_set_of(board.scenario, *sources)
    return name, DEVELOPMENT if name in known.development else HELD_OUT


def ratings_of(boards: Sequence[Board]) -> list[Ratings]:
    """For each task, track and group in which two methods met."""
    return _ratings_of(tuple(boards))


@lru_cache(maxsize=1)  # the bootstrap takes seconds, and a report's tables, figures and page each ask
def _ratings_of(boards: tuple[Board, ...]) -> list[Ratings]:
    tables: dict[tuple[str, str], dict[tuple[str, str], list[Board]]] = defaultdict(lambda: defaultdict(list))
    for board in boards:
        has_a_table = board.track != "batch" or board.task == "detection"  # the batch serves no other task
        if has_a_table and board.results.content.report.is_rated(board.scenario, board.task):
            tables[board.task, board.track][data_set_of(board)].append(board)
    found = []
    for (task, track), places in tables.items():
        cells = {
            cell.where.method: cell for group in places.values() for board in group for cell in board.cells
        }
        results = next(iter(cells.values())).results
        methods = [name for name in results.methods if name in cells and cells[name].role != "oracle"]
        anchor = results.content.report.anchor[task]
        data_sets = {place: DataSet(group, methods, anchor) for place, group in places.items()}
        repeats = all(board.repeats_a_track for group in places.values() for board in group)
        every = Ratings(task, track, ALL, methods, anchor, cells, {}, repeats)
        for group in GROUPS:
            chosen = {
                name: one for (name, own), one in data_sets.items() if group in (own, ALL) and one.wins.any()
            }
            if chosen:
                found.append(replace(every, group=group, data_sets=chosen))
    return found


def distinct(rated: Sequence[Ratings]) -> list[Ratings]:
    """Without those that only repeat the track before theirs or, on all data sets, one group."""
    groups = Counter((ratings.task, ratings.track) for ratings in rated if ratings.group != ALL)
    return [r for r in rated if not r.repeats_a_track and (r.group != ALL or groups[r.task, r.track] > 1)]
