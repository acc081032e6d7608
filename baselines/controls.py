"""Controls: detectors that only count. A shift that they solve says little about any other method.

    size:       | log n(G) - median_i log n(G_i) |, for n nodes and training graphs G_i
    stats-knn:  the mean of || s(G) - s(G_i) || over the k nearest G_i

s holds log n, and the mean and spread of the degree and of each feature, standardised on the training set.
"""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from graphde._chunks import chunks
from graphde._contract import Detector, check_number
from graphde._graph_statistics import centre_and_scale, graph_statistics
from graphde._graphs import Graphs
from graphde._registry import method

CHUNK_ENTRIES = 4_000_000


@method("size", role="control", label="Size")
class Size(Detector):
    """The distance of a graph's log node count from the training median."""

    def _fit(self, graphs: Graphs, validation: Graphs | None) -> None:
        self.median_ = float(np.median(np.log(graphs.node_counts)))

    def _ood_score(self, graphs: Graphs) -> np.ndarray:
        return np.abs(np.log(graphs.node_counts) - self.median_)


@method("stats-knn", role="control", label="Stats-kNN")
class StatsKNN(Detector):
    """The mean distance to the nearest training graphs in standardised size, degree and feature statistics.

    Parameters:
        neighbours: k.
        max_references: A larger training set is sampled down to this, which bounds the time a score takes.
    """

    neighbours: int = 10
    max_references: int = 5_000

    def _fit(self, graphs: Graphs, validation: Graphs | None) -> None:
        check_number("neighbours", self.neighbours, 1, whole=True)
        check_number("max_references", self.max_references, 1, whole=True)
        rows = graph_statistics(graphs)
        self.centre_, self.scale_ = centre_and_scale(rows)
        if len(rows) > self.max_references:
            rows = np.random.default_rng(self.seed).choice(rows, self.max_references, replace=False)
        self.references_ = (rows - self.centre_) / self.scale_

    def _ood_score(self, graphs: Graphs) -> np.ndarray:
        count = min(self.neighbours, len(self.references_))
        search = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(self.references_)
        rows = (graph_statistics(graphs) - self.centre_) / self.scale_
        scores = np.empty(len(rows))
        for part in chunks(np.full(len(rows), count * rows.shape[1]), CHUNK_ENTRIES):
            nearest = self.references_[search.kneighbors(rows[part], return_distance=False)]
            # The search expands the square, which loses the digits of small distances.
            scores[part] = np.linalg.norm(nearest - rows[part, None], axis=2).mean(axis=1)
        return scores
