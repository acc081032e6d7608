"""What each scenario can show: whether counting solves it, and whether its outliers do harm."""

from __future__ import annotations

from collections.abc import Sequence

from bench.report._boards import Board
from bench.report._content import content
from bench.report._results import Cell, Results
from bench.report._statistics import Sample
from bench.report._tables import GAP, Entry, Table, number, with_interval

HEADER = ["Scenario", "Grade", "Best control", "Its AUROC", "Size AUROC", "Headroom", "At ratio"]


def grades(results: Results, boards: Sequence[Board]) -> Table | None:
    """A row for each scenario that has a control, at its highest ratio."""
    rules, rows = content().report["grades"], []
    for scenario in dict.fromkeys(cell.where.scenario for cell in results.cells):
        ratio = max(board.ratio for board in boards if board.scenario == scenario)
        here = {board.task: board for board in boards if (board.scenario, board.ratio) == (scenario, ratio)}
        cells = _plain(here.get("detection"))
        controls = [cell for cell in cells if cell.role == "control"]
        best = max(controls, key=lambda cell: cell.sample("auroc").mean, default=None)
        size = next((c.sample("auroc").mean for c in cells if c.where.method == rules["size_control"]), None)
        room = headroom(here.get("debiasing"))
        if not best and not room:
            continue
        verdicts = []
        if size is not None and scenario in rules["matched"]:
            low, high = rules["size_range"]
            verdicts.append("sizes match" if low <= size <= high else "FAILS: sizes differ")
        if best:
            is_solved = best.sample("auroc").mean >= rules["solved_from"]
            verdicts.append("counting solves it" if is_solved else "counting does not solve it")
        if room and ratio:
            verdicts.append(f"outliers do {'harm' if room.mean >= rules['headroom'] else 'little harm'}")
        texts = [
            scenario,
            "; ".join(verdicts),
            results.label(best.where.method) if best else GAP,
            number(best.sample("auroc").mean) if best else GAP,
            GAP if size is None else number(size),
            with_interval(room, "+"),
            f"{ratio:g}",
        ]
        rows.append(list(map(Entry, texts)))
    notes = [
        f"Counting solves a scenario if a control reaches an AUROC of {rules['solved_from']}. Sizes match if "
        f"the size control is within {' to '.join(map(str, rules['size_range']))}; only matched scenarios "
        "are graded on that.",
        "Headroom is the oracle minus the plain backbone in the scenario's metric, with its 95% interval. "
        f"Outliers do harm if its mean is {rules['headroom']} points or more.",
    ]
    return Table("Grades of the scenarios", HEADER, rows, notes, text_columns=3) if rows else None


def headroom(board: Board | None) -> Sample:
    """The oracle minus the plain backbone, seed by seed; empty unless both ran on one backbone."""
    cells = _plain(board)
    for oracle in (cell for cell in cells if cell.role == "oracle"):
        for plain in (cell for cell in cells if cell.role == "reference"):
            if board and plain.where.backbone == oracle.where.backbone:
                return oracle.sample(board.metrics[0]).minus(plain.sample(board.metrics[0]))
    return Sample({})


def _plain(board: Board | None) -> list[Cell]:
    return [c for c in board.cells if not c.where.params and c.whole(board.metrics[0])] if board else []
