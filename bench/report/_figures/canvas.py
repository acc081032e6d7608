"""What all figures share: size, type, legends, gaps, and files that are the same bytes every time."""

from __future__ import annotations

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench.report._content import content
from bench.report._formats import one_line
from bench.report._notes import caveats
from bench.report._results import Cell, Results, Selector

COLUMN, PAGE = 3.3, 6.75  # inches
MOST_GUESTS = 4  # more lines or panels than this would be illegible
_STYLE = {
    "font.family": "DejaVu Sans",  # ships with matplotlib, so every machine has it
    "font.size": 7,
    "axes.titlesize": 7.5,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "grid.color": "#E4E4E4",
    "grid.linewidth": 0.5,
    "hatch.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.8,
    "lines.markeredgewidth": 0.8,
    "legend.frameon": False,
    "legend.handlelength": 2.6,
    "legend.columnspacing": 1.2,
    "pdf.fonttype": 42,  # TrueType: publishers refuse Type 3 fonts
    "savefig.dpi": 300,
    "text.parse_math": False,  # a name with dollar signs is not a formula
}


@contextmanager
def paper_style() -> Iterator[None]:
    """Our settings over matplotlib's defaults, whatever the user's own are."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


class PaperFigure(Figure):
    """Keeps the style when it is saved later, since fonts are only chosen then."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with paper_style():
            super().savefig(*args, **kwargs)

    def encoded(self, kind: str) -> bytes:
        buffer = io.BytesIO()
        undated = {"CreationDate": None, "Creator": None, "Producer": None}
        self.savefig(buffer, format=kind, metadata=undated if kind == "pdf" else {"Software": None})
        return buffer.getvalue()


@dataclass(frozen=True)
class Drawing:
    figure: PaperFigure
    caption: str
    has_data: bool


def panels(rows: int, columns: int, height: float, wide: bool = False) -> tuple[PaperFigure, Any]:
    width = PAGE if wide or columns > 2 else COLUMN
    figure = PaperFigure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def short(text: str, width: int = 36) -> str:
    text = one_line(text)
    return text if len(text) <= width else text[: width - 1] + "…"


def panel_title(layout: Mapping[str, Any], panel: Mapping[str, Any]) -> str:
    title = content().scenario_name(panel["scenario"])
    return f"{title}, ratio {panel['ratio']:g}" if isinstance(layout["panels"].get("ratio"), list) else title


def series_of(
    results: Results, layout: Mapping[str, Any], has_runs: Callable[[str], bool]
) -> tuple[list[dict[str, Any]], list[str]]:
    """The figure's own series, then the unlisted methods that have runs for it; and a note on any cut."""
    guests = [method for method in results.guests() if has_runs(method)]
    cut = ", ".join(map(results.label, guests[MOST_GUESTS:]))
    series = [*layout["series"], *({"method": method} for method in guests[:MOST_GUESTS])]
    return series, [f"Left out for lack of room: {cut}."] * bool(cut)


def cell_of(results: Results, panel: Mapping[str, Any], series: Mapping[str, Any]) -> Cell:
    return results.find(Selector(method=series["method"], params=series.get("params", {}), **panel))


def mark_gap(axes: Axes, cells: Sequence[Cell]) -> None:
    """Say in an empty panel why it is empty."""
    if any(cell.unfinished for cell in cells):
        why = "runs failed or declined"
    else:
        why = "not in the records" if any(cell.records for cell in cells) else "not run"
    axes.text(0.5, 0.5, textwrap.fill(why, 14), transform=axes.transAxes, ha="center", va="center", c="0.35")
    axes.set(xticks=[], yticks=[])


def seeds_text(counts: Sequence[int]) -> str:
    low, high = min(counts, default=0), max(counts, default=0)
    return f"{low} to {high} seeds" if low < high else f"{high} seed{'s' * (high != 1)}"


def finished(
    figure: PaperFigure, layout: Mapping[str, Any], drawn: Sequence[Cell], remarks: Sequence[str]
) -> Drawing:
    notes = [*remarks, *caveats(drawn)] if drawn else []
    return Drawing(figure, " ".join([layout["caption"], *notes]), bool(drawn))
