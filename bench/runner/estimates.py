"""How long runs will take, for ordering them and for the time left."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Any

from bench.runner.runs import Run
from bench.store import Record


class Estimates:
    """The mean CPU seconds of the most similar finished runs."""

    def __init__(self, records: Iterable[Record]) -> None:
        seconds = defaultdict(list)
        for record in records:
            if record.status == "ok" and "cpu_seconds" in record.timings:
                for kin in _kin(record.slot):
                    seconds[kin].append(record.timings["cpu_seconds"])
        self._means = {kin: fmean(values) for kin, values in seconds.items()}

    def seconds(self, run: Run) -> float:
        """For one run on one core."""
        for kin in _kin(run.slot):
            if kin in self._means:
                return max(self._means[kin], 0.01)
        return 20.0 if "max_epochs" in run.config else 3.0


def _kin(slot: tuple[Any, ...]) -> list[tuple[Any, ...]]:
    scenario, _, method, backbone, params, _ = slot
    return [(scenario, method, backbone, params), (scenario, method, backbone), (scenario, method)]
