"""How work is timed."""

import time
from collections.abc import Callable
from typing import Any


def cpu_seconds(work: Callable[[], Any]) -> float:
    """The processor time of one call, which other programs on the machine disturb less than wall time."""
    start = time.process_time()
    work()
    return time.process_time() - start


def fastest(rounds: int, **works: Callable[[], Any]) -> dict[str, float]:
    """Each work's best time after one warm-up. They take turns, so that all meet the same disturbances."""
    times = [{name: cpu_seconds(work) for name, work in works.items()} for _ in range(rounds + 1)]
    return {name: min(each[name] for each in times[1:]) for name in works}
