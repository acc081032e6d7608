"""The facts about the built-in scenarios. They stand in ``catalogue.toml``, and only there."""

import tomllib
from pathlib import Path
from typing import Any

import msgspec

from bench.datasets import DATASETS
from bench.datasets.folder import FACTS
from bench.datasets.registry import HELD_OUT

EDITION = 2  # the one that holds out the data sets whose group is held-out


class Scenario(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """``id``, ``outliers`` and ``ood`` describe the parts of a split. Those that it lacks are empty."""

    title: str
    data_set: str  # the one that it trains on
    id: str
    outliers: str = ""
    ood: str = ""
    note: str = ""
    other_data_set: str = ""  # the one that its OOD graphs or second labels come from
    credit: str = ""  # the data set to credit, if that is another
    sizes: tuple[int, ...] = ()  # the defaults of its parameters train, validation and test, if it has them
    metric: str = "accuracy"
    matched: bool = False  # both test sets have the same node counts
    unrated: tuple[str, ...] = ()  # the tasks in whose ratings it does not count
    shrinks: bool = False  # where its outliers run out, a higher ratio gets fewer training graphs
    # With outliers_by, these keys draw its graphs, and it needs no function. Shifts are named as in a suite.
    outliers_by: dict[str, Any] = {}
    ood_by: dict[str, Any] = {}
    max_nodes: int = 0  # larger graphs, which would take most of the time, are left out
    keeps_copies: bool = False

    @property
    def description(self) -> str:
        parts = {"ID": self.id, "Outliers": self.outliers, "OOD": self.ood}
        return " ".join([f"{self.title}.", *(f"{part}: {text}." for part, text in parts.items() if text)])

    @property
    def credits(self) -> list[str]:
        names = [self.credit] if self.credit else [self.data_set, self.other_data_set]
        return list(dict.fromkeys(DATASETS.get(name).credit_and_terms for name in names if name))


class Gate(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Whether a scenario ``DATASET+SHIFT`` is rated in its task, and the figures that decided."""

    task: str
    rated: bool
    score: float  # the AUROC of ceiling, or how far the forest's oracle is ahead in balanced accuracy
    graphs: int  # in its smallest test set, over the seeds


def is_rated(name: str, task: str) -> bool:
    """Whether a built-in scenario counts in a task's ratings. A crossed one must have passed its gate."""
    if "+" not in name:
        return ("debiasing" if task == "prediction" else task) not in CATALOGUE[name].unrated
    return name in GATES and GATES[name].rated and (GATES[name].task == "detection") == (task == "detection")


def is_held_out(scenario: str) -> bool:
    """Whether it is a built-in scenario on a data set that this edition of the leaderboard holds out."""
    data_set = scenario.rpartition("+")[0]
    return data_set in FACTS and DATASETS.get(data_set).group == HELD_OUT


def _completed(entries: dict[str, dict[str, Any]]) -> dict[str, Scenario]:
    """An entry takes the keys that it leaves out from the earlier one that its ``like`` names."""
    whole: dict[str, dict[str, Any]] = {}
    for name, entry in entries.items():
        whole[name] = whole.get(entry.pop("like", ""), {}) | entry
    return msgspec.convert(whole, dict[str, Scenario])


CATALOGUE = _completed(tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["scenarios"])
GATES_FILE = Path(__file__).with_name("rated.toml")
GATES = msgspec.toml.decode(GATES_FILE.read_bytes(), type=dict[str, Gate])
