"""The command line that the studies share. An interrupted study resumes from its file."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

PAIRS = [f"pair-{number}" for number in range(1, 11)]


def run_on_pairs(study: Callable[[str, int], dict[str, float]], description: str | None) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    args = parser.parse_args()
    done = json.loads(args.out.read_text()) if args.out.exists() else {}
    for seed in range(args.seeds):
        for pair in PAIRS:
            if str(seed) not in done.setdefault(pair, {}):
                done[pair][str(seed)] = study(pair, seed)
                args.out.write_text(json.dumps(done, indent=1) + "\n")
            print(pair, seed, done[pair][str(seed)], flush=True)
