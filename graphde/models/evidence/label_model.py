"""The predictor: one Gaussian process for each task, on a kernel that all tasks share."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from graphde.common.storable import storable
from graphde.data.targets import Target
from graphde.models.evidence.calibration import LabelCalibration, log_odds_against
from graphde.models.evidence.kernels import learn_weights, solve
from graphde.models.evidence.mixture import fit_mixture
from graphde.models.evidence.pool import Comparison, Pool
from graphde.nn.runtime import side_by_side

FEWEST_WRONG = 0.02  # below this share of wrong numbers, solving again would change nothing
_TOUCHING = 0.01  # a kernel this near to 1 counts as a copy


class Labels(NamedTuple):
    """Graphs' encoded targets, with a column for each task, and whether someone has checked them."""

    encoded: np.ndarray
    is_clean: np.ndarray

    def at(self, rows: np.ndarray) -> Labels:
        return Labels(self.encoded[rows], self.is_clean[rows])


@storable("process-label-model")
@dataclass(frozen=True, eq=False)
class LabelModel:
    """Regressions to one-hot classes or standardised numbers. The tables have a row for each of the pool.

    ``errors`` are the squared leave-one-out errors, and 0 where a task is not ``known``.
    """

    target: Target
    weights: np.ndarray
    centre: np.ndarray
    coefficients: np.ndarray
    known: np.ndarray
    errors: np.ndarray
    spread_units: np.ndarray
    calibrations: list[LabelCalibration]

    @staticmethod
    def fit(
        target: Target,
        labels: Labels,
        pool: Pool,
        sample: tuple[np.ndarray, np.ndarray],
        *,
        clean_weight: float,
        reweigh: bool,
    ) -> tuple[LabelModel, np.ndarray]:
        """Before :meth:`calibrated`, with the pool's leave-one-out estimates.

        ``sample`` holds a few rows of the pool and their kernels, from which the weights are learned.
        """
        known, noisiness = target.known(labels.encoded), np.where(labels.is_clean, 1 / clean_weight, 1)
        wanted, (rows, kernels) = _wanted(target, labels.encoded), sample

        def learned(task: int) -> tuple[np.ndarray, float]:
            own = known[rows, task]
            values = wanted[rows[own], target.columns[task]]
            return learn_weights(_among(kernels, own), values)

        tasks = range(len(target.columns))
        weights, noises = zip(*side_by_side(partial(learned, task) for task in tasks), strict=True)
        kernel = pool.own_kernel(shared := np.mean(weights, axis=0))
        centre, coefficients, estimates = (
            np.zeros(target.outputs),
            np.zeros_like(wanted),
            np.zeros_like(wanted),
        )

        def regress(task: int) -> None:
            own, columns = known[:, task], target.columns[task]
            if not own.any():
                return
            centre[columns] = wanted[own, columns].mean(axis=0)
            values, noise = wanted[own, columns] - centre[columns], noises[task] * noisiness[own]
            solution = solve(_among(kernel, own), values, noise)
            if (
                reweigh
                and target.classes is None
                and (trust := _trust(values, solution.left_out)) is not None
            ):
                solution = solve(_among(kernel, own), values, noise / trust)
            coefficients[own, columns] = solution.coefficients
            estimates[~own, columns] = kernel[~own] @ coefficients[:, columns]
            estimates[own, columns] = solution.left_out

        side_by_side(partial(regress, task) for task in tasks)
        estimates += centre
        errors = _squared_errors(target, wanted, estimates) * known
        units = np.ones(len(tasks))
        return LabelModel(target, shared, centre, coefficients, known * 1.0, errors, units, []), estimates

    def calibrated(self, labels: Labels, estimates: np.ndarray, spread: np.ndarray) -> LabelModel:
        """With the scale of its spread and of its logits, from what it gave graphs that it had not seen."""
        target, known = self.target, self.target.known(labels.encoded)
        errors = _squared_errors(target, _wanted(target, labels.encoded), estimates)
        units = np.sqrt((errors / spread**2 * known).sum(axis=0) / known.sum(axis=0)).clip(min=1e-6)
        calibrations = [
            LabelCalibration.fit(estimates[own, columns, None], given[own], labels.is_clean[own])
            for columns, own, given in zip(target.columns, known.T, labels.encoded.T, strict=True)
            if target.classes is not None
        ]
        return replace(self, spread_units=units, calibrations=calibrations)

    def read(self, comparison: Comparison) -> tuple[np.ndarray, np.ndarray]:
        """The estimates, and each task's spread: large far from the pool, and near its large errors."""
        kernel = comparison.kernel(self.weights)
        estimates = kernel @ self.coefficients + self.centre
        closeness = np.subtract(1 + _TOUCHING, kernel, out=kernel)
        for step in (np.reciprocal, np.square, np.square):
            step(closeness, out=closeness)
        inside = np.flatnonzero(comparison.own >= 0)
        closeness[inside, comparison.own[inside]] = 0
        support = closeness @ self.known + 1
        usual = self.errors.sum(axis=0) / self.known.sum(axis=0).clip(min=1) + 1e-12
        # The first factor is a soft minimum of the distances in the kernel's space.
        spread = support**-0.125 * (closeness @ self.errors / support + 0.1 * usual) ** 0.25
        return estimates, spread * self.spread_units

    def layer(self) -> tuple[np.ndarray, np.ndarray]:
        """The scale and the bias that turn each estimate into a logit. Numbers stay as they are."""
        if self.target.classes is None:
            return np.ones(self.target.outputs), np.zeros(self.target.outputs)
        scales = [np.full(len(each.biases), each.weights[0]) for each in self.calibrations]
        return np.concatenate(scales), np.concatenate([each.biases for each in self.calibrations])

    def logits(self, estimates: np.ndarray) -> np.ndarray:
        scale, bias = self.layer()
        return estimates * scale + bias

    def against(self, encoded: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        """Each graph's log likelihood ratio of "one of its labels is wrong" to "all are right"."""
        known, ratios = self.target.known(encoded), np.zeros(encoded.shape)
        for task, (own, columns) in enumerate(zip(known.T, self.target.columns, strict=True)):
            given, guess = encoded[own, task], estimates[own, columns]
            if self.target.classes is None:
                ratios[own, task] = np.exp(_against_numbers(given, guess[:, 0]))
            elif guess.shape[1] > 1:
                odds = log_odds_against(self.calibrations[task](guess[:, :, None]), given)
                ratios[own, task] = np.exp(odds.clip(-50, 50)) / (guess.shape[1] - 1)
        return np.log(ratios.sum(axis=1) / known.sum(axis=1).clip(min=1) + 1e-30)


def _wanted(target: Target, encoded: np.ndarray) -> np.ndarray:
    if target.classes is None:
        return np.nan_to_num(encoded)
    pairs = zip(target.classes, encoded.T, strict=True)
    return np.hstack([given[:, None] == np.arange(len(classes)) for classes, given in pairs]).astype(float)


def _squared_errors(target: Target, wanted: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    return np.add.reduceat((wanted - estimates) ** 2, [task.start for task in target.columns], axis=1)


def _among(kernel: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return kernel if rows.all() else kernel.compress(rows, axis=-2).compress(rows, axis=-1)


def _against_numbers(given: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """A right value lies near its guess, and a wrong one anywhere among the task's values.

    Both follow Student's t with 4 degrees of freedom, since honest errors have heavy tails too.
    """

    def log_density(deviations: np.ndarray) -> np.ndarray:
        scale = max(np.median(np.abs(deviations)) / 0.741, 0.01)  # that is t's median absolute value
        return -2.5 * np.log1p((deviations / scale) ** 2 / 4) - np.log(scale)

    return log_density(given - np.median(given)) - log_density(given - guess)


def _trust(values: np.ndarray, left_out: np.ndarray) -> np.ndarray | None:
    """What to divide each number's noise by, or None if hardly any seems wrong."""
    ratios = _against_numbers(values[:, 0], left_out[:, 0])
    shares, posterior = fit_mixture(np.empty((len(values), 0)), ratios[:, None])
    if shares[1] < FEWEST_WRONG:
        return None
    right, errors = posterior[:, 0].clip(min=0.01), (values - left_out)[:, 0] ** 2 + 1e-12
    # The wrong values had inflated the noise of all.
    return right * np.clip(errors.mean() / np.average(errors, weights=right), 1, 10)
