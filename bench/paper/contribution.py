"""What this package adds to a report. `bench.report` finds it by name, and imports nothing from here."""

from __future__ import annotations

from bench.paper.quantities import QUANTITIES
from bench.paper.reproduction import FOLDER, claims_page, reproduction
from bench.paper.sections import sections
from bench.report.reading import Contribution
from bench.report.results.cells import Results


def _pages(results: Results) -> dict[str, str]:
    own = results.content.claims
    pages = {
        "reproduction.md": reproduction(results),
        "claims.md": claims_page(results, own) if own else None,
    }
    return {name: text for name, text in pages.items() if text}


CONTRIBUTION = Contribution(
    content=[FOLDER / "figures.toml", FOLDER / "tables.toml"],
    measures=QUANTITIES,
    pages=_pages,
    sections=sections,
)
