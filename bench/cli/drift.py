"""``graphde drift``: whether a whole file is drawn like a model's training file."""

from __future__ import annotations

import argparse

from bench.cli import own_files as files
from bench.cli import score
from bench.own_data.scoring import Scorer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    score.add_model_and_file(parser)


def run(args: argparse.Namespace) -> int:
    scorer = Scorer(score.load_model(args), name=args.model, only_drift=True)
    source = files.source_of(args.file, args, **scorer.reading)
    counts = score.Counts()
    for scored in score.with_progress(scorer, source, args.jobs):
        counts.add(scored)
    found = scorer.tested_drift(source)
    print(",".join(found._fields), ",".join(map(str, found)), sep="\n")
    files.say(f"Tested {counts.valid:,} graphs{counts.changes()}.")
    return 0
