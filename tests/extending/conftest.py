import sys

import pytest

from graphde import _registry as registry


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An empty working directory. Whatever the test registers is forgotten afterwards."""
    import bench.scenarios  # noqa: F401

    registry.method_entries()
    for table in ("_methods", "_scenarios", "_plugins"):
        monkeypatch.setattr(registry, table, dict(getattr(registry, table)))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    return tmp_path
