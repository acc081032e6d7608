"""The graphs that a model remembers, and how new ones compare with them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from graphde.common.storable import storable
from graphde.features.hashed_counts import CountIndex, HashedCounts
from graphde.models.evidence.descriptions import Described, count_of, select
from graphde.models.evidence.references import References, nearness
from graphde.nn.runtime import side_by_side

KERNELS = ("subtrees", "node_types", "node_features", "statistics", "cycles")
RARITY = "rarity"
_CHUNK_ENTRIES = 1 << 19


@storable("pool")
@dataclass(frozen=True, eq=False)
class Pool:
    """``widths`` holds, for each of ``KERNELS``, the squared distance at which it falls to 1 / e."""

    described: Described
    widths: np.ndarray

    @staticmethod
    def of(described: Described, bandwidth: float) -> Pool:
        spreads = np.array([_mean_squared_distance(described[kind]) for kind in KERNELS])
        return Pool(described, 2 * bandwidth * np.where(spreads > 1e-9, spreads, 1))

    def __len__(self) -> int:
        return count_of(self.described)

    def sample(self, rows: np.ndarray) -> Pool:
        return Pool(select(self.described, rows), self.widths)

    def compare(
        self, described: Described, work: Callable[[Comparison], Any], own: np.ndarray | None = None
    ) -> list[Any]:
        """The results of ``work`` on consecutive graphs. ``own`` holds their places here, if any."""
        count, step, references = count_of(described), max(1, _CHUNK_ENTRIES // len(self)), self.references

        def one(rows: np.ndarray) -> Any:
            places = np.full(len(rows), -1) if own is None else own[rows]
            return work(Comparison(select(described, rows), places, references, self.widths))

        return side_by_side(
            partial(one, rows) for rows in np.split(np.arange(count), range(step, count, step))
        )

    def own_kernels(self) -> np.ndarray:
        """Each of ``KERNELS`` among its graphs."""
        return np.concatenate(self.compare(self.described, lambda c: c.kernels), axis=1)

    def own_kernel(self, weights: np.ndarray) -> np.ndarray:
        """Their weighted sum, in half the memory."""
        return np.vstack(self.compare(self.described, lambda c: c.kernel(weights).astype(np.float32)))

    @cached_property
    def references(self) -> dict[str, References]:
        return {kind: References.of(description) for kind, description in self.described.items()}


class Comparison:
    """A few graphs beside a pool. ``own`` is each one's place in it, or -1."""

    def __init__(
        self, described: Described, own: np.ndarray, references: dict[str, References], widths: np.ndarray
    ) -> None:
        self.described, self.own, self._references, self._widths = described, own, references, widths
        self._squared: dict[str, np.ndarray] = {}

    def squared(self, kind: str) -> np.ndarray:
        if kind not in self._squared:
            self._squared[kind] = self._references[kind].squared_distances(self.described[kind])
        return self._squared[kind]

    @cached_property
    def kernels(self) -> np.ndarray:
        """``KERNELS`` by graphs by the pool."""
        kernels = np.empty((len(KERNELS), *self.squared(KERNELS[0]).shape))
        for kernel, kind, width in zip(kernels, KERNELS, self._widths, strict=True):
            np.exp(np.multiply(self.squared(kind), -1 / width, out=kernel), out=kernel)
        return kernels

    def kernel(self, weights: np.ndarray) -> np.ndarray:
        return np.tensordot(weights, self.kernels, 1)

    def novelty(self, kinds: Sequence[str], among: np.ndarray) -> dict[str, np.ndarray]:
        """How unlike the pool's graphs in the mask ``among`` these are. None is its own neighbour."""
        return {
            kind: self._rarity(among) if kind == RARITY else nearness(self.squared(kind), among, self.own)
            for kind in kinds
        }

    def _rarity(self, among: np.ndarray) -> np.ndarray:
        """The sum over a graph's subtrees, each divided by one more than the graphs that also have it."""
        subtrees, index = self.described["subtrees"], self._references["subtrees"].rows
        assert isinstance(subtrees, HashedCounts) and isinstance(index, CountIndex)
        having = (
            index.holders(subtrees.keys, among) - ((self.own >= 0) & among[self.own])[subtrees.graph_of_key]
        )
        return np.add.reduceat(subtrees.values / (1 + having), subtrees.ptr[:-1])


def _mean_squared_distance(description: Any) -> float:
    """Over all pairs of graphs: twice the total variance."""
    if isinstance(description, np.ndarray):
        return float(2 * description.var(axis=0).sum())
    squares = description.squared_norms
    means = np.bincount(np.unique(description.keys, return_inverse=True)[1], description.values) / len(
        squares
    )
    return float(2 * (squares.mean() - means @ means))
