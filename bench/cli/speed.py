"""``graphde speed``: time this package beside its peers."""

import argparse
import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

# A part is the function of its name in this module of bench.speed.
PARTS = {
    "epochs": ("epochs", "A training epoch, beside stock PyTorch Geometric and the matrix products alone"),
    "detectors": ("detectors", "An epoch of a deep detector, beside stock PyTorch Geometric"),
    "kernels": ("kernels", "Training and test kernel matrices, beside GraKeL"),
    "scaling": ("scaling", "Growth on ten times the graphs"),
    "commands": ("commands", "Whole commands, in wall time"),
    "score": ("scoring", "Scoring a library, beside a script with a random forest"),
    "checkout": ("checkouts", "An epoch, beside the other checkout"),
    "paper": ("checkouts", "A sample of suite paper, beside the other checkout"),
}
_ONLY_IN_JSON = ("target", "met", "joint_met")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--json", action="store_true", help="print JSON instead of tables")
    add("--data", metavar="DIR", help="the data folder (default: GRAPHDE_DATA)")
    add("--part", action="append", choices=PARTS, help="only this part (repeatable)")
    add("--scenario", action="append", default=[], help="only this scenario (repeatable)")
    add("--method", action="append", default=[], help="only this method or backbone (repeatable)")
    add("--against", metavar="DIR", help="another checkout of this project, for parts checkout and paper")
    add("--rounds", type=int, default=2, metavar="N", help="timed repeats (default: 2)")


def run(args: argparse.Namespace) -> int:
    import torch

    from bench.records.provenance import hardware, versions
    from bench.speed.request import PLAN, Request
    from bench.speed.timing import keep_freed_memory
    from graphde.common.parameters import check_choice, check_number
    from graphde.nn.runtime import one_thread

    check_number("--rounds", args.rounds, 1, whole=True)
    for scenario in args.scenario:
        check_choice("--scenario", scenario, PLAN["settings"])
    parts = args.part or [part for part in PARTS if args.against or PARTS[part][0] != "checkouts"]
    compares = any(PARTS[part][0] == "checkouts" for part in parts)
    if compares and not (args.against and Path(args.against, "bench", "__init__.py").is_file()):
        raise ValueError("--against must name the folder of another checkout of this project")
    keep_freed_memory()
    torch.set_num_threads(1)
    request = Request(args.data, args.scenario, args.method, args.rounds, args.against)
    tables: dict[str, list[dict[str, Any]]] = {part: [] for part in parts}
    with one_thread():
        for part, rows in tables.items():
            for row in getattr(import_module(f"bench.speed.{PARTS[part][0]}"), part)(request):
                print(f"timed {part}:", *(v for v in row.values() if isinstance(v, str)), file=sys.stderr)
                rows.append(row)
    if args.method and not any(tables.values()):
        raise ValueError(f"no chosen row times {' or '.join(args.method)}")
    if args.json:
        print(json.dumps({"hardware": hardware("cpu"), "versions": versions(), **tables}, indent=1))
        return 0
    print("Processor seconds on one thread.", ", ".join(f"{k}: {v}" for k, v in hardware("cpu").items()))
    for part, rows in tables.items():
        if rows:
            print(f"\n{PARTS[part][1]}\n\n{_table(rows)}")
    return 0


def _table(rows: list[dict[str, Any]]) -> str:
    """In Markdown, with aligned columns."""
    columns = []
    for name in (name for name in rows[0] if name not in _ONLY_IN_JSON):
        cells = [f"{row[name]:.3g}" if isinstance(row[name], float) else str(row[name]) for row in rows]
        width = max(map(len, [name, *cells]))
        columns.append(
            [cell.ljust(width) for cell in (name.replace("_", " ").capitalize(), "-" * width, *cells)]
        )
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))
