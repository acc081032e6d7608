"""Records on disk: a JSON file for each run, and a table of many where they are published."""

from __future__ import annotations

import hashlib
import io
import itertools
import json
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import msgspec

from bench.records.migrations import FORMAT, upgraded
from bench.records.published import told_apart
from bench.records.record import Record, RunSpec
from graphde.common.files import written_atomically

if TYPE_CHECKING:
    import numpy as np

REPORT_CONTENT = "report-content"  # the subfolder with what users' suites say to the report
TUNING = {"tune", "tuning"}  # subfolders with the trials of `graphde tune`, which are no results
TABLE = "records.tsv"
# A wheel carries a copy of the repository's table.
PUBLISHED = Path(__file__).with_name("published") / TABLE
if not PUBLISHED.exists():
    PUBLISHED = Path(__file__).parents[2] / "results" / TABLE
MAX_RECORD_BYTES = 1_000_000

# The largest value of each built-in metric, in the order of a table's columns.
METRIC_LIMITS = {
    **{"accuracy": 1, "roc_auc": 1, "rmse": 1e300},
    **dict.fromkeys(["auroc", "aupr_in", "aupr_out", "fpr95_in", "fpr95_out", "audit_auroc"], 1),
    "fit_seconds": 1e300,
}
TEXT_COLUMNS = {
    *("scenario", "method", "backbone", "track", "status", "reason", "label", "role", "metric"),
    *("fingerprint", "command", "finished", "arrays_sha256"),
}


class _Details(TypedDict, total=False):
    """Those that the report computes with."""

    sizes: dict[str, int]
    learner: str
    out_of_scope: bool
    data_set: dict[str, str]
    roc: list[tuple[float, float]]


class DamagedRecord(ValueError):
    """A file or a row that should hold a record, and does not."""


def load_records(*folders: str | os.PathLike[str]) -> list[Record]:
    """The newest record of each slot. ``published``, unless it is a folder, names the package's own.

    A run never takes the place of a published one: its method's name gains " (yours)".
    """
    return newest(told_apart(stored_records(*folders), PUBLISHED))


def stored_records(*folders: str | os.PathLike[str]) -> list[Record]:
    """All that these folders hold, under the names that they were stored with."""
    records: list[Record] = []
    for folder in folders:
        if Path(folder).is_dir():
            records += all_records(Path(folder))
        elif os.fspath(folder) == "published":
            records += read_table(PUBLISHED)
        else:
            raise ValueError(f"{folder} is not a folder of results")
    return records


def newest(records: Iterable[Record]) -> list[Record]:
    """One record a slot, in their order: the latest, unless it only failed to repeat a finished run."""
    by_slot: dict[object, Record] = {}
    for record in sorted(records, key=lambda record: record.finished):
        shown = by_slot.setdefault(record.slot, record)
        if record.status != "failed" or (record.fingerprint and record.key != shown.key):
            by_slot[record.slot] = record
    return sorted(by_slot.values(), key=lambda record: record.slot)


def all_records(folder: Path) -> list[Record]:
    """Every record under a folder but tuning's. A damaged file of one run is skipped with a warning."""
    records: list[Record] = []
    for path in sorted(folder.rglob(TABLE)):
        if TUNING.isdisjoint(path.parts[len(folder.parts) :]):
            records += read_table(path)
    for path in sorted(folder.rglob("ratio*-seed*.json")):
        if path.parent.name == REPORT_CONTENT or TUNING.intersection(path.parts[len(folder.parts) : -3]):
            continue
        try:
            records.append(read_record(path))
        except FileNotFoundError:  # another runner has just removed a failed run
            continue
        except DamagedRecord as error:
            warnings.warn(f"{error}; it is ignored, and `graphde run` repeats its run", stacklevel=2)
    return records


def read_record(path: Path) -> Record:
    """Read and check the file of one run."""
    try:
        if path.stat().st_size > MAX_RECORD_BYTES:
            raise ValueError(f"it is larger than {MAX_RECORD_BYTES:,} bytes")
        stored = msgspec.json.decode(path.read_bytes())
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise DamagedRecord(f"the record {path} is damaged ({error})") from None
    return _checked(stored, path, f"the record {path}")


def _checked(stored: Any, path: Path, where: str) -> Record:
    if not isinstance(stored, dict) or not isinstance(version := stored.get("format"), int):
        raise DamagedRecord(f"{where} is damaged (it has no format number)")
    if version > FORMAT:
        raise ValueError(
            f"{where} has format {version}, but this release reads up to {FORMAT}: upgrade graphde-bench"
        )
    try:
        msgspec.convert(stored.get("details", {}), _Details)
        record = msgspec.convert(upgraded(stored) | {"path": path}, Record)
    except (ValueError, TypeError, AttributeError, msgspec.ValidationError) as error:
        raise DamagedRecord(f"{where} is damaged ({error})") from None
    for name, value in record.metrics.items():
        if name in METRIC_LIMITS and not 0 <= value <= METRIC_LIMITS[name] + 1e-9:
            raise DamagedRecord(f"{where} is damaged ({name} is out of its range)")
    return record


def stored_fields(record: Record) -> dict[str, Any]:
    """What a file or a table holds of a record, as plain data."""
    stored = {name: value for name, value in vars(record).items() if name != "path"}
    return {"format": FORMAT, **msgspec.to_builtins(stored)}


def record_paths(folder: Path, run: RunSpec, fingerprint: str, suffix: str = "") -> Iterator[Path]:
    """The file of a run's first record, and those of its repetitions."""
    parts = [f"ratio{run.ratio:g}", run.backbone, f"seed{run.seed}", run.key_on(fingerprint)[:12], suffix]
    for repetition in itertools.chain([""], map(str, itertools.count(2))):
        yield folder / run.scenario / run.method / ("-".join(filter(None, [*parts, repetition])) + ".json")


def record_at(path: Path) -> Record | None:
    """None if the file is absent or damaged."""
    try:
        return read_record(path)
    except (FileNotFoundError, NotADirectoryError, DamagedRecord):
        return None


def write_record(folder: Path, record: Record, arrays: Mapping[str, np.ndarray] | None = None) -> Record:
    """Store a record in a new file, as finished now. Its arrays go first, so that it never lacks them."""
    paths = record_paths(
        Path(folder), record, record.fingerprint, "failed" if record.status == "failed" else ""
    )
    path = next(path for path in paths if record_at(path) is None)
    record = replace(record, path=path, finished=datetime.now(UTC).isoformat("T", "microseconds"))
    if arrays:
        import numpy as np

        buffer = io.BytesIO()
        np.savez_compressed(buffer, **arrays)  # type: ignore[arg-type]
        with written_atomically(path.with_suffix(".npz")) as file:
            file.write(buffer.getvalue())
        record = replace(record, arrays_sha256=hashlib.sha256(buffer.getvalue()).hexdigest())
    stored = stored_fields(record) | {"key": record.key}
    lines = [f' "{name}": {json.dumps(value, allow_nan=False)}' for name, value in stored.items()]
    with written_atomically(path) as file:
        file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())
    return record


def read_table(path: Path) -> Iterator[Record]:
    """The records of a table. A damaged row is refused, since no run would replace it."""
    header, *rows = (line.split("\t") for line in path.read_text("utf-8-sig").removesuffix("\n").split("\n"))
    for number, row in enumerate(rows, 2):
        stored: dict[str, Any] = {"metrics": {}}
        try:
            if len(row) != len(header):
                raise ValueError(f"it has {len(row)} cells for {len(header)} columns")
            for column, cell in zip(header, row, strict=True):
                if cell:
                    into = stored["metrics"] if column.startswith("metrics.") else stored
                    text = f'"{cell}"' if column in TEXT_COLUMNS else cell
                    into[column.removeprefix("metrics.")] = msgspec.json.decode(text)
            yield _checked(stored, path, "its record")
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            raise ValueError(f"{path}, line {number}: {error}") from None


def write_report_content(folder: Path, name: str, tables: Mapping[str, Any]) -> None:
    """Store a suite's ``report``, ``figures`` and ``claims`` beside its records, in place of earlier ones."""
    path = folder / REPORT_CONTENT / f"{name}.json"
    if not tables:
        path.unlink(missing_ok=True)
        return
    with written_atomically(path) as file:
        file.write(json.dumps({"format": 1, **tables}, indent=1, default=str).encode() + b"\n")
