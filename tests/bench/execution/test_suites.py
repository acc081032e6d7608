"""Reading suites, and planning their runs."""

import re
from pathlib import Path

import pytest

import bench
import graphde
from bench.catalogue import GATES
from bench.datasets import DATASETS
from bench.execution.api import open_suite
from bench.execution.narrow import narrow
from bench.execution.plan import plan
from bench.registration import SHIFTS
from bench.suites.loading import built_in_suites, load_suite
from graphde.estimators.registry import METHODS
from tests.bench.execution.support import suite

BLOCK = "[[runs]]\nscenarios = ['spmotif']\nratios = [0.1]\nmethods = ['erm']\n"


def planned(source, **choices):
    return plan(narrow(load_suite(source), **choices))


@pytest.mark.slow
def test_the_built_in_suites():
    runs = {name: planned(name, seeds=1) for name in built_in_suites()}
    assert (len(runs["table1"]), len(runs["table2"])) == (4 * 9, 4 * 14)
    assert {run.method for run in runs["quick"]} == {e.name for e in METHODS.entries() if e.built_in}
    assert {run.key_on("") for run in runs["table1"] + runs["table2"]} <= {
        run.key_on("") for run in runs["paper"]
    }
    assert not {run.slot for run in runs["quick"]} & {run.slot for run in runs["paper"]}
    mini, whole = ({run.key_on("") for run in runs[name]} for name in ("leaderboard-mini", "leaderboard"))
    assert mini <= whole
    variants = {"graphde-a-released", "graphde-a+dropedge", "graphde-a+grand"}
    assert {run.method for run in runs["quick"]} - {run.method for run in runs["leaderboard"]} == variants


def test_the_leaderboard_has_each_rated_shift_of_the_held_out_families_at_its_ratio():
    def data_set(scenario):
        return DATASETS.get(scenario.partition("+")[0])

    places = {(s, ratio) for b in load_suite("leaderboard").blocks for s in b.scenarios for ratio in b.ratios}
    rated = {name for name, gate in GATES.items() if gate.rated and data_set(name).group == "held-out"}
    assert {place for place in places if place[1]} == {
        (s, SHIFTS.get(s.partition("+")[2]).ratio) for s in rated
    }
    clean = [data_set(scenario).name for scenario, ratio in places if not ratio and scenario in rated]
    assert sorted(clean) == sorted({data_set(s).name for s in rated if GATES[s].task == "debiasing"})
    assert (
        len({block.methods for block in load_suite("leaderboard-debiasing").blocks if block.ratios[0]}) == 1
    )
    mini = {data_set(s).domain for block in load_suite("leaderboard-mini").blocks for s in block.scenarios}
    assert mini == {data_set(scenario).domain for scenario in rated}


def test_a_run_takes_the_settings_of_the_first_track_that_it_counts_in():
    by_track = {"blind": {"neighbours": 2}, "trusted": {"neighbours": 3}, "batch": {"neighbours": 4}}
    block = {"scenarios": "spmotif", "ratios": [0, 0.1], "methods": "wl-knn", "tracks": ["blind", "batch"]}
    runs = planned({"seeds": 1, "methods": {"wl-knn": by_track}, "runs": [block]})
    found = {(run.ratio, run.track): run.config.method["neighbours"] for run in runs}
    assert found == {(0, "blind"): 2, (0.1, "blind"): 2, (0.1, "trusted"): 3}


def test_keys_ignore_the_device():
    chosen = narrow(load_suite("table1"), seeds=1)
    assert [run.key_on("f") for run in plan(chosen)] == [
        run.key_on("f") for run in plan(chosen, device="cuda")
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "a.toml").write_bytes(
        f"format = 2\ndescription = 'café'\n{BLOCK}".replace("\n", "\r\n").encode(encoding)
    )
    assert load_suite(tmp_path / "a.toml").description == "café"
    assert len(planned(tmp_path / "a.toml")) == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no [[runs]] block"),
        ("seeds = = 1", "not valid TOML"),
        ("format = 3\nnovelty = 1", "upgrade graphde-bench"),
        ("seed = 1\n" + BLOCK, "did you mean 'seeds'"),
        ("seeds = 0\n" + BLOCK, "seeds must be a count"),
        ("include = ['a.toml']", "includes itself"),
        ("include = ['tabel1']", "did you mean 'table1'"),
        ("[runs]\nratios = [0]", "double brackets"),
        ("[[runs]]\nratios = [0]", "block 1 has no methods"),
        ("[[runs]]\nratios = [0]\nmethods = ['size']", "block 1 needs either scenarios"),
        (BLOCK.replace("0.1", "10"), "ratios must be fractions"),
        (BLOCK.replace("0.1", "nan"), "ratios must be fractions"),
        (BLOCK.replace("erm", "graphde-aa"), "did you mean 'graphde-a'"),
        (BLOCK.replace("spmotif", "../up"), "scenarios must be names"),
        (BLOCK + "backbones = ['gnc']", "no backbone 'gnc'"),
        (BLOCK + "keep = ['score']", "keep must be any of scores"),
        (BLOCK + "settings = { max_epoch = 1 }", "did you mean 'max_epochs'"),
        (BLOCK + "settings = { seed = 1 }", "may not set seed"),
        (BLOCK + "settings = { prior = { ratio_at_least = 'x' } }", "must be a number"),
        (BLOCK + "sweep = { width = 3 }", "list of values"),
        (BLOCK + "sweep = { width = [3] }\nvariants = [{}]", "both sweep and variants"),
        (BLOCK + "[methods.erm]\nsettings = { prior = 0.1 }", "'erm' has no parameter 'prior'"),
        (BLOCK + "[scenarios.spmotif]\nparams = { trian = 1 }", "did you mean 'train'"),
        (BLOCK + "[methods.wlknn]\nsettings = {}", "[methods.wlknn]: there is no method 'wlknn'"),
        (BLOCK + "[scenarios.digit]\nparams = {}", "did you mean 'digits'"),
        (BLOCK + "[scenarios.mine]\nsource = 'colab'", "did you mean 'collab'"),
        (BLOCK + "[methods.erm]\nsetings = {}", "has the unknown key 'setings'; did you mean 'settings'"),
        (BLOCK + "settings = 3", "block 1: settings must be a table, not a whole number"),
        ("description = 3\n" + BLOCK, "a.toml: description must be text"),
        ("methods = { erm = 3 }\n" + BLOCK, "[methods.erm] must be a table"),
        (BLOCK + BLOCK + "settings = { width = 8 }", "block 2: another block runs erm"),
        ("seeds = 100000\n" + BLOCK + "backbones = ['gat', 'gcn']", "more than 100,000 runs"),
        (BLOCK + "[runs.sweep]\n" + "\n".join(f"p{n} = [1, 2]" for n in range(60)), "combinations"),
        ("report = " + "[" * 5000 + "]" * 5000, "nested more than"),
        ("#" * 1_000_001, "larger than"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_bad_suite_is_refused(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text if "format" in text else f"format = 2\n{text}")
    with pytest.raises(ValueError, match=re.escape(message)):
        planned(tmp_path / "a.toml")


def test_narrower_settings_win_and_presets_stand(toy):
    top = {
        "settings": {"width": 1, "patience": 1, "batch_size": 1, "max_epochs": 1, "variant": "a"},
        "scenarios": {"toy": {"settings": {"patience": 2, "batch_size": 2, "max_epochs": 2}}},
        "methods": {"graphde-v": {"settings": {"batch_size": 3, "max_epochs": 3}}},
    }
    (run,) = planned(suite(["graphde-v"], top=top, settings={"max_epochs": 4}))
    names = ("width", "patience", "batch_size", "max_epochs", "variant")
    assert [run.config.method[name] for name in names] == [1, 2, 3, 4, "v"]
    assert run.params == {}


def test_params_hold_only_what_a_sweep_changes(toy):
    tied = {"settings": {"prior": {"ratio_at_least": 0.05}}}
    runs = planned(suite(["graphde-a", "erm"], top=tied, ratios=[0, 0.2], sweep={"prior": [0.05, 0.2]}))
    assert {(run.method, run.ratio, run.slot[4], run.config.method.get("prior")) for run in runs} == {
        ("graphde-a", 0, "{}", 0.05),
        ("graphde-a", 0, '{"prior": 0.2}', 0.2),
        ("graphde-a", 0.2, '{"prior": 0.05}', 0.05),
        ("graphde-a", 0.2, "{}", 0.2),
        ("erm", 0, "{}", None),
        ("erm", 0.2, "{}", None),
    }


def test_equal_runs_are_one_with_all_that_they_keep(toy):
    blocks = suite(keep=["inliers"])["runs"] + suite(keep=["scores"])["runs"]
    (run,) = planned({"seeds": 1, "runs": blocks})
    assert run.keep == ("scores", "inliers")


def test_an_included_suite_lends_its_settings_and_keeps_them(tmp_path):
    own = BLOCK.replace("spmotif", "drugood")
    (tmp_path / "a.toml").write_text(
        f"format = 2\ninclude = ['table2']\nseeds = 1\nsettings = {{ width = 8 }}\n{own}"
    )
    runs = planned(tmp_path / "a.toml", scenarios="drugood", methods="erm")
    assert [(r.ratio, r.config.method["pool"], r.config.method["width"]) for r in runs] == [
        (0.3, "max", 64),
        (0.1, "max", 8),
    ]


def test_flags_narrow_or_override(toy):
    runs = planned("table2", methods=["toy-mean", "erm"], ratios=0.1, backbones="gin", seeds=1)
    assert {(run.method, run.backbone, run.ratio) for run in runs} == {
        ("toy-mean", "", 0.1),
        ("erm", "gin", 0.1),
    }
    assert len(runs) == 2 * 4
    assert {
        run.config.method["pool"] for run in planned("table2", scenarios="drugood", methods="dropedge")
    } == {"max"}
    assert {run.slot[4] for run in planned("paper", methods="graphde-a+grand", scenarios="collab")} == {"{}"}


def test_a_records_command_plans_its_run():
    (run,) = planned("table1", methods="grand", backbones="sag", seeds=[3])
    assert (
        run.command
        == "graphde run table1 --scenario spmotif --ratio 0.1 --method grand --backbone sag --seed 3"
    )


def test_a_new_method_joins_the_scenarios_that_have_its_like(toy):
    def scenarios(*arguments, **choices):
        return {run.scenario for run in planned(*arguments, methods="toy-mean", seeds=1, **choices)}

    assert scenarios("quick") == {"digits", "digits-unseen"}
    assert scenarios("quick", scenarios=["digits", "spmotif"]) == {"digits", "spmotif"}
    assert scenarios("table1") == {"spmotif"}  # where it is declined, with the reason


def test_a_method_that_does_not_regress_keeps_the_scenarios_for_debiasing(toy):
    both = {"predict_proba": None, "ood_score": None}
    bench.method("mine")(type("Mine", (graphde.Method,), both))
    chosen = narrow(load_suite("leaderboard-mini"), methods="mine")
    assert (len(plan(chosen)), chosen.left_out) == (18, ())


@pytest.mark.parametrize(
    ("offers", "scenarios", "reasons"),
    [
        (
            "ood_score",
            "ab",
            [
                "c: it does no prediction or audit",
                "e: the suite has only a sweep",
                "d: the suite has only track batch",
            ],
        ),
        (
            "batch_ood_score",
            "d",
            ["c: it does no prediction", "a, b: it needs track batch", "e: the suite has only a"],
        ),
        ("inlier_probability_", "bc", ["a, d: it does no detection", "e: the suite has only a sweep"]),
    ],
)
def test_each_scenario_that_a_new_method_is_left_out_of_is_named(toy, out, offers, scenarios, reasons):
    bench.method("mine")(type("Mine", (graphde.Method,), {offers: None}))
    blocks = {
        "a": {"methods": ["size", "graphde-a"]},
        "b": {"methods": "graphde-a"},
        "c": {"methods": ["erm", "graphde-a"]},
        "d": {"methods": "batch-forest", "tracks": "batch"},
        "e": {"methods": "wl-knn", "sweep": {"rounds": [1, 2]}},
    }
    runs = [{"scenarios": name, "ratios": 0.1, "tracks": "blind", **block} for name, block in blocks.items()]
    whole = {"scenarios": {name: {"source": "toy"} for name in blocks}, "runs": runs}
    session = open_suite(whole, out=out, methods="mine")
    assert {run.scenario for run in session.runs} == set(scenarios)
    for line, reason in zip(session.summary().splitlines()[:-1], reasons, strict=True):
        assert line.startswith(f"mine is left out of {reason}")


def test_a_method_that_needs_a_clean_set_is_told_where_there_is_none(toy):
    runs = [
        {"scenarios": name, "ratios": ratio, "tracks": "blind", "methods": "erm"}
        for name, ratio in {"toy": 0, "spmotif": 0.1}.items()
    ]
    (note,) = narrow(load_suite({"runs": runs}), methods="fine-tune").left_out
    assert note.startswith("fine-tune is left out of spmotif: it needs track trusted")


def test_the_manuals_example(tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "suites.md").read_text()
    (tmp_path / "prior.toml").write_text(page.split("```toml")[1].split("```")[0])
    assert len(planned(tmp_path / "prior.toml")) == (2 * 5 + 2) * 3
