"""Seven sets of features of a graph. None is trained, and none depends on node order or on other graphs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from graphde.common.storable import storable
from graphde.data.chunks import chunks
from graphde.data.graphs import Graphs, offsets
from graphde.features.edge_values import EdgeValues
from graphde.features.hashed_counts import HashedCounts
from graphde.features.neighbour_means import with_neighbours
from graphde.features.paths import path_counts
from graphde.features.statistics import centre_and_scale, graph_statistics, graph_summaries, smallest_scales
from graphde.features.wl import code_columns, node_types, wl_counts

Feature = np.ndarray | HashedCounts  # one row a graph, compared by Euclidean distance
Features = dict[str, Feature]

DESCRIPTIONS = (
    "subtree_shares",
    "node_types",
    "node_features",
    "statistics",
    "cycles",
    "paths",
    "path_shares",
)
ROUNDS = 3
PATH_BINS, TYPED_PATH_BINS = 256, 1024
FREQUENCIES = 256  # each gives a cosine and a sine
BANDWIDTH = 0.35  # of the kernel between nodes, as a share of their root mean square distance from the centre
LARGEST_DEVIATION = 30.0  # further out, a cosine would mostly show rounding
_CHUNK_NODES = 2048


@storable("feature-map")
@dataclass(frozen=True, eq=False)
class FeatureMap:
    """The scales of a training set, and random frequencies for its node features."""

    statistics_centre: np.ndarray
    statistics_scale: np.ndarray
    code_columns: np.ndarray
    varied_columns: np.ndarray
    node_centre: np.ndarray
    node_scale: np.ndarray
    frequencies: np.ndarray
    cycle_scales: tuple[np.ndarray, np.ndarray]
    edge_values: EdgeValues | None

    @staticmethod
    def fit(graphs: Graphs, rng: np.random.Generator) -> FeatureMap:
        if edge_values := EdgeValues.fit(graphs):
            graphs = edge_values.moved(graphs)
        varied, codes = np.flatnonzero(graphs.x.max(axis=0) > graphs.x.min(axis=0)), code_columns(graphs)
        values = _node_values(graphs, varied)
        centre, scale = centre_and_scale(values)
        if len(varied):
            scale = scale.clip(min=smallest_scales(varied, codes))
        inputs = with_neighbours(graphs, (values - centre) / scale)
        spread = np.sqrt(inputs.var(axis=0).sum()) or 1.0
        frequencies = rng.standard_normal((inputs.shape[1], FREQUENCIES)) / (BANDWIDTH * spread)
        of_cycles = centre_and_scale(np.arcsinh(graph_summaries(graphs, features=False)))
        scales = centre_and_scale(graph_statistics(graphs))
        return FeatureMap(*scales, codes, varied, centre, scale, frequencies, of_cycles, edge_values)

    def transform(self, graphs: Graphs) -> Features:
        graphs = self.with_edge_values(graphs)
        types = node_types(graphs, self.code_columns)
        labels = np.zeros(len(types)) if graphs.node_label is None else graphs.node_label
        typed_paths = path_counts(graphs, types, TYPED_PATH_BINS)
        return {
            "subtree_shares": unit_length(wl_counts(graphs, ROUNDS).roots()),
            "node_types": wl_counts(graphs, 1, types).roots(),
            "node_features": self._node_features(graphs),
            "statistics": self._statistics(graphs),
            "cycles": self._cycles(graphs),
            "paths": np.sqrt(path_counts(graphs, labels, PATH_BINS)),
            "path_shares": np.sqrt(typed_paths / typed_paths.sum(axis=1, keepdims=True)),
        }

    def with_edge_values(self, graphs: Graphs) -> Graphs:
        """With real-valued edge data as features of their nodes."""
        return self.edge_values.moved(graphs) if self.edge_values else graphs

    def in_chunks(self, graphs: Graphs, first: int = 0) -> Iterator[Features]:
        """The features of consecutive graphs, from the ``first`` on, in bounded memory."""
        for part in chunks((5000 + 8 * graphs.node_counts + graphs.edge_counts)[first:]):
            yield self.transform(graphs[first + part.start : first + part.stop])

    def _statistics(self, graphs: Graphs) -> np.ndarray:
        return (graph_statistics(graphs) - self.statistics_centre) / self.statistics_scale

    def _cycles(self, graphs: Graphs) -> np.ndarray:
        # These span many orders of magnitude, and arcsinh is a logarithm that passes through 0.
        (centre, scale), summaries = self.cycle_scales, graph_summaries(graphs, features=False)
        return np.arcsinh((np.arcsinh(summaries) - centre) / scale)

    def _node_features(self, graphs: Graphs) -> np.ndarray:
        """Random Fourier features (Rahimi and Recht, 2007), summed over n nodes and divided by √n."""
        sums, frequencies = np.empty((len(graphs), 2 * FREQUENCIES)), self.frequencies.astype(np.float32)
        for part in chunks(graphs.node_counts, _CHUNK_NODES):
            chunk = graphs[part]
            values = (_node_values(chunk, self.varied_columns) - self.node_centre) / self.node_scale
            inputs = with_neighbours(chunk, values.clip(-LARGEST_DEVIATION, LARGEST_DEVIATION))
            angles = inputs.astype(np.float32) @ frequencies
            nodes = len(inputs)
            summing = sparse.csr_array((np.ones(nodes, np.float32), np.arange(nodes), chunk.node_ptr))
            sums[part] = np.hstack([summing @ np.cos(angles), summing @ np.sin(angles)])
        return sums / np.sqrt(graphs.node_counts[:, None] * FREQUENCIES)


def count_of(features: Features) -> int:
    feature = next(iter(features.values()))
    return len(feature) if isinstance(feature, np.ndarray) else len(feature.ptr) - 1


def select(features: Features, chosen: np.ndarray) -> Features:
    """The features of the graphs at these places."""
    return {kind: _rows(feature, chosen) for kind, feature in features.items()}


def joined(first: Features, second: Features) -> Features:
    return {kind: _joined(first[kind], second[kind]) for kind in first}


def _joined(first: Any, second: Any) -> Feature:
    if isinstance(first, np.ndarray):
        return np.vstack([first, second])
    ptr = np.r_[first.ptr, first.ptr[-1] + second.ptr[1:]]
    return HashedCounts(ptr, np.r_[first.keys, second.keys], np.r_[first.values, second.values])


def _rows(feature: Feature, chosen: np.ndarray) -> Feature:
    if isinstance(feature, np.ndarray):
        return feature[chosen]
    starts = feature.ptr[chosen]
    ptr = offsets(feature.ptr[chosen + 1] - starts)
    kept = np.arange(ptr[-1]) + np.repeat(starts - ptr[:-1], np.diff(ptr))
    return HashedCounts(ptr, feature.keys[kept], feature.values[kept])


def unit_length(counts: HashedCounts) -> HashedCounts:
    return replace(counts, values=counts.values / np.sqrt(counts.squared_norms)[counts.graph_of_key])


def _node_values(graphs: Graphs, columns: np.ndarray) -> np.ndarray:
    """These features, or the log degree if there are none."""
    return graphs.x[:, columns].astype(np.float64) if len(columns) else np.log1p(graphs.degrees)[:, None]
