"""Tables whose columns have names and types: Parquet files and pandas frames."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from graphde.io.readers import tables
from graphde.io.readers.archives import expansion_limit
from graphde.io.readers.labels import number_in
from graphde.io.readers.rows import NAMED, Record, Row, Source

_ROWS_AT_ONCE = 2048


def read_frame(source: Source) -> Iterator[Row]:
    frame = source.frame
    if any(frame.index.names) or frame.index.inferred_type == "string":
        named = frame if any(frame.index.names) or "id" in frame else frame.rename_axis("id")
        frame = named.reset_index(drop=set(named.index.names) <= set(frame))
    columns = tables.choose_columns([tables.tidy(str(name)) for name in frame.columns], source)
    chosen = frame.iloc[:, list(columns.values())].astype(object)
    return _rows(chosen.where(chosen.notna(), None).to_numpy().tolist(), columns, source)


def read_parquet(source: Source) -> Iterator[Row]:
    import pyarrow as pa
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(source.path) as file:
            names, groups = file.schema_arrow.names, map(file.metadata.row_group, range(file.num_row_groups))
            limit = expansion_limit(source.path.stat().st_size)
            if sum(group.total_byte_size for group in groups) > limit:
                raise ValueError(f"{source.path} expands past the limit of {limit:,} bytes")
            columns = tables.choose_columns(list(map(tables.tidy, names)), source)
            wanted = [names[column] for column in columns.values()]
            batches = file.iter_batches(_ROWS_AT_ONCE, columns=sorted(set(wanted)), use_threads=False)
            table = ([row[name] for name in wanted] for batch in batches for row in batch.to_pylist())
            yield from _rows(table, columns, source)
    except (pa.ArrowException, OSError, UnicodeError, KeyError, OverflowError) as error:
        raise ValueError(f"{source.path} is damaged, or is not a Parquet file ({error})") from None


def _rows(table: Iterable[Sequence[Any]], columns: dict[str, int], source: Source) -> Iterator[Row]:
    cells = ({role: _cell(role, value) for role, value in zip(columns, row, strict=True)} for row in table)
    return tables.graph_rows((Record(f"row {n}", row) for n, row in enumerate(cells, 1)), columns, source)


def _cell(role: str, value: Any) -> Any:
    if isinstance(value, bool) and (role == "label" or role.startswith(NAMED)):
        return value
    if isinstance(value, float):  # A gap turns a column of whole numbers into floats.
        value = None if value != value else value if (number := number_in(value)) is None else number
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    return "" if value is None else tables.tidy(str(value))
