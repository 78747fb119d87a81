"""Which rows of a grid name the columns, and what the names and units are."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from krr_tool.errors import DataError, OptionError
from krr_tool.reading.grid import one_line
from krr_tool.reading.profile import Profile
from krr_tool.reading.vocabulary import NOTE, UNIT_CELL
from krr_tool.runtime.arrays import Bools
from krr_tool.runtime.labels import label_key

SEARCHED_ROWS = 300  # an instrument can write a long preamble
SAMPLED_ROWS = 30
MAX_HEADER_ROWS = 4


@dataclass(frozen=True)
class Header:
    top: int  # positions in the grid
    end: int  # of the first row after the names and units
    units_row: int | None
    names: list[str]  # for each of the grid's columns; may be empty or repeated
    units: list[str]
    numeric: Bools  # the columns that have numbers under them


def find_header(profile: Profile, header_row: int | None, expected: Collection[str]) -> Header:
    """`expected` holds names that the header is known to have, if any are."""
    grid = profile.grid
    if header_row is None:
        top = _guess_top(profile, expected)
    elif header_row in grid.rows:
        top = int(np.searchsorted(grid.rows, header_row))
    else:
        raise OptionError(
            f"--header-row {header_row} is an empty row of {grid.place}, "
            f"whose cells lie in rows {grid.rows[0]} to {grid.rows[-1]}."
        )
    return _read_header(profile, top)


def _guess_top(profile: Profile, expected: Collection[str]) -> int:
    """Finds where the data begin, then climbs to the first of the rows of words above them."""
    grid = profile.grid
    counts = grid.counts[:SEARCHED_ROWS]
    several = counts[counts > 1]
    usual = float(np.median(several)) if len(several) > 1 else 1.0
    wide = [int(row) for row in np.flatnonzero(counts > usual / 2)]
    wide = [row for row in wide if not _is_comment(profile, row)] or wide
    named = _row_with_names(profile, expected)
    if named is not None:
        return _climb(profile, named, wide)
    start = _first_data_row(profile, wide)
    if start is None:
        return wide[0]
    numeric = profile.numeric_columns([row for row in wide if row >= start][:SAMPLED_ROWS])
    above = [
        row for row in wide if row < start and (profile.words(row)[numeric].any() or profile.is_years(row))
    ]
    if above:
        return _climb(profile, above[-1], wide)
    if profile.words(start)[numeric].any() or profile.is_scale(start):
        return start
    raise DataError(
        f"{grid.place} has no header: the numbers begin in row {grid.rows[start]} with no names above them. "
        "Add a row of column names, or point to it with --header-row."
    )


def _is_comment(profile: Profile, row: int) -> bool:
    first = profile.grid.columns[0][row]
    return isinstance(first, str) and bool(NOTE.fullmatch(label_key(first)))


def _row_with_names(profile: Profile, expected: Collection[str]) -> int | None:
    keys = {label_key(name) for name in expected}
    rows = range(min(len(profile.grid.rows), SEARCHED_ROWS) if keys else 0)
    return next((row for row in rows if keys <= set(profile.keys(row))), None)


def _first_data_row(profile: Profile, wide: list[int]) -> int | None:
    """One number beside a word may be an instrument's setting, so there the columns have a say."""
    middle = max(len(wide) // 2 - SAMPLED_ROWS // 2, 0)
    numeric = profile.numeric_columns(wide[middle : middle + SAMPLED_ROWS])
    for row, following in zip(wide, [*wide[1:], wide[-1]], strict=True):
        numbers, words = profile.numbers(row), profile.words(row)
        fits_the_columns = numbers[numeric].sum() > words[numeric].sum()
        starts_a_block = numbers.sum() > 1 and np.array_equal(numbers, profile.numbers(following))
        if (fits_the_columns or starts_a_block) and not profile.is_years(row):
            return row
    return None


def _climb(profile: Profile, row: int, wide: list[int]) -> int:
    """A narrow row above is a title, unless the names below it need it to be complete or distinct."""
    grid = profile.grid
    while row > 0 and grid.rows[row - 1] == grid.rows[row] - 1 and not _is_comment(profile, row - 1):
        has_data = grid.filled[row : row + SAMPLED_ROWS].any(axis=0)
        needed = _unsettled(profile.keys(row)) & has_data & grid.filled[row - 1]
        if not (row - 1 in wide or (grid.counts[row - 1] > 1 and needed.any())):
            break
        if profile.numbers(row - 1).any() and not profile.is_years(row - 1):
            break
        row -= 1
    return row


def _unsettled(names: list[str]) -> Bools:
    counts = Counter(names)
    return np.array([not name or counts[name] > 1 for name in names])


def _read_header(profile: Profile, top: int) -> Header:
    grid = profile.grid
    numeric = profile.numeric_columns(range(top + 1, min(top + 1 + SAMPLED_ROWS, len(grid.rows))))
    tiers = [[one_line(cell) for cell in grid.row(top)]]
    units, units_row, end = [""] * len(grid.columns), None, top + 1
    while end < min(top + MAX_HEADER_ROWS, len(grid.rows)) and units_row is None:
        # A name merged downwards shows again in this row.
        cells = [
            "" if one_line(cell) == one_line(above) else one_line(cell)
            for cell, above in zip(grid.row(end), grid.row(end - 1), strict=True)
        ]
        if _holds_units(profile, end, cells, numeric):
            units, units_row = list(map(_unit, cells, profile.words(end) & numeric)), end
        elif _completes_names(profile, end, cells, _join(tiers), numeric):
            tiers.append(cells)
        else:
            break
        end += 1
    return Header(top, end, units_row, _join(tiers), units, numeric)


def _holds_units(profile: Profile, row: int, cells: list[str], numeric: Bools) -> bool:
    if profile.numbers(row).any():
        return False
    words = [
        label_key(cells[column]) for column in np.flatnonzero(profile.words(row) & numeric) if cells[column]
    ]
    return bool(words) and 2 * sum(bool(UNIT_CELL.fullmatch(word)) for word in words) >= len(words)


def _unit(cell: str, applies: bool) -> str:
    bracketed = cell.startswith(tuple("([（")) and cell.endswith(tuple(")]）"))
    return (cell[1:-1].strip() if bracketed else cell) if applies else ""


def _completes_names(profile: Profile, row: int, cells: list[str], names: list[str], numeric: Bools) -> bool:
    if not any(cells):
        return True
    if profile.is_years(row):
        naming = profile.numbers(row) & numeric
        return bool((naming & _unsettled(names)).any() and not profile.words(row + 1)[numeric].any())
    naming = profile.words(row) & numeric & np.array([bool(cell) for cell in cells])
    return bool((naming & _unsettled(names)).any() and not profile.numbers(row).any())


def _join(tiers: list[list[str]]) -> list[str]:
    """The lowest name of each column, after its group's if alone it is ambiguous, like 'mean' or '28 d'."""
    names = tiers[-1]
    for upper in reversed(tiers[:-1]):
        groups, group = [], ""
        for above, name in zip(upper, names, strict=True):
            group = above or (group if name else "")
            groups.append(group)
        vague = {
            group
            for group, name, unsettled in zip(groups, names, _unsettled(names), strict=True)
            if name and (unsettled or name[0].isdigit())
        }
        names = [
            f"{group} {name}".strip() if group in vague or not name else name
            for group, name in zip(groups, names, strict=True)
        ]
    return names
