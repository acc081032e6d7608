"""The command that a record or the page shows must plan that run, with its settings, and no other."""

import shlex
from dataclasses import replace

import pytest

from bench.cli import main
from bench.execution import api
from bench.execution.plan import plan
from bench.records.commands import exact_commands
from bench.records.migrations import upgraded
from bench.suites.loading import load_suite

SUITE = """
format = 2
seeds = 1
[[runs]]
scenarios = ["digits"]
ratios = [0.2]
tracks = ["blind"]
methods = ["stats-knn"]
sweep = { neighbours = [3, 10] }
[[runs]]
scenarios = ["digits"]
ratios = [0.2]
tracks = ["trusted", "batch"]
methods = ["size", "stats-knn", "batch-forest"]
settings = { neighbours = 7 }
[[runs]]
scenarios = ["digits"]
ratios = [0.2]
methods = ["erm"]
sweep = { backbone = ["gcn", "gin", "sag"] }
"""


@pytest.fixture
def planned_by(monkeypatch, tmp_path):
    """The key of each run that `graphde run` plans for a command. A key covers all settings."""
    seen, summary = [], api.Session.summary
    monkeypatch.setattr(api.Session, "summary", lambda self: seen.append(self.runs) or summary(self))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.toml").write_text(SUITE)

    def keys(command):
        assert main([*shlex.split(command)[1:], "--dry-run"]) == 0
        return [run.key_on("") for run in seen.pop()]

    return keys


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mine.toml", "paper"])
def test_a_command_plans_its_run_alone(planned_by, name):
    runs = plan(load_suite(name))
    # One of each kind: the rest differ only in their values.
    kinds = {(run.method, run.track, *run.params, "--variant" in run.command): run for run in runs}
    assert any("--variant" in run.command for run in kinds.values())
    for run in kinds.values():
        assert planned_by(run.command) == [run.key_on("")], run.command


def test_an_old_records_command_gains_its_variant(planned_by):
    runs = plan(load_suite("mine.toml"))
    old = [replace(run, command=run.command.partition(" --variant")[0]) for run in runs]
    assert exact_commands(old) == exact_commands(runs) == [run.command for run in runs]


@pytest.mark.parametrize("former", ["leaderboard", "leaderboard-mini"])
def test_a_command_of_edition_1_names_the_suite_that_has_its_run_now(planned_by, former):
    run = plan(load_suite("leaderboard-1"))[0]
    stored = {"format": 2, "command": run.command.replace("leaderboard-1", former)}
    assert planned_by(upgraded(stored)["command"]) == [run.key_on("")]


@pytest.mark.parametrize(
    ("variant", "message"),
    [("prior=1", "must be JSON"), ('{"neighbours": 4}', 'they have {"neighbours": 3}, {}')],
)
def test_an_unknown_variant_is_refused(planned_by, capsys, variant, message):
    assert main(["run", "mine.toml", "--variant", variant]) == 2
    assert message in capsys.readouterr().err
