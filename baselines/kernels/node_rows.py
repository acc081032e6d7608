"""A row of numbers for each node, so that the nodes of any two graphs can be compared by distance."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from graphde import Graphs
from graphde.common import mix, storable
from graphde.features import (
    centre_and_scale,
    code_columns,
    cycle_counts,
    return_probabilities,
    smallest_scales,
    with_neighbours,
)

WALK_STEPS = 6
LABEL_WIDTH = 16
MAX_WALK_WORK = 10**8  # nodes x edges; the nodes of a larger graph get the training mean
LARGEST_DEVIATION = 8.0


@storable("node-rows")
@dataclass(frozen=True, eq=False)
class NodeRows:
    """A node's shape, label and features, standardised as in a training set. Each of the three weighs alike.

    The shape is its degree, triangles and squares, and the return probabilities of random walks. Call
    `EdgeValues.moved` first if real-valued edge data are to count.
    """

    columns: np.ndarray
    centres: list[np.ndarray]
    scales: list[np.ndarray]

    @staticmethod
    def fit(graphs: Graphs) -> NodeRows:
        columns = np.flatnonzero(graphs.x.max(axis=0) > graphs.x.min(axis=0))
        shapes, labels, features = _blocks(graphs, columns)
        walked = shapes[~np.isnan(shapes[:, -1])]
        pairs = map(centre_and_scale, (walked if len(walked) else np.nan_to_num(shapes), labels, features))
        centres, scales = map(list, zip(*pairs, strict=True))
        scales[0], scales[1] = scales[0].clip(min=0.01), np.ones(labels.shape[1])
        scales[2] = scales[2].clip(min=smallest_scales(columns, code_columns(graphs)))
        return NodeRows(columns, centres, scales)

    def own(self, graphs: Graphs) -> list[np.ndarray]:
        """The three blocks, nodes by columns. One that the graphs lack has no columns."""
        return [
            np.nan_to_num((block - centre) / scale).clip(-LARGEST_DEVIATION, LARGEST_DEVIATION)
            / np.sqrt(max(block.shape[1], 1))
            for block, centre, scale in zip(
                _blocks(graphs, self.columns), self.centres, self.scales, strict=True
            )
        ]

    def transform(self, graphs: Graphs, rounds: int = 2) -> np.ndarray:
        """Nodes by columns, in float32: its own blocks, and then ``rounds`` of its neighbours' means."""
        return with_neighbours(graphs, np.hstack(self.own(graphs), dtype=np.float32), rounds)


def _blocks(graphs: Graphs, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    walked = graphs.node_counts * graphs.edge_counts <= MAX_WALK_WORK
    walks = np.full((len(graphs.x), WALK_STEPS), np.nan)
    walks[walked[graphs.graph_of_node]] = return_probabilities(
        graphs if walked.all() else graphs[walked], WALK_STEPS
    )
    shapes = np.column_stack([np.log1p(graphs.degrees), np.log1p(cycle_counts(graphs)), walks[:, 1:]])
    labels = np.empty((len(graphs.x), 0)) if graphs.node_label is None else _signs(graphs.node_label)
    return shapes, labels, graphs.x[:, columns].astype(np.float64)


def _signs(labels: np.ndarray) -> np.ndarray:
    """Random signs for each label, which sets any two about equally far apart, unseen ones too."""
    bits = mix(labels.astype(np.uint64))[:, None] >> np.arange(LABEL_WIDTH, dtype=np.uint64)
    return (bits & np.uint64(1)) * 2.0 - 1
