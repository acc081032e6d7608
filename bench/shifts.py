"""Shifts that make outliers or OOD graphs from any set of graphs, and the split that they give.

A shift either sets graphs aside (``by_...``) or changes them. Any function from graphs and a NumPy generator
to as many graphs is a shift of the second kind.
"""

from bench.scenarios.changes import feature_noise, rewire, wrong_labels
from bench.scenarios.selections import by_class, by_group, by_scaffold, by_size
from bench.scenarios.shifted import split

__all__ = [
    "by_class",
    "by_group",
    "by_scaffold",
    "by_size",
    "feature_noise",
    "rewire",
    "split",
    "wrong_labels",
]
