"""``graphde export``: results as tidy CSV."""

import argparse
import csv
import sys

from bench.records.results import COLUMNS, describe, rows
from bench.records.store import load_records

MOST_NAMED = 3  # a suite can decline hundreds of runs, and that is no fault


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", nargs="+", metavar="RESULTS", help="folders of records, or `published`")


def run(args: argparse.Namespace) -> int:
    records = load_records(*args.results)
    if not records:
        raise ValueError(f"there are no records in {', '.join(args.results)}")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(COLUMNS)
    writer.writerows([_as_text(cell) for cell in row] for row in rows(records))
    for record in records:
        if record.status == "failed":
            print(f"no rows for {describe(record)}", file=sys.stderr)
    declined = [record for record in records if record.status == "declined"]
    if len(declined) > MOST_NAMED:
        print(f"no rows for {len(declined):,} declined runs; `graphde report` says why", file=sys.stderr)
    elif declined:
        print(f"no rows for {'; '.join(map(describe, declined))}", file=sys.stderr)
    return 0


def _as_text(cell: object) -> object:
    """Keep a spreadsheet from reading text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
