"""Gathers all that a report is made from: the records, the content, and what other packages contribute."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from bench.records.store import REPORT_CONTENT, Record, load_records, newest
from bench.report.content.loading import FOLDERS, merged, read_stored, read_toml
from bench.report.results.cells import Results
from bench.report.results.measures import Measure
from bench.suites.content import Content, parse_content

CONTRIBUTIONS = ("bench.paper.contribution:CONTRIBUTION",)

Source: TypeAlias = str | PathLike[str] | Iterable[str | PathLike[str] | Record] | Results


@dataclass(frozen=True)
class Contribution:
    """What a package that builds on this one adds to every report."""

    content: Sequence[Path]  # TOML files
    measures: Sequence[Measure]
    pages: Callable[[Results], dict[str, str]]  # the text of further files, by name
    sections: Callable[[Results], list[dict[str, Any]]]  # further parts of the web page


def contributions() -> list[Contribution]:
    return [pkgutil.resolve_name(name) for name in CONTRIBUTIONS]


@cache
def built_in_content() -> Content:
    own = [path for folder in FOLDERS for path in sorted(folder.glob("*.toml"))]
    paths = [path for contribution in contributions() for path in contribution.content] + own
    return reduce(merged, (parse_content(read_toml(path), path.name) for path in paths))


def read_results(source: Source) -> Results:
    """The newest records of these folders, with the content that their suites stored."""
    if isinstance(source, Results):
        return source
    items = [source] if isinstance(source, str | PathLike) else list(source)
    folders = [Path(item) for item in items if not isinstance(item, Record)]
    given = [item for item in items if isinstance(item, Record)]
    records = newest([*load_records(*folders), *given])
    stored = {path for folder in folders for path in folder.rglob(f"{REPORT_CONTENT}/*.json")}
    for folder in {record.path.parent.parent.parent for record in given if record.path}:
        stored.update(folder.glob(f"{REPORT_CONTENT}/*.json"))

    content, origins = built_in_content(), dict[str, tuple[Any, Path]]()
    for path in sorted({path.resolve() for path in stored}):
        own = parse_content(read_stored(path), str(path))
        for name, layout in (*own.figures.items(), *own.report.overviews.items()):
            if origins.setdefault(name, (layout, path))[0] != layout:
                raise ValueError(f"{origins[name][1]} and {path} lay {name!r} out differently; rename one")
        content = merged(content, own)
    derived = [measure for contribution in contributions() for measure in contribution.measures]
    return Results(records, content, derived, built_in=built_in_content().report.methods)


def read_some_results(source: Source) -> Results:
    if not (results := read_results(source)).records:
        raise ValueError("there are no run records to report on: give the folder that `graphde run` wrote to")
    return results
