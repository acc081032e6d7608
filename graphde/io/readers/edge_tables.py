"""Tables with one edge a row. A graph's rows may lie anywhere, so the table is read whole."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from graphde.data.graphs import EDGE_FIELDS
from graphde.data.sources import RawGraph
from graphde.io.readers.attributes import take_fields
from graphde.io.readers.columns import choose, matches
from graphde.io.readers.formats import estimated_length
from graphde.io.readers.labels import check_commas, number_in
from graphde.io.readers.rows import NAMED, Record, Row, Source, listing

MAX_EDGES = 5_000_000


def edge_columns(headings: Sequence[str], source: Source) -> dict[str, int | None]:
    """Beside the usual roles, a column of edge data has one such as ``edge_attr:weight``."""
    columns = {role: choose(headings, role, source) for role in ("source", "target", "graph")}
    # Drawing programs give each edge an id and a label, which say nothing about the graph.
    if source.id_column:
        columns["id"] = choose(headings, "id", source)
    if source.label_column or columns["graph"] is not None:
        columns["label"] = choose(headings, "label", source)
    for field in EDGE_FIELDS:
        for name in source.names(field):
            columns[f"{field}:{name}"] = next(iter(matches(headings, field, name)[1]), None)
    return columns


def edge_rows(table: Iterable[Record], source: Source) -> Iterator[Row]:
    graphs: dict[str, list[Record]] = {}
    expected = estimated_length(source) or 0
    for count, record in enumerate(table, 1):
        if max(count, expected) > MAX_EDGES:
            raise ValueError(f"{source.path} is beyond the limit of {MAX_EDGES:,} rows for a table of edges")
        if record.cells.get("graph") == "":
            raise ValueError(f"{source.path}, {record.place}: it has no value under {source.used['graph']!r}")
        graphs.setdefault(_name(record.cells.get("graph", "")), []).append(record)
    cells = (pair for records in graphs.values() for record in records for pair in record.cells.items())
    check_commas((cell for role, cell in cells if role.startswith("edge_attr")), str(source.path))
    for name, records in graphs.items():
        row = Row(f"the graph from {records[0].place}", name)
        with row.noting_problems():
            row.id, row.label = _only(records, "id") or name, _only(records, "label")
            row.cells = {name: _only(records, NAMED + name) for name in source.cell_names}
            row.graph = _graph(records, row.place, source)
        yield row


def _name(cell: str) -> str:
    """A column of whole numbers with a gap is often saved as 1.0, 2.0."""
    return cell[:-2] if cell.endswith(".0") and re.fullmatch(r"-?[0-9]+\.0", cell) else cell


def _only(records: list[Record], role: str) -> Any:
    values = [value for value in dict.fromkeys(r.cells.get(role) for r in records) if value not in (None, "")]
    if len(values) > 1:
        raise ValueError(f"its rows disagree on the {role.replace(NAMED, 'column ')}: {listing(values, 3)}")
    return values[0] if values else None


def _graph(records: list[Record], name: str, source: Source) -> RawGraph:
    """A row with only one end gives a node without an edge."""
    position: dict[str, int] = {}
    edges, data = [], {role: list[Any]() for role in records[0].cells if role.startswith(EDGE_FIELDS)}
    for place, cells, problem in records:
        ends = [position.setdefault(_name(cells[e]), len(position)) for e in ("source", "target") if cells[e]]
        if problem or not ends:
            raise ValueError(f"{place}: {problem or 'it names no node'}")
        if len(ends) == 2:
            edges.append(ends)
            for role, values in data.items():
                values.append(number_in(cells[role]) if role.startswith("edge_attr") else _name(cells[role]))
    columns = {"node": {}, "edge": {role.partition(":")[2]: values for role, values in data.items()}}
    return RawGraph.of(len(position), edges, name, **take_fields(columns, source))
