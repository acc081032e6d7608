"""Experiments that break the contract of a method, and so cannot be runs of a suite."""
