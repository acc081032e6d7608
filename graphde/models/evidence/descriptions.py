"""Seven descriptions of a graph. None is trained, and none depends on node order or on other graphs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from graphde.common.storable import storable
from graphde.data.chunks import chunks
from graphde.data.graphs import Graphs, offsets
from graphde.features.hashed_counts import HashedCounts
from graphde.features.statistics import centre_and_scale, graph_statistics, graph_summaries
from graphde.features.wl import node_types, wl_counts

Description = np.ndarray | HashedCounts  # one row a graph, compared by Euclidean distance
Described = dict[str, Description]

ROUNDS = 3
FREQUENCIES = 256  # each gives a cosine and a sine
BANDWIDTH = 0.35  # of the kernel between nodes, as a share of their root mean square distance from the centre
SMALLEST_CODE_SCALE = 0.3  # or a rare one-hot column would drown all others
LARGEST_DEVIATION = 30.0  # further out, a cosine would mostly show rounding
_CHUNK_NODES, _CHUNK_ENTRIES = 2048, 4_000_000


@storable("describer")
@dataclass(frozen=True, eq=False)
class Describer:
    """The scales of a training set, and random frequencies for its node features."""

    statistics_centre: np.ndarray
    statistics_scale: np.ndarray
    code_columns: np.ndarray  # the features that are whole numbers throughout
    varied_columns: np.ndarray
    node_centre: np.ndarray
    node_scale: np.ndarray
    frequencies: np.ndarray
    cycle_scales: tuple[np.ndarray, np.ndarray] | None = None  # models of revision 1 have none

    @staticmethod
    def fit(graphs: Graphs, rng: np.random.Generator) -> Describer:
        varied = np.flatnonzero(graphs.x.max(axis=0) > graphs.x.min(axis=0))
        is_code = (graphs.x == graphs.x.round()).all(axis=0)
        values = _node_values(graphs, varied)
        centre, scale = centre_and_scale(values)
        if len(varied):
            scale = np.where(is_code[varied], np.maximum(scale, SMALLEST_CODE_SCALE), scale)
        inputs = _with_neighbours(graphs, (values - centre) / scale)
        spread = np.sqrt(inputs.var(axis=0).sum()) or 1.0
        frequencies = rng.standard_normal((inputs.shape[1], FREQUENCIES)) / (BANDWIDTH * spread)
        scales = centre_and_scale(graph_statistics(graphs))
        of_cycles = centre_and_scale(np.arcsinh(graph_summaries(graphs, features=False)))
        return Describer(*scales, np.flatnonzero(is_code), varied, centre, scale, frequencies, of_cycles)

    def describe(self, graphs: Graphs) -> Described:
        root_sizes = np.sqrt(graphs.node_counts)[:, None]
        subtrees = _roots(wl_counts(graphs, ROUNDS))
        lengths = np.sqrt(subtrees.squared_norms)
        described: Described = {
            "size": root_sizes,
            "statistics": (graph_statistics(graphs) - self.statistics_centre) / self.statistics_scale,
            "subtrees": subtrees,
            "subtree_shares": replace(subtrees, values=subtrees.values / lengths[subtrees.graph_of_key]),
            "node_types": _roots(wl_counts(graphs, 1, node_types(graphs, self.code_columns))),
            "node_features": self._mean_waves(graphs) * root_sizes,
        }
        if self.cycle_scales:
            # These span many orders of magnitude, and arcsinh is a logarithm that passes through 0.
            (centre, scale), summaries = self.cycle_scales, graph_summaries(graphs, features=False)
            described["cycles"] = np.arcsinh((np.arcsinh(summaries) - centre) / scale)
        return described

    def in_chunks(self, graphs: Graphs) -> Iterator[Described]:
        """The descriptions of consecutive graphs, in bounded memory."""
        for part in chunks(5000 + 8 * graphs.node_counts + graphs.edge_counts, _CHUNK_ENTRIES):
            yield self.describe(graphs[part])

    def _mean_waves(self, graphs: Graphs) -> np.ndarray:
        """The mean over nodes of random Fourier features (Rahimi and Recht, 2007)."""
        means, frequencies = np.empty((len(graphs), 2 * FREQUENCIES)), self.frequencies.astype(np.float32)
        for part in chunks(graphs.node_counts, _CHUNK_NODES):
            chunk = graphs[part]
            values = (_node_values(chunk, self.varied_columns) - self.node_centre) / self.node_scale
            inputs = _with_neighbours(chunk, values.clip(-LARGEST_DEVIATION, LARGEST_DEVIATION))
            angles = inputs.astype(np.float32) @ frequencies
            nodes = len(inputs)
            summing = sparse.csr_array((np.ones(nodes, np.float32), np.arange(nodes), chunk.node_ptr))
            means[part] = np.hstack([summing @ np.cos(angles), summing @ np.sin(angles)])
        return means / (graphs.node_counts[:, None] * np.sqrt(FREQUENCIES))


def count_of(described: Described) -> int:
    return len(np.asarray(described["size"]))


def select(described: Described, chosen: np.ndarray) -> Described:
    """The descriptions of the graphs at these places."""
    return {kind: _rows(description, chosen) for kind, description in described.items()}


def joined(first: Described, second: Described) -> Described:
    return {kind: _joined(first[kind], second[kind]) for kind in first}


def _joined(first: Any, second: Any) -> Description:
    if isinstance(first, np.ndarray):
        return np.vstack([first, second])
    ptr = np.r_[first.ptr, first.ptr[-1] + second.ptr[1:]]
    return HashedCounts(ptr, np.r_[first.keys, second.keys], np.r_[first.values, second.values])


def _rows(description: Description, chosen: np.ndarray) -> Description:
    if isinstance(description, np.ndarray):
        return description[chosen]
    starts = description.ptr[chosen]
    ptr = offsets(description.ptr[chosen + 1] - starts)
    kept = np.arange(ptr[-1]) + np.repeat(starts - ptr[:-1], np.diff(ptr))
    return HashedCounts(ptr, description.keys[kept], description.values[kept])


def _roots(counts: HashedCounts) -> HashedCounts:
    return replace(counts, values=np.sqrt(counts.values))


def _node_values(graphs: Graphs, columns: np.ndarray) -> np.ndarray:
    """These features, or the log degree if there are none."""
    return graphs.x[:, columns].astype(np.float64) if len(columns) else np.log1p(graphs.degrees)[:, None]


def _with_neighbours(graphs: Graphs, values: np.ndarray) -> np.ndarray:
    """Each node's values beside the mean of its neighbours'."""
    neighbours = graphs.neighbours + np.repeat(
        graphs.node_ptr[:-1], np.diff(graphs.edge_ptr[graphs.node_ptr])
    )
    shape = (len(values), len(values))
    adjacency = sparse.csr_array((np.ones(len(neighbours)), neighbours, graphs.edge_ptr), shape=shape)
    return np.hstack([values, adjacency @ values / np.maximum(graphs.degrees, 1)[:, None]])
