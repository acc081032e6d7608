"""One colour, marker and line for each method, in every figure and on the page."""

from __future__ import annotations

from itertools import cycle
from typing import Any

from bench.report.results.cells import Results
from bench.suites.content import Style

# For the methods that the content does not list. The lengths are coprime, so 30 styles are distinct.
_SPARE_COLOURS = ("#6A3D9A", "#663300", "#225555", "#BB0033", "#CC79A7")
_SPARE_MARKERS = ("H", "3", "4", "|", "_", ".")


def style_of(results: Results, method: str) -> Style:
    if method in results.content.report.methods:
        return results.content.report.methods[method]
    spare = zip([*results.unlisted_methods, method], cycle(_SPARE_COLOURS), cycle(_SPARE_MARKERS))
    return next(Style(colour, marker) for name, colour, marker in spare if name == method)


def line_arguments(style: Style, hollow: bool = False) -> dict[str, Any]:
    """For matplotlib. A method's second line, such as an ablation, is hollow and dashed."""
    arguments = {"color": style.colour, "marker": style.marker, "linestyle": style.line}
    return {**arguments, "markerfacecolor": "white", "linestyle": (0, (3, 1.5))} if hollow else {**arguments}
