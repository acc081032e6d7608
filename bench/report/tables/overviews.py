"""Tables that set several boards side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
from scipy.stats import rankdata

from bench.report.results.boards import Board, track_words
from bench.report.results.cells import IMPORTED, Cell, Results, params_text
from bench.report.results.measures import PERCENT, Measure
from bench.report.tables.entries import GAP, Score, published, score, seed_counts, seeds_text
from bench.report.tables.notes import caveats, declining, problems, units, what_they_saw
from bench.suites.content import Overview, Selector, Variant, printed_value
from bench.tables import Entry, Table, csv_text
from bench.tables.formulas import joined

Grid = dict[str, list[Cell]]


def overviews(results: Results, boards: Sequence[Board]) -> dict[str, Table]:
    """Those of the content that have runs."""
    layouts = results.content.report.overviews
    made = {name: overview(results, boards, layout) for name, layout in layouts.items()}
    return {name: replace(table, label=f"tab:{name}") for name, table in made.items() if table}


def overview(results: Results, boards: Sequence[Board], layout: Overview) -> Table | None:
    """A row for each method and a column for each selection; None if nothing in it was run."""
    columns = [Selector(method="", **place) for place in layout.places]
    column_boards = [_board(boards, layout.task, column) for column in columns]
    entered = {
        cell
        for board in filter(None, column_boards)
        for cell in board.peers
        if cell in board.cells or cell.where.method in layout.methods
    }
    grid = _grid(results, layout, entered)
    shown = list(dict.fromkeys(cell for cells in grid.values() for cell in cells if cell in entered))
    absent = declining(shown)
    grid = {name: cells for name, cells in grid.items() if not absent.intersection(cells)}
    if len(absent) == len(shown) or (layout.variants and not any(cell.where.params for cell in shown)):
        return None

    counts = seed_counts(shown)
    header, rows = ["Variant" if layout.variants else "Method"], [[Entry(name)] for name in grid]
    measures, empty = dict[int, Measure](), []
    for index, (heading, board) in enumerate(zip(_headings(results, layout), column_boards, strict=True)):
        cells = [row[index] for row in grid.values()]
        measure = results.measure(layout.metric, cells)
        has_published = not layout.variants and any(cell.published(measure.name) for cell in cells)
        if not (has_published or layout.quoted or entered.intersection(cells)):
            empty.append(heading.replace("\n", " at "))
            continue
        measures[index] = measure
        header += [heading, f"{heading}\npublished"] if has_published else [heading]
        best = _best(cells, measure) if layout.variants else None
        for row, cell in zip(rows, cells, strict=True):
            entry = score(board, cell, measure.name, max(counts))
            row.append(entry if best is None else replace(entry, bold=cell in best))
            if has_published:
                row.append(published(cell, measure.name))

    if layout.summary == ["rank"] and len(measures) < 2 <= len(columns):  # the one board has its own table
        return None

    grid = {name: [cells[index] for index in measures] for name, cells in grid.items()}
    rows += [[Entry(name), *map(Entry, values.split())] for name, values in layout.quoted.items()]
    for heading, summary in _summaries(layout, grid, list(measures.values())).items():
        header.append(heading)
        known = {index: value for index, value in enumerate(summary[: len(grid)]) if not np.isnan(value)}
        is_compared = layout.variants and "rank" not in heading and known
        leaders = next(iter(measures.values())).best(known) if is_compared else []
        for index, (row, value) in enumerate(zip(rows, summary, strict=True)):
            row.append(Entry(GAP if np.isnan(value) else PERCENT.text(value), index in leaders))
    saw = what_they_saw([] if layout.variants else [c for row in grid.values() for c in row], layout.metric)
    notes = [*saw, *map(layout.text, layout.notes), *units(measures.values()), *caveats(shown)]
    notes += problems(shown, [measure.name for measure in measures.values()])
    if empty:
        notes.append(f"Left out, for lack of runs: {', '.join(empty)}.")
    title = joined("", layout.text(layout.title), f"{track_words(layout.track)}, {seeds_text(counts)}")
    table = Table(title, header, rows, notes, rules=[len(grid)])
    if layout.variants and len(layout.methods) == 1:  # a mark on every row would set none apart
        return table
    return table.highlighting(cells[0].highlighted for cells in grid.values())


def overview_csv(table: Table) -> str:
    """The means as numbers, each beside its deviation. A cell with an unfinished run is empty."""
    columns: list[list[object]] = [[table.header[0], *(row[0].text for row in table.rows)]]
    for index, heading in enumerate(table.header[1:], 1):
        means, deviations = zip(*(_numbers(row[index]) for row in table.rows), strict=True)
        columns.append([heading, *means])
        if any(deviation is not None for deviation in deviations):
            columns.append([f"{heading} sd", *deviations])
    return csv_text(zip(*columns, strict=True))


def _numbers(entry: Entry) -> tuple[float | None, float | None]:
    if isinstance(entry, Score):
        sample = entry.cell.sample(entry.metric)
        return (sample.mean, sample.sd) if entry.cell.whole(entry.metric) else (None, None)
    return (None, None) if entry.text == GAP else printed_value(entry.text)


def _board(boards: Sequence[Board], task: str, column: Selector) -> Board | None:
    """A layout for debiasing shows prediction where no networks met: the two were once one task."""
    place = column.track, column.scenario, column.ratio
    here = {board.task: board for board in boards if (board.track, board.scenario, board.ratio) == place}
    if task == "debiasing" and (task not in here or here[task].repeats_a_task):
        return here.get("prediction")
    return here.get(task)


def _best(cells: Sequence[Cell], measure: Measure) -> list[Cell]:
    return measure.best({cell: cell.sample(measure.name).mean for cell in cells if cell.whole(measure.name)})


def _headings(results: Results, layout: Overview) -> list[str]:
    """The layout's own, or else what sets each column apart from the others."""
    if layout.headings:
        return list(map(layout.text, layout.headings))
    columns = [Selector(method="", **place) for place in layout.places]
    parts = (
        [column.scenario for column in columns],
        [f"ratio {column.ratio:g}" for column in columns],
        [results.backbone_name(column.backbone) for column in columns],
    )
    varied = [texts for texts in parts if len(set(texts)) > 1] or parts[:1]
    return [f"{first}\n{', '.join(filter(None, rest))}".strip() for first, *rest in zip(*varied, strict=True)]


def _grid(results: Results, layout: Overview, entered: set[Cell]) -> Grid:
    """The layout's methods and, except in an ablation, all others that have runs."""
    others = [] if layout.variants else [cell.where.method for cell in entered]
    grid = {}
    for method in sorted({*layout.methods, *others}, key=results.method_order):
        for variant in layout.variants or [Variant()]:
            cells = [results.find(Selector(method=method, params=variant.params, **p)) for p in layout.places]
            if method in layout.methods or entered.intersection(cells):
                name = max(cells, key=lambda cell: len(cell.records)).name(with_backbone=False)
                if variant.label:
                    whose = results.label(method) if layout.methods[1:] else ""
                    name = joined(", ", whose, layout.text(variant.label))
                if name in grid:
                    name = joined(" ", name, f"({params_text(variant.params)})")
                is_imported = any(IMPORTED in cell.marks for cell in cells)
                grid[joined("", name, IMPORTED if is_imported else "")] = cells
    return grid


def _summaries(layout: Overview, grid: Grid, measures: list[Measure]) -> dict[str, np.ndarray]:
    """Columns over all boards, and over those that a method was and was not developed on. A gap gives NaN."""

    def mean(cell: Cell) -> float:
        return round(cell.sample(layout.metric).mean, 10) if cell.whole(layout.metric) else np.nan

    values = np.array([list(map(mean, cells)) for cells in grid.values()])
    quoted = [
        [np.nan if v == GAP else printed_value(v)[0] for v in row.split()] for row in layout.quoted.values()
    ]
    every = np.array([*values, *quoted])
    competes = ~np.isnan(values).any(axis=1) & [all(c.competes for c in row) for row in grid.values()]
    ranks = np.full(every.shape, np.nan)
    ranks[np.flatnonzero(competes)] = rankdata(values[competes] * [-m.sign for m in measures], axis=0)
    developed = np.array(
        [any(c.developed_here for c in column) for column in zip(*grid.values(), strict=True)]
    )
    groups = {"": np.ones(len(developed), bool)}
    if 0 < developed.sum() < len(developed):
        groups |= {",\ndeveloped on": developed, ",\nthe others": ~developed}
    # Only percentages have a mean across scenarios: other units differ from one to the next.
    percentages = np.where([measure.percent for measure in measures], every, np.nan)
    kinds = {"mean": ("Mean", percentages), "rank": ("Mean rank", ranks)}
    return {
        kinds[kind][0] + suffix: np.array([fmean(row[chosen]) for row in kinds[kind][1]])
        for kind in layout.summary
        for suffix, chosen in groups.items()
    }
