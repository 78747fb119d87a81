"""How good predictions are. An undefined figure is NaN."""

from dataclasses import dataclass

import numpy as np

from krr_tool.runtime.arrays import Bools, Floats, Ints


def ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator else np.nan


def defined_mean(values: Floats | list[float]) -> float:
    defined = np.asarray(values)[~np.isnan(values)]
    return ratio(defined.sum(), len(defined))


def defined_sd(values: Floats | list[float]) -> float:
    defined = np.asarray(values)[~np.isnan(values)]
    return float(defined.std(ddof=1)) if len(defined) > 1 else np.nan


def rmse(errors: Floats) -> float:
    with np.errstate(over="ignore"):
        return float(np.sqrt(np.mean(np.square(errors))))


def regression(actual: Floats, predicted: Floats) -> dict[str, float]:
    errors = actual - predicted
    mse = float(np.mean(errors**2))
    r2 = 1 - ratio(mse, float(actual.var()) if np.ptp(actual) else 0)
    return {"mae": float(np.abs(errors).mean()), "mse": mse, "rmse": mse**0.5, "r2": r2}


def confusion(actual: Floats, predicted: Floats, classes: int) -> Ints:
    """Counts, with a row for each actual class and a column for each predicted one."""
    cells = (actual * classes + predicted).astype(np.intp)
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def per_class(counts: Ints) -> dict[str, Floats]:
    hits, actual, predicted = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    with np.errstate(invalid="ignore"):
        return {"precision": hits / predicted, "recall": hits / actual, "f1": 2 * hits / (actual + predicted)}


def macro_average(counts: Ints) -> dict[str, float]:
    """Over the classes that occur or are predicted; an undefined share counts as 0."""
    present = (counts.sum(axis=0) + counts.sum(axis=1)) > 0
    return {name: float(np.nan_to_num(values[present]).mean()) for name, values in per_class(counts).items()}


def matthews(counts: Ints) -> float:
    shares = counts / counts.sum()
    actual, predicted = counts.sum(axis=1) / counts.sum(), counts.sum(axis=0) / counts.sum()
    spread = np.sqrt((1 - actual @ actual) * (1 - predicted @ predicted))
    return ratio(shares.trace() - actual @ predicted, spread)


@dataclass(frozen=True)
class Sweep:
    """What `score ≥ threshold` gives, with each distinct score as the threshold, highest first."""

    thresholds: Floats
    tpr: Floats
    fpr: Floats
    precision: Floats
    f1: Floats

    @property
    def auc(self) -> float:
        return float(np.trapezoid(np.r_[0, self.tpr], np.r_[0, self.fpr]))

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.tpr, prepend=0) @ self.precision)

    @property
    def best_threshold(self) -> float:
        """Of the best F1; midway to the next score down, so that rounding moves no row across it."""
        best = int(self.f1.argmax())
        below = self.thresholds[best + 1] if best + 1 < len(self.f1) else self.thresholds[best] - 1e-6
        return float((self.thresholds[best] + below) / 2)


def sweep(positive: Bools, score: Floats) -> Sweep:
    order = np.argsort(-score)
    ends = np.flatnonzero(np.diff(score[order], append=-np.inf))
    called, hits, total = ends + 1, np.cumsum(positive[order])[ends], positive.sum()
    with np.errstate(invalid="ignore"):
        tpr, fpr = hits / total, (called - hits) / (len(score) - total)
    return Sweep(score[order][ends], tpr, fpr, hits / called, 2 * hits / (called + total))


def class_sweeps(actual: Floats, scores: Floats) -> list[Sweep]:
    """One for the positive class of two, or one for each of more classes against the rest."""
    if scores.shape[1] == 1:
        return [sweep(actual == 1, scores[:, 0])]
    return [sweep(actual == index, score) for index, score in enumerate(scores.T)]


def classification(actual: Floats, predicted: Floats, scores: Floats) -> dict[str, float]:
    """Of the positive class for scores of shape (n, 1), otherwise macro averages."""
    counts = confusion(actual, predicted, max(scores.shape[1], 2))
    if scores.shape[1] == 1:
        shares = {name: float(values[1]) for name, values in per_class(counts).items()}
    else:
        shares = macro_average(counts)
    sweeps = class_sweeps(actual, scores)
    return {
        "accuracy": float(counts.trace() / counts.sum()),
        **shares,
        "mcc": matthews(counts),
        "auc": defined_mean([curve.auc for curve in sweeps]),
        "ap": defined_mean([curve.average_precision for curve in sweeps]),
    }
