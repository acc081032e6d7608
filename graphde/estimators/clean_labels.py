"""Whether a method trains on the labels of its validation graphs."""

from typing import Annotated, ClassVar

import numpy as np

from graphde.common.parameters import Flag, Range
from graphde.data.graphs import Graphs
from graphde.data.targets import Target
from graphde.estimators.contract import Method


class CleanLabels(Method):
    """A method that can train on validation graphs, whose labels are known to be right.

    Parameters:
        train_on_clean: Train on the validation graphs too. Suites set it outside track ``paper``.
        clean_weight: A validation graph's label then counts as so many training labels.
    """

    train_on_clean: Flag = False
    clean_weight: Annotated[float, Range(0.01, 100)] = 3.0
    reads: ClassVar[tuple[str, ...]] = ("clean",)

    def _joined_with_clean(
        self, graphs: Graphs, validation: Graphs | None, target: Target
    ) -> tuple[Graphs, np.ndarray, np.ndarray]:
        """The graphs to learn from, their encoded ``y`` and their weights. The clean ones come last."""
        encoded, given = target.encode(graphs.y), len(graphs)
        if self.train_on_clean and validation is not None:
            encoded = np.concatenate([encoded, target.encode(validation.y)])
            graphs = Graphs.concatenate([graphs.replace(y=None), validation.replace(y=None)])
        return graphs, encoded, np.where(np.arange(len(graphs)) < given, 1.0, self.clean_weight)
