"""What a reader must know beside a table: caveats, and each run that gave no number."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from bench.report._content import content
from bench.report._results import Cell, Results, params_text, setting

CAPPED, TUNED = "†", "‡"
LONGEST_REASON = 300  # characters; the record and the HTML page hold all of it


def caveats(cells: Sequence[Cell]) -> list[str]:
    """The content files' notes that apply to any of `cells`, and notes on caps and unequal data."""
    cells = [cell for cell in cells if cell.records]
    notes = [note["text"] for note in content().report["notes"] if any(_applies(note, c) for c in cells)]
    if any(cell.capped for cell in cells):
        notes.append(f"{CAPPED} The cap on training work shortened this method's published schedule.")
    if any(cell.tuned for cell in cells):
        notes.append(f"{TUNED} Tuned: the method was developed on this scenario, under other seeds.")
    splits = defaultdict(set)
    for record in (record for cell in cells for record in cell.records if record.status == "ok"):
        splits[record.scenario, record.ratio, record.seed].add(record.fingerprint)
    if any(len(fingerprints) > 1 for fingerprints in splits.values()):
        notes.append("Warning: these runs did not all meet the same graphs (their data fingerprints differ).")
    if any(len({str(r.config.get("revision")) for r in c.records if r.status == "ok"}) > 1 for c in cells):
        notes.append("Warning: a row mixes seeds from different revisions of its method. Run them all again.")
    return notes


def _applies(note: dict[str, Any], cell: Cell) -> bool:
    where = cell.where
    tied = note.get("tied_to_ratio", {})
    return where.scenario in note.get("scenarios", [where.scenario]) and all(
        setting(cell.records[0], name) == max(where.ratio, floor) for name, floor in tied.items()
    )


def problems(results: Results, cells: Sequence[Cell], metrics: Sequence[str]) -> list[str]:
    """One line for each cell and reason that a run failed, declined or left a metric undefined."""
    lines = []
    for cell in cells:
        seeds = defaultdict(list)
        for record in cell.records:
            undefined = [record.undefined[metric] for metric in metrics if metric in record.undefined]
            if record.status != "ok":
                seeds[record.status, record.reason].append(record.seed)
            elif undefined:
                seeds["undefined", undefined[0]].append(record.seed)
        where = cell.where
        parts = [results.label(where.method), where.backbone, params_text(where.params), where.scenario]
        for (status, reason), numbers in seeds.items():
            which = f"seed{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
            why = textwrap.shorten((reason or "no reason given")[: 2 * LONGEST_REASON], LONGEST_REASON)
            lines.append(f"{', '.join(filter(None, parts))}, ratio {where.ratio:g}, {which}: {status}: {why}")
    return lines
