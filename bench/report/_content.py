"""What the report knows about particular methods, scenarios and papers. All of it is read from TOML."""

from __future__ import annotations

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

FOLDERS = (Path(__file__).parent / "content", Path(__file__).parents[1] / "suites")


@dataclass(frozen=True)
class Published:
    """One published number, in percent. An empty backbone stands for any."""

    table: str
    scenario: str
    ratio: float
    method: str
    backbone: str
    metric: str
    mean: float
    sd: float | None
    seeds: int

    def __str__(self) -> str:
        return f"{self.mean:.2f}" + ("" if self.sd is None else f" ± {self.sd:.2f}")


@dataclass(frozen=True)
class Content:
    report: dict[str, Any]
    figures: dict[str, dict[str, Any]]
    claims: list[dict[str, Any]]
    published: list[Published]

    def scenario_name(self, scenario: str) -> str:
        return self.report["scenarios"].get(scenario, scenario)

    def backbone_name(self, backbone: str) -> str:
        return self.report["backbones"].get(backbone, backbone)

    def method_order(self, method: str) -> tuple[int, str]:
        """Sort key: the listed methods in their order, then the others by name."""
        return _position(self.report["methods"], method), method

    def scenario_order(self, scenario: str) -> tuple[int, str]:
        return _position(self.report["scenarios"], scenario), scenario

    def backbone_order(self, backbone: str) -> tuple[int, str]:
        return _position(self.report["backbones"], backbone), backbone


def _position(table: dict[str, Any], name: str) -> int:
    return list(table).index(name) if name in table else len(table)


@cache
def content() -> Content:
    """Merge the `report`, `figures` and `claims` tables of the content files and the built-in suites."""
    merged: dict[str, Any] = {}
    for path in (path for folder in FOLDERS for path in sorted(folder.glob("*.toml"))):
        document = tomllib.loads(path.read_text(encoding="utf-8"))
        _merge(merged, {key: document[key] for key in ("report", "figures", "claims") if key in document})
    published = [value for block in merged["report"]["published"] for value in _published(block)]
    return Content(merged["report"], merged.get("figures", {}), merged.get("claims", []), published)


def _merge(into: dict[str, Any], other: dict[str, Any]) -> None:
    for key, value in other.items():
        if isinstance(value, dict):
            _merge(into.setdefault(key, {}), value)
        elif isinstance(value, list):
            into.setdefault(key, []).extend(value)
        else:
            into[key] = value


def _published(block: dict[str, Any]) -> list[Published]:
    values = []
    for method, cells in block["values"].items():
        for metric, cell in zip(block["metrics"], cells.split("/"), strict=True):
            mean, _, sd = cell.partition("±")
            where = (block["table"], block["scenario"], block["ratio"], method, block.get("backbone", ""))
            values.append(Published(*where, metric, float(mean), float(sd) if sd else None, block["seeds"]))
    return values
