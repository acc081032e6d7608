"""The cards of the built-in methods and scenarios, and drawings of the scenarios' graphs."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from bench.report.content.loading import read_toml

FOLDER = Path(__file__).parent
DRAWINGS = FOLDER / "drawings.json"

Cards = dict[str, dict[str, Any]]


def method_cards() -> Cards:
    return _completed(read_toml(FOLDER / "methods.toml"))


def scenario_cards() -> Cards:
    tables = read_toml(FOLDER / "scenarios.toml")
    return {
        name: card | {"credits": [tables["credits"][key] for key in card["credits"]]}
        for name, card in _completed(tables["scenarios"]).items()
    }


def drawings() -> Cards:
    return json.loads(DRAWINGS.read_bytes())


def _completed(cards: Cards) -> Cards:
    whole: Cards = {}
    for name, card in cards.items():
        whole[name] = (whole[card.pop("like")] if "like" in card else {}) | card
    return whole
