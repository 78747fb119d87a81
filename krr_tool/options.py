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


Grid = tuple[float, ...]

KERNELS = ("linear", "poly", "rbf", "sigmoid", "matern12", "matern32", "matern52")
AUTO_KERNELS = ("rbf", "matern32", "matern12")


@dataclass(frozen=True, kw_only=True)
class Options(TableOptions):
    """Everything that decides a bundle's content. What the model does not use stays None."""

    missing: str | None = None
    scale: str | None = None
    log: tuple[str, ...] = ()
    drop_duplicates: bool = False

    model: str = "krr"
    kernel: str | None = None
    alpha: Grid | str | None = None
    gamma: Grid | str | None = None
    degree: int | None = None
    coef0: float | None = None
    intercept: bool = True
    solver: str | None = None
    centers: int | None = None
    threshold: float | str | None = None
    calibrate: str | None = None

    test_size: float = 0.2
    cv: int | str = 5
    nested: bool | None = None
    search_rows: int | None = None
    external: str | None = None
    seed: int = 42
    interval: float | None = None
    explain: bool = False

    lang: str = "zh"
    figures: tuple[str, ...] = ("png",)
    dpi: int = 300
    word: bool = True

    @property
    def searches(self) -> bool:
        grids = (self.kernel, self.alpha, self.gamma)
        return any(grid == "auto" or (isinstance(grid, tuple) and len(grid) > 1) for grid in grids)


@dataclass(frozen=True, kw_only=True)
class Placement:
    """Where the work runs and where its bundle goes; none of this changes a result."""

    out: str = "results"
    jobs: int | None = None
    scheduler: str | None = None
    quiet: bool = False
