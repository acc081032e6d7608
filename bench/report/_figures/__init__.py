"""The figures. A suite file's ``[figures.NAME]`` tables say what they show; each kind has a module here."""

from __future__ import annotations

from bench.report._content import content
from bench.report._figures.canvas import Drawing, paper_style
from bench.report._figures.curves import curves
from bench.report._figures.histograms import inliers, scores
from bench.report._figures.lines import lines
from bench.report._figures.ranks import critical_difference
from bench.report._ranks import TASKS
from bench.report._results import Results

__all__ = ["Drawing", "draw", "figure_names"]

_KINDS = {"lines": lines, "scores": scores, "curves": curves, "inliers": inliers}
_RANKS = {f"ranks-{task}": task for task in TASKS}


def figure_names() -> list[str]:
    return [*content().figures, *_RANKS]


def draw(name: str, results: Results) -> Drawing:
    if name not in figure_names():
        raise ValueError(f"there is no figure {name!r}; the figures are {', '.join(figure_names())}")
    with paper_style():
        if name in _RANKS:
            return critical_difference(results, _RANKS[name])
        layout = content().figures[name]
        return _KINDS[layout["kind"]](results, layout)
