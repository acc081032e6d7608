"""GAT's attention over each node and its neighbours, with one head."""

import numpy as np

from graphde._engine.rows import empty, kernel, load, maximum, rows, store, total, where_positive, zero_row
from graphde._engine.tape import Result
from graphde._graphs import Graphs

_NEGATIVE_SLOPE = np.float32(0.2)


def attend(
    z: np.ndarray, attention: np.ndarray, bias: np.ndarray | None = None, *, batch: Graphs, relu: bool = False
) -> Result:
    """``sum_j softmax_j(LeakyReLU(attention[0] . z_j + attention[1] . z_i)) z_j + bias``."""
    graph = batch.node_ptr, batch.edge_ptr, batch.neighbours
    shift = np.zeros(z.shape[1], np.float32) if bias is None else bias
    z_rows = rows(z)
    ends, of_edge, of_self = _shifted_logits(*graph, z_rows, rows(attention))
    np.exp(of_edge, out=of_edge)  # NumPy's is vectorised; Numba's is not
    np.exp(of_self, out=of_self)
    out = empty(*z.shape)
    norms = _weighted_mean(*graph, of_edge, of_self, z_rows, rows(shift), relu, rows(out))

    def pullback(gradient: np.ndarray) -> tuple[np.ndarray, ...]:
        of_z, of_attention, of_bias = empty(*z.shape), np.empty_like(attention), np.empty_like(shift)
        _backward(
            *graph,
            *(ends, of_edge, of_self, norms),
            *(z_rows, rows(attention), rows(out), relu, rows(gradient)),
            *(rows(of_z), rows(of_attention), rows(of_bias)),
        )
        return of_z, of_attention, of_bias

    return out, pullback


def attend_before_product(
    h: np.ndarray, weight: np.ndarray, attention: np.ndarray, *, batch: Graphs
) -> Result:
    """The mix of ``h`` under the attention that ``h @ weight`` would get. The product can then come later."""
    out, through_attention = attend(h, attention @ weight.T, batch=batch)

    def pullback(gradient: np.ndarray) -> tuple[np.ndarray, ...]:
        of_h, of_combined, _ = through_attention(gradient)
        return of_h, of_combined.T @ attention, of_combined @ weight

    return out, pullback


@kernel
def _leaky(logit: np.float32) -> np.float32:
    return max(logit, _NEGATIVE_SLOPE * logit)


@kernel
def _shifted_logits(
    node_ptr: np.ndarray, edge_ptr: np.ndarray, neighbours: np.ndarray, z: np.ndarray, attention: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    ends = np.empty((2, len(z)), np.float32)
    source, target = ends[0], ends[1]
    of_edge, of_self = np.empty(len(neighbours), np.float32), np.empty(len(z), np.float32)
    for node in range(len(z)):
        source[node] = total(load(z, node) * load(attention, 0))
        target[node] = total(load(z, node) * load(attention, 1))
    for graph in range(len(node_ptr) - 1):
        first, last = node_ptr[graph], node_ptr[graph + 1]
        lowest = highest = source[first]
        for node in range(first, last):
            lowest, highest = min(lowest, source[node]), max(highest, source[node])
        for node in range(first, last):
            start, stop = np.uint64(edge_ptr[node]), np.uint64(edge_ptr[node + 1])
            # The graph's highest logit is a safe shift unless the exponentials could underflow.
            top = highest
            if highest - lowest > 30:
                top = source[node]
                for edge in range(start, stop):
                    top = max(top, source[np.uint64(first + neighbours[edge])])
            own = target[node]
            top = _leaky(top + own)
            of_self[node] = min(_leaky(source[node] + own) - top, np.float32(0))
            for edge in range(start, stop):
                logit = _leaky(source[np.uint64(first + neighbours[edge])] + own)
                of_edge[edge] = min(logit - top, np.float32(0))
    return ends, of_edge, of_self


@kernel
def _weighted_mean(
    node_ptr: np.ndarray,
    edge_ptr: np.ndarray,
    neighbours: np.ndarray,
    of_edge: np.ndarray,
    of_self: np.ndarray,
    z: np.ndarray,
    bias: np.ndarray,
    relu: bool,
    out: np.ndarray,
) -> np.ndarray:
    norms = np.empty(len(z), np.float32)
    shift = load(bias, 0)
    for graph in range(len(node_ptr) - 1):
        first = node_ptr[graph]
        for node in range(first, node_ptr[graph + 1]):
            weight = of_self[node]
            summed = load(z, node) * weight
            for edge in range(np.uint64(edge_ptr[node]), np.uint64(edge_ptr[node + 1])):
                summed += load(z, first + neighbours[edge]) * of_edge[edge]
                weight += of_edge[edge]
            norms[node] = np.float32(1) / max(weight, np.float32(1e-30))
            summed = summed * norms[node] + shift
            store(out, node, maximum(summed, 0) if relu else summed)
    return norms


@kernel
def _backward(
    node_ptr: np.ndarray,
    edge_ptr: np.ndarray,
    neighbours: np.ndarray,
    ends: np.ndarray,
    of_edge: np.ndarray,
    of_self: np.ndarray,
    norms: np.ndarray,
    z: np.ndarray,
    attention: np.ndarray,
    out: np.ndarray,
    relu: bool,
    gradient: np.ndarray,
    of_z: np.ndarray,
    of_attention: np.ndarray,
    of_bias: np.ndarray,
) -> None:
    # With pull_j = alpha_j (gradient . z_j), logit j gets slope_j (pull_j - alpha_j sum(pull)).
    source, target = ends[0], ends[1]
    of_source, of_target = np.zeros(len(z), np.float32), np.empty(len(z), np.float32)
    pulls = np.empty(len(z), np.float32)
    one = np.float32(1)
    for row in range(2):
        store(of_attention, row, zero_row(z))
    store(of_bias, 0, zero_row(z))
    for graph in range(len(node_ptr) - 1):
        first, last = node_ptr[graph], node_ptr[graph + 1]
        for node in range(first, last):
            store(of_z, node, zero_row(z))
        for node in range(first, last):
            incoming = load(gradient, node)
            if relu:
                incoming = where_positive(load(out, node), incoming)
            store(of_bias, 0, load(of_bias, 0) + incoming)
            incoming = incoming * norms[node]
            start, stop = np.uint64(edge_ptr[node]), np.uint64(edge_ptr[node + 1])
            store(of_z, node, load(of_z, node) + incoming * of_self[node])
            own_pull = summed = total(incoming * load(z, node)) * of_self[node]
            for edge in range(start, stop):
                other = first + neighbours[edge]
                weight = of_edge[edge]
                store(of_z, other, load(of_z, other) + incoming * weight)
                pull = total(incoming * load(z, other)) * weight
                pulls[edge - start] = pull
                summed += pull
            summed *= norms[node]
            own = target[node]
            change = (own_pull - of_self[node] * summed) * (
                one if source[node] + own > 0 else _NEGATIVE_SLOPE
            )
            of_source[node] += change
            of_own = change
            for edge in range(start, stop):
                sender = np.uint64(first + neighbours[edge])
                slope = one if source[sender] + own > 0 else _NEGATIVE_SLOPE
                change = (pulls[edge - start] - of_edge[edge] * summed) * slope
                of_source[sender] += change
                of_own += change
            of_target[node] = of_own
        by_source, by_target = load(of_attention, 0), load(of_attention, 1)
        for node in range(first, last):
            through_logits = load(attention, 0) * of_source[node] + load(attention, 1) * of_target[node]
            store(of_z, node, load(of_z, node) + through_logits)
            by_source += load(z, node) * of_source[node]
            by_target += load(z, node) * of_target[node]
        store(of_attention, 0, by_source)
        store(of_attention, 1, by_target)
