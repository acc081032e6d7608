"""The gates, and the list of rated scenarios."""

from dataclasses import replace

import pytest

from bench.catalogue import GATES, GATES_FILE, is_rated
from bench.records.store import load_records
from bench.scenarios import build_split
from bench.studies.gates import RECORDS, as_toml, gates_of
from bench.suites.loading import load_suite

ROOT = GATES_FILE.parents[1]


@pytest.fixture(scope="module")
def records():
    return load_records(ROOT / RECORDS)


def test_the_rated_list_is_what_the_committed_records_give(records):
    assert as_toml(gates_of(records)) == GATES_FILE.read_text("utf-8")
    assert GATES.keys() == {name for block in load_suite("gates").blocks for name in block.scenarios}
    assert {record.method for record in records} == {"ceiling", "forest", "forest-oracle"}


@pytest.mark.parametrize("name", ["communities+real", "communities+structure", "communities+doubtful"])
def test_the_gates_splits_have_not_moved(records, name):
    record = next(record for record in records if record.scenario == name)
    assert build_split(name, record.ratio, record.seed).fingerprint == record.fingerprint


def test_gates_can_fail(records):
    def run(method, seed, score, graphs=50):
        details, metrics = (
            {"sizes": {"test_id": 99, "test_ood": graphs}},
            {"auroc": score, "balanced_accuracy": score},
        )
        return replace(records[0], scenario="a+b", method=method, seed=seed, metrics=metrics, details=details)

    def passes(*runs):
        return gates_of(runs)["a+b"].rated

    assert passes(run("ceiling", 0, 0.61), run("ceiling", 1, 0.7))
    assert not passes(run("ceiling", 0, 0.59), run("ceiling", 1, 0.7))
    assert not passes(run("ceiling", 0, 1.0), run("ceiling", 1, 1.0, graphs=49))
    assert passes(run("forest", 0, 0.7), run("forest-oracle", 0, 0.731))
    assert not passes(run("forest", 0, 0.7), run("forest-oracle", 0, 0.729))
    with pytest.raises(ValueError, match="on the same splits"):
        passes(run("forest", 0, 0.7), run("forest-oracle", 1, 0.9))


def test_a_scenario_is_rated_in_its_gates_task_alone():
    for name, gate in GATES.items():
        rated = [task for task in ("detection", "debiasing", "audit") if is_rated(name, task)]
        expected = {"detection": ["detection"], "debiasing": ["debiasing", "audit"]}[gate.task]
        assert rated == (expected if gate.rated else [])
    assert not is_rated("muv+real", "detection")


def test_ratings_know_a_crossed_scenarios_data_set_group_and_gate():
    from bench.report.content import built_in_content

    known = built_in_content().report
    assert known.data_set_of("hiv+real") == "hiv"
    assert "hiv" in known.development and not {"letter", "letter+real"} & set(known.development)
    assert all(known.is_rated(name, gate.task) == gate.rated for name, gate in GATES.items())
