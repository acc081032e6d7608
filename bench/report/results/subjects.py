"""What a board is about: its data set and shift, which decide the ratings that it counts in."""

from __future__ import annotations

from typing import NamedTuple

from bench.datasets.registry import DEVELOPMENT, HELD_OUT
from bench.report.results.boards import Board

REAL, SYNTHETIC, OTHER_DOMAIN = "real", "synthetic", "other"


class Subject(NamedTuple):
    data_set: str
    family: str
    domain: str
    group: str
    shift: str  # of DATASET+SHIFT. Another scenario has none, or in detection its kind
    corrupted: bool  # a method could train on corruptions, so they stay out of the headline
    rated: bool

    def has_shift(self, shift: str | None) -> bool:
        """None asks for the headline, and ``synthetic`` for all that it leaves out."""
        return self.corrupted == bool(shift) if shift in (None, SYNTHETIC) else self.shift == shift


def subject_of(board: Board) -> Subject:
    """A suite's lists come first, then what a plug-in's data set said of itself."""
    known = board.results.content.report
    sources = sorted({record.config.source or board.scenario for record in board.records})
    own = max(board.records, key=lambda record: record.finished).details.get("data_set", {})
    name = known.data_set_of(board.scenario, *sources)
    if name == board.scenario:
        name = own.get("name", name)
    is_development = {name, *sources} & set(known.development)
    _, crossed, shift = sources[0].rpartition("+")
    kind = "" if board.task != "detection" else SYNTHETIC if board.synthetic else REAL
    return Subject(
        name,
        _listed_under(known.families, name) or own.get("family", name),
        _listed_under(known.domains, name) or own.get("domain", OTHER_DOMAIN),
        DEVELOPMENT if is_development else own.get("group", HELD_OUT),
        shift if crossed else kind,
        board.synthetic,
        known.is_rated(board.scenario, board.task)
        and (board.track != "batch" or board.task == "detection"),  # the test batch serves no other task
    )


def _listed_under(lists: dict[str, list[str]], name: str) -> str:
    """The last, which is a user's if there is one."""
    return next((key for key in reversed(lists) if name in lists[key]), "")
