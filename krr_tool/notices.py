"""What the user should be told, as data. `text/` holds the sentences."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Notice:
    """`code` names a sentence in the catalogues' `notice` section; `values` fill its placeholders."""

    code: str
    values: Mapping[str, Any] = field(default_factory=dict)
