import networkx as nx
import numpy as np
from rdkit import Chem, DataStructs
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

import graphde
from graphde.conformal import neighbours
from graphde.conformal.risk import Risk
from graphde.data.molecules import smiles_graph
from graphde.data.packing import pack_raw

SMILES = [f"{'C' * n}{end}" for n in range(1, 8) for end in ("O", "N", "c1ccccc1", "C(=O)O", "c1ccncc1Cl")]


def test_neighbours_equal_rdkits(monkeypatch):
    monkeypatch.setattr(neighbours, "_CHUNK_ENTRIES", 100)
    graphs = pack_raw(map(smiles_graph, SMILES), one_direction=True)
    bits = [GetMorganGenerator(radius=2, fpSize=2048).GetFingerprint(Chem.MolFromSmiles(s)) for s in SMILES]
    table = np.array([DataStructs.BulkTanimotoSimilarity(one, bits[:25]) for one in bits])
    references = neighbours.Neighbours.of(graphs[:25])
    np.testing.assert_array_equal(references.nearest(graphs), [table.argmax(axis=1), table.max(axis=1)])

    groups, own = np.arange(25) % 4 - 1, np.arange(35) % 3
    table[(groups == -1) | (groups == own[:, None])] = -1
    positions, similarities = references.search(graphs, groups[None], 3, own[:, None])
    np.testing.assert_array_equal(positions[:, 0], np.argsort(-table, axis=1, kind="stable")[:, :3])
    np.testing.assert_array_equal(similarities[:, 0], -np.sort(-table, axis=1)[:, :3])


def test_other_graphs_are_compared_by_their_subtrees():
    references = neighbours.Neighbours.of(
        graphde.pack([nx.path_graph(9), nx.star_graph(5), nx.wheel_graph(7)])
    )
    positions, similarities = references.nearest(graphde.pack([nx.star_graph(5), nx.wheel_graph(8)]))
    assert positions.tolist() == [1, 2] and similarities[0] == 1 > similarities[1] > 0


def test_the_risk_is_the_expected_error():
    rng = np.random.default_rng(0)
    signs = rng.uniform(-1, 1, (5000, 3))
    deviation, chance = np.exp(signs[:, 1] - 2), 1 / (1 + np.exp(1 - 2 * signs[:, 2]))
    numbers = Risk.fit(signs, np.abs(rng.normal(0, deviation)))
    np.testing.assert_allclose(numbers(signs), deviation * np.sqrt(2 / np.pi), rtol=0.12)
    np.testing.assert_allclose(Risk.fit(signs, rng.random(5000) < chance)(signs), chance, atol=0.05)
    assert numbers(np.full((1, 3), 1e9)) < 1
