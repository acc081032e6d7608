"""Whole commands on a file of molecules, in wall time from start to exit."""

import csv
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bench.datasets import DataFolder, moleculenet
from bench.speed.request import PLAN, Request, Row


def commands(request: Request) -> Iterator[Row]:
    if not request.wants("scaffold-tox21", "graphde-x"):
        return
    plan = PLAN["commands"]
    table = moleculenet.table_path(moleculenet.TOX21, DataFolder(request.data))
    molecules = [row for row in moleculenet.read_rows(table, plan["column"]) if row[1]]
    with TemporaryDirectory() as folder:
        for count in (10, 100, plan["molecules"]):
            with Path(folder, f"{count}.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([("smiles", "label"), *molecules[:count]])
        model, graphde = f"{folder}/model.graphde", ["-m", "bench"]
        fit = [*graphde, "fit", "--out", model, "--skip-invalid"]
        wall_seconds([*fit, f"{folder}/100.csv"])  # compiles the kernels
        two, one = (wall_seconds([*fit, f"{folder}/{plan['molecules']}.csv"], cores) for cores in (2, 1))
        yield _row(f"fit {plan['molecules']:,} molecules on 2 cores", two, "on 1 core", one)
        pair = [*graphde, "score", model, f"{folder}/10.csv"], ["-c", "import torch"]
        times = [list(map(wall_seconds, pair)) for _ in range(request.rounds + 1)]
        score, importing = map(min, zip(*times, strict=True))
        yield _row("score 10 molecules", score, "import torch", importing)


def _row(command: str, seconds: float, other: str, other_seconds: float) -> Row:
    times = {"ours_seconds": seconds, "other_seconds": other_seconds, "speedup": other_seconds / seconds}
    return {"command": command, "other": other, **times}


def wall_seconds(arguments: list[str], cores: int | None = None) -> float:
    """Of Python with these arguments, free of any limit on threads but the number of cores."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    environment |= {"OMP_NUM_THREADS": str(cores)} if cores else {}
    start = time.perf_counter()
    with psutil.Popen(
        [sys.executable, *arguments], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        if cores and not psutil.MACOS:  # which has no affinity
            process.cpu_affinity(process.cpu_affinity()[:cores])
        errors = process.communicate()[1]
    if process.returncode:
        raise ValueError(f"python {' '.join(arguments)} failed: {errors.decode(errors='replace').strip()}")
    return time.perf_counter() - start
