"""Records grouped into cells: the runs of one track that differ only in their seed."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from operator import attrgetter
from typing import TypeVar

from bench.catalogue import EDITION, is_held_out
from bench.records.record import PAPER, TOLD_THE_ANSWERS, TRACKS, Record
from bench.records.results import differences, in_track
from bench.report.content import built_in_content
from bench.report.results.measures import Measure, measures_of
from bench.report.results.quantities import QUANTITIES
from bench.report.statistics.samples import Sample
from bench.suites.content import OWN_METRIC, Content, Published, Selector

_TRACKS = (*TRACKS, PAPER)
_PLACE = attrgetter("scenario", "ratio", "method", "track")
CAPPED, DEVELOPED_HERE, FROM_GRID, IMPORTED, CORRUPTIONS = "†", "‡", "§", "¶", "◊"

K = TypeVar("K")
V = TypeVar("V")


def grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    """The values of each key, with the keys in the order in which they first come."""
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)


def params_text(params: Mapping[str, object]) -> str:
    return ", ".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value, sort_keys=True)}"
        for key, value in sorted(params.items())
    )


def params_order(params: Mapping[str, object]) -> list[tuple[str, float, str]]:
    """Sort key that puts numbers in their order, whatever the other values are."""
    return [(key, v if isinstance(v, int | float) else 0, repr(v)) for key, v in sorted(params.items())]


def name_order(name: str, listed: Iterable[str]) -> tuple[int, str]:
    """Sort key: the listed names in their order, then the others, with pair-2 before pair-10."""
    names = list(listed)
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)
    return names.index(name) if name in names else len(names), f"{padded} {name}"


def setting(record: Record, name: str) -> object:
    """The value that a method's parameter had in a run, whether or not a sweep set it."""
    return record.params.get(name, record.config.method.get(name))


class Cell:
    """The newest run of a place in a leaderboard, and the runs like it. It has none where nothing was run."""

    def __init__(self, results: Results, where: Selector, records: Iterable[Record] = ()) -> None:
        self.results, self.where = results, where
        self.records: list[Record] = []
        self.unlike: dict[int, list[str]] = {}  # the seeds that are left out, and what differs in each
        for record in sorted(
            records, key=lambda r: (_TRACKS.index(r.track), r.finished, r.seed), reverse=True
        ):
            unlike = {name for other in self.records for name in differences(record, other)}
            if unlike := unlike | {"track" for other in self.records if other.track != record.track}:
                self.unlike[record.seed] = sorted(unlike)
            else:
                self.records.append(record)
        self.records.sort(key=lambda record: record.seed)
        self.role = self.records[0].role if self.records else None
        self.competes = self.role not in TOLD_THE_ANSWERS
        self._tag = " [control]" if self.role == "control" else ""
        developed_on = results.content.report.developed_on.get(where.method, ())
        self.developed_here = bool(self.records) and where.scenario in developed_on
        qualified = {
            CAPPED: any(record.details.get("capped") for record in self.records),
            DEVELOPED_HERE: self.developed_here,
            FROM_GRID: any("chosen" in record.details for record in self.records),
            IMPORTED: any(record.imported for record in self.records),
            CORRUPTIONS: any(r.synthetic and r.details.get("trains_on_corruptions") for r in self.records),
        }
        self.marks = "".join(mark for mark, applies in qualified.items() if applies)
        self.unfinished = Counter(record.status for record in self.records if record.status != "ok")
        self.declined = 0 < self.unfinished["declined"] == len(self.records)
        self._samples: dict[str, Sample] = {}

    @cached_property
    def network(self) -> str:
        """Equal for cells on one backbone of one size, and empty without a backbone."""
        if not (self.where.backbone and self.records):
            return ""
        return repr([self.where.backbone, *(setting(self.records[0], name) for name in ("width", "depth"))])

    @property
    def highlighted(self) -> bool:
        return self.where.method in self.results.highlighted

    @property
    def label(self) -> str:
        """That of its method, with the tag of a control."""
        return self.results.label(self.where.method) + self._tag

    def name(self, with_backbone: bool = True) -> str:
        where = self.where
        name = self.results.label(where.method)
        if with_backbone and where.backbone:
            name += f", {self.results.backbone_name(where.backbone)}"
        if where.params:
            name += f" ({params_text(where.params)})"
        return name + self._tag

    def sample(self, metric: str) -> Sample:
        if metric not in self._samples:
            measure = self.results.measure(metric, [self])
            values = {record.seed: measure.of(record) for record in self.records}
            self._samples[metric] = Sample({seed: v for seed, v in values.items() if v is not None})
        return self._samples[metric]

    def whole(self, metric: str) -> bool:
        """Whether every run gave the metric. The mean of the survivors alone may flatter a method."""
        return 0 < len(self.sample(metric)) == len(self.records)

    def published(self, metric: str) -> Published | None:
        return self._published.get(metric)

    @cached_property
    def _published(self) -> dict[str, Published]:
        values = [] if self.where.params else reversed(self.results.published)
        return {value.metric: value for value in values if _same_place(value.where, self.where)}


def _selector(record: Record, track: str) -> Selector:
    return Selector(
        record.scenario, float(record.ratio), record.method, record.backbone, record.params, track
    )


def _same_place(one: Selector, other: Selector) -> bool:
    """An empty backbone stands for any, and the parameters are not compared."""
    same_backbone = one.backbone == other.backbone or "" in (one.backbone, other.backbone)
    return _PLACE(one) == _PLACE(other) and same_backbone


class Results:
    """All cells of some records, in an order that does not depend on the records' own."""

    def __init__(self, records: Iterable[Record], content: Content) -> None:
        self.records, self.content = list(records), content
        self.measures = {measure.name: measure for measure in QUANTITIES} | measures_of(self.records)
        self.published = [value for rows in content.report.published for value in rows.numbers()]
        rows = grouped(((r.row, track), r) for track in _TRACKS for r in in_track(self.records, track))
        cells = [Cell(self, _selector(own[0], track), own) for (_, track), own in rows.items()]
        self.cells = sorted(cells, key=self._cell_order)
        self._by_place = grouped((_PLACE(cell.where), cell) for cell in self.cells)
        self.tracks = [track for track in _TRACKS if any(record.track == track for record in self.records)]
        labels = {record.method: record.label or record.method for record in self.records}
        uses = Counter(labels.values())
        self._labels = {
            name: text if uses[text] == 1 else f"{text} ({name})" for name, text in labels.items()
        }
        self.methods = sorted(labels, key=self.method_order)
        self.unlisted_methods = [name for name in self.methods if name not in content.report.methods]
        # The user's own methods, where there are built-in ones to set them apart from.
        own = [name for name in self.methods if name not in built_in_content().report.methods]
        self.highlighted = own if len(own) < len(self.methods) else []

    @cached_property
    def edition(self) -> int | None:
        """That of the leaderboard, if any run is on a data set that it holds out."""
        return EDITION if any(is_held_out(r.config.source or r.scenario) for r in self.records) else None

    def find(self, wanted: Selector) -> Cell:
        """The cell that `wanted` names. A swept value that equals the suite's own finds the plain run."""
        found = [
            cell
            for cell in self._by_place.get(_PLACE(wanted), ())
            if _same_place(cell.where, wanted)
            and cell.where.params.keys() <= wanted.params.keys()
            and all(setting(cell.records[0], name) == value for name, value in wanted.params.items())
        ]
        return max(found, key=lambda cell: len(cell.where.params)) if found else Cell(self, wanted)

    def measure(self, metric: str, cells: Iterable[Cell] = ()) -> Measure:
        """The measure of this name. ``OWN_METRIC`` gives that of the scenario which ``cells`` ran on."""
        if metric == OWN_METRIC:
            metric = next((r.metric for cell in cells for r in cell.records if r.metric), "accuracy")
        return self.measures.get(metric) or Measure(metric, metric)

    def label(self, method: str) -> str:
        label = self._labels.get(method, method)
        # In a user's paper, "ours" would read as theirs.
        return label.removesuffix(" (ours)") if self.highlighted and method not in self.highlighted else label

    def scenario_name(self, scenario: str) -> str:
        return self.content.report.scenarios.get(scenario, scenario)

    def backbone_name(self, backbone: str) -> str:
        return self.content.report.backbones.get(backbone, backbone)

    def method_order(self, method: str) -> tuple[int, str]:
        return name_order(method, self.content.report.methods)

    def backbone_order(self, backbone: str) -> tuple[int, str]:
        return name_order(backbone, self.content.report.backbones)

    def _cell_order(self, cell: Cell) -> tuple[object, ...]:
        where = cell.where
        board = _TRACKS.index(where.track), name_order(where.scenario, self.content.report.scenarios)
        row = params_order(where.params), self.backbone_order(where.backbone), self.method_order(where.method)
        return board, where.ratio, row
