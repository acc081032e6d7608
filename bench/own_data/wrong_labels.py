"""Each label's probability of being wrong, from predictions that were made without it.

A model's disagreement is no proof, since models err too. So the labels are fitted as a mixture of right and
wrong ones, together with how far the predictions can be believed. The priors were chosen on MoleculeNet.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize
from scipy.special import betaln, expit, softmax

LEAST_FLAGGED = 0.2
GROSS = 3.5  # A wrong number is off by about this many typical errors, or more.
_UNEQUAL_RATES_COST = 3.0  # the log-likelihood that a rate for each class must gain over one for all


def wrong_classes(classes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """``classes`` are positions among the columns of ``probabilities``."""
    given, scores = np.eye(probabilities.shape[1], dtype=bool)[classes], np.log(probabilities + 0.01)
    (loss, equal), (other_loss, unequal) = (_flips(given, scores, pull) for pull in (100, 0.2))
    return equal + expit(loss - other_loss - _UNEQUAL_RATES_COST) * (unequal - equal)


def _flips(given: np.ndarray, scores: np.ndarray, pull: float) -> tuple[float, np.ndarray]:
    """Fit a slope and biases that give the true class, and each class's rate of being labelled as another.

    ``pull`` draws the rates together. Weak priors settle what a poor model leaves open.
    """
    count = given.shape[1]

    def fitted(values: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        slope, biases, logits = np.exp(values[0]), *np.split(values[1:], 2)
        true, rates = softmax(slope * scores + biases, axis=1), expit(logits) / 2
        joint = true * np.where(given, 1 - rates, rates / (count - 1))
        likelihood = joint.sum(axis=1, keepdims=True)
        posterior, steep, apart = joint / likelihood, values[0] - 0.8, logits - logits.mean()
        priors = np.mean(12 * rates - np.log(rates)) + 2 * steep**2 + biases @ biases / 200
        by_rate = (posterior / np.where(given, 1 - rates, -rates)).sum(axis=0) + (12 - 1 / rates) / count
        gradient = np.r_[
            slope * ((true - posterior) * scores).sum() + 4 * steep,
            (true - posterior).sum(axis=0) + biases / 100,
            by_rate * rates * (1 - 2 * rates) + pull * apart,
        ]
        return priors + pull * apart @ apart / 2 - np.log(likelihood).sum(), gradient, posterior

    start = np.r_[0.8, np.zeros(count), np.full(count, -1.5)]
    bounds = [(-3, 3)] + [(-20, 20)] * count + [(-12, 4)] * count
    found = minimize(lambda values: fitted(values)[:2], start, jac=True, bounds=bounds)
    return found.fun, (1 - fitted(found.x)[2][given]).clip(0, 1)


def wrong_numbers(values: np.ndarray, predictions: np.ndarray, spread: np.ndarray | None) -> np.ndarray:
    """A right value's error has Student's law, whose scale may grow with the prediction and its ``spread``.

    A wrong one is moved up or down by a further distance, which is fitted too.
    """
    errors = (values - predictions) / typical_error(values, predictions)
    signs = np.column_stack([predictions, *([] if spread is None else [np.log(spread + 1e-12)])])
    signs = np.column_stack([np.ones(len(values)), (signs - signs.mean(axis=0)) / (signs.std(axis=0) + 1e-9)])

    def fitted(found: np.ndarray) -> tuple[float, np.ndarray]:
        rate, distance = expit(found[0]) / 2, np.exp(found[1])
        error, scale = errors - signs[:, :2] @ found[2:4], np.exp(signs.clip(-3, 3) @ found[4:])
        moved = (_student(error + shift, np.hypot(distance / 4, scale), 3) for shift in (-distance, distance))
        right, wrong = np.log1p(-rate) + _student(error, scale, 8), np.log(rate / 2) + np.logaddexp(*moved)
        priors = 20 * rate - np.log(rate) / 2 + 2 * found[2:] @ found[2:]
        return priors - np.logaddexp(right, wrong).sum(), expit(wrong - right)

    start = np.r_[-2, np.log(5), np.zeros(2 + signs.shape[1])]
    bounds = [(-12, 4), (np.log(GROSS), 8)] + [(-5, 5)] * (len(start) - 2)
    return fitted(minimize(lambda found: fitted(found)[0], start, bounds=bounds, tol=1e-6).x)[1]


def typical_error(values: np.ndarray, predictions: np.ndarray) -> float:
    """The errors' standard deviation as their median tells it, which wrong values hardly move."""
    errors = values - predictions
    return max(1.48 * np.median(np.abs(errors - np.median(errors))), 1e-3 * errors.std(), 1e-12)


def flags(chances: np.ndarray) -> np.ndarray:
    """The likeliest labels, as many as give the best expected F1, and none below `LEAST_FLAGGED`."""
    ranked = np.sort(chances)[::-1]
    expected = ranked.cumsum() / (np.arange(1, len(ranked) + 1) + ranked.sum())
    return chances >= max(ranked[expected.argmax()], LEAST_FLAGGED)


def _student(errors: np.ndarray, scale: np.ndarray, freedom: int) -> np.ndarray:
    # The log density. scipy.stats checks its arguments for longer than this takes.
    tails = (freedom + 1) / 2 * np.log1p((errors / scale) ** 2 / freedom)
    return -tails - np.log(scale * np.sqrt(freedom)) - betaln(0.5, freedom / 2)
