"""Tables that set several boards side by side, as the paper's two do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from bench.report._boards import Board
from bench.report._content import content
from bench.report._notes import caveats, problems
from bench.report._results import Results, Selector, expand
from bench.report._tables import Entry, Table, published, row_name, score


def overview(results: Results, boards: Sequence[Board], layout: Mapping[str, Any]) -> Table | None:
    """A row for each method and a column for each selection; None if nothing in it was run."""
    metric, columns = layout["metric"], expand(layout["columns"])
    by_place = {(board.scenario, board.ratio): board for board in boards if board.task == layout["task"]}
    column_boards = [by_place.get((column["scenario"], column["ratio"])) for column in columns]
    entered = {cell for board in column_boards if board for cell in board.cells}
    grid = {}
    for method in [*layout["methods"], *results.guests()]:
        cells = [results.find(Selector(method=method, **column)) for column in columns]
        if method in layout["methods"] or entered.intersection(cells):
            grid[method] = cells
    shown = list(dict.fromkeys(cell for cells in grid.values() for cell in cells if cell in entered))
    if not shown:
        return None

    header = ["Method"]
    named = [max(cells, key=lambda cell: len(cell.records)) for cells in grid.values()]
    rows = [[Entry(row_name(results, cell, with_backbone=False))] for cell in named]
    for index, (column, board) in enumerate(zip(columns, column_boards, strict=True)):
        cells = [row[index] for row in grid.values()]
        by_backbone = isinstance(layout["columns"].get("backbone"), list)
        heading = content().backbone_name(column["backbone"]) if by_backbone else column["scenario"]
        has_published = any(cell.published(metric) for cell in cells)
        header += [heading, f"{heading}\npublished"] if has_published else [heading]
        for row, cell in zip(rows, cells, strict=True):
            row += [score(board, cell, metric), *[published(cell, metric)] * has_published]
    seeds = max(board.seeds for board in column_boards if board)
    notes = caveats(shown) + problems(results, shown, [metric])
    return Table(f"{layout['title']}, {seeds} seed{'s' * (seeds > 1)}", header, rows, notes)
