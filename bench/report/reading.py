"""Gathers all that a report is made from: the records, and the content that their suites stored."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from bench.records.published import told_apart
from bench.records.record import Record
from bench.records.store import PUBLISHED, REPORT_CONTENT, newest, stored_records
from bench.report.content import content_with
from bench.report.results.cells import Results

Source: TypeAlias = str | PathLike[str] | Iterable[str | PathLike[str] | Record] | Results


def read_results(source: Source) -> Results:
    """The newest records of these folders, with the content that their suites stored."""
    if isinstance(source, Results):
        return source
    items = [source] if isinstance(source, str | PathLike) else list(source)
    folders = [Path(item) for item in items if not isinstance(item, Record)]
    given = [item for item in items if isinstance(item, Record)]
    records = newest(told_apart([*stored_records(*folders), *given], PUBLISHED))
    stored = {path for folder in folders for path in folder.rglob(f"{REPORT_CONTENT}/*.json")}
    for folder in {r.path.parent.parent.parent for r in given if r.path and r.path.suffix == ".json"}:
        stored.update(folder.glob(f"{REPORT_CONTENT}/*.json"))
    return Results(records, content_with(stored))


def read_some_results(source: Source) -> Results:
    if not (results := read_results(source)).records:
        raise ValueError("there are no run records to report on: give the folder that `graphde run` wrote to")
    return results
