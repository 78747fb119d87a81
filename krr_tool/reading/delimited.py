"""A text file's bytes as a grid."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest

import numpy as np

from krr_tool.errors import DataError, OptionError
from krr_tool.reading.grid import TEXT, Cells, Grid
from krr_tool.reading.limits import MAX_COLUMNS, MAX_TEXT_CELLS
from krr_tool.runtime.arrays import Ints

SEPARATORS = "\t;,|"  # in a tie the comma loses, since it also occurs inside numbers
SAMPLE_CHARACTERS = 200_000
CHUNK_CELLS = 100_000


def read_delimited(file: str, content: bytes, encoding: str | None) -> Grid:
    encoding = encoding or _detect_encoding(file, content)
    try:
        separator = _find_separator(_open(content, encoding).read(SAMPLE_CHARACTERS))
        _check_size(file, cells=content.count(separator.encode()) + content.count(b"\n"))
        columns, field_counts = _read_columns(file, _records(file, _open(content, encoding), separator))
    except UnicodeError:
        raise DataError(
            f"{file} is not {encoding} text. Name its encoding with --encoding, such as gbk or utf-8."
        ) from None
    rows = np.arange(len(field_counts)) + 1
    return Grid(
        file,
        columns,
        rows,
        encoding=codecs.lookup(encoding).name,
        separator=separator,
        field_counts=field_counts,
    )


def _detect_encoding(file: str, content: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(content, cp_isolation=["utf_8", "utf_16", "gb18030", "cp1252"]).best()
    if match is None:
        raise DataError(
            f"{file} is neither a workbook nor text in a known encoding. Save it as .xlsx or as CSV UTF-8, "
            "or name its encoding with --encoding."
        )
    return match.encoding


def _open(content: bytes, encoding: str) -> io.TextIOWrapper:
    """Decodes as it goes, so that a large file is not held twice."""
    try:
        stream = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
    except LookupError:
        raise OptionError(f"--encoding {encoding} is unknown. Try utf-8, gbk or utf-16.") from None
    if stream.read(1) != "\ufeff":
        stream.seek(0)
    return stream


def _find_separator(sample: str) -> str:
    """The one that splits most lines into the same number of fields."""

    def agreeing_lines(separator: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            records = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
            widths.update(len(record) for record in records if len(record) > 1)
        return max(widths.values(), default=0)

    return max(SEPARATORS, key=agreeing_lines)


def _records(file: str, stream: io.TextIOWrapper, separator: str) -> Iterator[list[str]]:
    row = 1
    try:
        # Unless strict, a quotation mark left open takes the following rows into one cell.
        for record in csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True):
            yield record
            row += 1
    except csv.Error as error:
        raise DataError(
            f"{file}, row {row}: a quotation mark is unmatched or a cell is too long ({error}). "
            "Correct that row, or save the table as .xlsx."
        ) from None


def _read_columns(file: str, records: Iterator[list[str]]) -> tuple[list[Cells], Ints]:
    """In chunks, because a Python string takes four times the memory of an array's."""
    pieces: list[list[Cells]] = []  # by column, then by chunk
    field_counts: list[int] = []
    while chunk := list(islice(records, CHUNK_CELLS // len(pieces) if pieces else 100)):
        rows_before = len(field_counts)
        field_counts += map(len, chunk)
        width = max(len(pieces), *field_counts[rows_before:])
        _check_size(file, cells=len(field_counts) * width, columns=width)
        pieces += [[np.zeros(rows_before, TEXT)] for _ in range(width - len(pieces))]
        for column, cells in zip_longest(pieces, zip_longest(*chunk, fillvalue="")):
            column.append(np.array(cells or [""] * len(chunk), TEXT))
    columns = [np.concatenate(pieces.pop(0)) for _ in range(len(pieces))]
    return columns, np.array(field_counts, dtype=np.intp)


def _check_size(file: str, cells: int, columns: int = 0) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(f"{file} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Keep fewer of them.")
    if cells > MAX_TEXT_CELLS:
        raise DataError(
            f"{file} has more than the limit of {MAX_TEXT_CELLS:,} cells. Keep fewer rows or columns."
        )
