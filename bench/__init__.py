"""The benchmark harness: scenarios, suites, runs, records and reports.

The names in ``__all__`` are the public interface.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bench.results import load_results
    from bench.runner.api import run
    from bench.split import Split
    from graphde._registry import create_method, method, scenario

__all__ = ["Split", "create_method", "load_results", "method", "run", "scenario"]

# Imported on first use, so that `graphde --help` loads none of them.
_HOMES = {
    "Split": "bench.split",
    "create_method": "graphde._registry",
    "load_results": "bench.results",
    "method": "graphde._registry",
    "run": "bench.runner.api",
    "scenario": "graphde._registry",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bench' has no attribute {name!r}")
    if name == "scenario":
        import_module("bench.scenarios")  # the built-in ones take their names first
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
