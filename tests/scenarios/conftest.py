import pytest


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, and no data folder."""
    monkeypatch.setenv("GRAPHDE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("GRAPHDE_DATA", raising=False)
    return tmp_path / "cache"
