"""What the user asked for. Each field is a flag of the same name; None means not given."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to find a table in a file and read its cells."""

    sheet: str | None = None
    header_row: int | None = None
    encoding: str | None = None
    decimal: str | None = None
    na: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class TableOptions(ReadOptions):
    """Adds the part that each column plays."""

    target: str | None = None
    feature: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    task: str = "auto"
    positive: str | None = None
