"""The ratings with their intervals: a panel for each task, and a row for each method."""

from __future__ import annotations

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from bench.report.figures import canvas
from bench.report.results.cells import Results
from bench.report.results.ratings import ANCHOR_RATING, Ratings, foremost, ratings_of
from bench.report.tables.rating_notes import rating_notes, scope
from bench.report.tables.ratings import row_name

_ROW, _FRAME = 0.125, 0.76  # inches for a method, and for a panel's title and axis
_METHOD, _CONTROL, _HIGHLIGHTED = "#0072B2", "#777777", "#D55E00"


def ratings_figure(results: Results, tasks: Sequence[str], track: str) -> canvas.Drawing:
    rated = ratings_of(results)
    groups = ([r for r in rated if (r.task, r.track) == (task, track)] for task in tasks)
    panels = [foremost(found) for found in groups if found]
    panels = [r for r in panels if len(tasks) == 1 or not all(board.repeats_a_task for board in r.boards)]
    caption = (
        f"Ratings in track {track}, with 95% intervals over families for the lead over the method at "
        f"{ANCHOR_RATING:,}. A lead of 400 points is odds of 10 to 1. "
        "A hollow mark has fewer data sets than its panel; with under half, its interval may pass the axis. "
        "One family gives no interval."
    )
    if not panels:
        return canvas.empty(f"{caption} It needs two methods on one split.")

    # The first panel is the tallest, so only a fourth shares its column.
    columns = [column for column in ([panels[0], *panels[3:]], panels[1:3]) if column]
    height = max(sum(_FRAME + _ROW * len(ratings.rated) for ratings in column) for column in columns)
    figure = canvas.PaperFigure(
        figsize=(canvas.PAGE if columns[1:] else canvas.COLUMN, height), layout="constrained"
    )
    grid = figure.add_gridspec(1, len(columns))
    for across, column in enumerate(columns):
        rows = grid[across].subgridspec(len(column), 1, height_ratios=[len(r.rated) for r in column])
        for down, ratings in enumerate(column):
            _panel(figure.add_subplot(rows[down]), ratings)
    notes = [f"{r.task.capitalize()}: {' '.join(rating_notes(r))}" for r in panels]
    return canvas.Drawing(figure, " ".join([caption, *notes]), True)


def _panel(axes: Axes, ratings: Ratings) -> None:
    rows = ratings.rated
    axes.axvline(ANCHOR_RATING, color="0.55", linewidth=0.6, zorder=1)
    axes.set_yticks(range(len(rows)), [canvas.short(row_name(ratings, method), 30) for method in rows])
    values = axes.secondary_yaxis("right")
    values.set_yticks(range(len(rows)), [f"{rating:\N{FIGURE SPACE}>4.0f}" for rating, *_ in rows.values()])
    for row, (method, (rating, low, high)) in enumerate(rows.items()):
        cell = ratings.cells[method]
        colour = _HIGHLIGHTED if cell.highlighted else _CONTROL if cell.role == "control" else _METHOD
        share = ratings.standings[method].data_sets / len(ratings.data_sets)
        interval = Line2D([low, high], [row, row], color=colour, alpha=0.55, solid_capstyle="butt")
        # An artist does not widen the axis, and the interval from a few data sets would squeeze all others.
        (axes.add_line if share >= 0.5 else axes.add_artist)(interval)
        axes.plot(rating, row, "o", color=colour, markerfacecolor=colour if share == 1 else "white")
        if cell.highlighted:
            axes.axhspan(row - 0.5, row + 0.5, color=colour, alpha=0.12, linewidth=0)
            for side in (axes, values):
                side.get_yticklabels()[row].set(color=colour, fontweight="bold")
    count = scope(ratings, with_count=True)
    base = canvas.short(ratings.cells[ratings.base].results.label(ratings.base), 14)
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=f"Rating ({base} = {ANCHOR_RATING})")
    axes.set_title(f"{ratings.task.capitalize()}, track {ratings.track}\n{count}")
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 4, 5, 10]))
    axes.grid(axis="x")
    for side, spine in ((axes, "left"), (values, "right")):
        side.tick_params(axis="y", length=0)
        side.spines[spine].set_visible(False)
