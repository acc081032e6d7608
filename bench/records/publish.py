"""``python -m bench.records.publish results`` packs a folder's records as the results ``published``."""

import json
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path

from bench.records.store import FORMAT, PUBLISHED, Record, load_records
from graphde.common.files import written_atomically


def publish(records: Sequence[Record], path: Path) -> None:
    """Write a zip of ``records.json`` and the kept arrays. The same records give the same bytes."""
    stored = [{name: value for name, value in vars(record).items() if name != "path"} for record in records]
    members = {
        "records.json": json.dumps({"format": FORMAT, "records": stored}, separators=(",", ":")).encode()
    }
    for record in (record for record in records if record.arrays_sha256):
        if (arrays := record.array_bytes()) is None:
            raise ValueError(f"the arrays beside {record.path} are missing or damaged: run it again")
        members[f"{record.arrays_sha256}.npz"] = arrays
    with written_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_LZMA)


if __name__ == "__main__":
    if not (found := load_records(*sys.argv[1:])):
        sys.exit("name a folder that holds records, as in: python -m bench.records.publish results")
    publish(found, PUBLISHED)
    print(f"Wrote {len(found):,} records to {PUBLISHED}")
