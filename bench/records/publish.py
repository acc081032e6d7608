"""``python -m bench.records.publish runs/mine`` adds a folder's records to the table in ``results``."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path

from bench.records.record import Record
from bench.records.store import (
    METRIC_LIMITS,
    TABLE,
    TEXT_COLUMNS,
    newest,
    read_table,
    stored_fields,
    stored_records,
)
from graphde.common.files import written_atomically


def publish(records: Iterable[Record], folder: Path) -> int:
    """Add records to the folder's table, each in place of an older one of its slot. Returns its length."""
    table = folder / TABLE
    records = newest([*(read_table(table) if table.exists() else ()), *records])
    arrays = {}
    for record in records:
        if record.arrays_sha256:
            if (content := record.array_bytes()) is None:
                raise ValueError(f"the arrays beside {record.path} are missing or damaged: run it again")
            arrays[folder / "arrays" / f"{record.arrays_sha256}.npz"] = content
    for path, content in (*arrays.items(), (table, _as_table(records).encode())):
        with written_atomically(path) as file:
            file.write(content)
    for path in set(folder.glob("arrays/*.npz")) - arrays.keys():
        path.unlink()
    return len(records)


def _as_table(records: list[Record]) -> str:
    """A line for each record, with a column for each metric and each other field."""
    metrics = [*METRIC_LIMITS, *sorted({name for r in records for name in r.metrics} - METRIC_LIMITS.keys())]
    first = ["scenario", "ratio", "method", "backbone", "params", "track", "seed", "status"]
    first += [f"metrics.{name}" for name in metrics]
    rows = [stored_fields(record) for record in records]
    for row in rows:
        row |= {f"metrics.{name}": value for name, value in row.pop("metrics").items()}
    columns = list(dict.fromkeys([*first, *rows[0]]))
    lines = [columns, *([_cell(column, row.get(column)) for column in columns] for row in rows)]
    return "".join("\t".join(line) + "\n" for line in lines)


def _cell(column: str, value: object) -> str:
    """JSON, which has no tab or line break, and so needs no quoting. Text goes without its quotes."""
    if value is None:
        return ""
    text = json.dumps(value, separators=(",", ":"))
    return text[1:-1] if column in TEXT_COLUMNS else text


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", metavar="FOLDER", help="a folder of records")
    parser.add_argument("--to", type=Path, default="results", metavar="DIR", help="the table's folder")
    args = parser.parse_args()
    try:
        if not (found := stored_records(*args.folders)):
            raise ValueError(f"there are no records in {', '.join(args.folders)}")
        print(f"{args.to / TABLE} has {publish(found, args.to):,} records")
    except (ValueError, OSError) as error:
        parser.error(str(error))
