"""Numbers as people write them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from krr_tool.reading.grid import TEXT, Cells
from krr_tool.runtime.arrays import Floats
from krr_tool.runtime.labels import INVISIBLE

_CURRENCY = r"(?:US|HK)?[$€£¥]|USD|EUR|RMB|CNY"
_PARTS = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<prefix>{_CURRENCY})? ?(?P<inner_sign>-?)(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?)"
    rf"(?:(?:[eE]| ?[×x*] ?10\^)(?P<exponent>[-+]?[0-9]{{1,4}}))? ?(?P<suffix>[%‰元年]|{_CURRENCY})?"
)
# By decimal mark. Thousands come in threes, so that 1,5 is never 15.
_DIGITS = {
    ".": re.compile(r"(?P<whole>[0-9]*|[1-9][0-9]{0,2}(?:[,' ][0-9]{3})+)(?:\.(?P<fraction>[0-9]*))?"),
    ",": re.compile(r"(?P<whole>[0-9]*|[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+)(?:,(?P<fraction>[0-9]+))?"),
}
_SUPERSCRIPTS = re.compile("[⁺⁻⁰¹²³⁴-⁹]+")
_LOOKALIKES = str.maketrans({"−": "-", "–": "-", "‐": "-", "’": "'", "。": "."})
POWERS = {"%": -2, "‰": -3}


class Number(NamedTuple):
    value: float
    symbol: str = ""  # a percent or currency sign
    grouped: bool = False  # written with thousands separators


def parse_number(cell: object, decimal: str) -> Number | None:
    """None unless the cell is one finite number. The value is rounded once, by `float`."""
    if not isinstance(cell, str):
        return Number(float(cell)) if isinstance(cell, int | float) and math.isfinite(cell) else None
    parts = _PARTS.fullmatch(_plain_spelling(cell))
    digits = parts and _DIGITS[decimal].fullmatch(parts["digits"])
    if not parts or not digits or not (digits["whole"] or digits["fraction"]):
        return None
    sign, symbol = parts["sign"] + parts["inner_sign"], parts["suffix"] or parts["prefix"] or ""
    whole = "".join(filter(str.isdigit, digits["whole"]))
    if len(sign) > 1 or (symbol == "年" and len(whole) != 4):
        return None
    exponent = int(parts["exponent"] or 0) + POWERS.get(symbol, 0)
    value = float(f"{sign}{whole}.{digits['fraction'] or 0}e{exponent}")
    return Number(value, symbol, whole != digits["whole"]) if math.isfinite(value) else None


def _plain_spelling(text: str) -> str:
    if not text.isascii():
        # NFKC alone would turn 10² into 102, and ① into 1.
        text = _SUPERSCRIPTS.sub(r"^\g<0>", INVISIBLE.sub("", text))
        if any("①" <= character <= "⓿" for character in text):
            return text
        text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    text = text.strip().removeprefix("'")
    if text.startswith('="') and text.endswith('"'):  # how an export keeps Excel from converting a cell
        return text[2:-1]
    if text.startswith("(") and text.endswith(")") and not text[1:-1].isdigit():  # an accountant's minus
        return "-" + text[1:-1]
    return text


def either_number(cell: object) -> Number | None:
    """For use while the decimal mark is unknown."""
    return parse_number(cell, ".") or parse_number(cell, ",")


def plain_numbers(cells: Cells, decimal: str) -> Floats:
    """Quickly, the cells that need no interpretation; NaN for the others."""
    values = np.full(len(cells), np.nan)
    if cells.dtype == TEXT:
        # float() would also take 1_000, nan and inf.
        plain = np.strings.lstrip(cells, f"0123456789{decimal}eE+- ") == ""
        plain &= np.strings.lstrip(cells, f"{decimal}- ") != ""
        if decimal != ".":
            cells = np.strings.replace(cells, decimal, ".")
    else:
        plain = np.array([isinstance(cell, int | float) for cell in cells.tolist()], dtype=bool)
    try:
        with np.errstate(over="ignore"):
            values[plain] = (cells if plain.all() else cells[plain]).astype(float)
    except ValueError:  # such as 2024-01-31
        return values
    return np.where(np.isfinite(values), values, np.nan)


def decimal_evidence(cells: Iterable[object]) -> tuple[str | None, str | None]:
    """The mark that most of a column's text requires, and a cell that the two marks read differently."""
    votes = {".": 0, ",": 0}
    ambiguous = None
    words = 0
    for cell in cells:
        if isinstance(cell, str):
            point, comma = parse_number(cell, "."), parse_number(cell, ",")
            if point and comma:
                ambiguous = ambiguous or (cell if point.value != comma.value else None)
            elif point or comma:
                votes["." if point else ","] += 1
            else:
                words += 1
    mark = max(votes, key=votes.__getitem__)
    return (mark if votes[mark] > words / 2 else None), ambiguous
