"""Accuracy by epoch, on ID test graphs and on held-out outliers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bench.report._figures import canvas
from bench.report._looks import Look, looks
from bench.report._measures import kept
from bench.report._results import Cell, Results, expand


def curves(results: Results, layout: Mapping[str, Any]) -> canvas.Drawing:
    places = expand(layout["panels"])

    def has_runs(method: str) -> bool:
        return any(_curves(canvas.cell_of(results, panel, {"method": method})) for panel in places)

    all_series, remarks = canvas.series_of(results, layout, has_runs)
    figure, grid = canvas.panels(1, len(places), 2.05 + 0.15 * len(all_series))
    drawn, legend = [], {}
    for axes, panel in zip(grid[0], places, strict=True):
        axes.set(title=canvas.panel_title(layout, panel), xlabel="Epoch", ylabel="Accuracy (%)")
        cells = [canvas.cell_of(results, panel, series) for series in all_series]
        for cell in filter(_curves, cells):
            drawn.append(cell)
            name, look = canvas.short(results.label(cell.where.method), 14), looks(results)[cell.where.method]
            on_id, on_outliers = zip(*_curves(cell), strict=True)
            legend[f"{name}, ID", name] = _curve(axes, on_id, look, hollow=False)
            legend[f"{name}, outliers", name] = _curve(axes, on_outliers, look, hollow=True)
        if not any(map(_curves, cells)):
            canvas.mark_gap(axes, cells)
    if legend:
        keys = [*list(legend)[::2], *list(legend)[1::2]]
        figure.legend([legend[k] for k in keys], [k[0] for k in keys], loc="outside upper center", ncols=2)
    seeds = canvas.seeds_text([len(_curves(cell)) for cell in drawn])
    remarks.insert(
        0,
        f"Lines are means and bands one standard deviation, over {seeds}, until the first of them stops "
        "early; thin lines follow the others from there.",
    )
    return canvas.finished(figure, layout, drawn, remarks)


def _curves(cell: Cell) -> list[list[np.ndarray]]:
    pairs = [kept(record, "curve_id", "curve_held_out") for record in cell.records]
    return [] if cell.unfinished else [pair for pair in pairs if pair]


def _curve(axes: Axes, by_seed: tuple[np.ndarray, ...], look: Look, hollow: bool) -> Any:
    shared = min(map(len, by_seed))
    table, epochs = 100 * np.array([curve[:shared] for curve in by_seed]), np.arange(1, shared + 1)
    mean, sd = table.mean(axis=0), table.std(axis=0, ddof=min(1, len(table) - 1))
    axes.fill_between(epochs, mean - sd, mean + sd, color=look.colour, alpha=0.15, linewidth=0)
    for curve in by_seed:
        rest = np.arange(shared, len(curve) + 1)
        axes.plot(rest, 100 * curve[shared - 1 :], color=look.colour, linewidth=0.4, alpha=0.6)
    (line,) = axes.plot(epochs, mean, markevery=max(1, shared // 8), **look.style(hollow))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.grid(True, axis="y")
    return line
