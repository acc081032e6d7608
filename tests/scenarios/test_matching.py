import networkx as nx
import pytest

from bench.scenarios.matching import match_node_counts
from bench.split import Split
from graphde import pack


def split_of(sizes):
    return Split(train=[nx.path_graph(3)], test_id=[nx.path_graph(size) for size in sizes])


def test_each_ood_graph_partners_one_id_graph_of_its_size():
    pool = pack([nx.complete_graph(size) for size in (9, 4, 5, 4, 5, 5)])
    matched = match_node_counts(split_of([4, 4, 4, 5, 6]), pool, seed=0)
    assert matched.test_id.node_counts.tolist() == matched.test_ood.node_counts.tolist() == [4, 4, 5]
    assert matched.test_ood.edge_counts.tolist() == [6, 6, 10]


def test_sizes_that_never_meet_are_refused():
    with pytest.raises(ValueError, match="cannot be matched"):
        match_node_counts(split_of([4]), pack(nx.path_graph(5)), seed=0)
