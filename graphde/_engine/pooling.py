"""From nodes to graphs: the global sum, mean and maximum."""

import numpy as np

from graphde._engine.rows import empty, equal, kernel, load, maximum, rows, store, zero_row
from graphde._engine.tape import Result
from graphde._graphs import Graphs


def pool(h: np.ndarray, *, batch: Graphs, how: str) -> Result:
    """One row a graph. Nodes that tie for a maximum share its gradient."""
    out = empty(len(batch), h.shape[1])
    options = batch.node_ptr, how == "max", how == "mean"
    _pool(*options, rows(h), rows(out))

    def pullback(gradient: np.ndarray) -> tuple[np.ndarray]:
        of_h = empty(*h.shape)
        _unpool(*options, rows(h), rows(out), rows(gradient), rows(of_h))
        return (of_h,)

    return out, pullback


@kernel
def _pool(node_ptr: np.ndarray, take_max: bool, average: bool, h: np.ndarray, out: np.ndarray) -> None:
    for graph in range(len(out)):
        first, last = node_ptr[graph], node_ptr[graph + 1]
        pooled = load(h, first)
        for node in range(first + 1, last):
            pooled = maximum(pooled, load(h, node)) if take_max else pooled + load(h, node)
        store(out, graph, pooled / (last - first) if average else pooled)


@kernel
def _unpool(
    node_ptr: np.ndarray,
    take_max: bool,
    average: bool,
    h: np.ndarray,
    out: np.ndarray,
    gradient: np.ndarray,
    of_h: np.ndarray,
) -> None:
    for graph in range(len(out)):
        first, last = node_ptr[graph], node_ptr[graph + 1]
        share, top = load(gradient, graph), load(out, graph)
        if take_max:
            ties = zero_row(h)
            for node in range(first, last):
                ties += equal(load(h, node), top)
            share = share / ties
        elif average:
            share = share / (last - first)
        for node in range(first, last):
            store(of_h, node, equal(load(h, node), top) * share if take_max else share)
