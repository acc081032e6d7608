"""The most similar training graphs, by the Tanimoto similarity: shared substructures over all of both."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from graphde.common.compiling import compiled
from graphde.common.storable import storable
from graphde.data.chunks import chunks
from graphde.data.graphs import Graphs
from graphde.features.fingerprints import morgan_counts
from graphde.features.hashed_counts import CountIndex, HashedCounts
from graphde.features.wl import wl_counts

RADIUS, BITS = 2, 2048
_CHUNK_ENTRIES = 250_000  # The products then stay in the processor's cache.


def fingerprints(graphs: Graphs) -> HashedCounts:
    """The bits of each molecule's Morgan fingerprint, or which WL subtrees each other graph has."""
    counts = wl_counts(graphs, RADIUS) if graphs.smiles is None else morgan_counts(graphs, RADIUS, bits=BITS)
    return replace(counts, values=np.ones_like(counts.values))


@storable("neighbours")
@dataclass(frozen=True, eq=False)
class Neighbours:
    """The fingerprints of some *references*."""

    index: CountIndex
    molecules: bool

    @staticmethod
    def of(graphs: Graphs) -> Neighbours:
        return Neighbours(CountIndex.of(fingerprints(graphs)), graphs.smiles is not None)

    def nearest(self, graphs: Graphs) -> tuple[np.ndarray, np.ndarray]:
        """The position of each graph's most similar reference, and that similarity."""
        positions, similarities = self.search(graphs, np.zeros((1, len(self.index.squared_norms)), int), 1)
        return positions[:, 0, 0], similarities[:, 0, 0]

    def search(
        self, graphs: Graphs, groups: np.ndarray, count: int, own: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Positions and similarities, graphs by searches by ``count``, nearest first; -1 where none is left.

        ``groups``, searches by references, hides a reference from all graphs if it is -1, and else from those
        whose ``own`` group, graphs by searches, it is.
        """
        if self.molecules and graphs.smiles is None:
            raise ValueError("the model was fitted on molecules, but these graphs carry no SMILES")
        sizes, shape = self.index.squared_norms, (len(graphs), len(groups))
        own = np.full(shape, -1) if own is None else own
        if groups.shape[1:] != sizes.shape or own.shape != shape:  # The compiled loop checks no bounds.
            raise ValueError("the groups do not fit the graphs")
        counts = fingerprints(graphs if self.molecules else graphs.replace(smiles=None))
        positions, similarities = np.full((*shape, count), -1), np.full((*shape, count), -1.0)
        groups, own = np.ascontiguousarray(groups, np.int64), np.ascontiguousarray(own, np.int64)
        for part in chunks(np.full(len(graphs), len(sizes)), _CHUNK_ENTRIES):
            ptr = counts.ptr[part.start : part.stop + 1]
            common = self.index.products(
                HashedCounts(ptr - ptr[0], counts.keys[ptr[0] : ptr[-1]], counts.values[ptr[0] : ptr[-1]])
            )
            _keep_nearest(common, np.diff(ptr), sizes, groups, own[part], positions[part], similarities[part])
        return positions, similarities


@compiled(error_model="numpy")
def _keep_nearest(
    common: np.ndarray,
    sizes: np.ndarray,
    reference_sizes: np.ndarray,
    groups: np.ndarray,
    own: np.ndarray,
    positions: np.ndarray,
    similarities: np.ndarray,
) -> None:
    for graph in range(len(common)):
        row = common[graph]
        for reference in range(len(row)):
            row[reference] /= sizes[graph] + reference_sizes[reference] - row[reference]
        for search in range(len(groups)):
            best, where, group = similarities[graph, search], positions[graph, search], groups[search]
            least = best[-1]
            for reference in range(len(row)):
                if row[reference] > least and group[reference] not in (-1, own[graph, search]):
                    place = len(best) - 1
                    while place and best[place - 1] < row[reference]:
                        best[place], where[place] = best[place - 1], where[place - 1]
                        place -= 1
                    best[place], where[place] = row[reference], reference
                    least = best[-1]
