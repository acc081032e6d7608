import numpy as np

from bench.report import figure, rank
from tests.bench.report.synthetic import classifier, run

SCORES = {"size": [50, 50, 50, 50], "msp": [60, 40, 70, 65], "mine": [70, 45, 60, 80]}


def detectors(scenarios, methods=SCORES):
    return [run(m, 0, SCORES[m][k], scenario=name) for k, name in enumerate(scenarios) for m in methods]


def labels(axes):
    return [(text.get_text(), text.get_fontweight() == "bold") for text in axes.get_yticklabels()]


def test_a_panel_shows_the_held_out_ratings_and_their_intervals():
    records = detectors("abcd") + detectors(["collab"]) + classifier("erm", [60]) + classifier("gce", [70])
    records.append(run("tanimoto", 0, status="declined", scenario="a"))
    detection, debiasing = figure("ratings-paper", records).axes
    assert labels(detection) == [("mine", True), ("msp", False), ("size [control]", False)]
    assert labels(debiasing) == [("gce", False), ("erm", False)]
    assert detection.get_title().endswith("4 held-out data sets")
    row = rank(records).query("task == 'detection' and group == 'held-out' and method == 'mine'").iloc[0]
    _, interval, mark, *_ = detection.lines
    drawn = [*interval.get_xdata(), *mark.get_xdata()]
    np.testing.assert_allclose(drawn, [row.low, row.high, row.rating], atol=0.06)


def test_it_turns_to_the_data_sets_that_the_users_method_ran_on():
    records = detectors("ab", ["size", "msp"]) + detectors(["collab"])
    (axes,) = figure("ratings-detection-paper", records).axes
    assert axes.get_title().endswith("1 development data set") and labels(axes)[0] == ("mine", True)
