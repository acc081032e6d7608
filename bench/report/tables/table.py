"""A table as text, which `formats` writes in any format; and how a number stands in one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from bench.report.results.boards import Board
from bench.report.results.cells import Cell
from bench.report.results.measures import Measure
from bench.report.statistics.samples import Sample

GAP = "–"
CAPPED, DEVELOPED_HERE, FROM_GRID = "†", "‡", "§"
HIGHLIGHT = "«"


@dataclass(frozen=True)
class Entry:
    text: str
    bold: bool = False
    highlighted: bool = False  # it names a method of the user's


@dataclass
class Table:
    title: str
    header: list[str]  # a line break in a heading is kept where the format allows
    rows: list[list[Entry]]
    notes: list[str] = field(default_factory=list)
    text_columns: int = 1  # these come first and are set flush left

    def highlighting(self, flags: Iterable[bool]) -> Table:
        """With a flag for each of the first rows: whether it is of a method of the user's."""
        for row, flag in zip(self.rows, flags, strict=False):
            row[0] = replace(row[0], highlighted=flag)
        return self


def plain_table(
    title: str,
    header: list[str],
    rows: Iterable[Iterable[str]],
    notes: Sequence[str] = (),
    text_columns: int = 1,
) -> Table:
    return Table(title, header, [list(map(Entry, row)) for row in rows], list(notes), text_columns)


def legend(mark: str) -> str:
    return (
        f"Mean ± standard deviation over seeds, in percent unless noted. {mark} marks the best "
        "mean, and is no test of significance; the oracle, variants and cells with a failed run do not "
        f"compete. {GAP} is a gap. Lower is better for FPR95; -in and -out name the positive class."
    )


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def with_interval(sample: Sample, measure: Measure, sign: str = "") -> str:
    if not sample:
        return GAP
    interval = sample.interval()
    limits = ", ".join(measure.text(limit, sign) for limit in interval) if interval else "one seed"
    return f"{measure.text(sample.mean, sign)} [{limits}]"


def p_text(p: float | None) -> str:
    return GAP if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def score(board: Board | None, cell: Cell | None, metric: str) -> Entry:
    """Mean ± deviation, with all that qualifies it: missing seeds, failed runs and the marks."""
    if board is None or cell is None:
        return Entry(GAP)
    sample, measure = cell.sample(metric), board.results.measure(metric)
    remarks = [f"{count} {status}" for status, count in sorted(cell.unfinished.items())]
    if undefined := sum(metric in record.undefined for record in cell.records):
        remarks.append(f"{undefined} undefined")
    if not sample:
        return Entry(", ".join(remarks) or GAP)
    if not remarks and len(sample) < board.seeds:
        remarks.append(f"n={len(sample)}")
    text = measure.text(sample.mean)
    text += "" if sample.sd is None else f" ± {measure.text(sample.sd, like=sample.mean)}"
    text += CAPPED * cell.capped + DEVELOPED_HERE * cell.developed_here + FROM_GRID * cell.from_grid
    return Entry(text + (f" ({', '.join(remarks)})" if remarks else ""), cell in board.best.get(metric, ()))


def published(cell: Cell | None, metric: str) -> Entry:
    return Entry(str(cell.published(metric) or GAP) if cell else GAP)


def seconds(sample: Sample) -> str:
    return f"{sample.mean:.{1 if sample.mean >= 1 else 2}f}" if sample else GAP
