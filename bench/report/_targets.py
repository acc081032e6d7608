"""The targets that a method was set, each beside what its runs give."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

from bench.report._boards import Board
from bench.report._content import content
from bench.report._measures import DEBIASING, TIME
from bench.report._ranks import ranking
from bench.report._results import Cell, Results, Selector, expand
from bench.report._tables import GAP, Entry, Table, number

Target = Mapping[str, Any]
Outcome = tuple[float, str]  # the value that is held to the limit, and how to print it


class _Missing(Exception):
    """A run that the target needs has no number."""


class _Runs:
    def __init__(
        self, results: Results, boards: Sequence[Board], layout: Mapping[str, Any], target: Target
    ) -> None:
        self.results, self.target = results, target
        self.method, self.seeds = layout["method"], layout["seeds"]
        tables = target["on"] if isinstance(target["on"], list) else [target["on"]]
        self.places = [place for table in tables for place in expand(table)]
        self.task = target.get("task", "detection")
        wanted = {(place["scenario"], place["ratio"]) for place in self.places}
        self.boards = [b for b in boards if b.task == self.task and (b.scenario, b.ratio) in wanted]

    def cells(self, metric: str, method: str = "") -> list[Cell]:
        cells = [self.results.find(Selector(method=method or self.method, **place)) for place in self.places]
        if not all(cell.whole(metric) for cell in cells):
            raise _Missing
        return cells

    def means(self, metric: str, method: str = "") -> list[float]:
        return [cell.sample(metric).mean for cell in self.cells(metric, method)]

    def worst(self, values: list[float], pick: Callable[..., Any], text: str) -> Outcome:
        value, place = pick(zip(values, self.places, strict=True), key=lambda pair: pair[0])
        return value, f"{text.format(value)} ({place['scenario']})"


def targets(results: Results, boards: Sequence[Board]) -> Table | None:
    """None unless the method has runs."""
    layout = content().report["targets"]
    if not any(record.method == layout["method"] for record in results.records):
        return None
    rows = []
    for target in layout["rows"]:
        try:
            value, text = _KINDS[target["kind"]](_Runs(results, boards, layout, target))
            is_met = target.get("at_least", value) <= value <= target.get("at_most", value)
            verdict = ("met" if is_met else "missed") + ", so far" * _awaits_rivals(results, layout, target)
        except _Missing:
            text, verdict = GAP, "not run"
        limit = f"at least {target['at_least']}" if "at_least" in target else f"at most {target['at_most']}"
        rows.append([Entry(target["text"]), Entry(limit), Entry(text), Entry(verdict)])
    title = f"Targets of {results.label(layout['method'])}"
    return Table(title, ["Measure", "Target", "Result", "Verdict"], rows, layout["notes"], text_columns=4)


def _awaits_rivals(results: Results, layout: Mapping[str, Any], target: Target) -> bool:
    cells = [
        results.find(Selector(**place))
        for name in target.get("rivals", [])
        for place in expand(layout["rivals"][name])
    ]
    return any(len(cell.records) < layout["seeds"] for cell in cells)


def _mean(runs: _Runs) -> Outcome:
    return (value := fmean(runs.means("auroc"))), number(value)


def _rank(runs: _Runs) -> Outcome:
    # Raises unless the method has run everywhere: the ranking cannot see a board that has no runs at all.
    runs.cells("auroc" if runs.task == "detection" else DEBIASING)
    found = ranking(runs.results, runs.boards, runs.task, seeds=runs.seeds, every_board=True)
    if found is None or runs.method not in found.methods:
        raise _Missing
    ranks = found.mean_ranks
    own = ranks[found.methods.index(runs.method)]
    rival_rank, rival = min(
        (r, n) for r, n, m in zip(ranks, found.names, found.methods, strict=True) if m != runs.method
    )
    place = 1 + int((ranks < own).sum())
    text = f"{place} of {len(ranks)}: {own:.2f} on {len(found.blocks)} boards"
    return place, f"{text}; best rival {rival}, {rival_rank:.2f}"


def _behind(runs: _Runs) -> Outcome:
    own = runs.means("auroc")
    best = {
        (board.scenario, board.ratio): max(
            c.sample("auroc").mean for c in board.contests()[0] if c.whole("auroc")
        )
        for board in runs.boards
    }
    gaps = [
        best[place["scenario"], place["ratio"]] - mean for place, mean in zip(runs.places, own, strict=True)
    ]
    return runs.worst(gaps, max, "{:.1f}")


def _gains(runs: _Runs, method: str = "") -> list[float]:
    others = runs.means(DEBIASING, runs.target["over"])
    return [own - other for own, other in zip(runs.means(DEBIASING, method), others, strict=True)]


def _headroom(runs: _Runs) -> Outcome:
    gains, rooms = _gains(runs), _gains(runs, runs.target["up_to"])
    if min(rooms) <= 0:
        raise _Missing
    shares = [100 * gain / room for gain, room in zip(gains, rooms, strict=True)]
    return fmean(shares), f"{fmean(shares):.0f} ({', '.join(f'{share:.0f}' for share in shares)})"


def _mean_gain(runs: _Runs) -> Outcome:
    gains = _gains(runs)
    return fmean(gains), f"{number(fmean(gains), '+')} ({', '.join(number(gain, '+') for gain in gains)})"


def _least_gain(runs: _Runs) -> Outcome:
    gains = _gains(runs)
    return min(gains), ", ".join(number(gain, "+") for gain in gains)


def _ratio_error(runs: _Runs) -> Outcome:
    estimates = [[record.details.get("outlier_ratio") for record in c.records] for c in runs.cells(DEBIASING)]
    if any(None in of_cell for of_cell in estimates):
        raise _Missing
    errors = [
        fmean(abs(estimate - place["ratio"]) for estimate in of_cell)
        for of_cell, place in zip(estimates, runs.places, strict=True)
    ]
    return runs.worst(errors, max, "{:.3f}")


def _time(runs: _Runs) -> Outcome:
    others = runs.means(TIME, runs.target["over"])
    return runs.worst(
        [own / other for own, other in zip(runs.means(TIME), others, strict=True)], max, "{:.2f}"
    )


_KINDS: dict[str, Callable[[_Runs], Outcome]] = {
    "mean": _mean,
    "rank": _rank,
    "behind": _behind,
    "headroom": _headroom,
    "mean gain": _mean_gain,
    "least gain": _least_gain,
    "ratio error": _ratio_error,
    "time": _time,
}
