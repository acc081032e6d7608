import csv
import io
import sys

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit

from bench.cli import main
from bench.records.store import write_record, write_report_content
from bench.report import leaderboard, rank
from bench.report.reading import read_results
from bench.report.statistics.bradley_terry import ELO, PRIOR_SD
from tests.bench.report.synthetic import classifier, regressor, run, runs


def rated(records, group="all", **options):
    """The rows of the first task that has any."""
    found = rank(records, group=group, **options)
    return found[found.task == next(iter(found.task), None)].set_index("method")


def rating(won, games):
    """For one of two players, from the equation that the most probable lead solves."""
    return 1000 + ELO * brentq(lambda d: won - games * expit(d) - (ELO / PRIOR_SD) ** 2 * d / 2, -20, 20)


def test_known_strengths_are_recovered_from_records():
    true, rng = {"size": 1000, "good": 1200, "poor": 850}, np.random.default_rng(0)
    records = [
        run(method, 0, 50 + 3 * (strength / ELO + rng.gumbel()), scenario=f"s{number}")
        for number in range(200)
        for method, strength in true.items()
    ]
    found = rated(records)
    assert list(found.index) == ["good", "size", "poor"]
    for method, strength in true.items():
        assert strength - 110 < found.low[method] <= strength <= found.high[method] < strength + 110


def test_every_data_set_weighs_the_same_and_a_tie_is_half_a_win():
    records = []
    for scenario, ratio in (("collab", 0.1), ("collab", 0.3), ("collab-field", 0.3)):
        where = {"scenario": scenario, "ratio": ratio}
        records += runs("a", [90] * 5, **where) + runs("size", [50] * 5, **where)
    records += runs("a", [50, 40], scenario="new") + runs("size", [50, 50], scenario="new")
    found = {group: rated(records, group).loc["a"] for group in ("all", "development", "held-out")}
    expected = [rating(1.25, 2), rating(1, 1), rating(0.25, 1)]
    assert [row.rating for row in found.values()] == pytest.approx(expected, abs=0.06)
    assert [(row["mean"], row.data_sets) for row in found.values()] == [(67.5, 2), (90, 1), (45, 1)]


def test_an_unfinished_run_is_lost_has_the_worst_score_and_is_counted():
    records = [*runs("size", [60] * 4), run("a", 0, 100), run("a", 1, status="declined")]
    records += [run("a", 2, status="failed", fingerprint="")]
    found = rated(records).loc["a"]
    assert found.rating == pytest.approx(rating(1 / 3, 1), abs=0.06)
    assert (found["mean"], found.unfinished, found.runs) == (73.33, 2, 3)


def test_the_oracle_is_shown_and_neither_it_nor_a_variant_is_rated():
    records = classifier("erm", [60]) + classifier("a", [70])
    found = rated(records + classifier("oracle", [65]) + classifier("a", [10], params={"k": 1}))
    assert found.rating[:2].tolist() == rated(records).rating.tolist()
    assert np.isnan(found.rating["oracle"]) and found["mean"].tolist() == [70, 60, 65]


def test_methods_meet_on_a_shared_backbone_if_they_have_one():
    records = classifier("erm", [60], backbone="gcn") + classifier("erm", [90], backbone="gat")
    mine = [classifier("a", [70], backbone=name) for name in ("gcn", "own")]
    lead = [rated(records + own, task="prediction").rating["a"] for own in mine]
    assert lead == pytest.approx([rating(1, 1), 1000], abs=0.06)


def test_a_lower_error_wins_and_stays_out_of_the_mean():
    records = regressor("erm", [0.9], "r") + regressor("a", [0.5], "r") + classifier("erm", [60])
    found = rated(records + classifier("a", [70]), task="prediction").loc["a"]
    assert (found.rating, found["mean"]) == pytest.approx((rating(2, 2), 70), abs=0.06)


def test_errors_have_a_mean_where_there_is_nothing_else():
    found = rated(regressor("erm", [0.9, 0.8]) + regressor("a", [0.512, 0.514]))
    assert list(found["mean"].items()) == [("a", 0.513), ("erm", 0.85)]


def test_runs_on_other_graphs_or_in_other_tracks_do_not_meet():
    records = [
        run("size", 0, 50),
        run("a", 0, 70, fingerprint="other"),
        run("b", 0, 70, track="batch"),
    ]
    assert rank(records).empty


def test_a_run_is_rated_in_each_track_that_shows_what_it_read():
    records = [
        run("size", 0, 50, track="blind"),
        run("a", 0, 40, track="blind"),
        run("a", 0, 60, track="trusted"),
    ]
    found = rated([*records, run("b", 0, 90, track="batch")])
    means = {track: rows["mean"].to_dict() for track, rows in found.groupby("track")}
    assert means == {
        "blind": {"size": 50, "a": 40},
        "trusted": {"size": 50, "a": 60},
        "batch": {"size": 50, "a": 60, "b": 90},
    }


def test_a_lead_is_judged_on_the_paired_difference():
    records = []
    for number in range(10):
        scores = {"size": 50, "a": 61 - 30 * (number % 2), "b": 60 - 30 * (number % 2)}
        records += [run(method, 0, score, scenario=f"s{number}") for method, score in scores.items()]
    found, paired = rated(records), rated(records, against="b")
    assert found.low["a"] < found.high["b"]
    assert paired.low["a"] > 0
    assert paired.rating["a"] == pytest.approx(found.rating["a"] - found.rating["b"], abs=0.11)


def pair(scenario, ahead, **fields):
    return [
        run("a", 0, 50 + ahead, scenario=scenario, **fields),
        run("size", 0, 50, scenario=scenario, **fields),
    ]


def test_a_family_weighs_as_one_and_alone_gives_no_interval():
    family = [r for name in ("bzr", "cox2", "dhfr") for r in pair(f"anomaly-{name}", 10)]
    found = rated(family + pair("collab", -20)).loc["a"]
    assert (found.rating, found["mean"], found.data_sets, found.families) == (1000, 45, 4, 2)
    assert np.isnan(rated(family).low["a"])


def test_a_domain_or_a_shift_is_rated_alone():
    corrupted = {"details": {"shift": "synthetic"}}
    records = pair("hiv+real", 10) + pair("collab+real", 20) + pair("collab-field", 30)
    records += pair("hiv+attributes", -10, **corrupted) + pair("collab+structure", -20, **corrupted)
    for shift, score in {"one-way": 70, "uniform": 80}.items():
        records += classifier("a", [score], f"hiv+{shift}") + classifier("erm", [60], f"hiv+{shift}")

    def means(**only):
        found = rank(records, group="all", **only).query("method == 'a' and task != 'prediction'")
        return dict(zip(found.task, found["mean"], strict=True))

    assert means() == {"detection": 67.5, "debiasing": 75}
    assert means(domain="social") == means(shift="real", domain="social") == {"detection": 75}
    assert (means(shift="synthetic"), means(shift="structure")) == ({"detection": 35}, {"detection": 30})
    assert (means(shift="one-way"), means(domain="text")) == ({"debiasing": 70}, {})
    with pytest.raises(ValueError, match="molecules"):
        rank(records, domain="molecule")


def test_the_data_sets_that_edition_1_held_out_are_development_data():
    first = pair("hiv-confirmed", 10) + pair("collab", 20)
    both = first + pair("letter+real", 30)
    assert (read_results(first).edition, read_results(both).edition) == (None, 2)
    assert rated(first, "development").loc["a", "mean"] == rated(both, "development").loc["a", "mean"] == 65
    assert rated(both, "held-out").loc["a", ["mean", "data_sets"]].tolist() == [80, 1]
    assert set(rank(pair("hiv+real", 10)).group) == {"development", "all"}


def learners(scenario, ratio, **scores):
    """Records from before they named their learner, but for the two of gp."""
    records = []
    for name, score in scores.items():
        method = name.replace("_", "-")
        on_network = method in ("erm", "oracle", "gce", "graphde-x-network")
        fields = {"role": "oracle"} if method.endswith("oracle") else {}
        fields |= {"details": {"learner": "gp"}} if method.startswith("gp") else {}
        records += classifier(method, [score], scenario, "gine" * on_network, ratio=ratio, **fields)
    return records


def test_each_row_is_measured_from_its_own_learner_and_oracle():
    networks = {"erm": 60, "oracle": 70, "gce": 62, "graphde_x_network": 65}
    records = learners("hiv+uniform", 0.3, **networks, gp=80, gp_oracle=84, graphde_x=83, forest=75)
    records += learners("hiv+one-way", 0.0, erm=72, gce=71, graphde_x_network=73, gp=86, graphde_x=85.5)
    columns = ["mean", "gain", "oracle_share", "cost"]
    debiasing, prediction = (rated(records, task=t, shift="uniform") for t in ("debiasing", "prediction"))
    assert list(debiasing.index) == ["graphde-x", "gce", "erm", "oracle"]
    assert debiasing[columns][:3].to_numpy().tolist() == [[65, 5, 0.5, -1], [62, 2, 0.2, 1], [60, 0, 0, 0]]
    assert list(prediction.index) == [
        "graphde-x",
        "gp",
        "forest",
        "graphde-x-network",
        "gce",
        "erm",
        "gp-oracle",
    ]
    assert prediction.loc["graphde-x", [*columns, "learner"]].tolist() == [83, 3, 0.75, 0.5, "gp"]
    assert prediction.loc["gce", columns].tolist() == [62, 2, 0.2, 1]
    assert prediction.loc["forest", ["oracle_share", "cost"]].isna().all()
    assert rated(records, task="debiasing", against="graphde-x").rating["graphde-x"] == 0
    for table in leaderboard(records).split("\n\n"):
        assert not {"oracle,", "graphde-x"} <= set(table.split())


def test_an_oracle_that_gains_nothing_gives_no_share_and_a_lower_error_is_a_gain():
    assert np.isnan(rated(learners("toy", 0.3, erm=60, oracle=59, gce=58)).oracle_share["gce"])
    errors = {"erm": 0.9, "oracle": 0.5, "a": 0.8}
    found = rated([r for name, error in errors.items() for r in regressor(name, [error], backbone="gine")])
    assert (found.gain["a"], found.oracle_share["a"]) == (0.1, 0.25)


def test_a_terminal_gets_the_best_few_the_anchor_and_ones_own(tmp_path, command, monkeypatch):
    rivals = ["msp", "energy", "knn", "vim", "ocgin", "ocgtl", "size"]
    for place, method in enumerate(rivals):
        write_record(tmp_path, run(method, 0, 90 - place))
    write_record(tmp_path, run("mine", 0, 10, details={"imported": True}))
    assert [row["method"] for row in command("rank", ".").rows if row["imported"] == "1"] == ["mine"] * 2
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True)
    short, whole = command("rank", "."), command("rank", ".", "--task", "detection")
    rows = [line.split()[:2] for line in short.out.splitlines()[3:] if line[:1].isdigit()]
    assert rows == [[str(n), m] for n, m in enumerate([*rivals, "mine¶"], 1) if m != "ocgtl"]
    assert "¶ Imported" in short.err and "ocgtl" in whole.out


def test_the_command_prints_csv_and_says_what_it_lacks(tmp_path, capsys):
    for record in [*runs("a", [70, 80]), run("b", 0, 60), run("b", 1, status="failed")]:
        write_record(tmp_path, record)
    assert main(["rank", str(tmp_path)]) == 0
    out, err = capsys.readouterr()
    header, first, second, *_ = csv.reader(io.StringIO(out))
    assert ",".join(header[:9]) == "task,track,group,method,rating,low,high,mean,data_sets"
    assert first[:9] == ["detection", "paper", "held-out", "a", "1000", "", "", "75", "1"]
    assert float(second[4]) == pytest.approx(rating(0, 1), abs=0.06)
    assert all(
        words in " ".join(err.split()) for words in ("so a stands at 1,000", "no interval", "b 1 of 2")
    )
    assert main(["rank", str(tmp_path), "--against", "c"]) == 2
    assert capsys.readouterr() == (
        "",
        "graphde: error: there is no rated method 'c' in these results; choose from a, b\n",
    )


def test_a_suite_says_which_scenarios_share_a_data_set_and_which_are_not_rated(tmp_path):
    for scenario, score in {"one": 70, "two": 30, "solved": 99, "copy": 60}.items():
        config = {"source": "pair-8" if scenario == "copy" else "file"}
        for method, value in (("a", score), ("size", 50)):
            write_record(tmp_path, run(method, 0, value, scenario=scenario, config=config))
    known = {"data_sets": {"mine": ["one", "two"]}, "unrated": {"detection": ["solved"], "audit": ["one"]}}
    write_report_content(tmp_path, "suite", {"report": known})
    found = [rated(tmp_path, group).loc["a"] for group in ("held-out", "development")]
    assert [(row["mean"], row.data_sets) for row in found] == [(50, 1), (60, 1)]
    assert "solved" in leaderboard(tmp_path)
