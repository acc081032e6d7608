"""The page in a real browser."""

import re
import shlex
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev

import pytest
from playwright.sync_api import expect

from bench.cli import main
from bench.execution import api
from bench.execution.plan import plan
from bench.records.store import load_records
from bench.report import rank
from bench.suites.loading import load_suite
from graphde.estimators.registry import METHODS
from tests.bench.execution.test_commands import SUITE
from tests.bench.report.page.reading import CRAWL, column, exported, exported_rows, turn_to
from tests.bench.report.synthetic import AWKWARD, classifier, regressor, run, runs

HELD_OUT = ["cyclic-peptides+real", "pxr+real", "twitch+real", "glycans+real", "letter+real", "a", "b", "c"]
ROC = {"roc": [[0, 0], [0.25, 0.75], [1, 1]]}
EVERY_CELL = """["blind", "trusted", "batch", "paper"].flatMap((track) => {
  const go = (hash) => (history.replaceState(null, "", hash), dispatchEvent(new Event("hashchange")));
  const texts = (selector) => [...document.querySelectorAll(selector)].map((found) => found.textContent);
  go(`#view=scores&track=${track}&variants=1&backbones=1`);
  return [...document.querySelectorAll(".opens")].map(({ hash }) => {
    go(hash);
    return [...texts("dialog pre"), ...texts('dialog tbody tr:first-child [data-head^="Seed"]')];
  });
})"""
SWEEP = """
format = 2
seeds = 2
[[runs]]
scenarios = ["digits"]
ratios = [0.2]
methods = ["stats-knn"]
sweep = { neighbours = [1, 40] }

[report.overviews.near]
title = "AUROC by neighbours"
task = "detection"
metric = "auroc"
columns = { scenario = "digits", ratio = 0.2 }
methods = ["stats-knn"]
variants = [{ label = "One", params = { neighbours = 1 } }, { label = "Many", params = { neighbours = 40 } }]
"""

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def league():
    """OCGIN wins everywhere held out, but for one upset by WL+kNN. A user's method comes third."""
    records = []
    for index, scenario in enumerate(HELD_OUT):
        place = {"scenario": scenario, "track": "blind", "details": ROC}
        records += runs("ocgin", [80 + index, 82 + index], label="OCGIN", **place)
        records += runs("wl-knn", [95, 96] if index < 3 else [70, 71], label="WL+kNN", **place)
        records += runs("mine", [60, 63], label=AWKWARD, **place)
        records += runs("size", [50, 50], label="Size", **place)
    records += runs("ocgin", [40, 41], scenario="a", track="blind", label="OCGIN", params={"layers": 2})
    records += runs(
        "tanimoto", [None, None], scenario="a", track="blind", status="declined", reason="no SMILES"
    )
    records += runs("ocgin", [30, 31], scenario="collab", label="OCGIN")
    records += runs("size", [99, 99], scenario="collab", label="Size")
    records += classifier("erm", [70, 72], scenario="collab") + classifier(
        "oracle", [80, 82], scenario="collab"
    )
    records += [run("gce", 0, scenario="collab", status="failed", reason=AWKWARD, capabilities=("classify",))]
    return (
        records
        + regressor("erm", [1.5, 1.7], scenario="scaffold-esol")
        + regressor("forest", [1, 1.1], "scaffold-esol")
    )


@pytest.fixture(scope="module")
def usual_page(league, page_of):
    return page_of(league)


def test_it_opens_on_the_held_out_ratings(visit, league):
    tab = visit()
    assert (
        tab.inner_text("h1")
        == "OCGIN has the highest rating for detecting OOD graphs, on 8 held-out data sets."
    )
    expect(tab.locator(".lead")).to_have_text(
        "Its lead is clear over 2 of the 3 methods below it, but not over WL+kNN. "
        "It is not first in every domain: molecules (No. 2), social (No. 2)."
    )
    rated = rank(league).query("track == 'blind' and group == 'held-out' and method != 'tanimoto'")
    assert column(tab, 2).all_inner_texts() == [f"{rating:,.0f}" for rating in rated.rating]
    assert tab.inner_text("tr.own a") == AWKWARD


def test_head_to_head_agrees_with_the_paired_rating(visit, league):
    tab = visit("view=duel&a=wl-knn&b=ocgin")
    expected = rank(league, against="ocgin").query("track == 'blind' and method == 'wl-knn'").iloc[0]
    verdict = tab.inner_text(".verdict")
    assert verdict.startswith("Neither is clearly ahead. Of 8 data sets, WL+kNN wins 3 and loses 5.")
    shown = [int(number) for number in re.findall(r"[+-]\d+", verdict)]
    assert shown == pytest.approx([expected.rating, expected.low, expected.high], abs=1.1)
    assert column(tab, 2).first.inner_text() == "+14.5"


def test_the_address_holds_filters_and_order_and_the_exports_follow(visit):
    tab = visit("view=scores")
    expect(column(tab, 1)).to_have_count(4)
    assert "Declined every run here: tanimoto." in tab.inner_text(".notes")
    tab.get_by_label("Hide control methods").check()
    tab.get_by_label("Ablations and sweeps").check()
    for _ in ("best", "worst"):
        tab.get_by_role("button", name="twitch, real").click()
    tab.reload()
    assert [(row["Method"], row["twitch, real"]) for row in exported_rows(tab)] == [
        (f"'{AWKWARD}", "61.5"),
        ("OCGIN", "83"),
        ("WL+kNN", "95.5"),
        ("OCGIN, layers=2", ""),
    ]
    tab.get_by_role("searchbox").press_sequentially("kernel, mine")
    latex = exported(tab, "LaTeX")
    assert r"\shortstack[r]{cyclic-peptides,\\real}" in latex
    assert r"\textbf{95.5}" in latex and "OCGIN" not in latex
    assert r"\textbackslash{}input\{y\} 5\% \& \_z\_" in latex and "(U+56FE)" in latex


def test_a_long_table_continues_in_latex_and_has_true_minus_signs(visit, page_of):
    records = [
        record
        for place in range(50)
        for scenario in HELD_OUT[:2]
        for record in runs(f"m-{place}", [90 - place] * 2, scenario=scenario, track="blind")
    ]
    first, second = exported(visit(address=page_of(records)), "LaTeX").split(r"\end{table*}")[:2]
    assert "(continued)" not in first and "(continued)" in second
    assert re.findall(r"m-(\d+)", first.split(r"\midrule")[1].split(r"\bottomrule")[0]) == list(
        map(str, range(48))
    )
    assert re.search(r"m-49.* & \$-\$\d", second)


def test_a_cell_opens_by_keyboard_and_gives_the_focus_back(visit):
    tab = visit("view=scores&set=pxr&set=cyclic-peptides&sort=best-Method")
    for key in ("Tab", "Enter"):  # the skip link
        tab.keyboard.press(key)
    expect(tab.locator(":focus")).to_have_text("61.5")
    expect(tab.locator(".hint")).to_be_visible()
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator("dialog h2")).to_have_text("WL+kNN on pxr, real")
    # Two seeds a point apart: Student's interval is 12.7 half-points to each side, and AUROC ends at 100.
    numbers = tab.locator("dialog tbody tr").first.locator("td").all_text_contents()
    assert numbers == ["95.5", "89.1 to 100.0", "95.0", "96.0"]
    tab.keyboard.press("Escape")
    expect(tab).not_to_have_url(re.compile("cell="))
    expect(tab.locator(":focus")).to_have_text("95.5")
    assert tab.locator('main table [tabindex="0"]').all_text_contents() == ["95.5"]
    failed = turn_to(tab, "cell=prediction+paper+collab+0.3+gce")
    assert f"Seed 0: failed: {AWKWARD}" in failed.inner_text("dialog")


def test_back_closes_an_open_cell_and_passes_over_closed_ones(visit):
    tab = visit()
    tab.get_by_role("link", name="Scores").click()
    for index in range(3):
        tab.locator(".opens").nth(index).click()
        expect(tab.locator("dialog")).to_be_visible()
        tab.get_by_role("button", name="Close").click() if index else tab.go_back()
        expect(tab).not_to_have_url(re.compile("cell="))
        expect(tab.locator("dialog")).to_be_hidden()
    tab.go_back()
    expect(tab.locator("h1")).to_contain_text("has the highest rating")


def test_roc_curves_open_from_a_cell_and_from_head_to_head(visit):
    tab = visit("view=duel&a=wl-knn&b=size")
    tab.locator(".action").first.click()
    expect(tab.locator("dialog .chip")).to_have_text(["WL+kNN", "Size"])
    expect(tab.locator("dialog .plot polyline")).to_have_count(2)
    tab.get_by_role("link", name="Add other methods").click()
    expect(tab.locator("main .plot polyline")).to_have_count(2)
    tab.locator(".opens").first.click()
    expect(tab.locator("dialog .plot polyline")).to_have_count(1)


def test_the_command_of_a_score_in_a_suites_table_yields_that_score(visit, page_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.toml").write_text(SWEEP)
    assert main(["run", "mine.toml", "--out", "first", "--jobs", "1"]) == 0
    tab = visit("view=scores&table=near&metric=fpr95_in", page_of("first"))
    assert tab.inner_text("h1").startswith("FPR95-in by neighbours")
    score = tab.locator("tr", has_text="Many").locator(".opens")
    printed = score.inner_text()
    score.click()
    seeds = tab.locator("dialog tr", has_text="FPR95-in").locator("td").all_text_contents()[-2:]
    assert main([*shlex.split(tab.text_content("dialog pre"))[1:], "--out", "again", "--jobs", "1"]) == 0
    again = sorted(load_records("again"), key=lambda record: record.seed)
    assert [record.params for record in again] == [{"neighbours": 40}] * 2
    values = [100 * record.metrics["fpr95_in"] for record in again]
    assert seeds == [f"{value:.1f}" for value in values]
    assert printed == f"{fmean(values):.1f} ± {stdev(values):.1f}"


def test_a_cells_command_yields_that_cell(visit, page_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.toml").write_text(SUITE.replace("seeds = 1", "seeds = 2"))
    planned, seen = plan(load_suite("mine.toml")), []
    monkeypatch.setattr(api.Session, "summary", lambda session: seen.append(session.runs))
    # Each score names its run, and the commands are as release 0.1.0 stored them.
    records = [
        replace(
            one.record("", metrics={"auroc": index / 100}), command=one.command.partition(" --variant")[0]
        )
        for index, one in enumerate(planned)
    ]
    tab, met = visit(address=page_of(records)), set()
    for command, *scores in tab.evaluate(EVERY_CELL):
        main([*shlex.split(command)[1:], "--dry-run"])
        assert [one.key_on("") for one in seen.pop()] == [
            planned[int(float(text))].key_on("") for text in scores
        ]
        met.update(scores)
    assert len(met) == len(planned)


def test_scores_of_an_earlier_revision_say_so(visit, page_of):
    now = METHODS.get("graphde-x").revision
    records = runs("graphde-x", [80, 81], config={"revision": now - 1})
    records += runs("size", [50, 51], config={"revision": METHODS.get("size").revision})
    tab = visit(address=page_of(records))
    assert "These scores are of an earlier revision of graphde-x." in tab.inner_text(".lead")
    for view in ("view=methods&method=graphde-x", "cell=detection+paper+toy+0.3+graphde-x"):
        assert f"of its revision {now - 1}. Today's is {now}," in turn_to(tab, view).inner_text(".caution")
    turn_to(tab, "cell=detection+paper+toy+0.3+size")
    assert tab.inner_text("dialog h2").startswith("size") and tab.locator(".caution").count() == 0


def test_plots_show_the_picked_methods(visit):
    tab = visit("view=scenarios&scenario=letter%2Breal&pick=ocgin")
    expect(tab.locator(".plot polyline")).to_have_count(1)
    tab.get_by_label("Add to the plot").select_option("size")
    expect(tab.locator(".plot polyline")).to_have_count(2)
    assert tab.locator(".drawing svg").count() == 6
    tab.get_by_role("link", name="Leaderboard").click()
    tab.get_by_role("link", name="Against time").click()
    expect(tab.locator(".picked text")).to_have_text(["Size", "OCGIN"])


def test_a_methods_card_says_where_it_wins_and_loses(visit):
    text = visit("view=methods&method=wl-knn").inner_text("main")
    assert "Weisfeiler-Lehman Graph Kernels" in text and "First on 3 of 8 scenarios" in text


def test_no_view_is_empty_broken_or_wider_than_a_phone(visit):
    count, faults = visit(
        "task=nonsense&view=toString&pick=nobody&sort=best-nothing&set=none&domain=toString&shift=toString&metric=toString&cell=0"
    ).evaluate(CRAWL)
    assert count > 15 and faults == []


def test_small_results_say_what_they_cannot_show(visit, page_of):
    tab = visit(address=page_of([run("mine", 0, 70), run("size", 0, 70)]))
    assert tab.inner_text("h1").startswith("mine and size share the highest rating")
    assert "not as a ranking" in tab.inner_text(".lead")
    tab = visit(address=page_of([run("mine", 0, 70), run("size", 0, status="failed", scenario="other")]))
    assert tab.inner_text("h1") == "There are no ratings here yet."
    assert tab.locator(".opens").all_inner_texts() == ["failed", "70.0"] and tab.evaluate(CRAWL)[1] == []


def test_the_papers_verdicts_stand_beside_its_figures_and_its_tables_obey_the_filters(visit, report):
    tab = visit("view=paper", (report / "index.html").as_uri())
    summary = (
        (report / "reproduction.md").read_text("utf-8").partition("## The claims")[2].partition("\n## ")[0]
    )
    verdicts = re.findall(
        r"^\| ([^|]+) \|.* \| (holds|does not hold|cannot tell)[^|]* \|$", summary, re.MULTILINE
    )
    beside = tab.locator(".verdicts .pill").evaluate_all(
        "all => all.map(one => [one.closest('.part').querySelector('h2').textContent, one.textContent])"
    )
    assert verdicts and list(map(tuple, beside)) == verdicts
    names = tab.locator(".part:has(img) h2").all_text_contents()
    assert names == sorted(names) and (names[0], names[-1]) == ("Figure 1a", "Figure 5b")
    assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 600)")
    assert tab.evaluate("document.documentElement.scrollWidth") == 375

    table = turn_to(tab, "view=paper&find=kernel&metric=fpr95_in").locator(
        ".part", has_text="Detection FPR95-in"
    )
    assert table.locator("tbody th").all_inner_texts() == ["wl-ocsvm", "wl-lof", "pk-ocsvm", "pk-lof"]
    assert "32.75" in table.locator("tbody tr").first.inner_text()  # the published FPR95 of the first
    table.locator(".opens").first.click()
    assert tab.inner_text("dialog pre").startswith("graphde run toy --method wl-ocsvm")
