"""Every sentence of the bundle, in each language.

A language is a folder of TOML files, whose sections are merged: `[notice] gaps = "…"` has the key
`notice.gaps`. Sentences are whole, with named placeholders.
"""

import math
import string
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from krr_tool.notices import Notice


@cache
def catalogue(language: str) -> dict[str, str]:
    return {
        f"{section}.{key}": sentence
        for file in sorted(Path(__file__).with_name(language).glob("*.toml"))
        for section, sentences in tomllib.loads(file.read_text("utf-8")).items()
        for key, sentence in sentences.items()
    }


def significant(value: float, digits: int = 4) -> str:
    """A figure for print: `digits` significant digits, with an exponent only when far from 1."""
    if not math.isfinite(value):
        return "—"
    if value == 0:
        return "0"
    rounded = f"{value:.{digits - 1}e}"
    exponent = int(rounded.partition("e")[2])
    return f"{value:.{max(digits - 1 - exponent, 0)}f}" if -5 < exponent < 9 else rounded


class Text(string.Formatter):
    """`text("notice.gaps", count=3)` is that sentence in this language.

    A list fills a placeholder as an enumeration, a float with no format as four significant
    digits, and `{name:@term}` with the entry `term.<name>`.
    """

    def __init__(self, language: str) -> None:
        self.language = language

    def __call__(self, key: str, /, **values: Any) -> str:
        return self.vformat(catalogue(self.language)[key], (), values)

    def notice(self, notice: Notice) -> str:
        return self(f"notice.{notice.code}", **notice.values)

    def paragraph(self, *sentences: str) -> str:
        return self("punctuation.between_sentences").join(filter(None, sentences))

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, list | tuple):
            return self("punctuation.between_items").join(self.format_field(v, format_spec) for v in value)
        if isinstance(value, Notice):
            return self.notice(value)
        if format_spec.startswith("@"):
            return self(f"{format_spec[1:]}.{value}")
        if isinstance(value, float) and not (format_spec and math.isfinite(value)):
            return significant(value)
        return format(value, format_spec)
