"""Running a suite, or splits that are already in memory."""

from __future__ import annotations

import math
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import joblib
import psutil
import torch

from bench.datasets import DataFolder
from bench.execution.estimates import Estimates
from bench.execution.ledger import Ledger
from bench.execution.narrow import narrow, of_variant
from bench.execution.plan import plan
from bench.execution.process import LocalWorkers
from bench.execution.progress import Progress
from bench.execution.runs import Recipe, Run
from bench.execution.schedule import Scheduler
from bench.records.results import as_frame, describe
from bench.records.store import Record, write_report_content
from bench.scenarios import build_split
from bench.scenarios.split import Split
from bench.suites.loading import load_suite
from graphde.common.parameters import check_number
from graphde.estimators.plugins import load_plugin
from graphde.nn.runtime import resolve_device

if TYPE_CHECKING:
    import pandas as pd

WORKER_BYTES = 2**30
MAX_JOBS = 1024

Location = str | PathLike[str]


@dataclass(frozen=True)
class Outcome:
    """The records of the runs asked for, new or not, and why any split could not be built."""

    records: list[Record]
    refusals: list[str]

    @property
    def failed(self) -> list[Record]:
        return [record for record in self.records if record.status == "failed"]

    def raise_refusal(self) -> None:
        """Refuse as bad input the scenarios that could not be built, now that the others have run."""
        if self.refusals:
            more = f" (and {len(self.refusals) - 3} more)" if len(self.refusals) > 3 else ""
            raise ValueError("; ".join(self.refusals[:3]) + more)


class Session:
    """Planned runs, set against what their output folder holds."""

    def __init__(
        self,
        runs: list[Run],
        out: Location,
        build: Callable[[Recipe], Split],
        for_report: Mapping[str, Any] | None = None,
    ) -> None:
        self.runs, self.build, self.for_report = runs, build, for_report or {}
        self.device = next((one.task.device for one in runs if one.task.device != "cpu"), "cpu")
        self.ledger = Ledger(Path(out).expanduser())
        self.estimates = Estimates(self.ledger.earlier)
        self.splits: dict[Recipe, list[Run]] = defaultdict(list)
        for one in runs:
            self.splits[one.recipe].append(one)
        self.finished: dict[Run, Record] = {}
        for recipe, its_runs in self.splits.items():
            fingerprint = self.ledger.fingerprint(recipe)
            self.finished |= {r: record for r in its_runs if (record := self.ledger.finished(r, fingerprint))}

    def summary(self) -> str:
        """The counts of runs, in one line."""
        total, done = len(self.runs), len(self.finished)
        return f"{total} run{'s' * (total != 1)}: {done} done in {self.ledger.folder}, {total - done} to do"

    def seconds_left(self) -> float | None:
        """The expected time on one core, or None if the folder has no finished run to judge by."""
        if not self.estimates:
            return None
        return sum(self.estimates.seconds(one.slot) for one in self.runs if one not in self.finished)

    def execute(
        self,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        timeout: float | None = None,
        quiet: bool = False,
    ) -> Outcome:
        """Do the runs that are not finished."""
        count = worker_count(jobs, "cpu" if scheduler else self.device)
        if timeout is not None:
            check_number("timeout", timeout, 0.001, 1e9)
        if scheduler and jobs:
            raise ValueError("jobs counts local processes; a scheduler's workers set their own number")
        if not quiet:
            print(self.summary(), file=sys.stderr)
        for name, tables in self.for_report.items():
            write_report_content(self.ledger.folder, name, tables)
        records: dict[Run, Record] = {}
        to_build = {}
        for recipe, runs in self.splits.items():
            if recipe.fixes_split and all(one in self.finished for one in runs):
                records |= {one: self.finished[one] for one in runs}
            else:
                to_build[recipe] = runs
        refusals: list[str] = []
        if to_build:
            self.ledger.folder.mkdir(parents=True, exist_ok=True)
            with (
                closing(_pool(scheduler, count, self.device)) as pool,
                closing(Progress(self.estimates, quiet=quiet)) as progress,
            ):
                for one in self.runs:
                    if one not in self.finished:
                        progress.expect(one.slot)
                Scheduler(
                    build=self.build,
                    pool=pool,
                    ledger=self.ledger,
                    estimates=self.estimates,
                    progress=progress,
                    timeout=timeout,
                    records=records,
                    refusals=refusals,
                ).run(to_build)
        return Outcome(sorted(self.ledger.bring_forward(records), key=lambda record: record.slot), refusals)


def open_suite(
    suite: Location | Mapping[str, Any],
    *,
    out: Location | None = None,
    data: Location | None = None,
    device: str = "cpu",
    plugins: Location | Iterable[Location] = (),
    on_cluster: bool = False,
    rare_ood: bool = True,
    variant: str | None = None,
    **choices: Any,
) -> Session:
    """Plan a suite, narrowed by ``choices``, without running or writing anything."""
    whole = load_suite(suite)
    if data is not None and not Path(data).expanduser().is_dir():
        raise ValueError(f"the data folder {data} does not exist")
    if not on_cluster:
        resolve_device(device)
    for plugin in [plugins] if isinstance(plugins, str | PathLike) else plugins:
        load_plugin(plugin)
    chosen, folder = narrow(whole, **choices), DataFolder(data)

    def build(recipe: Recipe) -> Split:
        return build_split(recipe.source, recipe.ratio, recipe.seed, folder, **recipe.arguments)

    return Session(
        of_variant(plan(chosen, device=device, rare_ood=rare_ood), variant),
        Path("runs", chosen.name) if out is None else out,
        build,
        chosen.for_report,
    )


def run(
    suite: Location | Mapping[str, Any],
    *,
    out: Location | None = None,
    seeds: int | Sequence[int] | None = None,
    methods: str | Sequence[str] | None = None,
    scenarios: str | Sequence[str] | None = None,
    ratios: float | Sequence[float] | None = None,
    backbones: str | Sequence[str] | None = None,
    tracks: str | Sequence[str] | None = None,
    variant: str | None = None,
    data: Location | None = None,
    plugins: Location | Iterable[Location] = (),
    jobs: int | None = None,
    device: str = "cpu",
    scheduler: str | None = None,
    timeout: float | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Run a suite, and return its results as :func:`load_results` would.

    ``suite`` is a built-in name, a TOML file or a dictionary with such a file's keys. The other arguments
    are the flags of ``graphde run``. Failed runs are recorded, and raise one warning. A scenario that
    cannot be built raises ``ValueError``, after the others have run.
    """
    session = open_suite(
        suite,
        out=out,
        data=data,
        device=device,
        plugins=plugins,
        on_cluster=bool(scheduler),
        seeds=seeds,
        methods=methods,
        scenarios=scenarios,
        ratios=ratios,
        backbones=backbones,
        tracks=tracks,
        variant=variant,
    )
    outcome = session.execute(jobs=jobs, scheduler=scheduler, timeout=timeout, quiet=quiet)
    outcome.raise_refusal()
    if failed := outcome.failed:
        count = f"{len(failed)} of {len(outcome.records)}"
        warnings.warn(f"{count} runs failed; the first is {describe(failed[0])}", stacklevel=2)
    return as_frame(outcome.records)


def run_splits(
    name: str,
    split_of_seed: Callable[[int], Split],
    methods: Sequence[str],
    *,
    out: Location,
    seeds: int | Sequence[int] = 5,
    ratio: float = 0.0,
    settings: Mapping[str, Any] | None = None,
    keep: Sequence[str] = (),
    command: str = "",
    device: str = "cpu",
    **options: Any,
) -> Outcome:
    """Run methods on the caller's splits, as the scenario ``name``. ``options`` go to ``Session.execute``."""
    block = {"scenarios": [name], "ratios": [ratio], "methods": list(methods), "keep": list(keep)}
    suite = load_suite({"seeds": seeds, "settings": dict(settings or {}), "runs": [block]})
    suite = replace(suite, blocks=tuple(replace(one, listed=False) for one in suite.blocks))
    resolve_device(device)
    runs = [replace(one, command=command) for one in plan(suite, device=device, given=[name])]
    return Session(runs, out, lambda recipe: split_of_seed(recipe.seed)).execute(**options)


def worker_count(jobs: int | None, device: str = "cpu") -> int:
    """``jobs``, checked; by default one for each GPU, or for each core that this process may use."""
    if jobs is None and device != "cpu":
        return torch.cuda.device_count() if device == "cuda" else 1
    if jobs is None:
        return max(1, min(joblib.cpu_count(), math.floor(psutil.virtual_memory().total / WORKER_BYTES)))
    check_number("jobs", jobs, 1, MAX_JOBS, whole=True)
    return jobs


def _pool(scheduler: str | None, count: int, device: str) -> Any:
    if not scheduler:
        pool = LocalWorkers(count)
        if device == "cuda":
            pool.spread_over_gpus(torch.cuda.device_count())
        return pool
    from bench.execution.cluster import ClusterWorkers

    return ClusterWorkers(scheduler)
