"""One colour, marker and line for each method, in every figure and on the page."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import cycle
from typing import Any

from bench.report._content import content
from bench.report._results import Results

# For the methods that names.toml does not list. The lengths are coprime, so 30 looks are distinct.
_SPARE_COLOURS = ("#CC79A7", "#6A3D9A", "#663300", "#225555", "#BB0033")
_SPARE_MARKERS = ("H", "3", "4", "|", "_", ".")


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str
    line: str = "-"

    def style(self, hollow: bool = False) -> dict[str, Any]:
        """Matplotlib's arguments. A method's second line, such as an ablation, is hollow and dashed."""
        style = {"color": self.colour, "marker": self.marker, "linestyle": self.line}
        return {**style, "markerfacecolor": "white", "linestyle": (0, (3, 1.5))} if hollow else {**style}


def looks(results: Results) -> dict[str, Look]:
    spare = zip(results.guests(), cycle(_SPARE_COLOURS), cycle(_SPARE_MARKERS))
    listed = {method: Look(**look) for method, look in content().report["methods"].items()}
    return listed | {method: Look(colour, marker) for method, colour, marker in spare}
