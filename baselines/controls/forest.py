"""A control that needs no network: scikit-learn's extra trees, on substructure counts and node statistics.

Each tree is grown without one of five folds. So the trees that predict also audit, each on the graphs that it
never saw.
"""

from typing import Annotated, ClassVar, cast

import numpy as np
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from baselines.controls.descriptors import Descriptors
from baselines.controls.trees import Trees
from graphde import Declined, Graphs, Method, Predictor, method
from graphde.common import Count, Range
from graphde.data import chunks
from graphde.estimators import About, CleanLabels, MetricParameters
from graphde.features import Repeats, group_folds

FOLDS = 5
SHARE_FOR_CLASSES, SHARE_FOR_NUMBERS = 0.02, 0.2


class ForestParameters(Method):
    """The trees and what they read.

    Parameters:
        trees: The number of trees for each target, rounded up to a multiple of 5.
        radius: A substructure's size: the Morgan radius for molecules, and else the rounds of WL refinement.
        substructures: How many of the commonest are counted.
        column_share: The share of the columns that a split chooses from. 0 takes 0.02 in classification,
            and 0.2 in regression.
        leaf_size: The fewest graphs in a leaf.
        max_graphs: Larger training sets are declined, since the table and the trees grow with them.
    """

    trees: Count = 300
    radius: int = 2
    substructures: Count = 2048
    column_share: Annotated[float, Range(0, 1, also=(1,))] = 0.0
    leaf_size: Count = 2
    max_graphs: Count = 100_000
    search_space: ClassVar[dict[str, list]] = {
        "radius": [1, 2, 3],
        "column_share": [0.0, 0.05, 0.1],
        "leaf_size": [1, 2, 3, 5],
    }

    def _check_size(self, graphs: Graphs) -> None:
        if len(graphs) > self.max_graphs:
            raise Declined(
                f"a forest's memory grows with its {len(graphs):,} graphs, and the limit is "
                f"{self.max_graphs:,}: use a sample, or raise max_graphs"
            )

    def _featurise(self, graphs: Graphs) -> tuple[Descriptors, np.ndarray]:
        self._check_size(graphs)
        return Descriptors.fit(graphs, self.radius, self.substructures)

    def _groups(self, graphs: Graphs) -> np.ndarray:
        """Equal for graphs that share a fold."""
        return Repeats.of(graphs).groups

    def _folds(
        self, groups: np.ndarray, strata: np.ndarray, known: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Trees by graphs: which of the ``known`` graphs a tree sees, and which graphs it holds out."""
        rng, strata = np.random.default_rng(self.seed), np.where(known, strata, -1)
        folds = np.array([group_folds(groups, strata, FOLDS, rng) for _ in range(-(-self.trees // FOLDS))])
        held = (folds[:, None] == np.arange(FOLDS)[:, None]).reshape(-1, len(groups))
        seen = known & ~held
        seen[~seen.any(axis=1)] = known  # all are copies of one graph
        return seen, held

    def _draws(self, table: np.ndarray, usual_share: float) -> int:
        """How many columns a split chooses from."""
        return max(1, round((self.column_share or usual_share) * table.shape[1]))


@method("forest", revision=3, label="Forest")
class Forest(ForestParameters, CleanLabels, MetricParameters, Predictor):
    """Extra trees on counts of substructures and statistics of the nodes.

    Attributes:
        out_of_fold_: What ``predict_proba``, or ``predict`` in regression, gives each training graph by the
            trees that saw neither it nor a copy.
        inlier_probability_: How well they agree with its ``y``.
    """

    class_shares_ = cast("np.ndarray | None", None)
    about = About("Control", "Geurts et al., “Extremely Randomized Trees”, Machine Learning 2006")
    plain_learner = "forest"
    target_kinds = ("classes", "numbers", "tasks")
    inlier_probability_: ClassVar[np.ndarray]

    def _fit(self, graphs: Graphs, validation: Graphs | None) -> None:
        self._learn_target(graphs)
        target, given = self.target_, len(graphs)
        graphs, encoded, weights = self._joined_with_clean(graphs, validation, target)
        self.descriptors_, table = self._featurise(graphs)
        known, groups = target.known(encoded), self._groups(graphs)
        if self._balances_classes():
            labelled = known[:, 0]
            self.class_shares_ = np.bincount(encoded[labelled], weights[labelled]) / weights[labelled].sum()
        self.forests_, out_of_fold = [], []
        for task, y in enumerate(np.where(known, encoded.reshape(known.shape), 0).T):
            seen, held = self._folds(groups, y if target.classes else np.zeros(len(y)), known[:, task])
            if target.classes:
                kind, draws = ExtraTreeClassifier, self._draws(table, SHARE_FOR_CLASSES)
            else:
                kind, draws = ExtraTreeRegressor, self._draws(table, SHARE_FOR_NUMBERS)
            tree = kind(max_features=draws, min_samples_leaf=int(self.leaf_size))
            self.forests_.append(Trees.fit(tree, table, y, (mask * weights for mask in seen), self.seed))
            out_of_fold.append(self.forests_[-1].mean(table[:given], voting=held[:, :given]))
        estimates = self._balanced(np.hstack(out_of_fold))
        self.out_of_fold_ = target.outputs_of(estimates)
        self.inlier_probability_ = target.agreement(encoded[:given], estimates)  # type: ignore[misc]

    def _estimates(self, graphs: Graphs) -> np.ndarray:
        entries = len(self.descriptors_.vocabulary) + self.trees
        parts = chunks(entries + graphs.node_counts * (8 + graphs.x.shape[1]))
        tables = (self.descriptors_.table(graphs[part]) for part in parts)
        votes = [np.hstack([forest.mean(table) for forest in self.forests_]) for table in tables]
        return self._balanced(np.vstack(votes))

    def _balanced(self, votes: np.ndarray) -> np.ndarray:
        if self.class_shares_ is None:
            return votes
        odds = votes / self.class_shares_
        return odds / odds.sum(axis=1, keepdims=True)

    def _needs_edge_data(self) -> bool:
        return hasattr(self, "descriptors_") and not self.descriptors_.molecules
