"""A few numbers that summarise a graph without learning anything."""

import numpy as np

from graphde.data.graphs import Graphs
from graphde.features.cycles import cycle_counts

SMALLEST_CODE_SCALE = 0.3


def graph_statistics(graphs: Graphs) -> np.ndarray:
    """For each graph: log node count, then the mean and the standard deviation of degree and each feature."""
    starts, counts = graphs.node_ptr[:-1], graphs.node_counts
    columns = [np.log(counts)]
    for column in (graphs.degrees, *graphs.x.T):
        values = column.astype(np.float64)
        mean = np.add.reduceat(values, starts) / counts
        variance = np.add.reduceat((values - np.repeat(mean, counts)) ** 2, starts) / counts
        columns += [mean, np.sqrt(variance)]
    return np.column_stack(columns)


def graph_summaries(graphs: Graphs, *, features: bool = True) -> np.ndarray:
    """The node count, the edges beyond a tree's, and five summaries of each number that a node has.

    Those are its degree, triangles, squares and clustering coefficient, and then perhaps its ``features``.
    """
    starts, nodes, degrees = graphs.node_ptr[:-1], graphs.node_counts, graphs.degrees
    triangles, squares = cycle_counts(graphs).T
    clustering = 2 * triangles / np.maximum(degrees * (degrees - 1), 1)
    columns = [nodes, graphs.edge_counts - nodes + 1]
    for column in (degrees, triangles, squares, clustering, *(graphs.x.T if features else ())):
        values = column.astype(np.float64)
        total, least, most = (fold.reduceat(values, starts) for fold in (np.add, np.minimum, np.maximum))
        variance = np.add.reduceat((values - np.repeat(total / nodes, nodes)) ** 2, starts) / nodes
        columns += [total, total / nodes, np.sqrt(variance), least, most]
    return np.column_stack(columns)


def centre_and_scale(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation. A column that varies by rounding alone gets scale 1."""
    centre, scale = rows.mean(axis=0), rows.std(axis=0)
    return centre, np.where(scale > 1e-12 * np.abs(centre), scale, 1.0)


def smallest_scales(columns: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A floor for these node features' scales, without which a rare one-hot column would drown all others."""
    return SMALLEST_CODE_SCALE * np.isin(columns, codes)
