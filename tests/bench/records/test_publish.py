from pathlib import Path

import pytest

import bench
from bench.records.publish import publish
from bench.records.store import load_records, write_record
from tests.bench.report.synthetic import run

RESULTS = Path(__file__).parents[3] / "results"


def test_the_published_scores_are_the_committed_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    published, results = load_records("published"), load_records(RESULTS)
    same = published == results  # pytest would spend minutes on a difference of the lists
    assert same, "run `python -m bench.records.publish results`"
    for ours, theirs in zip(published, results, strict=True):
        assert ours.array_bytes() == theirs.array_bytes()


def test_a_folder_named_published_is_that_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_record(Path("published"), run("mine", 0, 70))
    assert set(bench.load_results("published").method) == {"mine"}


def test_a_written_report_beside_the_published_ones_prints_only_the_users_places(command, monkeypatch):
    publish([run("size", 0, 60), run("ocgin", 0, 80)], Path("small.zip"))
    monkeypatch.setattr("bench.records.store.PUBLISHED", Path("small.zip"))
    write_record(Path("runs"), run("mine", 0, 70))
    printed = command("report", "published", "runs", "--out", "report").out
    assert "mine has place 2 of 3 in detection" in printed
    assert "ocgin" not in printed
    assert "ocgin" in Path("report/tables/detection.md").read_text("utf-8")
    assert "ocgin" in command("report", "published", "runs").out


def test_a_record_is_not_published_without_its_arrays(tmp_path):
    record = write_record(tmp_path, run("mine", 0, 70), {"score_id": [1.0]})
    record.path.with_suffix(".npz").unlink()
    with pytest.raises(ValueError, match="missing or damaged"):
        publish([record], tmp_path / "published.zip")
