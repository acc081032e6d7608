"""An audit without training: the nearest graphs vote on each label.

    vote(G, y) = sum_i s_i [y_i = y] / sum_i s_i,    over the k graphs with the largest similarity s_i to G

s is the cosine between the roots of two graphs' counts of Weisfeiler-Lehman subtrees. Those cannot count real
features. So s is multiplied by exp(-g d), with d the mean squared difference in the features' standardised
means and deviations.
"""

from typing import Annotated, ClassVar

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler

from graphde import Graphs, method
from graphde.common import Count, Flag, Range
from graphde.data import chunks
from graphde.estimators import About, CleanLabels, Supervised
from graphde.features import (
    CountIndex,
    HashedCounts,
    Repeats,
    code_columns,
    graph_statistics,
    node_types,
    wl_counts,
)


@method("knn-vote", label="kNN vote")
class NeighbourVote(CleanLabels, Supervised):
    """Doubts a label that the most similar graphs do not share. It trains nothing, and only audits.

    Parameters:
        neighbours: k. Graphs that tie with the last of them vote too.
        rounds: The rounds of refinement in the counts.
        sharpness: g, which sets how much real features count beside the subtrees.
        balanced: Divide each vote by the size of its class, so that a rare class is not doubted for that.
        max_references: The most graphs that vote. A larger set is sampled, which bounds the time.

    Attributes:
        inlier_probability_: The vote for each training graph's label, without the graph and its copies. One
            that resembles no other gets 1 over the number of classes.
    """

    neighbours: Count = 10
    rounds: Annotated[int, Range(0, 100)] = 2
    sharpness: Annotated[float, Range(1e-3)] = 5.0
    balanced: Flag = False
    max_references: Count = 10_000
    about = About(
        "Sample selection", "Wilson 1972, as in Bahri et al., “Deep k-NN for Noisy Labels”, ICML 2020"
    )
    target_kinds = ("classes",)
    inlier_probability_: ClassVar[np.ndarray]
    search_space: ClassVar[dict[str, list]] = {
        "neighbours": [5, 10, 20],
        "rounds": [1, 2],
        "sharpness": [1.0, 5.0, 20.0],
        "balanced": [False, True],
    }

    def _fit(self, graphs: Graphs, validation: Graphs | None) -> None:
        target, audited = self._accepted_target(graphs), len(graphs)
        graphs, y, weights = self._joined_with_clean(graphs, validation, target)
        if self.balanced:
            weights = weights / np.bincount(y + 1, weights)[y + 1]
        groups, codes = Repeats.of(graphs).groups, code_columns(graphs)
        voters = np.sort(np.random.default_rng(self.seed).permutation(len(y))[: self.max_references])
        index, votes = CountIndex.of(self._roots(graphs[voters], codes)), np.empty(audited)
        measured = _measurements(graphs, codes)
        for part in chunks((len(voters) + 8 * graphs.node_counts + graphs.edge_counts)[:audited]):
            rows = np.arange(audited)[part]
            cosines = index.cosines(self._roots(graphs[rows], codes))
            nearness = rbf_kernel(measured[rows], measured[voters], self.sharpness / measured.shape[1])
            similarities = (cosines * nearness).astype(np.float32).astype(float)  # so that ties are ties
            similarities[groups[rows, None] == groups[voters]] = 0
            count = min(self.neighbours, len(voters))
            last = np.partition(similarities, -count, axis=1)[:, [-count]]
            shares = np.where(similarities >= last, similarities, 0) * weights[voters]
            own, total = (shares * (y[rows, None] == y[voters])).sum(axis=1), shares.sum(axis=1)
            votes[rows] = np.divide(own, total, out=np.full(len(rows), 1 / target.outputs), where=total > 0)
        self.inlier_probability_ = votes  # type: ignore[misc]

    def _roots(self, graphs: Graphs, codes: np.ndarray) -> HashedCounts:
        return wl_counts(graphs, self.rounds, node_types(graphs, codes)).roots()


def _measurements(graphs: Graphs, codes: np.ndarray) -> np.ndarray:
    """Each graph's standardised means and deviations of the features that are no codes, or else a zero."""
    if not (x := np.delete(graphs.x, codes, axis=1)).size:
        return np.zeros((len(graphs), 1))
    return StandardScaler().fit_transform(graph_statistics(graphs.replace(x=x))[:, -2 * x.shape[1] :])
