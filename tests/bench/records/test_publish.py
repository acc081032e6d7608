import inspect
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import bench
from bench.execution.api import open_suite
from bench.records.publish import publish
from bench.records.store import TABLE, load_records, write_record
from tests.bench.execution.support import lines, suite
from tests.bench.report.synthetic import AWKWARD, run

RESULTS = Path(__file__).parents[3] / "results"


@pytest.mark.slow
def test_the_published_scores_are_the_committed_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    published = load_records("published")
    same = published == load_records(RESULTS)  # pytest would spend minutes on a difference of the lists
    assert same, "add the loose records to the table: python -m bench.records.publish results"
    assert all(record.array_bytes() for record in published if record.arrays_sha256)


def test_a_table_gives_its_records_back_whole(tmp_path):
    text = AWKWARD + '\t"\\t\n\r'
    records = [
        run(
            "a", 0, 100 / 3, label=text, params={"name": text}, track="batch", config={"method": {"k": None}}
        ),
        run("b", 0, status="failed", reason=text),
        run("c", 0, metrics={"mine": -1e-300, "accuracy": 0.0}, keep=("scores",)),
    ]
    written = [write_record(tmp_path / "runs", record, {"score_id": [1.0]}) for record in records]
    publish(written, tmp_path / "table")
    shutil.rmtree(tmp_path / "runs")
    assert load_records(tmp_path / "table") == written
    assert load_records(tmp_path / "table")[2].arrays()["score_id"].tolist() == [1.0]


def test_adding_to_a_table_changes_only_the_lines_of_those_runs(tmp_path):
    def add(*records):
        for record in records:
            write_record(tmp_path / "runs", record, {"score_id": [record.metrics["auroc"]]})
        command = [
            sys.executable,
            "-m",
            "bench.records.publish",
            tmp_path / "runs",
            "--to",
            tmp_path / "table",
        ]
        subprocess.run(command, check=True)
        return pd.read_csv(tmp_path / "table" / TABLE, sep="\t"), lines(tmp_path / "table" / TABLE)

    _, before = add(run("a", 0, 60), run("c", 0, 70))
    frame, after = add(run("b", 0, 80), run("c", 0, 90))
    assert dict(zip(frame.method, frame["metrics.auroc"], strict=True)) == {"a": 0.6, "b": 0.8, "c": 0.9}
    assert after[:2] == before[:2] and len(list(tmp_path.glob("table/arrays/*"))) == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("0.6", "60", "auroc is out of its range"), ("\tok", "", "cells for"), ("\t3\t", "\t4\t", "upgrade")],
)
def test_a_damaged_row_is_refused_by_its_line(tmp_path, old, new, message):
    publish([run("a", 0, 60)], tmp_path)
    (tmp_path / TABLE).write_text((tmp_path / TABLE).read_text().replace(old, new))
    with pytest.raises(ValueError, match=f"{TABLE}, line 2: .*{message}"):
        load_records(tmp_path)


def test_a_suite_resumes_from_a_table(tmp_path, out, toy, in_process):
    bench.run(suite(keep=["scores"]), out=out)
    publish(load_records(out), tmp_path / "table")
    bench.run(suite(seeds=2, keep=["scores"]), out=tmp_path / "table")
    assert lines(toy / "fits") == ["Mean 0", "Mean 1"]
    first, second = load_records(tmp_path / "table")
    assert first.method == second.method and (first.seed, second.seed) == (0, 1)


def test_publishing_a_folder_into_its_own_table_renames_no_run(tmp_path, monkeypatch):
    publish([run("a", 0, 60), run("a", 1, 60)], tmp_path)
    write_record(tmp_path, run("a", 1, 70))
    monkeypatch.setattr("bench.records.store.PUBLISHED", tmp_path / TABLE)
    monkeypatch.setattr(sys, "argv", ["publish", str(tmp_path), "--to", str(tmp_path)])
    runpy.run_path(inspect.getfile(publish), run_name="__main__")
    frame = pd.read_csv(tmp_path / TABLE, sep="\t")
    assert frame[["method", "metrics.auroc"]].to_numpy().tolist() == [["a", 0.6], ["a", 0.7]]


def test_a_folder_named_published_is_that_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_record(Path("published"), run("mine", 0, 70))
    assert set(bench.load_results("published").method) == {"mine"}


@pytest.mark.slow
def test_a_written_report_beside_the_published_ones_prints_only_the_users_places(command, monkeypatch):
    publish([run("size", 0, 60), run("ocgin", 0, 80)], Path("small"))
    monkeypatch.setattr("bench.records.store.PUBLISHED", Path("small", TABLE))
    write_record(Path("runs"), run("mine", 0, 70))
    printed = command("report", "published", "runs", "--out", "report").out
    assert "mine has place 2 of 3 in detection" in printed
    assert "ocgin" not in printed
    assert command("report", "small", "--out", "alone").out == ""
    assert "ocgin" in Path("report/tables/detection.md").read_text("utf-8")
    assert "ocgin" in command("report", "published", "runs").out


def test_a_record_is_not_published_without_its_arrays(tmp_path):
    record = write_record(tmp_path, run("mine", 0, 70), {"score_id": [1.0]})
    record.path.with_suffix(".npz").unlink()
    with pytest.raises(ValueError, match="missing or damaged"):
        publish([record], tmp_path / "table")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "folder"),
    [("full", "."), ("controls", "tuning/controls"), ("gates", "tuning/gates")],
)
def test_the_built_in_suites_plan_the_published_runs(name, folder):
    """But for methods whose revision has risen: their rows stay until they are run again."""
    session = open_suite(name, out=RESULTS / folder)
    published = {record.slot: record.config.revision for record in session.ledger.earlier}
    assert [run.slot for run in session.to_do if published.get(run.slot) in (None, run.config.revision)] == []
