from bench.records.store import write_record, write_report_content
from bench.report.reading import read_results
from bench.report.results.boards import boards_of
from bench.report.tables.grades import grades
from bench.report.tables.overviews import overviews
from tests.bench.report.synthetic import classifier, regressor, run, runs


def made(records):
    results = read_results(records)
    boards = boards_of(results)
    return overviews(results, boards) | {"grades": grades(boards)}


def rows(table):
    return {
        row[0].text: dict(zip(table.header, (entry.text for entry in row), strict=True)) for row in table.rows
    }


def test_grades_give_the_best_control_and_the_paired_headroom():
    records = runs("size", [56, 58], scenario="collab-field") + runs(
        "stats-knn", [96, 98], scenario="collab-field"
    )
    records += classifier("erm", [60, 70, 80], "nci1-noisy") + classifier(
        "oracle", [63, 74, 85], "nci1-noisy"
    )
    found = rows(made(records)["grades"])
    assert found["collab-field"]["Grade"] == "FAILS: sizes differ; a control solves it"
    assert (found["collab-field"]["Best control"], found["collab-field"]["Its AUROC"]) == (
        "stats-knn",
        "97.0",
    )
    assert found["nci1-noisy"]["Headroom"] == "+4.0 [+1.5, +6.5]"  # t = 4.30, and the differences' sd is 1
    assert found["nci1-noisy"]["Grade"] == "outliers do harm"


def test_pairs_show_the_pairs_that_a_method_was_developed_on_apart_and_the_published_rows(tmp_path):
    for number in range(1, 11):
        where = {"scenario": f"pair-{number}", "ratio": 0.0}
        records = runs("wl-knn", [90 if number % 2 else 70] * 2, **where)
        records += runs("size", [60, 60], **where) if number > 1 else []
        for record in (*records, run("msp", 0, status="declined", reason="no classes", **where)):
            write_record(tmp_path, record)
    developed_on = {"wl-knn": [f"pair-{number}" for number in range(1, 11, 2)]}
    write_report_content(tmp_path, "mine", {"report": {"developed_on": developed_on}})
    table = made(tmp_path)["pairs"]
    found = rows(table)
    means = ("Mean", "Mean,\ndeveloped on", "Mean,\nthe others")
    assert [found["wl-knn"][name] for name in means] == ["80.0", "90.0", "70.0"]
    assert [found["size [control]"][name] for name in means] == ["–", "–", "60.0"]
    assert [found["wl-knn"][f"pair-{n}"][-1] for n in (1, 2)] == ["‡", "0"]
    assert [found["RedOUT, published [trains on test data]"][name] for name in means[::2]] == ["87.5", "84.1"]
    assert table.notes.count("msp: declined: no classes") == 1
    assert "msp" not in found


def test_headroom_in_an_error_is_how_far_below_the_oracle_is():
    found = rows(made(regressor("erm", [0.9, 1.0, 1.1]) + regressor("oracle", [0.6, 0.6, 0.6]))["grades"])
    assert found["toy"]["Headroom"] == "+0.400 [+0.152, +0.648] RMSE"
    assert "harm" not in found["toy"]["Grade"]


def test_any_method_with_runs_gets_a_row_and_other_tracks_stay_out():
    where = {"scenario": "pair-1-strict", "ratio": 0.0}
    records = runs("new", [70], **where) + runs("msp", [60], **where)
    records += runs("blinkered", [99], track="blind", **where)
    assert list(rows(made(records)["pairs-strict"])) == ["msp", "new"]


def test_the_suite_hard_has_its_table_once_two_scenarios_have_runs():
    first, second = (
        runs("msp", [60], scenario=name, backbone="gat") + runs("energy", [70], scenario=name, backbone="gat")
        for name in ("collab-field", "drugood-assay")
    )
    assert "hard-detection" not in made(first)
    table = made(first + second)["hard-detection"]
    assert table.header[:3] == ["Method", "collab-field", "drugood-assay"]
    assert [[entry.text for entry in row[2:4]] for row in table.rows] == [["60.0", "2.0"], ["70.0", "1.0"]]
