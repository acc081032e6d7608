"""``graphde rank``: one rating a method, with an interval. A short ranking in a terminal, and else CSV."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bench.report.results.cells import Results
    from bench.report.results.ratings import Ratings, Selection

SHORT = 5  # the places of each task that a terminal shows, unless one task is asked for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection(parser)
    parser.add_argument(
        "--against",
        metavar="METHOD",
        help="give each rating as the lead over this method, with the interval of that difference",
    )


def add_selection(parser: argparse.ArgumentParser) -> None:
    """The results, and the flags that say which of them are rated."""
    parser.add_argument(
        "results", nargs="+", metavar="RESULTS", help="folders that `graphde run` wrote to, or `published`"
    )
    parser.add_argument("--task", help="only detection, debiasing, prediction or audit")
    parser.add_argument("--track", help="only blind, trusted, batch or paper")
    parser.add_argument("--group", help="only the held-out or the development data sets, or all as one")
    parser.add_argument("--domain", help="only the data sets of one domain, such as molecules")
    parser.add_argument(
        "--shift",
        help="only one shift, such as real or one-way; `synthetic` rates the detection of corrupted graphs, "
        "which is otherwise left out",
    )


def run(args: argparse.Namespace) -> int:
    from bench.report.reading import read_some_results
    from bench.report.results.cells import grouped
    from bench.report.results.ratings import Selection, contests_of, distinct, foremost
    from bench.report.tables.rating_notes import declines, met_nobody
    from bench.report.tables.ratings import having, places_text, ratings_csv, short_legend, short_table
    from bench.tables import one_line, terminal, wrapped

    results = read_some_results(args.results)
    only = Selection(*(getattr(args, name) for name in Selection._fields))
    contests = contests_of(results, only)
    rated = [ratings for ratings in contests if ratings.families]
    shown = distinct(having(rated, args.against))
    if is_terminal := sys.stdout.isatty():
        shown = list(map(foremost, grouped((ratings.task, ratings) for ratings in shown).values()))
        for ratings in shown:
            print(terminal(short_table(ratings, args.against, None if args.task else SHORT)))
            print(flush=True)
    else:
        print(ratings_csv(rated, args.against), end="", flush=True)
    notes = [*_scope_notes(results, only, rated, shown), *met_nobody(_worth_a_note(contests, shown))]
    if is_terminal and shown:
        notes += [
            *short_legend(shown),
            "--task shows all its methods, and --track another track. A pipe gets CSV.",
        ]
    for note in notes:
        print(wrapped(note), file=sys.stderr)
    if line := declines(contests):
        print(one_line(line), file=sys.stderr)
    print("" if is_terminal else places_text(rated), end="", file=sys.stderr)
    return 0


def _worth_a_note(contests: list[Ratings], shown: list[Ratings]) -> list[Ratings]:
    """Those that are shown, and those in which a method ran and has no rating at all."""
    rated = {(ratings.task, method) for ratings in contests for method in ratings.standings}
    return [r for r in contests if r in shown or any((r.task, method) not in rated for method in r.alone)]


def _scope_notes(
    results: Results, only: Selection, rated: list[Ratings], shown: list[Ratings]
) -> Iterator[str]:
    from bench.report.results.cells import grouped
    from bench.report.tables.rating_notes import scale_notes

    if not rated:
        where = ", ".join(f"{key} {value}" for key, value in only._asdict().items() if value)
        yield f"No two methods met on a split{where and f' of {where}'}, so none has a rating."
    if only.shift is None and any(record.synthetic for record in results.records):
        yield "Corrupted graphs are left out; --shift synthetic rates them."
    if edition := results.edition:
        yield f"The held-out data sets are those of edition {edition}, which suite leaderboard runs."
    places = grouped((note, f"{r.task}, {r.track}, {r.group}") for r in shown for note in scale_notes(r))
    for note, own in places.items():
        yield note if len(own) == len(shown) else f"{'; '.join(own)}: {note}"
