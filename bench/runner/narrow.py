"""Narrowing or overriding a suite from the command line."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bench.suite import Block, Defaults, Suite, name_list, ratio_list, seed_list


def narrow(
    suite: Suite,
    *,
    scenarios: Any = None,
    methods: Any = None,
    ratios: Any = None,
    backbones: Any = None,
    seeds: Any = None,
) -> Suite:
    """Keep only the given values. One that the suite does not list is run in place of those that it does."""
    blocks = list(suite.blocks)
    choices = {"scenarios": scenarios, "methods": methods, "ratios": ratios, "backbones": backbones}
    for axis, wanted in choices.items():
        if wanted is not None:
            check = ratio_list if axis == "ratios" else name_list
            blocks = _along(suite, blocks, axis, check(wanted, axis))
    if seeds is not None:
        blocks = [replace(block, seeds=seed_list(seeds)) for block in blocks]
    return replace(suite, blocks=tuple(blocks))


def _along(suite: Suite, blocks: list[Block], axis: str, wanted: Sequence[Any]) -> list[Block]:
    listed = {value for block in blocks for value in getattr(block, axis)}
    kept = []
    for block in blocks:
        values: Any = tuple(value for value in getattr(block, axis) if value in wanted)
        if values:
            kept.append(replace(block, **{axis: values}))
        elif not getattr(block, axis):  # a block that leaves the backbone open
            opened: Any = tuple(wanted)
            kept.append(replace(block, **{axis: opened}))
    new: Any = tuple(value for value in wanted if value not in listed)
    if new:
        # A sweep studies one method's parameter, so newcomers join the plain blocks if there are any.
        for block in [block for block in blocks if block.variants == ({},)] or blocks:
            defaults = _with_tables_of(block, suite.defaults, axis, new)
            kept.append(replace(block, defaults=defaults, listed=False, **{axis: new}))
    return kept


def _with_tables_of(block: Block, outer: Defaults, axis: str, names: Sequence[str]) -> Defaults:
    """The block's defaults, and what the including file says about the newcomers."""
    if axis not in ("scenarios", "methods"):
        return block.defaults
    tables = {name: table for name, table in getattr(outer, axis).items() if name in names}
    return replace(block.defaults, **{axis: {**getattr(block.defaults, axis), **tables}})
