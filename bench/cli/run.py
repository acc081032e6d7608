"""``graphde run``: run a suite and print its leaderboard."""

import argparse
import sys
from pathlib import Path

from bench.execution.imports import uncollected
from bench.records.record import Record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "suite", metavar="SUITE", help="a built-in suite (see `graphde list suites`) or a TOML file"
    )
    choice = parser.add_argument_group(
        "which runs", "Each may be repeated. A value that the suite does not list is run in place of its own."
    )
    choice.add_argument("--method", action="append", metavar="NAME", help="only this method")
    add_split_arguments(choice)
    choice.add_argument("--backbone", action="append", metavar="NAME", help="only this backbone")
    parser.add_argument(
        "--variant", metavar="JSON", help="only this row of a sweep, by its params; '{}' is the plain run"
    )
    parser.add_argument(
        "--out", metavar="DIR", help="where records go, and are resumed from (default: runs/SUITE)"
    )
    add_runner_arguments(parser)
    parser.add_argument(
        "--dry-run", action="store_true", help="print the number of runs and the time expected, and stop"
    )


def add_split_arguments(choice: argparse._ArgumentGroup) -> None:
    """The flags that choose among a suite's splits."""
    choice.add_argument("--scenario", action="append", metavar="NAME", help="only this scenario")
    choice.add_argument("--ratio", action="append", type=float, metavar="R", help="only this biased ratio")
    choice.add_argument(
        "--track", action="append", metavar="NAME", help="only this track: blind, trusted, batch or paper"
    )
    seeds = choice.add_mutually_exclusive_group()
    seeds.add_argument("--seeds", type=int, metavar="N", help="seeds 0 to N - 1")
    seeds.add_argument("--seed", action="append", type=int, metavar="K", help="only this seed")


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags that say where data sets and definitions come from."""
    add = parser.add_argument
    add("--data", metavar="DIR", help="the folder of data sets (default: GRAPHDE_DATA, else download)")
    add("--plugin", action="append", default=[], metavar="FILE", help="a Python file of your own definitions")


def add_runner_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags that say where and how runs are done."""
    add_source_arguments(parser)
    add = parser.add_argument
    add("--jobs", type=int, metavar="N", help="worker processes (default: one a core, or one a GPU)")
    add("--device", default="cpu", help="a torch device for the methods that take one (default: cpu)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler, as in tcp://HOST:8786")
    add("--timeout", type=float, metavar="SECONDS", help="record a run that takes longer as failed")


def run(args: argparse.Namespace) -> int:
    with uncollected():
        from bench.execution.api import open_suite, worker_count
        from bench.execution.progress import duration

        session = open_suite(
            args.suite,
            out=args.out,
            data=args.data,
            device=args.device,
            plugins=args.plugin,
            on_cluster=bool(args.scheduler),
            methods=args.method,
            scenarios=args.scenario,
            ratios=args.ratio,
            backbones=args.backbone,
            tracks=args.track,
            variant=args.variant,
            seeds=args.seed or args.seeds,
        )
    total, done = len(session.runs), len(session.finished)
    if args.dry_run:
        workers = min(worker_count(args.jobs, session.device), max(total - done, 1))
        print(session.summary())
        if (seconds := session.seconds_left()) is None:
            print("Time expected: unknown until the folder has a finished run")
            return 0
        spread = (
            "" if args.scheduler or workers == 1 else f", {duration(seconds / workers)} with {workers} jobs"
        )
        print(f"Time expected: {duration(seconds)} on one core{spread}")
        return 0

    outcome = session.execute(jobs=args.jobs, scheduler=args.scheduler, timeout=args.timeout)
    from bench.report import leaderboard

    if args.suite == "quick" and not (args.method or args.scenario or outcome.failed):
        print(_first_sight(outcome.records, session.ledger.folder / "report"))
    else:
        print(leaderboard(outcome.records))
    outcome.raise_refusal()
    if outcome.failed:
        print(
            f"{len(outcome.failed)} of {total} runs failed; the next start tries them again", file=sys.stderr
        )
    return 1 if outcome.failed else 0


def _first_sight(records: list[Record], out: Path) -> str:
    """One ranking for a newcomer, and the path of a page with the other tables."""
    from bench.report import write_report
    from bench.report.reading import read_results
    from bench.report.results.boards import boards_of
    from bench.report.tables.leaderboards import short_ranking
    from bench.tables import terminal

    results = read_results(records)
    write_report(results, out)
    return (
        f"{terminal(short_ranking(max(boards_of(results), key=lambda board: len(board.cells))))}\n\n"
        "An AUROC of 50 is guessing. This is a short trial: `graphde rank published` has the real ratings.\n"
        f"The other tables are in {out / 'index.html'}"
    )
