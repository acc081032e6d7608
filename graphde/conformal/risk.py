"""How wrong a prediction is likely to be: a small linear model of out-of-fold errors, for one task."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from graphde.common.storable import storable

FEWEST_GRAPHS, FEWEST_MISTAKES = 20, 8
_PENALTY = 5.0  # on each standardised weight, in graphs
_FOLDS = 5


def signs_of_error(
    estimates: np.ndarray, spread: np.ndarray, similarities: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """One row a graph, from the model's doubt, its neighbours' similarities, and their encoded ``values``."""
    similarities = similarities.clip(min=0)
    weights = similarities**2 + 1e-12
    weights /= weights.sum(axis=1, keepdims=True)
    if values.dtype.kind == "f":
        guess, centre = estimates[:, 0], (weights * values).sum(axis=1)
        scatter = np.sqrt((weights * (values - centre[:, None]) ** 2).sum(axis=1))
        own = [guess, guess**2, np.log(scatter + 0.2), np.log(np.abs(guess - centre) + 0.2)]
    else:
        doubt = (1 - estimates.max(axis=1)).clip(1e-4, 1 - 1e-4)
        dissent = (weights * (values != estimates.argmax(axis=1)[:, None])).sum(axis=1)
        own = [np.log(doubt / (1 - doubt)), dissent]
    return np.column_stack([*own, np.log(spread + 1e-9), similarities[:, 0], similarities.mean(axis=1)])


@storable("error-risk")
@dataclass(frozen=True, eq=False)
class Risk:
    """The probability of a wrong class, or the expected absolute error of a standardised number.

    It does not extrapolate: each sign counts only between ``low`` and ``high``.
    """

    classifies: bool
    weights: np.ndarray
    intercept: float
    low: np.ndarray
    high: np.ndarray

    @staticmethod
    def fit(signs: np.ndarray, errors: np.ndarray) -> Risk:
        """``errors`` say which classes were wrong, or how far off each number was."""
        from sklearn.linear_model import GammaRegressor, LogisticRegression

        classifies, unbounded = errors.dtype.kind == "b", np.full(signs.shape[1], np.inf)
        if classifies and min(errors.sum(), (~errors).sum()) < FEWEST_MISTAKES:  # The model's own doubt.
            return Risk(True, np.eye(signs.shape[1])[0], 0.0, -unbounded, unbounded)
        typical = max(float(errors.mean()), 1e-12) if len(errors) else 1.0
        if len(errors) < FEWEST_GRAPHS and not classifies:
            return Risk(False, np.zeros(signs.shape[1]), float(np.log(typical)), -unbounded, unbounded)
        low, high = np.quantile(signs, [0.002, 0.998], axis=0)
        signs = signs.clip(low, high)
        centre, scale = signs.mean(axis=0), signs.std(axis=0).clip(min=1e-6)
        if classifies:
            model = LogisticRegression(C=1 / _PENALTY).fit((signs - centre) / scale, errors)
        else:
            # Predictions that barely vary betray the value that was left out, which new ones cannot.
            scale[:2] = scale[:2].clip(min=0.1)
            model = GammaRegressor(alpha=4 * _PENALTY / len(errors))
            model.fit((signs - centre) / scale, errors.clip(min=0.01 * typical))  # It cannot take zero.
        weights = model.coef_.ravel() / scale
        return Risk(classifies, weights, float(np.ravel(model.intercept_)[0] - weights @ centre), low, high)

    def __call__(self, signs: np.ndarray) -> np.ndarray:
        odds = np.exp((signs.clip(self.low, self.high) * self.weights).sum(axis=1) + self.intercept)
        return odds / (1 + odds) if self.classifies else odds


def out_of_fold_risks(signs: np.ndarray, errors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each graph's risk, by a model that did not see its error."""
    risks, folds = np.empty(len(errors)), rng.permutation(len(errors)) % _FOLDS
    for held in folds == np.arange(_FOLDS)[:, None]:
        risks[held] = Risk.fit(signs[~held], errors[~held])(signs[held])
    return risks
