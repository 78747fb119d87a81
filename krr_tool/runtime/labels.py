"""How a cell is written as a label, when two labels are the same, and which mean "missing"."""

import unicodedata

# Both sets hold `label_key`s.
MISSING_MARKS = frozenset(
    {"", "na", "n/a", "nan", "null"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
)
# Among labels these are levels, as in -, +, ++.
MISSING_AMONG_NUMBERS = frozenset({"?", "/", "\\", ".", "...", "-", "--", "---", "–", "—", "——", "―", "−"})
# A spreadsheet runs a CSV cell that begins so, unless an apostrophe goes first.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def label_text(cell: object) -> str:
    """A cell as a label: the number 2.0 is '2'."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).strip()


def label_key(text: str) -> str:
    """Equal for names or labels that differ only in case, width, outer spaces or a CSV's guard."""
    key = unicodedata.normalize("NFKC", text).strip().casefold()
    return key[1:] if key.startswith("'") and key[1:].startswith(FORMULA_STARTS) else key


def level_order(label: str) -> tuple[int, float, str]:
    """Sort key for levels: numbers by value, then words, then the gap."""
    if label.removeprefix("-").replace(".", "", 1).isdecimal():
        return 0, float(label), label
    return (1 if label else 2), 0.0, label
