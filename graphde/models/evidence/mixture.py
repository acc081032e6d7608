"""EM for a mixture whose hidden flag says whether a graph is an outlier, and of which kind."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

SHIFTS = (2.0, 4.0)  # a smaller shift could not be told from a rough calibration
SMALLEST_SHARE = 1e-4  # keeps all evidence in the ranking of a set that seems clean
_STEPS, _TOLERANCE = 500, 1e-6


class Mixture(NamedTuple):
    """The first share, and the first column of the posterior, are those of in-distribution graphs."""

    shares: np.ndarray
    posterior: np.ndarray


def fit_mixture(
    z: np.ndarray, known: np.ndarray, least_shift: np.ndarray | float = SHIFTS[0], assumed: float = 0.0
) -> Mixture:
    """An outlier of kind k has ``z[:, k]`` drawn from N(shift, 1) instead of N(0, 1).

    ``known`` holds the log likelihood ratios of further kinds. Each ratio has mean 1 on in-distribution
    graphs, whatever the others are, so correlated evidence is not counted twice. The posterior, but
    not the shares, takes each of these kinds to have a share of at least ``assumed``.
    """
    kinds = z.shape[1] + known.shape[1]
    shares, shifts = np.r_[0.8, np.full(kinds, 0.2 / kinds)], np.full(z.shape[1], SHIFTS[0])
    for _ in range(_STEPS):
        ratios = np.column_stack([np.zeros(len(z)), shifts * z - shifts**2 / 2, known])
        posterior = softmax(np.log(shares) + ratios, axis=1)
        of_shifted = posterior[:, 1 : 1 + z.shape[1]]
        shifts = np.clip(
            (of_shifted * z).sum(axis=0) / (of_shifted.sum(axis=0) + 1e-300), least_shift, SHIFTS[1]
        )
        before, shares = shares, np.maximum(posterior.mean(axis=0), SMALLEST_SHARE)
        shares /= shares.sum()
        if np.abs(shares - before).max() < _TOLERANCE:
            break
    least = np.r_[np.zeros(1 + z.shape[1]), np.full(known.shape[1], assumed)]
    return Mixture(shares, softmax(np.log(np.maximum(shares, least)) + ratios, axis=1))
