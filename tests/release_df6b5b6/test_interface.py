"""The names, parameters and flags of the second release are still accepted. Additions are allowed."""

import json
from pathlib import Path

import pytest

from tests.release_0_1 import test_interface as checks

INTERFACE = json.loads((Path(__file__).parent / "interface.json").read_text(encoding="utf-8"))


@pytest.fixture(autouse=True)
def _this_release(monkeypatch):
    monkeypatch.setattr(checks, "INTERFACE", INTERFACE)


@pytest.mark.parametrize("module", INTERFACE["exports"])
def test_exported_names_and_their_signatures(module):
    checks.test_exported_names(module)
    for name in INTERFACE["signatures"]:
        if name.startswith(f"{module}:"):
            checks.test_signatures(name)


@pytest.mark.parametrize("name", INTERFACE["methods"])
def test_methods_keep_their_parameters_and_defaults(name):
    checks.test_methods_keep_their_class_parameters_and_defaults(name)


@pytest.mark.parametrize("what", ["methods", "scenarios", "suites"])
def test_listings(command, what):
    checks.test_listings(command, what)


@pytest.mark.parametrize("name", INTERFACE["commands"])
def test_flags(command, name):
    checks.test_flags(command, name)
