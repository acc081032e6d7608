import subprocess
import sys

import pytest

import bench.scenarios  # noqa: F401
from bench.runner import api
from graphde import _registry
from tests.runner.support import TOY, InProcess, scores


@pytest.fixture(autouse=True)
def _private_registry(monkeypatch):
    _registry.method_entries()
    for table in ("_methods", "_scenarios", "_plugins"):
        monkeypatch.setattr(_registry, table, dict(getattr(_registry, table)))
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """Loads the toy plug-in, and gives the folder of its traces."""
    folder = tmp_path / "traces"
    folder.mkdir()
    monkeypatch.setenv("TOY_FOLDER", str(folder))
    _registry.load_plugin(TOY)
    return folder


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setattr(api, "_pool", lambda *_: InProcess())


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def undisturbed(tmp_path, toy):
    """Runs a suite in peace, and gives its scores."""

    def run(suite, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(api, "_pool", lambda *_: InProcess())
            patch.delenv("TOY_FOLDER")
            api.run(suite, out=tmp_path / "undisturbed", quiet=True, **options)
        return scores(tmp_path / "undisturbed")

    return run


@pytest.fixture
def start(tmp_path):
    """Starts Python processes, and ends any that a failing test leaves."""
    started = []

    def popen(*arguments, **options):
        with (tmp_path / f"process{len(started)}.log").open("w") as log:
            command = [sys.executable, *map(str, arguments)]
            started.append(
                subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True, **options)
            )
        started[-1].log = tmp_path / f"process{len(started) - 1}.log"
        return started[-1]

    yield popen
    for process in started:
        process.kill()
        process.wait()
