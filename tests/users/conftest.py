import csv
import io
from typing import NamedTuple

import pytest

import graphde
from bench.cli import main
from graphde import _registry
from tests.users.samples import write


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.code == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture
def read(tmp_path):
    """Write a file and read it."""
    return lambda name, content, **options: graphde.read(write(tmp_path / name, content), **options)


@pytest.fixture
def own_registry(monkeypatch):
    """What the test registers is forgotten after it."""
    import bench.scenarios  # noqa: F401

    _registry.method_entries()
    for table in ("_methods", "_scenarios", "_plugins"):
        monkeypatch.setattr(_registry, table, dict(getattr(_registry, table)))


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        capsys.readouterr()
        return Outcome(main(list(map(str, words))), *capsys.readouterr())

    return run
