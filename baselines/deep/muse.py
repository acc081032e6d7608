"""MUSE: a graph is unfamiliar if a network reconstructs it unusually badly, or unusually well.

Kim, Lee, Bu, Kang, Kim, Yoo and Shin, "Rethinking Reconstruction-based Graph-Level Anomaly Detection:
Limitations and a Simple Remedy", NeurIPS 2024.

    pair error = cross entropy of sigmoid(e_u . e_v) for (A + I)_uv,    node error = 1 - cos(f_v, x_v)
    score(G) = sum_k (r_k - autoencoder(r)_k)^2 / s_k

e and f are two heads on a GIN. It is trained on the two mean errors while half of the edges are hidden from
it. r holds the mean and the standard deviation of each kind of error, standardised on the training graphs. A
second, small network then learns to reproduce their r, and s is the standard deviation of its outputs.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from graphde import Graphs, method
from graphde.common import Count, Range, Share
from graphde.estimators import About, NetworkDetector, Weights
from graphde.nn import Adam, linear, neighbour_sum, pool, project, unit_rows, without_random_edges

HIDDEN_EDGES = 0.5
PARTNERS = 2  # a training step pairs each node with so many random nodes, and with as many of its neighbours
AUTOENCODER_WIDTHS, AUTOENCODER_RATE, AUTOENCODER_GRAPHS = (4, 32, 32, 4), 0.01, 2_000


@method("muse", label="MUSE")
class Muse(NetworkDetector):
    """Reconstructs a graph's edges and features, and scores by how unusual four summaries of the errors are.

    Parameters:
        layers, hidden: The number of layers in the GIN, and their hidden channels.
        dropout: The share of each layer's outputs that training drops.
        edge_emphasis: In training, an edge counts as much as its graph's non-edges per edge, to this power.
        autoencoder_steps: The length of the second network's training.
    """

    layers: Annotated[int, Range(1, 257)] = 3
    hidden: Count = 32
    dropout: Share = 0.3
    edge_emphasis: Annotated[float, Range(0, 4)] = 1.0
    autoencoder_steps: Count = 200
    max_epochs: int = 20
    batch_size: int = 64
    learning_rate: float = 1e-3
    about = About(
        "Deep detector",
        "Kim et al., “Rethinking Reconstruction-based Graph-Level Anomaly Detection: Limitations and a "
        "Simple Remedy”, NeurIPS 2024",
    )

    search_space: ClassVar = {
        "learning_rate": [1e-3, 1e-2],
        "edge_emphasis": [0.0, 1.0, 2.0],
        "autoencoder_steps": [10, 200],
        "size_adjustment": [0.0, 1.0],
    }
    max_nodes: ClassVar = 5_000, 5_000  # the summaries cover all pairs of a graph's nodes

    def fit_network(self, graphs: Graphs, validation: Graphs | None, random: np.random.Generator) -> Weights:
        inputs, width, joined = self.inputs_.width, self.hidden, self.layers * self.hidden
        shapes = {f"gin{layer}": (width if layer else inputs, width, width) for layer in range(self.layers)}
        shapes |= {"edges": (joined, width, width), "features": (joined, width, inputs)}
        weights = self._initial_weights(shapes, random)
        self.start_schedule(graphs, weights.values())
        optimiser = Adam(weights.values(), self.learning_rate, 1e-6)
        for _ in range(self.n_epochs_):
            self.train_epoch(graphs, random, optimiser, lambda b: self._losses(weights, b, random).sum())
        with torch.no_grad():
            sample = graphs[random.permutation(len(graphs))[:AUTOENCODER_GRAPHS]]
            summaries = torch.cat([self._summaries(weights, batch) for _, batch in self.chunks(sample)])
        return weights | self._fit_autoencoder(summaries.float(), random)

    def network_scores(self, weights: Weights, batch: Graphs) -> Tensor:
        rows = (self._summaries(weights, batch) - weights["centre"]) / weights["scale"]
        return ((_reproduced(weights, rows) - rows).square() / weights["spread"]).sum(dim=1)

    def _fit_autoencoder(self, summaries: Tensor, random: np.random.Generator) -> Weights:
        """Full-batch steps on the mean distance, at a rate that falls along a cosine."""
        centre, scale = summaries.mean(dim=0), _spread(summaries)
        rows = (summaries - centre) / scale
        weights = self._initial_weights({"autoencoder": AUTOENCODER_WIDTHS}, random)
        optimiser = Adam([each.requires_grad_() for each in weights.values()], AUTOENCODER_RATE, 1e-4)
        for angle in np.linspace(0, np.pi, self.autoencoder_steps, endpoint=False):
            optimiser.learning_rate = AUTOENCODER_RATE * (1 + np.cos(angle)) / 2
            (_reproduced(weights, rows) - rows).norm(dim=1).mean().backward()
            optimiser.step()
        return weights | {"centre": centre, "scale": scale, "spread": _spread(_reproduced(weights, rows))}

    def _losses(self, weights: Weights, batch: Graphs, random: np.random.Generator) -> Tensor:
        """Each graph's mean node error, and an unbiased estimate of its weighted mean pair error, halved."""
        ends, node_errors = self._decode(weights, without_random_edges(batch, HIDDEN_EDGES, random), random)
        anyone, linked = (torch.tensor(each, device=ends.device) for each in _partners(batch, random))
        of_any, of_linked = (
            (ends.index_select(0, partners.ravel()).view(PARTNERS, *ends.shape) * ends).sum(dim=2)
            for partners in (anyone, linked)
        )
        nodes, ones = batch.node_counts, batch.node_counts + 2 * batch.edge_counts
        emphasis = self.tensor(np.repeat(np.maximum(nodes**2 / ones - 1, 1) ** self.edge_emphasis, nodes))
        share = self.tensor((batch.degrees + 1) / np.repeat(nodes, nodes))
        # Every pair first counts as a non-edge, and the second term corrects that for the edges.
        pair_errors = softplus(of_any) + share * (emphasis * softplus(-of_linked) - softplus(of_linked))
        return pool((pair_errors.mean(dim=0) + node_errors)[:, None], batch, "mean")[:, 0] / 2

    def _summaries(self, weights: Weights, batch: Graphs) -> Tensor:
        """r before it is standardised, a row for each graph."""
        ends, node_errors = self._decode(weights, batch)
        source, target = torch.tensor(batch.edge_index, device=ends.device)
        rows = []
        for start, stop in pairwise(batch.node_ptr.tolist()):
            own, edges = ends[start:stop].double(), slice(*batch.edge_ptr[[start, stop]])
            logits = own @ own.T
            logits.diagonal().neg_()
            logits[source[edges] - start, target[edges] - start] *= -1
            errors = softplus(logits), node_errors[start:stop].double()
            rows += [each for error in errors for each in torch.std_mean(error, correction=0)[::-1]]
        return torch.stack(rows).view(len(batch), 4)

    def _decode(
        self, weights: Weights, batch: Graphs, random: np.random.Generator | None = None
    ) -> tuple[Tensor, Tensor]:
        """Each node's e, and its error. With ``random`` there is dropout."""
        levels: list[Tensor] = []
        for layer in range(self.layers):
            (matrix, bias), outer = _layers(weights, f"gin{layer}")
            h = linear(levels[-1], matrix) if levels else project(batch, matrix)
            h = linear((neighbour_sum(h, batch) + bias).relu_(), *outer, relu=True)
            if random is not None and self.dropout:
                kept = random.integers(2**16, size=h.shape, dtype=np.uint16) >= self.dropout * 2**16
                h = h * self.tensor(kept * np.float32(1 / (1 - self.dropout)))
            levels.append(h)
        joined = torch.cat(levels, dim=1)
        ends, features = _head(weights, "edges", joined), _head(weights, "features", joined)
        inputs = features.new_zeros(features.shape)
        inputs[:, : (columns := batch.x.shape[1])] = self.tensor(batch.x)
        if batch.node_label is not None:
            inputs[np.arange(len(inputs)), columns + batch.node_label] = 1
        return ends, 1 - (unit_rows(features) * unit_rows(inputs)).sum(dim=1)

    def _initial_weights(self, widths: Mapping[str, tuple[int, ...]], random: np.random.Generator) -> Weights:
        """Perceptrons with these widths, drawn as torch's linear layers are."""
        return {
            f"{name} {part}{index}": self.tensor(random.uniform(-1, 1, shape) / np.sqrt(inputs))
            for name, each in widths.items()
            for index, (inputs, outputs) in enumerate(pairwise(each))
            for part, shape in (("matrix", (inputs, outputs)), ("bias", outputs))
        }


def _layers(weights: Weights, name: str, depth: int = 2) -> list[tuple[Tensor, Tensor]]:
    """Each layer's matrix and bias."""
    return [(weights[f"{name} matrix{index}"], weights[f"{name} bias{index}"]) for index in range(depth)]


def _head(weights: Weights, name: str, h: Tensor) -> Tensor:
    inner, outer = _layers(weights, name)
    return linear(linear(h, *inner, relu=True), *outer)


def _reproduced(weights: Weights, rows: Tensor) -> Tensor:
    for index, (matrix, bias) in enumerate(_layers(weights, "autoencoder", len(AUTOENCODER_WIDTHS) - 1)):
        rows = torch.addmm(bias.to(rows), rows.relu() if index else rows, matrix.to(rows))
    return rows


def _spread(rows: Tensor) -> Tensor:
    """The floor keeps a column that is constant from magnifying rounding."""
    return rows.std(dim=0, correction=0).clamp(min=1e-3)


def _partners(batch: Graphs, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """For each node, random nodes of its graph; and random ones among itself and its neighbours."""
    graph, degrees, nodes = batch.graph_of_node, batch.degrees, np.arange(len(batch.x))
    first, draws = batch.node_ptr[graph], random.random((2, PARTNERS, len(nodes)))
    choice = (draws[1] * (degrees + 1)).astype(int)
    neighbours = np.append(batch.neighbours, 0)[batch.edge_ptr[:-1] + choice]
    anyone = first + (draws[0] * batch.node_counts[graph]).astype(int)
    return anyone, np.where(choice == degrees, nodes, first + neighbours)
