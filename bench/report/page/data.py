"""All that the page's script reads. Scores are worked out and rounded here, so it agrees with the tables."""

from __future__ import annotations

import base64
import io
import json
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from PIL import Image

from bench.registration import SHIFTS
from bench.report.figures.canvas import Drawing
from bench.report.page.games import tournament_data
from bench.report.page.layouts import layout_data, scores_in, sections_data
from bench.report.page.scores import ROC_GRID, Packer
from bench.report.page.subjects import methods_data, scenarios_data
from bench.report.results.boards import PREDICTING, Board, boards_of, without_repeats
from bench.report.results.cells import Results
from bench.tables import LATEX_FLOAT, LATEX_ROWS, Table, latex_text

PIXELS_AN_INCH, COLOURS = 190, 64  # a figure then takes a quarter of its file's bytes
_SCRIPTS_OWN = "±–†‡§¶◊%_"


def page_data(
    results: Results, summaries: Mapping[str, Table], figures: Mapping[str, tuple[Drawing, bytes | None]]
) -> dict[str, Any]:
    layouts = results.content.report.overviews
    tables = {name: table for name, table in summaries.items() if name in layouts}
    packer = Packer(results, _offered(boards_of(results), tables.values()))
    scenarios = scenarios_data(packer.boards, summaries.get("grades"))
    bulk = {
        "boards": list(map(packer.board, packer.boards)),
        "tables": {name: layout_data(results, layouts[name], tables[name], packer) for name in tables},
        "cells": packer.cells,
        "lists": list(packer.lists),
        "drawings": [scenario.pop("drawings") for scenario in scenarios],
    }
    data = {
        "edition": results.edition,
        "runs": Counter(record.status for record in results.records),
        "methods": methods_data(results),
        "scenarios": scenarios,
        "shifts": {entry.name: entry.summary for entry in SHIFTS.entries() if entry.built_in},
        "measures": [
            {"name": m.name, "label": m.label, "sign": m.sign, "percent": m.percent} for m in packer.measures
        ],
        "anchors": results.content.report.anchor,
        "predicting": PREDICTING,
        "tournament": tournament_data(len({scenario["family"] for scenario in scenarios})),
        "texts": list(packer.texts),
        "rocGrid": (100 * ROC_GRID).round(2).tolist(),
        "sections": sections_data(results),
    }
    characters = set(json.dumps([data, bulk["tables"], bulk["cells"]], ensure_ascii=False) + _SCRIPTS_OWN)
    return data | {
        "latex": {
            "characters": {
                c: text or " " for c in sorted(characters - {" "}) if (text := latex_text(c)) != c
            },
            "rows": LATEX_ROWS,
            "float": LATEX_FLOAT,
        },
        "figures": {
            name: _figure(drawing, png)
            for name, (drawing, png) in figures.items()
            if png and name in results.content.figures
        },
        "packed": _packed(bulk),
    }


def _packed(bulk: dict[str, Any]) -> str:
    """Deflated, since a page that is mailed or opened from disk has no server to do that."""
    text = json.dumps(bulk, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(zlib.compress(text.encode())).decode()


def _offered(boards: list[Board], tables: Iterable[Table]) -> list[Board]:
    """Those of each task and track that is no repeat, or has a table. The batch serves detection alone."""
    places = {(board.task, board.track) for board in without_repeats(boards)}
    places -= {(task, "batch") for task, track in places if task != "detection" and track != "batch"}
    places |= {(score.board.task, score.board.track) for table in tables for score in scores_in(table)}
    return [board for board in boards if (board.task, board.track) in places]


def _figure(drawing: Drawing, png: bytes) -> dict[str, Any]:
    image, buffer = Image.open(io.BytesIO(png)).convert("RGB"), io.BytesIO()
    inches = drawing.figure.get_figwidth()
    image.thumbnail((round(PIXELS_AN_INCH * inches), image.height))
    image.quantize(COLOURS, Image.Quantize.FASTOCTREE).save(buffer, "png")
    source = f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    return {"caption": drawing.caption, "source": source, "wide": bool(inches > 4)}
