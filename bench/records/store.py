"""Run records on disk: one small JSON file a run, with its kept arrays in an .npz file beside it."""

from __future__ import annotations

import dataclasses
import hashlib
import io
import json
import os
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

import msgspec

if TYPE_CHECKING:
    import numpy as np

from graphde.common.files import written_atomically

FORMAT = 2
PAPER = "paper"
TRACKS = ("blind", "trusted", "batch")  # each shows a method all that those before it show
REPORT_CONTENT = "report-content"  # the subfolder with what users' suites say to the report
TUNING = {"tune", "tuning"}  # subfolders with the trials of `graphde tune`, which are no results
PUBLISHED = Path(__file__).with_name("published.zip")  # `bench.records.publish` writes it
MAX_RECORD_BYTES = 1_000_000
MAX_ARRAY_BYTES = 1_000_000_000

Slot = tuple[str, float, str, str, str, int]

_Fraction = Annotated[float, msgspec.Meta(ge=0, le=1 + 1e-9)]
_Amount = Annotated[float, msgspec.Meta(ge=0, le=1e300)]


class MetricInfo(TypedDict):
    """What a table needs to show a user's metric without the plug-in that defines it."""

    label: str
    task: Literal["detection", "debiasing", "audit"]
    direction: Literal["higher", "lower"]
    percent: bool
    revision: int | str


class _Config(TypedDict, total=False):
    method: dict[str, Any]
    revision: int | str
    grid: dict[str, list[Any]]
    files: dict[str, str]
    source: str
    scenario: dict[str, Any]
    scenario_revision: int | str


class _BuiltInMetrics(TypedDict, total=False):
    accuracy: _Fraction
    roc_auc: _Fraction
    rmse: _Amount
    auroc: _Fraction
    aupr_in: _Fraction
    aupr_out: _Fraction
    fpr95_in: _Fraction
    fpr95_out: _Fraction
    audit_auroc: _Fraction
    fit_seconds: _Amount


class _Contents(TypedDict, total=False):
    """The rules for fields that `Record` keeps as open tables."""

    config: _Config
    metrics: _BuiltInMetrics


@dataclass(frozen=True, kw_only=True)
class Record:
    """What one run left behind; docs/records.md describes each field.

    ``config`` is ``{"method": parameters, "revision": ..., "scenario": parameters, "source": the
    scenario's registered name, "scenario_revision": ...}``, and any ``grid`` and ``files``.
    """

    format: int = FORMAT
    key: str = ""
    status: Literal["ok", "failed", "declined"] = "ok"
    reason: str = ""
    scenario: str
    ratio: float
    method: str
    backbone: str = ""
    params: dict[str, Any] = field(default_factory=dict)
    seed: int
    track: Literal["paper", "blind", "trusted", "batch"] = "paper"
    label: str = ""
    role: str | None = None
    capabilities: tuple[str, ...] = ()
    metric: str | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    metric_info: dict[str, MetricInfo] = field(default_factory=dict)
    undefined: dict[str, str] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    config: dict[str, Any] = field(default_factory=dict)
    fingerprint: str = ""
    evaluator: int = 1
    versions: dict[str, str] = field(default_factory=dict)
    hardware: dict[str, Any] = field(default_factory=dict)
    timings: dict[str, float] = field(default_factory=dict)
    command: str = ""
    finished: str = ""
    keep: tuple[str, ...] = ()
    arrays_sha256: str = ""
    path: Path | None = field(default=None, compare=False)  # where it was read from; not stored

    @property
    def slot(self) -> Slot:
        """The place in a leaderboard that this run fills."""
        params = json.dumps(self.params, sort_keys=True)
        return self.scenario, self.ratio, self.method, self.backbone, params, self.seed

    @property
    def tracks(self) -> tuple[str, ...]:
        """The tracks that the run counts in: each that shows at least what it read."""
        return (PAPER,) if self.track == PAPER else TRACKS[TRACKS.index(self.track) :]

    def arrays(self) -> dict[str, np.ndarray]:
        """The arrays kept beside the record. Empty if there are none, or their file is absent or damaged."""
        import numpy as np

        content = self.array_bytes()
        if content is None:
            return {}
        try:
            with np.load(io.BytesIO(content), allow_pickle=False) as archive:
                if sum(member.file_size for member in archive.zip.infolist()) > MAX_ARRAY_BYTES:
                    raise ValueError(f"they expand past {MAX_ARRAY_BYTES:,} bytes")
                return {name: archive[name] for name in archive.files}
        except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
            warnings.warn(f"the arrays beside {self.path} are ignored: {error}", stacklevel=2)
            return {}

    def array_bytes(self) -> bytes | None:
        """The .npz file's content, if it is there and is the one that this run wrote."""
        if self.path is None or not self.arrays_sha256:
            return None
        if self.path == PUBLISHED:
            return zipfile.Path(PUBLISHED, f"{self.arrays_sha256}.npz").read_bytes()
        file = self.path.with_suffix(".npz")
        if not file.is_file() or file.stat().st_size > MAX_ARRAY_BYTES:
            return None
        content = file.read_bytes()
        return content if hashlib.sha256(content).hexdigest() == self.arrays_sha256 else None


class DamagedRecord(ValueError):
    """A file that should hold a record, and does not."""


def load_records(*folders: str | os.PathLike[str]) -> list[Record]:
    """The newest record of each scenario, ratio, method, backbone, params and seed, in that order."""
    return newest(record for folder in folders for record in _records_of(folder))


def _records_of(folder: str | os.PathLike[str]) -> list[Record]:
    """Those of a folder or, where no folder has the name ``published``, those that the package carries."""
    if Path(folder).is_dir():
        return all_records(Path(folder))
    if os.fspath(folder) != "published":
        raise ValueError(f"{folder} is not a folder of results")
    stored = json.loads(zipfile.Path(PUBLISHED, "records.json").read_bytes())["records"]
    return [dataclasses.replace(record, path=PUBLISHED) for record in msgspec.convert(stored, list[Record])]


def newest(records: Iterable[Record]) -> list[Record]:
    """One record a slot: the latest, unless it only failed to repeat a run that had finished."""
    listed = list(records)
    finished = {record.key for record in listed if record.status != "failed"}

    def rank(record: Record) -> tuple[bool, str, str]:
        says_nothing = record.status == "failed" and (record.key in finished or not record.fingerprint)
        return not says_nothing, record.finished, record.key

    by_slot = {record.slot: record for record in sorted(listed, key=rank)}
    return [by_slot[slot] for slot in sorted(by_slot)]


def all_records(folder: Path) -> list[Record]:
    """Every record under a folder but tuning's. Damaged ones are skipped with a warning."""
    records = []
    for path in sorted(folder.rglob("ratio*-seed*.json")):
        if path.parent.name == REPORT_CONTENT or TUNING.intersection(path.parts[len(folder.parts) : -3]):
            continue
        try:
            records.append(read_record(path))
        except FileNotFoundError:  # another runner has just replaced a failed run
            continue
        except DamagedRecord as error:
            warnings.warn(f"{error}; it is ignored, and `graphde run` repeats its run", stacklevel=2)
    return records


def read_record(path: Path) -> Record:
    """Read and check one record."""
    try:
        if path.stat().st_size > MAX_RECORD_BYTES:
            raise ValueError(f"it is larger than {MAX_RECORD_BYTES:,} bytes")
        stored = json.loads(path.read_bytes(), parse_constant=_refuse_constant)
        if not isinstance(stored, dict) or not isinstance(stored.get("format"), int):
            raise ValueError("it has no format number")
        if stored["format"] <= FORMAT:
            msgspec.convert(stored, _Contents)
            if stored["format"] == 1:
                stored |= {"format": 2, "track": PAPER, "evaluator": 1}
            return dataclasses.replace(msgspec.convert({**stored, "path": None}, Record), path=path)
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise DamagedRecord(f"the record {path} is damaged ({error})") from None
    raise ValueError(
        f"{path} has record format {stored['format']}, but this release reads up to {FORMAT}: "
        "upgrade graphde-bench"
    )


def record_path(folder: Path, record: Record) -> Path:
    """Where a record belongs."""
    parts = [f"ratio{record.ratio:g}", record.backbone, f"seed{record.seed}", record.key[:12]]
    return folder / record.scenario / record.method / ("-".join(filter(None, parts)) + ".json")


def write_record(folder: Path, record: Record, arrays: Mapping[str, np.ndarray] | None = None) -> Record:
    """Store a record atomically, as finished now. Its arrays go first, so that it never lacks them."""
    path = record_path(Path(folder), record)
    if arrays:
        import numpy as np

        buffer = io.BytesIO()
        np.savez_compressed(buffer, **arrays)  # type: ignore[arg-type]
        with written_atomically(path.with_suffix(".npz")) as file:
            file.write(buffer.getvalue())
        record = dataclasses.replace(record, arrays_sha256=hashlib.sha256(buffer.getvalue()).hexdigest())
    return stamp(record, path)


def stamp(record: Record, path: Path) -> Record:
    """Write a record to this very file, as finished now."""
    record = dataclasses.replace(record, path=path, finished=datetime.now(UTC).isoformat("T", "microseconds"))
    lines = [
        f' "{name}": {json.dumps(value, allow_nan=False)}'
        for name, value in vars(record).items()
        if name != "path"
    ]
    with written_atomically(path) as file:
        file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())
    return record


def write_report_content(folder: Path, name: str, tables: Mapping[str, Any]) -> None:
    """Store a suite's ``report``, ``figures`` and ``claims`` beside its records, in place of earlier ones."""
    path = folder / REPORT_CONTENT / f"{name}.json"
    if not tables:
        path.unlink(missing_ok=True)
        return
    with written_atomically(path) as file:
        file.write(json.dumps({"format": 1, **tables}, indent=1, default=str).encode() + b"\n")


def _refuse_constant(name: str) -> None:
    raise ValueError(f"it holds {name}")
