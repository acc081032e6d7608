"""The boards' numbers at full detail: CSV rows, and tables of intervals and paired tests."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from bench.report._boards import Board, Comparison
from bench.report._measures import NAMES
from bench.report._results import Cell, Results
from bench.report._tables import GAP, Entry, Table, board_title, p_text, row_name, with_interval

TESTS_LEGEND = (
    "Percent, with 95% Student intervals over seeds. Differences are paired by seed and tested with the "
    "two-sided t-test. The p-values carry Holm's correction within a table and yardstick, with variants as a "
    "family of their own; the intervals carry none. Five seeds show only large effects: before any "
    "correction, a difference must exceed 1.24 standard deviations of the paired differences."
)
_COLUMNS = (
    "scenario,ratio,method,backbone,params,metric,mean,sd,ci_low,ci_high,seeds,failed,declined,capped,bold,"
    "published_mean,published_sd,reference,minus_reference,p_reference,control,minus_control,p_control"
)


def csv_rows(boards: Sequence[Board]) -> Iterator[Sequence[object]]:
    """One row for each cell and metric, in percent. Gaps are empty fields."""
    yield _COLUMNS.split(",")
    for board in boards:
        tests = [board.against(board.is_reference), board.against(board.is_control)]
        for cell in board.cells:
            where = cell.where
            name = [where.scenario, where.ratio, where.method, where.backbone]
            for metric in board.metrics:
                sample, value = cell.sample(metric), cell.published(metric)
                yield [
                    *name,
                    json.dumps(where.params, sort_keys=True),
                    metric,
                    sample.mean if sample else None,
                    sample.sd,
                    *(sample.interval() or (None, None)),
                    len(sample),
                    cell.unfinished["failed"],
                    cell.unfinished["declined"],
                    int(cell.capped),
                    int(cell in board.best[metric]),
                    *((value.mean, value.sd) if value else (None, None)),
                    *(f for test in tests for f in _fields(test.get(cell), metric == board.metrics[0])),
                ]


def _fields(test: Comparison | None, is_tested: bool) -> tuple[object, ...]:
    if test is None or not is_tested or not test.difference:
        return None, None, None
    return test.other.where.method, test.difference.mean, None if test.p is None else f"{test.p:.3g}"


def tests_table(results: Results, board: Board) -> Table:
    metric = board.metrics[0]
    header = ["Method", NAMES[metric]]
    rows = [[row_name(results, cell), _interval(cell, metric)] for cell in board.cells]
    notes = []
    for name, is_yardstick in (("plain backbone", board.is_reference), ("best control", board.is_control)):
        if tests := board.against(is_yardstick):
            header += [f"Minus the\n{name}", "p"]
            for row, test in zip(rows, map(tests.get, board.cells), strict=True):
                row += [with_interval(test.difference, "+"), p_text(test.p)] if test else [GAP, GAP]
            others = dict.fromkeys(results.label(test.other.where.method) for test in tests.values())
            notes.append(f"The {name}: {', '.join(others)}, on the row's backbone and shared settings.")
    return Table(board_title([board]), header, [[Entry(text) for text in row] for row in rows], notes)


def _interval(cell: Cell, metric: str) -> str:
    remarks = "".join(f" ({count} {status})" for status, count in sorted(cell.unfinished.items()))
    return with_interval(cell.sample(metric)) + remarks
