"""``graphde score`` beside a chemist's script, and on two cores beside one, from start to exit."""

import csv
import os
import pickle
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench.datasets import DataFolder, moleculenet
from bench.speed import forest_script
from bench.speed.commands import wall_seconds
from bench.speed.request import PLAN, Request, Row
from graphde.io.readers.tables import is_molecule


def score(request: Request) -> Iterator[Row]:
    if not request.wants("scaffold-tox21", "graphde-x"):
        return
    plan, data = PLAN["commands"], DataFolder(request.data)
    tox21 = moleculenet.read_rows(moleculenet.table_path(moleculenet.TOX21, data), plan["column"])
    train = [row for row in tox21 if row[1] and is_molecule(row[0])][: plan["molecules"]]
    new = moleculenet.read_rows(moleculenet.table_path(moleculenet.MUV, data))[: plan["scored"]]
    with TemporaryDirectory() as folder:
        for name, rows in {
            "train": [("smiles", "label"), *train],
            "new": [("smiles",), *new],
            "few": [("smiles",), new[0]],
        }.items():
            with Path(folder, f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(rows)
        smiles, labels = zip(*train, strict=True)
        forest, references = forest_script.fit(smiles, np.array(labels), regress=False)
        # 500 trees to walk for a fifth of the fit. Sharing their memory can only make the script faster.
        forest.estimators_ *= 5
        Path(folder, "forest").write_bytes(pickle.dumps((forest, references)))
        wall_seconds(["-m", "bench", "fit", f"{folder}/train.csv", "--out", f"{folder}/model"])
        ours = ["-m", "bench", "score", f"{folder}/model"]
        wall_seconds([*ours, f"{folder}/few.csv"])  # compiles the kernels
        sides = {
            "the script": ([forest_script.__file__, f"{folder}/forest", f"{folder}/new.csv"], 1),
            "graphde score": ([*ours, f"{folder}/new.csv"], 1),
            "graphde score --jobs 2": ([*ours, f"{folder}/new.csv", "--jobs", "2"], 2),
        }
        times = np.min([[_seconds(*side) for side in sides.values()] for _ in range(request.rounds)], axis=0)
    for (name, (_, cores)), (wall, cpu) in zip(sides.items(), times.tolist(), strict=True):
        seconds = {"wall_seconds": wall, "cpu_seconds": cpu, "speedup": times[0, 0] / wall}
        yield {"program": name, "molecules": len(new), "cores": cores, **seconds}


def _seconds(arguments: list[str], cores: int) -> tuple[float, float]:
    """Wall time, and the processor time of the program and its workers."""
    before = os.times()
    wall, after = wall_seconds(arguments, cores), os.times()
    return wall, after.children_user + after.children_system - before.children_user - before.children_system
