"""Tables, figures and pages, made from run records alone.

Each function imports what it needs when called, so that printing a leaderboard never loads matplotlib.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bench.store import Record

__all__ = ["leaderboard"]


def leaderboard(records: Iterable[Record]) -> str:
    """Return the leaderboards of `records` as plain text."""
    from bench.report._boards import boards_of
    from bench.report._formats import terminal, wrapped
    from bench.report._results import Results
    from bench.report._tables import legend, leaderboard_tables

    results = Results(records)
    tables = leaderboard_tables(results, boards_of(results))
    return "\n\n".join([*map(terminal, tables), wrapped(legend("*"))]) if tables else "No results."
