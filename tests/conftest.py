import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets: GRAPHDE_DATA, else ../shared/data."""
    folder = Path(os.environ.get("GRAPHDE_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("needs real data: set GRAPHDE_DATA to a folder of data sets")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _private_cache_and_no_network(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRAPHDE_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GRAPHDE_OFFLINE", "1")
        yield
