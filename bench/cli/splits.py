"""``graphde splits``: a suite's graphs as files, without their answers."""

import argparse
from collections import Counter
from pathlib import Path

from bench.cli.run import add_source_arguments, add_split_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "suite", metavar="SUITE", help="a built-in suite (see `graphde list suites`) or a TOML file"
    )
    choice = parser.add_argument_group("which splits", "As in `graphde run`. Each may be repeated.")
    choice.add_argument("--method", action="append", metavar="NAME", help="only those that this method meets")
    add_split_arguments(choice)
    parser.add_argument(
        "--out", metavar="DIR", type=Path, default="splits", help="a new folder (default: splits)"
    )
    add_source_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from bench.datasets import DataFolder
    from bench.exchange.exporting import export_splits
    from bench.execution.api import Outcome, load_plugins
    from bench.execution.narrow import narrow
    from bench.suites.loading import load_suite

    whole, data, out = load_suite(args.suite), DataFolder(args.data), args.out.expanduser()
    load_plugins(args.plugin)
    suite = narrow(
        whole,
        methods=args.method,
        scenarios=args.scenario,
        ratios=args.ratio,
        tracks=args.track,
        seeds=args.seed or args.seeds,
    )
    exported, refusals = export_splits(suite, out, data)
    if exported:
        counts = ", ".join(
            f"{track} {count:,}" for track, count in Counter(e.track for e in exported).items()
        )
        sizes = {(stat := path.stat()).st_ino: stat.st_size for path in out.rglob("*.gz")}
        print(
            f"Wrote {out} ({sum(sizes.values()) / 1e6:,.1f} MB). Splits by track: {counts}\n"
            f"{out / 'README.md'} says how to read them, and what to give to `graphde import`."
        )
    Outcome([], refusals).raise_refusal()
    return 0
