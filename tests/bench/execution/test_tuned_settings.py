"""The leaderboard's settings follow from the committed records of tuning."""

import json
import shutil
from pathlib import Path

import pandas as pd

import bench
from bench.execution.plan import create, plan
from bench.execution.schedule import Scheduler
from bench.suites.loading import load_suite

TUNING = Path(__file__).parents[3] / "results" / "tuning"
TRIALS = pd.read_csv(TUNING / "trials.csv")


def test_the_trials_are_what_their_records_give(tmp_path, monkeypatch):
    monkeypatch.delattr(Scheduler, "run")  # a missing record fails the test, and starts no training
    shutil.copytree(TUNING / "trials", tmp_path / "tune")
    trials = bench.tune(list(TRIALS.method.unique()), out=tmp_path / "tune", quiet=True)
    pd.testing.assert_frame_equal(trials, TRIALS, check_dtype=False)


def test_every_run_of_the_leaderboard_has_the_chosen_setting():
    chosen = {
        (row.method, row.track): json.loads(row.settings) for row in TRIALS[TRIALS.overall].itertuples()
    }
    for run in plan(load_suite("leaderboard")):
        method = "erm" if run.method == "oracle" else run.method
        default, setting = create(method, {}), chosen[method, run.task.track]
        for name in getattr(default, "search_space", {}):
            assert run.config[name] == setting.get(name, default.get_params()[name]), run.slot
