"""Commands that repeat one run and no other."""

from __future__ import annotations

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Protocol


class _Run(Protocol):
    @property
    def command(self) -> str: ...
    @property
    def params(self) -> dict[str, Any]: ...


def variant_of(run: _Run) -> dict[str, Any]:
    """What a sweep changed in a run, as its record will say it."""
    return json.loads(json.dumps({name: value for name, value in run.params.items() if name != "track"}))


def exact_commands(runs: Sequence[_Run]) -> list[str]:
    """Each run's command, with ``--variant`` where the other flags leave several runs."""
    uses = Counter(run.command for run in runs)
    return [
        f"{run.command} --variant {shlex.quote(json.dumps(variant_of(run), sort_keys=True))}"
        if run.command.startswith("graphde run ")
        and " --variant " not in run.command
        and (run.params.keys() - {"track"} or uses[run.command] > 1)
        else run.command
        for run in runs
    ]


def joined_commands(commands: Iterable[str]) -> list[str]:
    """As few commands as repeat these runs: those that differ only in their seed become one."""
    seeds: dict[tuple[str, str], str] = {}
    for command in filter(None, commands):
        found = re.fullmatch(r"(graphde run .*?)( --seed \d+)((?: --variant .*)?)", command)
        before, seed, after = found.groups() if found else (command, "", "")
        seeds[before, after] = seeds.get((before, after), "") + seed
    return [before + flags + after for (before, after), flags in seeds.items()]
