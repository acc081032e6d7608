"""Fitting the evidence to a training set, and judging each of its graphs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphde.data.graphs import Graphs
from graphde.data.targets import Target
from graphde.models.evidence.descriptions import Describer
from graphde.models.evidence.label_model import LabelModel, Labels
from graphde.models.evidence.mixture import SHIFTS, fit_mixture
from graphde.models.evidence.model import (
    COUNTER_SHIFT,
    DOUBT,
    ESTIMATES,
    LEARNED,
    SHIFT,
    SPREAD,
    Evidence,
    Reading,
    stacked,
)
from graphde.models.evidence.pool import RARITY, Comparison, Pool
from graphde.models.evidence.shift import SAMPLE, Shift
from graphde.models.evidence.tails import Tail

WRONG_LABEL = "wrong_label"
FEWEST_CLEAN = 20  # fewer validation graphs cannot calibrate a tail
MARGIN = 3.0  # over the root of their number: keeps the error of a tail from passing for outliers
USUAL_WRONG = 0.05  # the least share of wrong labels that a graph's own posterior assumes


class Settings(NamedTuple):
    kinds: Sequence[str]
    most: int
    trim: bool
    bandwidth: float
    clean_weight: float
    reweigh: bool


class Verdict(NamedTuple):
    """What the mixture makes of a training set, with what the other graphs say of each one."""

    shares: dict[str, float]  # of outliers, by kind
    inlier: np.ndarray
    mislabelled: np.ndarray
    left_out: Reading
    of_references: Reading


def fit_evidence(
    train: Graphs, clean: Graphs | None, target: Target | None, settings: Settings, rng: np.random.Generator
) -> tuple[Evidence, Verdict]:
    """Judge each training graph against the clean ones if there are enough, and else against the others."""
    sets = _Sets(train, clean, settings, rng)
    is_clean, in_pool = sets.is_clean, slice(len(sets.pool))
    has_clean = is_clean.sum() >= FEWEST_CLEAN
    calibrating = np.flatnonzero(is_clean if has_clean else ~is_clean[in_pool])
    lacking = [SHIFT, COUNTER_SHIFT] * (not has_clean) + [DOUBT] * (
        not target or target.kinds != ("classes",)
    )
    kinds = [kind for kind in settings.kinds if kind not in lacking]

    labels = sets.labels(target) if target else None
    evidence, left_out = _learn(sets, target, labels, settings, rng, learns_shift=SHIFT in kinds)
    if has_clean:
        evidence = replace(evidence, references=is_clean[in_pool])
    distant = [] if has_clean else [kind for kind in kinds if kind not in (*LEARNED, RARITY)]

    def measure(comparison: Comparison) -> Reading:
        # Among themselves, outliers that resemble each other would pass a test of the nearest neighbours.
        broad = {f"broad {kind}": np.sqrt(comparison.squared(kind).mean(axis=1)) for kind in distant}
        return evidence.measure(comparison, kinds) | broad

    reading = sets.read(measure)
    for name, held_out in left_out.items():
        reading[name][in_pool] = held_out
    against = np.empty((len(train), 0))
    if evidence.label_model and labels:
        label_model = evidence.label_model.calibrated(labels, reading[ESTIMATES], reading[SPREAD])
        evidence = replace(evidence, label_model=label_model)
        reading[SPREAD] *= label_model.spread_units
        against = label_model.against(labels.encoded, reading[ESTIMATES])[sets.of_train, None]
    judged = reading | {kind: reading[f"broad {kind}"] for kind in distant}
    values = {kind: evidence.value(judged, kind) for kind in kinds if kind != COUNTER_SHIFT}
    shares, posterior = _mix(values, calibrating, sets.of_train, against)

    references = np.ones(len(is_clean), bool)
    if has_clean:
        references[sets.of_train] = (posterior[:, 1 : 1 + len(values)].sum(axis=1) < 0.5) | (
            not settings.trim
        )
        novelties = [kind for kind in kinds if kind not in LEARNED]
        reading |= sets.read(lambda comparison: comparison.novelty(novelties, references[in_pool]))
    tails = {kind: Tail.fit(evidence.value(reading, kind)[calibrating]) for kind in kinds}
    return replace(evidence, references=references[in_pool], tails=tails), Verdict(
        shares=dict(zip([*values, WRONG_LABEL], shares[1:].tolist(), strict=False)),
        inlier=posterior[:, 0],
        mislabelled=posterior[:, 1 + len(values) :].sum(axis=1),
        left_out={name: column[sets.of_train] for name, column in reading.items()},
        of_references={name: column[in_pool][references[in_pool]] for name, column in reading.items()},
    )


def _learn(
    sets: _Sets,
    target: Target | None,
    labels: Labels | None,
    settings: Settings,
    rng: np.random.Generator,
    *,
    learns_shift: bool,
) -> tuple[Evidence, Reading]:
    """The two regressions, as far as there is something to learn, and what they leave out on the pool."""
    pool, label_model, shift, left_out = sets.pool, None, None, {}
    rows = np.sort(rng.permutation(len(pool))[:SAMPLE])
    sample = rows, pool.sample(rows).own_kernels() if target or learns_shift else np.empty(0)
    if target and labels:
        own, options = labels.at(np.arange(len(pool))), {"reweigh": settings.reweigh}
        label_model, left_out[ESTIMATES] = LabelModel.fit(
            target, own, pool, sample, clean_weight=settings.clean_weight, **options
        )
    if learns_shift:
        shift, left_out[SHIFT] = Shift.fit(pool, sets.is_clean[: len(pool)], sample)
    return Evidence(sets.describer, pool, np.ones(len(pool), bool), label_model, shift, {}), left_out


def _mix(
    values: dict[str, np.ndarray], calibrating: np.ndarray, of_train: np.ndarray, against: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    z = np.column_stack([Tail.fit(value[calibrating])(value[of_train]) for value in values.values()])
    # The learned shift is one test, aimed at these very outliers, so half as much of it is convincing.
    caution = np.array([0.5 if kind == SHIFT else 1 for kind in values])
    z -= caution * MARGIN / np.sqrt(len(calibrating))
    return fit_mixture(z, against, caution * SHIFTS[0], USUAL_WRONG)


class _Sets:
    """Rows for all graphs: the pool, which is a sample of both sets, and then the other training graphs."""

    def __init__(
        self, train: Graphs, clean: Graphs | None, settings: Settings, rng: np.random.Generator
    ) -> None:
        checked = np.sort(rng.permutation(len(clean or ()))[: settings.most // 2])
        chosen, rest = map(np.sort, np.split(rng.permutation(len(train)), [settings.most - len(checked)]))
        self._parts = [train[chosen], *([clean[checked]] if clean else [])]
        graphs = Graphs.concatenate([part.replace(y=None) for part in self._parts])
        self._rest = train[rest] if len(rest) else None
        self.is_clean = np.repeat([False, True, False], [len(chosen), len(checked), len(rest)])
        self.of_train = np.flatnonzero(~self.is_clean)[np.argsort(np.r_[chosen, rest])]
        self.describer = Describer.fit(graphs, rng)
        self.pool = Pool.of(self.describer.describe(graphs), settings.bandwidth)

    def labels(self, target: Target) -> Labels:
        parts = [target.encode(part.y) for part in (*self._parts, self._rest) if part]
        return Labels(np.concatenate(parts).reshape(len(self.is_clean), -1), self.is_clean)

    def read(self, work: Callable[[Comparison], Reading]) -> Reading:
        parts = self.pool.compare(self.pool.described, work, own=np.arange(len(self.pool)))
        for described in self.describer.in_chunks(self._rest) if self._rest else ():
            parts += self.pool.compare(described, work)
        return stacked(parts)
