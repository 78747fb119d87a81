"""Learning the preprocessing, and the terms of a linear model, from the fitted rows."""

import math
from collections import Counter
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import NDArray

from krr_tool.runtime.arrays import Columns, Floats, holds_labels
from krr_tool.runtime.encoder import Category, Encoder, Number
from krr_tool.runtime.labels import level_order
from krr_tool.runtime.model import Term


def learn_encoder(
    columns: Columns, missing: str, scale: str, logged: tuple[str, ...], has_reference: bool
) -> Encoder:
    steps = [
        _learn_category(name, values, has_reference)
        if holds_labels(values)
        else _learn_number(name, values, missing, scale, name in logged)
        for name, values in columns.items()
    ]
    return Encoder(tuple(steps), imputes=missing != "drop")


def _learn_category(name: str, values: NDArray[Any], has_reference: bool) -> Category:
    return Category(name, tuple(sorted(map(str, set(values)), key=level_order)), has_reference)


def _learn_number(name: str, values: Floats, missing: str, scale: str, log: bool) -> Number:
    known = values[~np.isnan(values)]
    if not len(known):  # nothing to learn: a constant column, which an infinite spread keeps at 0
        return Number(name, log, 0.0, 0.0, math.inf, math.inf, -math.inf)
    low, high = float(known.min()), float(known.max())
    if log:
        values, known = np.log(values), np.log(known)
    fill = float(np.median(known) if missing == "median" else known.mean())
    filled = np.where(np.isnan(values), fill, values)
    centre, spread = {
        "zscore": (filled.mean(), filled.std()),
        "minmax": (known.min(), np.ptp(known)),
        "none": (0, 1),
    }[scale]
    # Equal values can have an SD of 1e-17, so the range decides whether there is any spread.
    return Number(name, log, fill, float(centre), float(spread) if low < high and spread else 1.0, low, high)


def gamma_scale(z: Floats) -> float:
    """1 / Σ variance of the columns."""
    variance = float(z.var(axis=0)[np.ptp(z, axis=0) > 0].sum())
    return 1 / variance if variance > 1e-300 else 1.0


def make_terms(encoder: Encoder, degree: int, intercept: bool) -> tuple[Term, ...]:
    """The intercept, each column, then the numeric columns' powers and products by degree."""
    numeric = [j for j, (step, _) in enumerate(encoder.origins) if isinstance(step, Number)]
    products = [term for d in range(2, degree + 1) for term in combinations_with_replacement(numeric, d)]
    return (*[()] * intercept, *[(j,) for j in range(encoder.width)], *products)


def encoded_names(encoder: Encoder) -> tuple[str, ...]:
    return tuple(
        (f"ln({step.name})" if step.log else step.name)
        if isinstance(step, Number)
        else f"{step.name}={level or 'NA'}"
        for step, level in encoder.origins
    )


def term_name(term: Term, names: tuple[str, ...]) -> str:
    factors = [names[j] + (f"^{power}" if power > 1 else "") for j, power in Counter(term).items()]
    return " × ".join(factors) or "intercept"
