"""From a regression's estimates to probabilities of the true class, where some given labels are wrong."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, logsumexp

from graphde.common.storable import storable

MOST_WRONG = 0.45
_PENALTY = 0.01  # keeps the calibration finite where the classes are separable


@storable("label-calibration")
@dataclass(frozen=True, eq=False)
class LabelCalibration:
    """Turns estimates into log probabilities of the true class: a weight a regression, and a bias a class."""

    weights: np.ndarray
    biases: np.ndarray

    @staticmethod
    def fit(estimates: np.ndarray, targets: np.ndarray, is_clean: np.ndarray) -> LabelCalibration:
        """By maximum likelihood, where one unknown share of the labels that are not clean is wrong."""
        from scipy.optimize import minimize

        count, classes, regressions = estimates.shape
        given = np.eye(classes)[targets]
        if classes == 1:
            return LabelCalibration(np.zeros(regressions), np.zeros(1))

        def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
            weights, biases, share = values[:regressions], values[regressions:-1], values[-1] * ~is_clean
            p = np.exp(LabelCalibration(weights, biases)(estimates))
            right = p[np.arange(count), targets]
            wrong = (1 - right) / (classes - 1)
            likelihood = (1 - share) * right + share * wrong + 1e-12
            slope = (1 - share * classes / (classes - 1)) * right / likelihood
            by_logit = slope[:, None] * (given - p)
            by_share = ((wrong - right) / likelihood)[~is_clean].sum()
            gradient = np.r_[np.einsum("gc,gcr->r", by_logit, estimates), by_logit.sum(axis=0), by_share]
            penalised = np.r_[values[:-1], 0]
            value = _PENALTY * penalised @ penalised / 2 - np.log(likelihood).sum()
            return value / count, (_PENALTY * penalised - gradient) / count

        bounds = [(0, None)] * regressions + [(None, None)] * classes + [(0, MOST_WRONG)]
        start = np.r_[np.full(regressions, 2.0), np.log(given.mean(axis=0) + 1e-3), 0.05]
        found = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-10).x
        return LabelCalibration(found[:regressions], found[regressions:-1])

    def __call__(self, estimates: np.ndarray) -> np.ndarray:
        return log_softmax(estimates @ self.weights + self.biases, axis=1)

    def doubt(self, estimates: np.ndarray) -> np.ndarray:
        """The negated top logit: high where no class claims the graph."""
        return -(estimates @ self.weights + self.biases).max(axis=1)


def log_odds_against(log_probabilities: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """``log((1 - p) / p)`` for each graph's chosen class."""
    is_chosen = np.arange(log_probabilities.shape[1]) == chosen[:, None]
    return logsumexp(np.where(is_chosen, -np.inf, log_probabilities), axis=1) - log_probabilities[is_chosen]
