"""Mean ranks over boards, with Friedman's test and Nemenyi's critical difference (Demšar, JMLR 2006)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from bench.report._boards import Board
from bench.report._results import Results
from bench.report._statistics import ALPHA
from bench.report._tables import Entry, Table, p_text, row_name

TASKS = ("detection", "debiasing")


@dataclass(frozen=True)
class Ranking:
    task: str
    names: list[str]
    methods: list[str]
    blocks: list[str]
    scores: np.ndarray  # blocks by methods: the mean over seeds
    left_out: list[str]
    tuned: Sequence[str] = ()

    @property
    def mean_ranks(self) -> np.ndarray:
        return stats.rankdata(-self.scores, axis=1).mean(axis=0)

    @property
    def critical_difference(self) -> float:
        blocks, methods = self.scores.shape
        quantile = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / math.sqrt(2)
        return float(quantile * math.sqrt(methods * (methods + 1) / (6 * blocks)))

    @property
    def friedman_p(self) -> float | None:
        if len(self.names) < 3 or not np.ptp(self.scores, axis=1).any():
            return None
        return float(stats.friedmanchisquare(*self.scores.T).pvalue)

    def notes(self) -> list[str]:
        return [
            f"Ranks of the mean over seeds on {len(self.blocks)} boards; 1 is best. Friedman's p: "
            f"{p_text(self.friedman_p)}. Critical difference (Nemenyi, 5%): {self.critical_difference:.2f}.",
            f"Boards: {'; '.join(self.blocks)}. Boards that share a data set are not independent, so the "
            "tests are optimistic.",
            *[f"Left out, for lack of finished runs on them all: {'; '.join(self.left_out)}."]
            * bool(self.left_out),
            *[f"Tuned on some of these boards: {'; '.join(self.tuned)}."] * bool(self.tuned),
        ]

    def table(self) -> Table:
        ranked = sorted(zip(self.mean_ranks, self.names, strict=True))
        rows = [[Entry(name), Entry(f"{rank:.2f}")] for rank, name in ranked]
        return Table(f"Mean ranks: {self.task}", ["Method", "Mean rank"], rows, self.notes())


def ranking(
    results: Results, boards: Sequence[Board], task: str, *, seeds: int = 1, every_board: bool = False
) -> Ranking | None:
    """Rank on a complete grid of cells with ``seeds`` or more; None without two methods and two boards."""
    blocks: dict[str, dict[str, float]] = {}
    methods: dict[str, str] = {}
    tuned_on = set()
    for board in (board for board in boards if board.task == task):
        metric = board.metrics[0]
        for contest in board.contests():
            backbones = {cell.where.backbone for cell in contest} - {""}
            block = " ".join(
                [board.scenario, f"{board.ratio:g}", *(backbones if task == "debiasing" else ())]
            )
            blocks[block] = {}
            for cell in contest:
                name = row_name(results, cell, with_backbone=len(backbones) > 1)
                methods[name] = cell.where.method
                if cell.tuned:
                    tuned_on.add((name, block))
                if cell.whole(metric) and len(cell.records) >= seeds:
                    blocks[block][name] = round(cell.sample(metric).mean, 10)

    def covered(names: list[str]) -> list[str]:
        return [block for block, scores in blocks.items() if scores.keys() >= set(names)]

    scored = blocks.values()
    if every_board:
        grids = [[name for name in methods if all(name in scores for scores in scored)]]
    else:
        grids = [[name for name in one if name in other] for one in scored for other in scored]
    grids = [list(names) for names in dict.fromkeys(map(tuple, grids)) if len(names) > 1]
    grids = [names for names in grids if len(covered(names)) > 1]
    if not grids:
        return None
    # Of the complete grids, take the one with the most comparisons of two methods on a board.
    names = max(grids, key=lambda names: math.comb(len(names), 2) * len(covered(names)))
    scores = np.array([[blocks[block][name] for name in names] for block in covered(names)])
    left_out = [name for name in methods if name not in names]
    tuned = [name for name in names if any((name, block) in tuned_on for block in covered(names))]
    return Ranking(task, names, [methods[name] for name in names], covered(names), scores, left_out, tuned)
