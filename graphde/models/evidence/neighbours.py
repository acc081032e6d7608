"""How far a graph is from its nearest references under the kernel, and how that compares with theirs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from graphde.common.storable import storable

DISTANCE, ISOLATION, IS_KNOWN = "distance", "isolation", "is_known"
NEIGHBOURS = 16


@storable("kernel-neighbours")
@dataclass(frozen=True, eq=False)
class Neighbours:
    """``among`` masks the pool's graphs that are references. ``usual`` is each one's own distance."""

    among: np.ndarray
    usual: np.ndarray

    @staticmethod
    def fit(kernel: np.ndarray, groups: np.ndarray, among: np.ndarray) -> Neighbours:
        """From the kernel among the pool's graphs. None is a neighbour of its own group."""
        unscaled = Neighbours(among, np.ones(len(among)))
        return Neighbours(among, unscaled.read(kernel, groups[:, None] == groups)[DISTANCE])

    def read(self, kernel: np.ndarray, hidden: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """The mean distance, the k-th neighbour's weighted by 1 / k², and its log ratio to the neighbours'.

        The second is a local outlier factor: a graph in a dense region needs less distance to stand out.
        """
        squared = np.where(self.among if hidden is None else self.among & ~hidden, 1 - kernel, 1)
        count = max(1, min(NEIGHBOURS, self.among.sum() - 1))
        nearest = np.argpartition(squared, count - 1, axis=1)[:, :count]
        distances = np.sqrt(np.take_along_axis(squared, nearest, axis=1) + 1e-6)
        by_rank = 1 / np.arange(1, count + 1) ** 2
        distance = np.sort(distances, axis=1) @ by_rank / by_rank.sum()
        # The weights fall to 0 at the last neighbour, so it does not matter which of two equals that is.
        weights, typical = distances.max(axis=1, keepdims=True) - distances, self.usual[self.among].mean()
        theirs = ((weights * self.usual[nearest]).sum(axis=1) + 0.01 * typical**2) / (
            weights.sum(axis=1) + 0.01 * typical
        )
        return {
            DISTANCE: distance,
            IS_KNOWN: squared.min(axis=1) < 1e-9,  # the kernel cannot tell it from a reference
            ISOLATION: np.log((distance + 0.01 * typical) / (theirs + 0.01 * typical)),
        }
