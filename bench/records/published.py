"""Keeps a user's runs from changing the published row of the same name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bench.records.record import Record

YOURS = " (yours)"  # no registered name has a space


def _published_among(records: Sequence[Record], own_table: Path) -> list[Record]:
    """Those of the package's own table or, without that, of the first table and the runs that resumed it."""
    stored = [(record, record.path) for record in records if record.path]
    tables = [path for _, path in stored if path.suffix == ".tsv"]
    if own_table in tables or not tables:
        return [record for record, path in stored if path == own_table]
    # A run's file is FOLDER/SCENARIO/METHOD/NAME.json.
    return [record for record, path in stored if path == tables[0] or tables[0].parent in path.parents[2:3]]


def told_apart(records: Sequence[Record], own_table: Path) -> list[Record]:
    """The records, where any run of a published method that is not itself published has another name.

    A control, plain learner or oracle keeps its name on scenarios where it has no published run, since
    ratings and gains are measured from it there.
    """
    published = _published_among(records, own_table)
    by_slot = defaultdict(list)
    for record in published:
        by_slot[record.slot].append(record)
    names = {record.method for record in published}
    places = {(record.method, record.scenario) for record in published}
    found = list(published)
    for record in records:
        if record in by_slot[record.slot]:
            continue
        if (record.method, record.scenario) in places or (record.method in names and not record.role):
            label = (record.label or record.method).removesuffix(" (ours)")
            record = replace(record, method=record.method + YOURS, label=label + YOURS)
        found.append(record)
    return found
