"""Nothing but the graph reaches a method. Each dishonest plug-in here would otherwise score 100."""

from collections import Counter
from typing import ClassVar

import numpy as np
import pytest
from rdkit import Chem

import bench
import graphde
from bench import shifts
from bench.catalogue import is_held_out
from bench.datasets.identity import content_hashes
from bench.evaluation import concealing
from bench.execution.api import open_suite
from bench.records.store import load_records
from bench.scenarios.assembly import stream
from graphde.data.packing import pack_raw
from graphde.data.sources import RawGraph
from tests.baselines.graphs import molecules, random_graphs

pytestmark = pytest.mark.usefixtures("own_registry", "in_process")

CHAINS = [f"{'C' * length}{end}" for length in range(2, 42) for end in ("N", "O", "S", "F", "Cl")]
seen = []


@pytest.fixture
def run(out):
    def record_of(cls, build, ratio=0, **block):
        seen.clear()
        bench.method("mine")(cls)
        bench.scenario("leaky")(build)
        runs = [{"scenarios": ["leaky"], "ratios": [ratio], "methods": ["mine"], **block}]
        bench.run({"seeds": 1, "runs": runs}, out=out, quiet=True)
        return load_records(out)[0]

    return record_of


class Idle(graphde.Detector):
    def _fit(self, graphs, validation):
        pass


def backwards(smiles):
    molecule = Chem.MolFromSmiles(smiles)
    return Chem.MolToSmiles(molecule, rootedAtAtom=molecule.GetNumAtoms() - 1, canonical=False)


def written_in_two_ways(ratio, seed):
    """The two test sets are the same molecules, so an honest method scores exactly 50."""
    test = CHAINS[100:]
    return bench.Split(
        train=molecules(CHAINS[:100]), test_id=molecules(test), test_ood=molecules(map(backwards, test))
    )


@pytest.mark.parametrize(
    "sign",
    [
        lambda graphs: [smiles[:2] != "CC" for smiles in graphs.smiles],
        lambda graphs: graphs.node_label[graphs.node_ptr[:-1]] != 6,
    ],
    ids=["spelling", "atom order"],
)
def test_how_a_molecule_was_written_says_nothing(run, sign):
    class Reader(Idle):
        def _ood_score(self, graphs):
            return sign(graphs)

    split = written_in_two_ways(0, 0)
    assert not np.any(sign(split.test_id)) and np.all(sign(split.test_ood))
    assert run(Reader, written_in_two_ways).metrics["auroc"] == 0.5


def test_the_order_of_nodes_says_nothing(run):
    def stars(hub_first, sizes):
        edges = ([(0 if hub_first else n, leaf + hub_first) for leaf in range(n)] for n in sizes)
        return pack_raw([RawGraph(len(own) + 1, own) for own in edges], one_direction=True)

    class Hubs(Idle):
        def _ood_score(self, graphs):
            return (
                np.array([graphs[i : i + 1].degrees.argmax() for i in range(len(graphs))])
                / graphs.node_counts
            )

    def build(ratio, seed):
        sizes = range(10, 210)
        return bench.Split(
            train=stars(True, [3, 4]), test_id=stars(True, sizes), test_ood=stars(False, sizes)
        )

    assert run(Hubs, build).metrics["auroc"] == pytest.approx(0.5, abs=0.1)


def test_the_seed_does_not_show_where_the_outliers_are(run):
    class Replaying(Idle):
        inlier_probability_: ClassVar[np.ndarray]

        def _fit(self, graphs, validation):
            count = len(graphs)
            is_outlier = np.isin(
                np.arange(count), stream(self.seed, "slots").permutation(count)[: count // 2]
            )
            self.inlier_probability_ = ~is_outlier[
                np.random.default_rng([self.seed, count]).permutation(count)
            ]

        def _ood_score(self, graphs):
            raise AssertionError("there are no OOD graphs")

    def build(ratio, seed):
        return shifts.split(random_graphs(400, 0), ratio, seed, outliers=shifts.wrong_labels())

    assert run(Replaying, build, 0.5).metrics["audit_auroc"] == pytest.approx(0.5, abs=0.1)


class Peeking(graphde.Method):
    """The test graphs are sorted by class, as many files are."""

    classes_: ClassVar = np.arange(2)

    def fit(self, graphs, *, validation=None):
        seen.extend([graphs, validation])
        return self

    def predict(self, graphs):
        seen.append(graphs)
        return (np.arange(len(graphs)) >= len(graphs) / 2).astype(int)

    def predict_proba(self, graphs):
        return np.eye(2)[self.predict(graphs)]


def test_no_id_metadata_or_test_label_is_handed_over(run, tmp_path):
    rows = [
        f"secret-{row},{smiles},{int(row >= 150 or (row % 2 and row < 100))}"
        for row, smiles in enumerate(CHAINS)
    ]
    (tmp_path / "table.csv").write_text("\n".join(["id,smiles,label", *rows]))
    graphs = graphde.read(tmp_path / "table.csv")

    def build(ratio, seed):
        return bench.Split(train=graphs[:80], validation=graphs[80:100], test_id=graphs[100:])

    with pytest.warns(UserWarning, match="depends on the rest of the call"):
        run(Peeking, build)
    of_class_1 = np.isin(seen[2].smiles, concealing.concealed(graphs[150:]).smiles)
    assert of_class_1.sum() == 50 and of_class_1[50:].mean() == pytest.approx(0.5, abs=0.15)
    assert {type(one) for one in seen} == {graphde.Graphs}
    assert [one.y is None for one in seen] == [False, False] + [True] * (len(seen) - 2)


def test_the_limits_of_censored_training_values_stay(tmp_path):
    (tmp_path / "table.csv").write_text("id,smiles,label\nsecret,CCO,>1.5\nb,CCN,2.5\nc,CCF,<0.5\n")
    shown = concealing.concealed(graphde.read(tmp_path / "table.csv", task="regress"))
    assert (shown.censoring.tolist(), shown.ids, shown.written_smiles) == ([1, 0, -1], (), ())


def edges_by_their_ends(graphs):
    ends = graphs.x[graphs.edge_index, 0]
    return Counter(zip(*ends.tolist(), graphs.edge_attr[:, 0].tolist(), strict=True))


def test_renumbered_graphs_are_the_same_graphs():
    graphs = random_graphs(20, 0, features=1, labels=3)
    graphs = graphs.replace(edge_attr=np.arange(len(graphs.neighbours))[:, None])  # unlike in each direction
    shown = concealing.concealed(graphs)
    assert not np.array_equal(shown.x, graphs.x)
    assert edges_by_their_ends(shown) == edges_by_their_ends(graphs)
    np.testing.assert_array_equal(content_hashes(shown), content_hashes(graphs))
    assert (np.diff(shown.edge_index[0] * len(shown.x) + shown.edge_index[1]) > 0).all()


def test_node_i_stays_atom_i_of_the_canonical_smiles():
    shown = concealing.concealed(molecules(["O=C(O)c1ccccc1Cl", "[OH:7][C@@H](C)F", "O", "[Na+].[Cl-]"]))
    plain = ["OC(=O)c1ccccc1Cl", "O[C@@H](C)F", "O", "[Cl-].[Na+]"]
    assert shown.smiles.tolist() == list(map(Chem.CanonSmiles, plain))
    assert shown.digest == molecules(shown.smiles).digest


def test_text_that_is_no_molecule_is_left_as_it_is():
    graphs = molecules(["OCC", "NCC"]).replace(smiles=np.array(["OCC", "C(C"], object))
    assert concealing.concealed(graphs).smiles.tolist() == ["CCO", "C(C"]


@pytest.mark.slow
def test_only_built_in_methods_on_scenarios_of_edition_1_keep_their_inputs(toy, out):
    block = {"scenarios": ["spmotif", "toy"], "ratios": [0.1], "methods": ["size", "toy-mean"]}
    runs = open_suite({"seeds": 1, "runs": [block]}, out=out).runs
    assert [(run.scenario, run.method) for run in runs if not concealing.applies_to(run)] == [
        ("spmotif", "size")
    ]
    published = {record.config.source for record in load_records("published")}
    assert {name for name in published if not is_held_out(name)} <= concealing._EDITION_1
