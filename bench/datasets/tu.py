"""Sets from the TUDataset collection (Morris et al. 2020)."""

from __future__ import annotations

import hashlib
import warnings
from pathlib import Path

import numpy as np

from bench.datasets.cache import cached_graphs, file_digest
from bench.datasets.folder import DataFile, DataFolder
from bench.datasets.identity import content_hashes, content_order, digest_of_set
from graphde._errors import EdgeWarning
from graphde._graphs import Graphs

_REVISION = 1


def tu_file(name: str, digest: str) -> DataFile:
    """The collection's set ``name``, whose graphs must have this :func:`graphs_digest`."""
    url = f"https://www.chrsmrrs.com/graphkerneldatasets/{name}.zip"
    return DataFile(f"tu/{name}.zip", url, digest, lambda path: graphs_digest(_read(path)))


def graphs_digest(graphs: Graphs) -> str:
    """Identifies the edges and the grouping into classes. Copies differ in order and in how they number."""
    shapes = content_hashes(Graphs(graphs.node_ptr, graphs.edge_ptr, graphs.neighbours, graphs.x[:, :0]))
    classes = np.zeros(len(graphs)) if graphs.y is None else graphs.y
    by_class = sorted(digest_of_set(shapes[classes == label]) for label in np.unique(classes))
    return hashlib.sha256(" ".join(by_class).encode()).hexdigest()


def tu_graphs(file: DataFile, data: DataFolder) -> Graphs:
    """A set's graphs, checked and in content order."""
    path = data.fetch(file)

    def build() -> Graphs:
        graphs = _read(path)
        file.expect(graphs_digest(graphs), path)
        return graphs[content_order(graphs)]

    return cached_graphs(path.stem.lower(), (file_digest(path), _REVISION), build)


def _read(path: Path) -> Graphs:
    from graphde._readers.tu import read_tu

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", EdgeWarning)  # the sets' few self-loops are known and documented
        return read_tu(path)


COLLAB = tu_file("COLLAB", "7b2359e490991cb910fa0e6653b42ae3b5b6979d3cca68d9411a9b9b7474dde1")
