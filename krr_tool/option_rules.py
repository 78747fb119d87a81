"""From flags or keywords to checked options, as far as that needs no data."""

import difflib
import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar

from krr_tool.errors import OptionError
from krr_tool.options import KERNELS, Options

Parser = Callable[[Any], Any]  # raises ValueError or TypeError for a value that it does not take
Kind = TypeVar("Kind")
DEFAULT_CENTERS = 2000

CHOICES = {
    "task": ("auto", "regression", "classification"),
    "missing": ("median", "mean", "drop"),
    "scale": ("zscore", "minmax", "none"),
    "model": ("krr", "ols"),
    "kernel": (*KERNELS, "auto"),
    "solver": ("auto", "exact", "nystrom"),
    "calibrate": ("platt", "isotonic"),
    "lang": ("zh", "en"),
    "decimal": (".", ","),
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _word(*words: str, otherwise: Parser | None = None) -> Parser:
    def parse(value: Any) -> Any:
        if isinstance(value, str) and value.strip().lower() in words:
            return value.strip().lower()
        if otherwise is None:
            raise ValueError
        return otherwise(value)

    return parse


def _number(allowed: Callable[[float], bool] = math.isfinite, whole: bool = False) -> Parser:
    def parse(value: Any) -> float:
        number = float(value)
        if (
            isinstance(value, bool)
            or not (math.isfinite(number) and allowed(number))
            or (whole and number % 1)
        ):
            raise ValueError
        return int(number) if whole else number

    return parse


def _count(lowest: int, highest: float = math.inf) -> Parser:
    return _number(lambda number: lowest <= number <= highest, whole=True)


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _comma_list(value: Any) -> list[Any]:
    return value.replace("，", ",").split(",") if isinstance(value, str) else _items(value)


def _grid(value: Any) -> tuple[float, ...]:
    numbers = sorted(set(map(_number(lambda number: number > 0), _comma_list(value))))
    if not numbers:
        raise ValueError
    return tuple(numbers)


def _formats(value: Any) -> tuple[str, ...]:
    if _comma_list(value) == ["none"]:
        return ()
    return tuple(dict.fromkeys(map(_word("png", "svg", "pdf"), _comma_list(value))))


def _switch(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError
    return bool(value)


# By option: its parser, and what an error says it takes.
_RULES: dict[str, tuple[Parser, str]] = {
    **{name: (_word(*words), "one of " + " ".join(words)) for name, words in CHOICES.items()},
    **dict.fromkeys(["sheet", "encoding", "target", "group", "time", "positive", "scheduler"], (str, "text")),
    **dict.fromkeys(["out", "external"], (os.fspath, "a path")),
    **dict.fromkeys(
        ["na", "feature", "exclude", "categorical", "log"],
        (lambda value: tuple(map(str, _items(value))), "a list of texts"),
    ),
    **dict.fromkeys(
        ["drop_duplicates", "intercept", "nested", "explain", "word", "quiet"], (_switch, "True or False")
    ),
    **dict.fromkeys(["header_row", "centers", "jobs"], (_count(1), "a whole number from 1")),
    "alpha": (_word("auto", otherwise=_grid), "a positive number, a comma list of them, or auto"),
    "gamma": (_word("auto", "scale", otherwise=_grid), "a positive number, a comma list, auto or scale"),
    "degree": (_count(1, 1000), "a whole number from 1 to 1000"),
    "coef0": (_number(), "a number"),
    "threshold": (_word("auto", otherwise=_number()), "a number or auto"),
    "test_size": (_number(lambda share: 0 <= share < 1), "a share from 0 to below 1, such as 0.2"),
    "cv": (
        _word("loo", otherwise=_number(lambda folds: folds == 0 or folds >= 2, whole=True)),
        "2 or more folds, loo, or 0 for no cross-validation",
    ),
    "search_rows": (_number(lambda rows: rows == 0 or rows >= 50, whole=True), "50 or more, or 0 for all"),
    "seed": (_count(0, 2**32 - 1), "a whole number from 0 to 4294967295"),
    "interval": (_number(lambda level: 0 < level < 1), "a level between 0 and 1, such as 0.9"),
    "figures": (_formats, "a comma list of png, svg and pdf, or none"),
    "dpi": (_count(50, 1200), "a whole number from 50 to 1200"),
}


def parse(kind: type[Kind], given: Mapping[str, Any]) -> Kind:
    """Those of the given values that are fields of `kind`, checked. None stands for the default."""
    wanted = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    values = {}
    for name, value in given.items():
        if name not in _RULES:
            nearest = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, _RULES, 1))
            raise OptionError(f"There is no option {name!r}.{nearest}")
        if name in wanted and value is not None:
            parser, expected = _RULES[name]
            try:
                values[name] = parser(value)
            except (TypeError, ValueError):
                raise OptionError(f"{flag(name)} takes {expected}; found {value!r}.") from None
    return kind(**values)


def apply_defaults(options: Options, applies: bool, subject: str, **defaults: Any) -> Options:
    """Fill in these options where they apply, and refuse them where they would be ignored."""
    given = [name for name in defaults if getattr(options, name) is not None]
    if applies:
        return replace(options, **{name: value for name, value in defaults.items() if name not in given})
    if given:
        raise OptionError(f"{flag(given[0])} has no effect with {subject}; leave it out.")
    return options


def analysis_options(given: Mapping[str, Any]) -> Options:
    """Checked options, with the defaults that follow from the model."""
    options = parse(Options, given)
    if options.model == "ols":
        unused = ("kernel", "alpha", "gamma", "coef0", "solver", "centers", "nested", "search_rows")
        options = apply_defaults(options, False, "--model ols", **dict.fromkeys(unused))
        options = apply_defaults(options, True, "", missing="drop", scale="none", degree=1)
    else:
        options = apply_defaults(
            options, True, "", missing="median", scale="zscore", kernel="rbf", alpha="auto", solver="auto"
        )
        kernel = f"--kernel {options.kernel}"
        gamma = "auto" if options.alpha == "auto" or len(options.alpha or ()) > 1 else "scale"
        options = apply_defaults(options, options.kernel != "linear", kernel, gamma=gamma)
        options = apply_defaults(options, options.kernel == "poly", kernel, degree=3)
        options = apply_defaults(options, options.kernel in ("poly", "sigmoid"), kernel, coef0=1.0)
        options = apply_defaults(
            options, options.solver != "exact", "--solver exact", centers=DEFAULT_CENTERS
        )
        options = apply_defaults(options, options.searches, "fixed parameters", nested=None, search_rows=None)
    _check_combinations(options)
    return options


def _check_combinations(options: Options) -> None:
    no_folds, loo = options.cv == 0, options.cv == "loo"
    conflicts = {
        "--group and --time cannot be combined: choose the one that the test rows must respect.": (
            options.group and options.time
        ),
        "--cv 0 leaves no folds to search on: fix the parameters (--alpha 1.0, one --kernel, one --gamma), "
        "or keep --cv.": no_folds and options.searches,
        "--threshold auto and --calibrate need out-of-fold scores, and --cv 0 gives none.": (
            no_folds and (options.threshold == "auto" or options.calibrate)
        ),
        "--cv loo leaves out single rows, which --group and --time forbid; use --cv 5.": (
            loo and (options.group or options.time)
        ),
        "--cv loo needs the exact solver; use --cv 5 with --solver nystrom.": loo
        and options.solver == "nystrom",
        "--cv loo is never nested; leave out --nested, or use --cv 5.": loo and options.nested,
    }
    for message, holds in conflicts.items():
        if holds:
            raise OptionError(message)
