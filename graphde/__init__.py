"""Debiased learning and out-of-distribution detection on graphs.

The names in ``__all__`` are the public interface; modules that start with ``_`` are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphde._calibration import Calibration, calibrate
    from graphde._classifier import Classifier
    from graphde._contract import Detector, Method
    from graphde._embedding import EmbeddingDetector
    from graphde._errors import Declined, EdgeWarning
    from graphde._graphde import GraphDE
    from graphde._graphde_x import GraphDEX
    from graphde._graphs import Graphs
    from graphde._packing import pack
    from graphde._readers.reading import read
    from graphde._registry import method, scenario
    from graphde._saving import load, save

# Imported on first use, because torch and scikit-learn take seconds to load.
_HOMES = {
    "Calibration": "_calibration",
    "Classifier": "_classifier",
    "Declined": "_errors",
    "Detector": "_contract",
    "EdgeWarning": "_errors",
    "EmbeddingDetector": "_embedding",
    "GraphDE": "_graphde",
    "GraphDEX": "_graphde_x",
    "Graphs": "_graphs",
    "Method": "_contract",
    "calibrate": "_calibration",
    "load": "_saving",
    "method": "_registry",
    "pack": "_packing",
    "read": "_readers.reading",
    "save": "_saving",
    "scenario": "_registry",
}

__all__ = [
    "Calibration",
    "Classifier",
    "Declined",
    "Detector",
    "EdgeWarning",
    "EmbeddingDetector",
    "GraphDE",
    "GraphDEX",
    "Graphs",
    "Method",
    "calibrate",
    "load",
    "method",
    "pack",
    "read",
    "save",
    "scenario",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'graphde' has no attribute {name!r}")
    return getattr(import_module(f"graphde.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
