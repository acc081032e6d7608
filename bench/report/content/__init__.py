"""What a report is told besides its records: names, colours, and the layout of tables and figures."""

import json
import tomllib
from collections.abc import Iterable
from functools import cache, reduce
from pathlib import Path
from typing import Any, TypeVar, get_args

from msgspec.structs import asdict

from bench.catalogue import CATALOGUE, GATES, is_rated
from bench.datasets.folder import FACTS
from bench.datasets.registry import DATASETS, DEVELOPMENT
from bench.paper import paper_content
from bench.suites.content import Content, Figure, Overview, Report, Strict, Task, parse_content

FORMAT = 1
MAX_BYTES = 2_000_000

S = TypeVar("S", bound=Strict)


@cache
def built_in_content() -> Content:
    paths = sorted(Path(__file__).parent.glob("*.toml"))
    own = [parse_content(tomllib.loads(path.read_text("utf-8")), path.name) for path in paths]
    shifts = sorted({name.rpartition("+")[2] for name in GATES})
    crossed = {f"{name}+{shift}": name for name in FACTS for shift in shifts}
    owners = {name: facts.data_set for name, facts in CATALOGUE.items()} | crossed
    entries = list(map(DATASETS.get, FACTS))
    catalogued = Report(
        data_sets={name: [s for s in owners if owners[s] == name] for name in FACTS},
        families=_names_by([(entry.family, entry.name) for entry in entries]),
        domains=_names_by([(entry.domain, entry.name) for entry in entries]),
        development=[entry.name for entry in entries if entry.group == DEVELOPMENT],
        size_matched=[*(s for s in CATALOGUE if CATALOGUE[s].matched), *(f"{name}+real" for name in FACTS)],
        unrated={task: [s for s in owners if not is_rated(s, task)] for task in get_args(Task)},
    )
    return reduce(_merged, [paper_content(), *own, Content(catalogued)])


def _names_by(pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    return {key: [name for own, name in pairs if own == key] for key, _ in pairs}


def content_with(stored: Iterable[Path]) -> Content:
    """The built-in content, and that of these files, which ``graphde run`` stored for users' suites."""
    content, origins = built_in_content(), dict[str, tuple[Figure | Overview, Path]]()
    for path in sorted({path.resolve() for path in stored}):
        own = parse_content(_read_stored(path), str(path))
        for name, layout in layouts(own).items():
            if origins.setdefault(name, (layout, path))[0] != layout:
                raise ValueError(f"{origins[name][1]} and {path} lay {name!r} out differently; rename one")
        content = _merged(content, own)
    return content


def layouts(content: Content) -> dict[str, Figure | Overview]:
    return {**content.figures, **content.report.overviews}


def _read_stored(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than {MAX_BYTES:,} bytes, the limit for a suite's report tables")
    try:
        stored = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged ({error}); run its suite again, or delete it") from None
    if not isinstance(stored, dict) or not isinstance(version := stored.get("format"), int):
        raise ValueError(f"{path} has no format number; run its suite again, or delete it")
    if version > FORMAT:
        raise ValueError(f"{path} has format {version}, but this release reads up to {FORMAT}: upgrade it")
    return stored


def _merged(low: S, high: S) -> S:
    """Lists are joined, and any other entry of ``high`` takes the place of one with its name."""

    def joined(one: Any, other: Any) -> Any:
        if isinstance(one, Strict):
            return _merged(one, other)
        if isinstance(one, list):
            return one + other
        return one | {k: one.get(k, []) + v if isinstance(v, list) else v for k, v in other.items()}

    return type(low)(**{name: joined(value, getattr(high, name)) for name, value in asdict(low).items()})
