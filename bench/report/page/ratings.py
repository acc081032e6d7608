"""The ratings, and each pair of methods head to head, for the page."""

from __future__ import annotations

import math
from typing import Any

from bench.report.results.measures import Measure
from bench.report.results.ratings import ANCHOR_RATING, Ratings
from bench.report.tables.ratings import best_first, rating_caveats


def ratings_data(ratings: Ratings) -> dict[str, Any]:
    unit, leads = Measure("", "", percent=ratings.in_percent), ratings.leads(ratings.base)
    rows: list[dict[str, Any]] = []
    for method in best_first(ratings):
        own, mean = ratings.standings[method], ratings.mean(method)
        rows.append(
            {
                "method": method,
                "rating": [_whole(ANCHOR_RATING + lead) for lead in leads.get(method, [math.nan] * 3)],
                "mean": "" if math.isnan(mean) else unit.text(mean),
                "seconds": None if math.isnan(own.seconds) else float(f"{own.seconds:.3g}"),
                "sets": own.data_sets,
                "unfinished": own.unfinished,
                "developed": own.developed,
            }
        )
    rated = [row["method"] for row in rows if row["rating"][0] is not None]
    return {
        "task": ratings.task,
        "track": ratings.track,
        "group": ratings.group,
        "base": ratings.base,
        "dataSets": list(ratings.data_sets),
        "notes": rating_caveats(ratings),
        "rows": rows,
        "pairs": [_pairs(ratings, method, rated[:place]) for place, method in enumerate(rated)],
    }


def _pairs(ratings: Ratings, method: str, better: list[str]) -> list[list[int | None]]:
    """For each better method: its lead with its limits, and the data sets won, lost and played."""
    leads, rows, column = ratings.leads(method) if better else {}, [], ratings.methods.index(method)
    for other in better:
        row = ratings.methods.index(other)
        games = [(one.wins[row, column], one.wins[column, row]) for one in ratings.data_sets.values()]
        margins = [round(float(won - lost), 6) for won, lost in games if won + lost]
        lead, low, high = leads[other]
        # Outwards, so that rounding never turns an interval that holds 0 into one that does not.
        limits = [None, None] if math.isnan(low) else [math.floor(low), math.ceil(high)]
        rows.append(
            [_whole(lead), *limits, sum(m > 0 for m in margins), sum(m < 0 for m in margins), len(margins)]
        )
    return rows


def _whole(value: float) -> int | None:
    return None if math.isnan(value) else round(value)
