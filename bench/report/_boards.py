"""Leaderboards: which cells meet on a task, who is best, and what differs significantly."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from bench.report._content import content
from bench.report._measures import DETECTION, LOWER_IS_BETTER
from bench.report._results import Cell, Results
from bench.report._statistics import ALPHA, Sample, holm

CAPABILITIES = {"detection": "detect", "debiasing": "classify", "audit": "audit"}


@dataclass(frozen=True)
class Comparison:
    """A paired test against `other`, with its p-value after Holm's correction."""

    other: Cell
    difference: Sample
    p: float | None


class Board:
    """The cells of one task, scenario and ratio. The first of `metrics` ranks them."""

    def __init__(self, task: str, metrics: tuple[str, ...], cells: list[Cell]) -> None:
        self.task, self.metrics, self.cells = task, metrics, cells
        self.scenario, self.ratio = cells[0].where.scenario, cells[0].where.ratio
        self.seeds = len({record.seed for cell in cells for record in cell.records})
        self.best = {metric: self._best(metric) for metric in metrics}

    def is_reference(self, cell: Cell) -> bool:
        stand_in = content().report["reference"].get(self.task)
        return cell.role == "reference" or cell.where.method == stand_in

    def is_control(self, cell: Cell) -> bool:
        return cell.role in ("control", "oracle")

    def contests(self) -> list[list[Cell]]:
        """The groups that compete: classifiers only on one backbone; never the oracle or a variant."""
        cells = [cell for cell in self.cells if not cell.where.params and cell.role != "oracle"]
        backbones = dict.fromkeys(cell.where.backbone for cell in cells if cell.where.backbone)
        if self.task == "detection" or not backbones:
            return [cells]
        return [[cell for cell in cells if cell.where.backbone in (name, "")] for name in backbones]

    def against(self, is_yardstick: Callable[[Cell], bool]) -> dict[Cell, Comparison]:
        """Test each cell against its yardstick. The cells that share one are one family for Holm."""
        metric = self.metrics[0]
        families = defaultdict(list)
        yardsticks = [cell for cell in self.cells if is_yardstick(cell) and cell.whole(metric)]
        for cell in self.cells:
            if not is_yardstick(cell) and cell.whole(metric) and (other := self._yardstick(cell, yardsticks)):
                # Kept apart, so that adding an ablation does not move the main rows' p-values.
                families[other, bool(cell.where.params)].append(cell)
        return {
            cell: comparison
            for (other, _), family in families.items()
            for cell, comparison in _compare(family, other, metric).items()
        }

    def _yardstick(self, cell: Cell, candidates: list[Cell]) -> Cell | None:
        """The best candidate among those that share the most settings with `cell`."""
        backbone, params = cell.where.backbone, cell.where.params
        fitting = [
            other
            for other in candidates
            if (not backbone or other.where.backbone in (backbone, ""))
            and all(name in params and params[name] == value for name, value in other.where.params.items())
        ]
        return max(fitting, key=lambda c: (len(c.where.params), c.sample(self.metrics[0]).mean), default=None)

    def _best(self, metric: str) -> set[Cell]:
        """The best of each contest and all that cannot be told from it. One seed shows nothing."""
        sign = -1 if metric in LOWER_IS_BETTER else 1
        marked: set[Cell] = set()
        beaten: set[Cell] = set()
        for contest in self.contests():
            cells = [cell for cell in contest if cell.whole(metric) and len(cell.sample(metric)) > 1]
            if len(cells) > 1:
                top = max(cells, key=lambda cell: sign * cell.sample(metric).mean)
                tests = _compare([cell for cell in cells if cell is not top], top, metric)
                marked.update(cells)
                beaten.update(cell for cell, test in tests.items() if test.p is not None and test.p < ALPHA)
        return marked - beaten


def _compare(cells: list[Cell], other: Cell, metric: str) -> dict[Cell, Comparison]:
    differences = [cell.sample(metric).minus(other.sample(metric)) for cell in cells]
    adjusted = holm([difference.p_value() for difference in differences])
    return {c: Comparison(other, d, p) for c, d, p in zip(cells, differences, adjusted, strict=True)}


def boards_of(results: Results) -> list[Board]:
    """Every board that has a score, and as many more as it takes to show every unfinished run."""
    places = defaultdict(list)
    for cell in results.cells:
        places[cell.where.scenario, cell.where.ratio].append(cell)
    boards = [board for cells in places.values() for board in _boards_at(cells)]
    return sorted(boards, key=lambda board: list(CAPABILITIES).index(board.task))


def _boards_at(cells: list[Cell]) -> list[Board]:
    own = next((record.metric for cell in cells for record in cell.records if record.metric), "accuracy")
    metrics = {"detection": DETECTION, "debiasing": (own,), "audit": ("audit_auroc",)}
    members: dict[str, list[Cell]] = {task: [] for task in CAPABILITIES}
    for task, capability in CAPABILITIES.items():
        if any(cell.sample(metrics[task][0]) for cell in cells):
            members[task] = [cell for cell in cells if _enters(cell, capability, metrics[task][0])]
    shown = {cell for group in members.values() for cell in group}
    for cell in cells:
        if cell not in shown:
            members[_home(cell, metrics)].append(cell)
    return [
        Board(task, metrics[task], sorted(group, key=cells.index)) for task, group in members.items() if group
    ]


def _enters(cell: Cell, capability: str, metric: str) -> bool:
    if capability == "audit" and cell.role == "oracle":  # it trains on no outlier, so has none to find
        return False
    return any(
        metric in record.metrics
        or metric in record.undefined
        or (record.status != "ok" and capability in record.capabilities)
        for record in cell.records
    )


def _home(cell: Cell, metrics: dict[str, tuple[str, ...]]) -> str:
    """Where to show a cell that no board with scores has room for."""
    entered = [
        task for task, capability in CAPABILITIES.items() if _enters(cell, capability, metrics[task][0])
    ]
    able = [task for task, capability in CAPABILITIES.items() if capability in cell.records[0].capabilities]
    return [*entered, *able, "detection"][0]
