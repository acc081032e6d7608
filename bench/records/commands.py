"""Commands that repeat one run and no other."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence

from bench.records.record import RunSpec


def exact_commands(runs: Sequence[RunSpec]) -> list[str]:
    """Each run's command, with ``--variant`` where the other flags leave several runs."""
    commands = [run.command for run in runs]
    uses = Counter(commands)
    return [
        f"{command} --variant {shlex.quote(run.row[-1])}"
        if command.startswith("graphde run ")
        and " --variant " not in command
        and (run.params or uses[command] > 1)
        else command
        for run, command in zip(runs, commands, strict=True)
    ]


def joined_commands(commands: Iterable[str]) -> list[str]:
    """As few commands as repeat these runs: those that differ only in their seed become one."""
    seeds: dict[tuple[str, str], str] = {}
    for command in filter(None, commands):
        found = re.fullmatch(r"(graphde run .*?)( --seed \d+)((?: --variant .*)?)", command)
        before, seed, after = found.groups() if found else (command, "", "")
        seeds[before, after] = seeds.get((before, after), "") + seed
    return [before + flags + after for (before, after), flags in seeds.items()]
