"""Which rows under a header are data, and which are totals, notes or another table."""

import math
from collections.abc import Iterator

import numpy as np

from krr_tool.errors import DataError
from krr_tool.notices import Notice
from krr_tool.reading.grid import distinct, one_line, quoted, rows_notice
from krr_tool.reading.header import SAMPLED_ROWS, Header
from krr_tool.reading.numbers import either_number
from krr_tool.reading.profile import Profile
from krr_tool.reading.vocabulary import BOUND, NOTE, PLAIN_TOTAL, STATISTIC, TOTAL
from krr_tool.runtime.arrays import Ints
from krr_tool.runtime.labels import label_key

MAX_SUMMED_ROWS = 5_000  # tables longer than this are not totalled by hand


def find_body(profile: Profile, header: Header) -> tuple[Ints, list[Notice]]:
    """The positions of the data rows, and notices about all other rows below the header."""
    grid = profile.grid
    rows = np.arange(header.end, len(grid.rows))
    second = _second_table(profile, header, rows)
    rows = np.arange(header.end, second)
    skipped = _marked_rows(profile, header, rows)
    rows = rows[~np.isin(rows, list(skipped))]
    while len(rows) > 1 and (code := _footer(profile, header, rows)):
        skipped[int(rows[-1])], rows = code, rows[:-1]
    for edge in (-1, 0):
        if 4 < len(rows) <= MAX_SUMMED_ROWS and _sums_the_others(profile, header, rows, edge):
            skipped[int(rows[edge])], rows = "skipped_totals", np.delete(rows, edge)

    notices = list(_uneven_rows(profile, header, rows))
    for code in sorted(set(skipped.values())):
        notices += rows_notice(code, grid.rows[sorted(row for row in skipped if skipped[row] == code)])
    if second < len(grid.rows):
        notices.append(Notice("second_table", {"first": int(grid.rows[second]), "last": int(grid.rows[-1])}))
    if len(rows):
        span = np.arange(grid.rows[rows[0]], grid.rows[rows[-1]])
        notices += rows_notice("skipped_blanks", span[~np.isin(span, grid.rows)])
    return rows, notices


def _second_table(profile: Profile, header: Header, rows: Ints) -> int:
    """The position of a header that follows a blank row or a title; else the end of the grid."""
    grid = profile.grid
    if len(rows) > 2:
        steps = np.diff(grid.rows[rows])
        after_break = (steps > np.quantile(steps, 0.25, method="lower")) | (grid.counts[rows[:-1]] == 1)
        for row in rows[1:-1][(after_break & (grid.counts[rows[1:]] > 1))[:-1]].tolist():
            if _is_header(profile, header, row):
                return int(row)
    return len(grid.rows)


def _is_header(profile: Profile, header: Header, row: int) -> bool:
    grid, keys = profile.grid, profile.keys(row)
    if keys == profile.keys(header.top):
        return True
    if not (grid.filled[row] & grid.filled[header.top : header.end + 1].any(axis=0)).any():
        return True
    numbers, words = profile.numbers(row), profile.words(row)
    if numbers.any() and not (profile.is_years(row) and words.any()):
        return False
    names = [keys[column] for column in np.flatnonzero(words | numbers)]
    if len(names) < 2 or len(set(names)) < len(names) or any(map(BOUND.fullmatch, names)):
        return False
    if header.numeric.any() and not (words | numbers)[header.numeric].any():
        return False
    # A row of data repeats labels from the rows above it.
    return not any(
        grid.columns[column][row] in grid.columns[column][header.end : row]
        for column in np.flatnonzero(words)
    )


def _marked_rows(profile: Profile, header: Header, rows: Ints) -> dict[int, str]:
    """Rows whose first cell says that they are not data, wherever they stand; by position."""
    grid = profile.grid
    names = profile.keys(header.top)
    firsts = grid.filled[rows].argmax(axis=1)
    marked = {}
    for column in np.unique(firsts):
        candidates = rows[firsts == column]
        cells, codes = distinct(grid.columns[column][candidates])
        for code, (cell, count) in enumerate(zip(cells, np.bincount(codes), strict=True)):
            if not isinstance(cell, str) or cell[-1].isdigit() and cell[0].isdigit():
                continue
            key = label_key(cell)
            if TOTAL.fullmatch(key) or (
                PLAIN_TOTAL.fullmatch(key) and (count == 1 or header.numeric[column])
            ):
                marked |= dict.fromkeys(candidates[codes == code].tolist(), "skipped_totals")
            elif NOTE.fullmatch(key) or key == names[column]:
                for row in candidates[codes == code].tolist():
                    if profile.keys(row) == names:
                        marked[row] = "skipped_headers"
                    elif key != names[column] and not profile.numbers(row)[header.numeric].all():
                        marked[row] = "skipped_notes"
    return marked


def _footer(profile: Profile, header: Header, rows: Ints) -> str | None:
    """The notice code for the last of these rows, if it is not data."""
    grid, row = profile.grid, int(rows[-1])
    keys, words = profile.keys(row), profile.words(row)
    first = int(grid.filled[row].argmax())
    named = np.array([bool(name) for name in header.names])
    stands_apart = grid.rows[row] - grid.rows[rows[-2]] > grid.rows[rows[1]] - grid.rows[rows[0]]
    if not (grid.filled[row] & (named | grid.filled[rows[0]])).any():
        return "skipped_notes"
    if not words.any():
        return None
    label = int(words.argmax())
    is_level = grid.columns[label][row] in grid.columns[label][rows[0] : rows[-2] + 1]
    if STATISTIC.fullmatch(keys[label]) or PLAIN_TOTAL.fullmatch(keys[label]) or TOTAL.fullmatch(keys[label]):
        if not is_level and not profile.numbers(row)[:label].any():
            return "skipped_totals"
    if is_level or profile.numbers(row).any() or named.sum() == 1:
        return None
    alone = grid.counts[row] == 1
    if alone and (header.numeric[first] or named.sum() > 2 or len(keys[first]) > 12):
        return "skipped_notes"
    return "skipped_notes" if stands_apart and (alone or header.numeric.any()) else None


def _sums_the_others(profile: Profile, header: Header, rows: Ints, edge: int) -> bool:
    """Whether a first or last row is a total by its numbers, whatever its label."""
    grid, row = profile.grid, int(rows[edge])
    others = np.delete(rows, edge)
    columns = np.flatnonzero(profile.numbers(row) & header.numeric)
    matches = 0
    for column in columns:
        cells = grid.columns[column]
        total = _values([cells[row]])[0]
        if total > max(_values(cells[others[:SAMPLED_ROWS]].tolist()), default=math.inf):
            parts = _values(cells[others].tolist())
            matches += len(set(parts)) > 2 and math.isclose(math.fsum(parts), total, rel_tol=1e-4)
    has_gap = grid.counts[row] < grid.counts[others].min()
    return matches >= (1 if has_gap else 2) and 2 * matches >= len(columns)


def _values(cells: list[object]) -> list[float]:
    return [number.value for number in map(either_number, cells) if number]


def _uneven_rows(profile: Profile, header: Header, rows: Ints) -> Iterator[Notice]:
    """In a text file, a separator too many or too few moves values into the wrong columns."""
    grid = profile.grid
    if grid.field_counts is None or not len(rows):
        return
    counts, expected = grid.field_counts[rows], grid.field_counts[header.top : header.end].max()
    last_named = max(column for column, name in enumerate(header.names) if name)
    overflowing = rows[(counts > expected) & grid.filled[rows, last_named + 1 :].any(axis=1)]
    if len(overflowing):
        row = int(overflowing[0])
        extra = [cell for cell in grid.row(row) if one_line(cell)][-1]
        raise DataError(
            f"{grid.place}, row {grid.rows[row]} has {grid.field_counts[row]} fields, ending in {quoted(extra)}, "
            f"but the header in row {grid.rows[header.top]} has {expected}. Put quotation marks around a value "
            f"that contains {grid.separator!r}, name every column, or choose another header with --header-row."
        )
    usual = np.bincount(counts).argmax()
    yield from rows_notice(
        "uneven_rows", grid.rows[rows[(counts > max(usual, expected)) | (counts <= last_named)]]
    )
