"""What each suspicious pattern is worth: the CV score with it, and without. Nothing is changed."""

from dataclasses import replace

import numpy as np

from krr_tool.dataset import Dataset, Reading
from krr_tool.errors import DataError
from krr_tool.options import Options
from krr_tool.parallel import Workers
from krr_tool.results import Finding, Metrics
from krr_tool.runtime.arrays import Ints
from krr_tool.runtime.model import Model
from krr_tool.study.fit import Settings
from krr_tool.study.patterns import Pattern, find_patterns
from krr_tool.study.plan import fold_count, make_grid
from krr_tool.study.scoring import summarise
from krr_tool.study.search import search
from krr_tool.study.splits import make_folds, most_folds, thin
from krr_tool.study.trials import run_trials

_MOST_ROWS = 1000


def audit(
    reading: Reading,
    data: Dataset,
    train: Ints,
    options: Options,
    settings: Settings,
    model: Model,
    workers: Workers,
) -> tuple[Finding, ...]:
    analysed = np.searchsorted(reading.raw.rows, data.rows)
    identifiers = {
        column.name: cells[analysed].astype(object)
        for column, cells in zip(reading.columns, reading.raw.cells, strict=True)
        if column.role == "ignored" and column.name not in reading.dates
    }
    dates = {name: times[analysed] for name, times in reading.dates.items()}
    known: dict[tuple[int, bytes], Metrics | None] = {}

    def measure(table: Dataset, rows: Ints) -> Metrics | None:
        key = (id(table), rows.tobytes())
        if key not in known:
            known[key] = _cv_score(table, rows, options, settings, model, workers)
        return known[key]

    findings = []
    for pattern in list(find_patterns(data, identifiers, dates)):
        finding = Finding(pattern.notice, pattern.variant)
        if options.cv and pattern.remedied is not None:
            rows = _sample(pattern, train, options.seed)
            kept = _first_of_each(pattern, rows) if pattern.variant == "duplicates" else rows
            as_is, remedied = measure(data, rows), measure(pattern.remedied, kept)
            if as_is and remedied:
                sampled = len(rows) if len(rows) < len(train) else None
                finding = replace(finding, as_is=as_is, remedied=remedied, sampled_rows=sampled)
        findings.append(finding)
    return tuple(findings)


def _sample(pattern: Pattern, train: Ints, seed: int) -> Ints:
    table = pattern.remedied
    assert table is not None
    if pattern.units is None:
        return thin(table, train, _MOST_ROWS, seed)
    by_unit = replace(table, groups=pattern.units, times=None)
    if most_folds(by_unit, train) * _MOST_ROWS < 25 * len(train):  # few, large units: some of each
        return thin(replace(by_unit, groups=None), train, _MOST_ROWS, seed)
    return thin(by_unit, train, _MOST_ROWS, seed)


def _first_of_each(pattern: Pattern, rows: Ints) -> Ints:
    assert pattern.units is not None
    return np.sort(rows[np.unique(pattern.units[rows], return_index=True)[1]])


def _cv_score(
    data: Dataset, rows: Ints, options: Options, settings: Settings, model: Model, workers: Workers
) -> Metrics | None:
    if most_folds(data, rows) < 2:
        return None
    folds = make_folds(data, rows, fold_count(options), options.seed)
    try:
        if options.searches:  # parameters tuned on duplicates would overfit the rest
            (found,) = search(data, [folds], settings, make_grid(options), workers)
            settings = settings.choose(found.candidates[found.best])
        trials = run_trials(data, [(fold, settings) for fold in folds], workers, "Auditing")
    except (DataError, OverflowError):  # the finding stands without its score; the run must not fail
        return None
    return summarise(data, trials, model).headline
