"""Lays boards out as tables of text, which `_formats` then writes in any format."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from bench.report._boards import Board
from bench.report._content import content
from bench.report._measures import NAMES, TIME
from bench.report._notes import CAPPED, TUNED, caveats, problems
from bench.report._results import Cell, Results, params_order, params_text
from bench.report._statistics import Sample

GAP = "–"


@dataclass(frozen=True)
class Entry:
    text: str
    bold: bool = False


@dataclass
class Table:
    title: str
    header: list[str]  # a line break in a heading is kept where the format allows
    rows: list[list[Entry]]
    notes: list[str] = field(default_factory=list)
    text_columns: int = 1  # these come first and are set flush left


def legend(mark: str) -> str:
    return (
        f"Percent, mean ± standard deviation over seeds. {mark} marks the best, and all that a paired t-test "
        "with Holm's correction cannot tell from it at the 5% level; the oracle, variants and cells with one "
        f"seed or a failed run do not compete. {GAP} is a gap. Lower is better for FPR95; -in and -out name "
        "the positive class."
    )


def number(value: float, sign: str = "") -> str:
    return f"{round(value, 1) + 0.0:{sign}.1f}"  # adding zero turns -0.0 into 0.0


def with_interval(sample: Sample, sign: str = "") -> str:
    if not sample:
        return GAP
    interval = sample.interval()
    limits = ", ".join(number(limit, sign) for limit in interval) if interval else "one seed"
    return f"{number(sample.mean, sign)} [{limits}]"


def p_text(p: float | None) -> str:
    return GAP if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def score(board: Board | None, cell: Cell | None, metric: str) -> Entry:
    """Mean ± deviation, with all that qualifies it: missing seeds, failed runs and the work cap."""
    if board is None or cell is None:
        return Entry(GAP)
    sample = cell.sample(metric)
    remarks = [f"{count} {status}" for status, count in sorted(cell.unfinished.items())]
    if undefined := sum(metric in record.undefined for record in cell.records):
        remarks.append(f"{undefined} undefined")
    if not sample:
        return Entry(", ".join(remarks) or GAP)
    if not remarks and len(sample) < board.seeds:
        remarks.append(f"n={len(sample)}")
    text = number(sample.mean) + ("" if sample.sd is None else f" ± {number(sample.sd)}")
    text += CAPPED * cell.capped + TUNED * cell.tuned + (f" ({', '.join(remarks)})" if remarks else "")
    return Entry(text, cell in board.best[metric])


def published(cell: Cell | None, metric: str) -> Entry:
    return Entry(str(cell.published(metric) or GAP) if cell else GAP)


def seconds(cell: Cell) -> str:
    sample = cell.sample(TIME)
    return f"{sample.mean:.{1 if sample.mean >= 1 else 2}f}" if sample else GAP


def row_name(results: Results, cell: Cell, with_backbone: bool = True) -> str:
    where = cell.where
    name = results.label(where.method)
    if with_backbone and where.backbone:
        name += f", {content().backbone_name(where.backbone)}"
    if where.params:
        name += f" ({params_text(where.params)})"
    return name + (" [control]" if cell.role == "control" else "")


def board_title(boards: Sequence[Board]) -> str:
    first, seeds = boards[0], max(board.seeds for board in boards)
    parts = [f"{first.task.capitalize()} on {first.scenario}"]
    if len(boards) == 1:
        parts.append(f"biased ratio {first.ratio:g}")
    else:
        parts[0] += f": {NAMES[first.metrics[0]]} by biased ratio"
    return ", ".join([*parts, f"{seeds} seed{'s' * (seeds > 1)}"])


def board_notes(results: Results, boards: Sequence[Board], cells: Sequence[Cell]) -> list[str]:
    notes = caveats(cells)
    if boards[0].task == "audit":
        notes.append("Audit AUROC is how well a method finds its own training outliers. Chance is 50.")
    elif not any(boards[0].is_control(cell) for cell in cells):
        notes.append("No control was run here, so these scores have no yardstick.")
    return notes + problems(results, cells, boards[0].metrics)


def leaderboard_tables(results: Results, boards: Sequence[Board]) -> list[Table]:
    """A table for each detection board; tasks with one metric get one a scenario, a column a ratio."""
    groups = defaultdict(list)
    for board in boards:
        groups[board.task, board.scenario, board.ratio if len(board.metrics) > 1 else None].append(board)
    tables = []
    for group in groups.values():
        plain = {board: [cell for cell in board.cells if not cell.where.params] for board in group}
        variants = {board: _variants_and_their_peers(board) for board in group}
        for members, suffix in ((plain, ""), (variants, " (variants)")):
            if any(members.values()):
                tables.append(_table(results, {b: cells for b, cells in members.items() if cells}, suffix))
    return tables


def _variants_and_their_peers(board: Board) -> list[Cell]:
    varied = [cell.where for cell in board.cells if cell.where.params]
    methods, backbones = {where.method for where in varied}, {where.backbone for where in varied} | {""}

    def is_peer(cell: Cell) -> bool:
        yardstick = board.is_control(cell) or board.is_reference(cell)
        return (yardstick or cell.where.method in methods) and cell.where.backbone in backbones

    return [cell for cell in board.cells if varied and (cell.where.params or is_peer(cell))]


def _table(results: Results, members: dict[Board, list[Cell]], suffix: str) -> Table:
    boards, cells = list(members), [cell for group in members.values() for cell in group]
    rows: dict[str, dict[Board, Cell]] = defaultdict(dict)
    for board, cell in sorted(_pairs(members), key=lambda pair: _row_order(*pair)):
        rows[row_name(results, cell)][board] = cell

    columns: list[tuple[str, list[Entry]]] = []
    for board in boards:
        here = [row.get(board) for row in rows.values()]
        known = [m for m in board.metrics if not suffix and any(c.published(m) for c in members[board])]
        for metric in known if board.metrics[0] in known else board.metrics:
            heading = NAMES[metric] if len(boards) == 1 else f"Ratio {board.ratio:g}"
            columns.append((heading, [score(board, cell, metric) for cell in here]))
            if metric in known:
                columns.append((f"{heading}\npublished", [published(cell, metric) for cell in here]))
    if len(boards) == 1:
        columns.append((NAMES[TIME], [Entry(seconds(row[boards[0]])) for row in rows.values()]))

    body = [[Entry(name), *(entries[index] for _, entries in columns)] for index, name in enumerate(rows)]
    header = ["Method", *(heading for heading, _ in columns)]
    return Table(board_title(boards) + suffix, header, body, board_notes(results, boards, cells))


def _pairs(members: dict[Board, list[Cell]]) -> list[tuple[Board, Cell]]:
    return [(board, cell) for board, cells in members.items() for cell in cells]


def _row_order(board: Board, cell: Cell) -> tuple[object, ...]:
    """Detectors by score; classifiers by backbone, in a fixed order, since their rows span ratios."""
    where, names, sample = cell.where, content(), cell.sample(board.metrics[0])
    if board.task == "detection":
        return (-sample.mean if sample else 1,)
    method = cell.role == "oracle", names.method_order(where.method)
    return names.backbone_order(where.backbone), params_order(where.params), method
