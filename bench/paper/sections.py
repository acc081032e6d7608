"""The parts of the web page that hold claims and figures: the paper's, and those of a user's suite."""

from __future__ import annotations

from typing import Any

from bench.paper.reproduction import FOLDER, claims_table, paper
from bench.report.content.loading import read_toml
from bench.report.results.cells import Results

FAIRNESS = "“Does not hold” means that a result did not carry over to our protocol, and no more."


def sections(results: Results) -> list[dict[str, Any]]:
    """The page leaves out the figures and tables that were not made, and a section that is then empty."""
    figures, (citation, *protocol) = list(read_toml(FOLDER / "figures.toml")["figures"]), paper().introduction
    return [
        {
            "name": "paper",
            "tab": "The paper",
            "title": paper().title,
            "lead": f"{citation} {FAIRNESS}",
            "paragraphs": protocol,
            "claims": claims_table(results, paper().claims, of_paper=True),
            "file": "reproduction.md",
            "figures": {name: name.replace("fig", "Figure ") for name in figures},
            "tables": list(read_toml(FOLDER / "tables.toml")["report"]["overviews"]),
        },
        {
            "name": "more",
            "tab": "Figures and claims",
            "title": "The suite's own figures and claims",
            "lead": "",
            "paragraphs": [],
            "claims": claims_table(results, results.content.claims, of_paper=False),
            "file": "claims.md",
            "figures": {name: name for name in results.content.figures if name not in figures},
            "tables": [],
        },
    ]
