"""Data sets: where their files are, and the graphs built from them."""

from bench.datasets.cache import cache_folder
from bench.datasets.folder import DataFolder

__all__ = ["DataFolder", "cache_folder"]
