"""A plug-in made of plain PyTorch Geometric layers.

    graphde check gcn-autoencoder --plugin examples/gcn_autoencoder.py
    graphde run quick --scenario digits --plugin examples/gcn_autoencoder.py --method gcn-autoencoder

Two graph convolutions learn to reconstruct each node's features and degree. A graph's score is its nodes'
mean squared error, which is high where they are unlike the training nodes.
"""

import torch
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GCNConv, global_mean_pool
from torch_geometric.utils import degree

import bench
import graphde


class Network(torch.nn.Module):
    def __init__(self, inputs, width):
        super().__init__()
        self.first, self.second = GCNConv(inputs, width), GCNConv(width, width)
        self.decoder = torch.nn.Linear(width, inputs)

    def forward(self, batch):
        """Each graph's reconstruction error."""
        hidden = self.first(batch.x, batch.edge_index).relu()
        hidden = self.second(hidden, batch.edge_index).relu()
        return global_mean_pool((self.decoder(hidden) - batch.x).square().mean(dim=1), batch.batch)


def node_inputs(graph):
    """Log degree, then the features if there are any."""
    log_degree = degree(graph.edge_index[0], graph.num_nodes).log1p()[:, None]
    return (log_degree if graph.x is None else torch.cat([log_degree, graph.x], dim=1)).double()


@bench.method("gcn-autoencoder", label="GCN autoencoder")
class GCNAutoencoder(graphde.Detector):
    width: int = 32
    learning_rate: float = 0.01
    batch_size: int = 64
    max_epochs: int = 10

    def _fit(self, graphs, validation):
        nodes = torch.cat([node_inputs(graph) for graph in graphs])
        self.mean_, self.spread_ = nodes.mean(dim=0), nodes.std(dim=0, correction=0) + 0.1
        with torch.random.fork_rng(devices=[]):  # leaves the caller's random numbers alone
            torch.manual_seed(self.seed)
            network = Network(len(self.mean_), self.width)
            optimiser = torch.optim.Adam(network.parameters(), self.learning_rate)
            batches = self.batches(graphs, shuffle=True)
            for _ in range(self.max_epochs):
                for batch in batches:
                    optimiser.zero_grad()
                    network(batch).mean().backward()
                    optimiser.step()
        # The weights can be saved without pickle; the module itself could not.
        self.weights_ = network.state_dict()

    @torch.no_grad()
    def _ood_score(self, graphs):
        network = Network(len(self.mean_), self.width).eval()
        network.load_state_dict(self.weights_)
        return torch.cat([network(batch) for batch in self.batches(graphs, shuffle=False)]).numpy()

    def batches(self, graphs, shuffle):
        standardised = [
            Data(x=((node_inputs(graph) - self.mean_) / self.spread_).float(), edge_index=graph.edge_index)
            for graph in graphs
        ]
        return DataLoader(standardised, self.batch_size, shuffle=shuffle)
