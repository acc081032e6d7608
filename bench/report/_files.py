"""The files of a report. All are made in memory first, so an error leaves an earlier report whole."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from bench.report._boards import CAPABILITIES, Board, boards_of
from bench.report._content import content
from bench.report._exports import TESTS_LEGEND, csv_rows, tests_table
from bench.report._figures import Drawing, draw, figure_names
from bench.report._formats import csv_text, latex, latex_text, markdown, markdown_text
from bench.report._grades import grades
from bench.report._overviews import overviews
from bench.report._page import page
from bench.report._ranks import TASKS, ranking
from bench.report._reproduction import reproduction
from bench.report._results import Results
from bench.report._tables import Table, leaderboard_tables, legend
from bench.report._targets import targets

MOST_WAITING_FLOATS = 12  # LaTeX stops with an error when too many tables wait for a page


def report_files(results: Results) -> dict[str, bytes]:
    boards = boards_of(results)
    drawings = {name: draw(name, results) for name in figure_names()}
    drawn = {name: drawing for name, drawing in drawings.items() if drawing.has_data}
    images = _images(drawn)
    judged = {"grades": grades(results, boards), "targets": targets(results, boards)}
    summaries = overviews(results, boards) | {name: table for name, table in judged.items() if table}
    texts = _table_files(results, boards, summaries)
    if drawn:
        texts["figures/captions.md"] = "\n".join(
            f"## {name}\n\n![{name}]({name}.png)\n\n{markdown_text(drawing.caption)}\n"
            for name, drawing in drawn.items()
        )
    if claims := reproduction(results):
        texts["reproduction.md"] = claims
    shown = {name: (drawing, images.get(f"figures/{name}.png")) for name, drawing in drawings.items()}
    texts["index.html"] = page(results, boards, summaries, shown)
    return {name: text.encode("utf-8", "replace") for name, text in texts.items()} | images


def figure_files(results: Results, names: Iterable[str]) -> dict[str, bytes]:
    return _images({name: draw(name, results) for name in names})


def write(files: Mapping[str, bytes], out: Path) -> list[Path]:
    for name, data in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(data)
    return [out / name for name in files]


def _images(drawings: Mapping[str, Drawing]) -> dict[str, bytes]:
    return {
        f"figures/{name}.{kind}": drawing.figure.encoded(kind)
        for name, drawing in drawings.items()
        for kind in ("pdf", "png")
    }


def _table_files(results: Results, boards: Sequence[Board], summaries: Mapping[str, Table]) -> dict[str, str]:
    files: dict[str, str] = {}
    for name, table in summaries.items():
        files |= _typeset(name, [table], legend("Bold") if name in content().report["overviews"] else "")
        rows = ([entry.text for entry in row] for row in table.rows)
        files[f"tables/{name}.csv"] = csv_text([table.header, *rows])
    for task in CAPABILITIES:
        if of_task := [board for board in boards if board.task == task]:
            files |= _typeset(task, leaderboard_tables(results, of_task), legend("Bold"))
            files[f"tables/{task}.csv"] = csv_text(csv_rows(of_task))
    ranks = [found.table() for task in TASKS if (found := ranking(results, boards, task))]
    tests = [tests_table(results, board) for board in boards]
    return files | _typeset("statistics", ranks + tests, TESTS_LEGEND)


def _typeset(name: str, tables: Sequence[Table], key: str) -> dict[str, str]:
    floats = [
        f"% Needs booktabs. With graphicx, a table that is too wide shrinks to fit.\n% {latex_text(key)}"
    ]
    for number, table in enumerate(tables, 1):
        floats += [latex(table), *[r"\clearpage"] * (number % MOST_WAITING_FLOATS == 0)]
    return {
        f"tables/{name}.md": "\n\n".join([markdown_text(key), *map(markdown, tables)]).lstrip() + "\n",
        f"tables/{name}.tex": "\n\n".join(floats) + "\n",
    }
