"""Writes a table for the terminal, Markdown, LaTeX or CSV. In each, a name stays text."""

from __future__ import annotations

import csv
import io
import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

from bench.report.tables.table import HIGHLIGHT, Entry, Table

TERMINAL_WIDTH = 110
LATEX_ROWS = 48  # a float cannot break across pages, and these fit on one with their notes

_MARKDOWN_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# An underscore inside a word, and a bracket that opens no link, mean nothing to Markdown.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*|~$#<>&]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(:]|(?<=\w):(?=//)")
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: "{" + character + "}" for character in "[]*"},  # these would bind to a preceding \\
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
    "–": "--",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
    "§": r"$^\S$",
    HIGHLIGHT: r"$\triangleleft$",
}
_BOLD_KEY = "Mean ± standard deviation, in percent unless noted. Bold: the best mean, which is no test."
_LATEX_ACCENTS = {"\u0300", "\u0301", "\u0302", "\u0303", "\u0308", "\u030a", "\u0327"}


def one_line(text: str) -> str:
    """The text without line breaks, terminal escapes or other control characters."""
    shown = text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
    return " ".join(shown.split())


def _notes(table: Table) -> list[str]:
    is_marked = any(row[0].highlighted for row in table.rows)
    return [f"{HIGHLIGHT} A method that is not built into the benchmark."] * is_marked + table.notes


def terminal(table: Table) -> str:
    top, _, bottom = zip(*(heading.partition("\n") for heading in table.header), strict=True)
    left = table.text_columns
    lines = [
        [one_line(text) + " " * (index >= left) for index, text in enumerate(line)]
        for line in (top, bottom)
        if any(line)
    ]
    body = [
        [one_line(e.text) + ("" if index < left else "*" if e.bold else " ") for index, e in enumerate(row)]
        for row in table.rows
    ]
    widths = [max(map(len, column)) for column in zip(*lines, *body, strict=True)]
    grid = [
        "  ".join(
            text.ljust(width) if index < left else text.rjust(width)
            for index, (text, width) in enumerate(zip(line, widths, strict=True))
        ).rstrip()
        for line in (*lines, ["-" * width for width in widths], *body)
    ]
    # The mark ends its line, so that a script still finds each column in its place.
    for index, row in enumerate(table.rows, len(lines) + 1):
        grid[index] += f"  {HIGHLIGHT}" * row[0].highlighted
    notes = [wrapped(note, "  ") for note in _notes(table)]
    return "\n".join([one_line(table.title), *(grid if body else []), *notes])


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(one_line(text), TERMINAL_WIDTH, initial_indent=indent, subsequent_indent=2 * indent)


def markdown_text(text: str) -> str:
    escaped = _MARKDOWN_SPECIAL.sub(lambda m: _MARKDOWN_ENTITIES.get(m[0], "\\" + m[0]), one_line(text))
    return re.sub(r"^(\d*)([-+.)])(?= )", r"\1\\\2", escaped)  # would open a list


def _styled(entry: Entry, escape: Callable[[str], str], bold: str) -> str:
    text = escape(entry.text + f" {HIGHLIGHT}" * entry.highlighted)
    return bold.format(text) if entry.bold or entry.highlighted else text


def markdown(table: Table, level: int = 2) -> str:
    rows = [
        [markdown_text(heading) for heading in table.header],
        [":--" if index < table.text_columns else "--:" for index in range(len(table.header))],
        *([_styled(entry, markdown_text, "**{}**") for entry in row] for row in table.rows),
    ]
    parts = [
        f"{'#' * level} {markdown_text(table.title)}" if table.title else "",
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        "\n".join(f"- {markdown_text(note)}" for note in _notes(table)),
    ]
    return "\n\n".join(filter(None, parts))


def latex_text(text: str) -> str:
    return "".join(map(_latex_character, re.sub("-(?=-)", "-\0", one_line(text)))).replace("\0", "{}")


@cache
def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    if character < "\u0100" and set(unicodedata.normalize("NFD", character)[1:]) & _LATEX_ACCENTS:
        return character
    return f"(U+{ord(character):04X})"  # pdfLaTeX would stop at a character that its fonts lack


def latex_floats(table: Table) -> list[str]:
    """The table in parts that each fit on a page."""
    titles = [table.title, f"{table.title} (continued)"]
    return [
        latex(replace(table, title=titles[start > 0], rows=table.rows[start : start + LATEX_ROWS]))
        for start in range(0, len(table.rows) or 1, LATEX_ROWS)
    ]


def _latex_number(text: str) -> str:
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", latex_text(text))  # a hyphen is easily missed in print


def latex(table: Table) -> str:
    def heading(text: str) -> str:
        lines = r" \\ ".join(map(latex_text, text.split("\n")))
        return rf"\begin{{tabular}}[b]{{@{{}}r@{{}}}}{lines}\end{{tabular}}" if "\n" in text else lines

    def cell(index: int, entry: Entry) -> str:
        return _styled(entry, latex_text if index < table.text_columns else _latex_number, r"\textbf{{{}}}")

    body = [[cell(index, entry) for index, entry in enumerate(row)] for row in table.rows]
    has_bold = any(entry.bold for row in table.rows for entry in row)
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    return "\n".join(
        [
            r"\begin{table*}[htbp]",
            rf"\caption{{{latex_text(table.title)}}}",
            r"\smallskip\centering\scriptsize\setlength{\tabcolsep}{3pt}",
            rf"\sbox0{{\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            " & ".join(map(heading, table.header)) + r" \\",
            r"\midrule",
            *(" & ".join(row) + r" \\" for row in body),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\usebox0\par\smallskip\raggedright",
            *(latex_text(note) + r"\par" for note in [*[_BOLD_KEY] * has_bold, *_notes(table)]),
            r"\end{table*}",
        ]
    )


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([_csv_field(value) for value in row] for row in rows)
    return buffer.getvalue()


def _csv_field(value: object) -> object:
    if isinstance(value, float):
        if 1e-9 < abs(value) < 0.01:  # four decimals would lose an error in small units
            return f"{value:.3g}"
        return f"{round(value, 4) + 0.0:.4f}".rstrip("0").rstrip(".")
    if isinstance(value, str):
        text = one_line(value)
        return "'" + text if text.startswith(("=", "+", "-", "@")) else text  # a spreadsheet would run it
    return value
