"""Out-of-fold RMSE on public data, against a hand-written grid search on the same folds."""

from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import krr_tool

# By file: the target's position among the columns, and how many columns at the end to leave out.
_TABLES = {"yacht": (-1, 0), "concrete": (-1, 0), "energy": (-1, 1), "airfoil": (-1, 0), "auto_mpg": (0, 1)}
FILES = [f"{name}.csv" for name in _TABLES]
_KERNELS = {"rbf": "krr-tool", "auto": "With `--kernel auto`"}
_GRID = {"kernelridge__alpha": [1, 0.1, 0.01, 0.001], "kernelridge__gamma": np.logspace(-2, 2, 5)}


def compare(data: Path, folder: Path) -> list[dict[str, str]]:
    rows = []
    ratios: dict[str, list[float]] = {kernel: [] for kernel in _KERNELS}
    for name, (position, unused) in _TABLES.items():
        table = pd.read_csv(data / f"{name}.csv", na_values="?")
        table = table.iloc[:, : table.shape[1] - unused]
        target = table.columns[position]
        runs = {
            kernel: krr_tool.run(
                table, target=target, kernel=kernel, out=folder, figures="none", word=False, quiet=True
            )
            for kernel in _KERNELS
        }
        peer = _grid_search_rmse(table, target, runs["rbf"].path)
        row = {"Data": name, "Rows": f"{len(table):,}", "`GridSearchCV`": f"{peer:.3f}"}
        for kernel, title in _KERNELS.items():
            rmse = runs[kernel].metrics["cv"]["rmse"]
            ratios[kernel].append(rmse / peer)
            row[title] = f"{rmse:.3f} ({rmse / peer - 1:+.0%})"
        rows.append(row)
    means = {title: f"{geometric_mean(ratios[kernel]) - 1:+.1%}" for kernel, title in _KERNELS.items()}
    return [*rows, {"Data": "Geometric mean"} | means]


def _grid_search_rmse(table: pd.DataFrame, target: str, bundle: Path) -> float:
    """The mean over the bundle's folds, with the search repeated inside each."""
    x, y = table.drop(columns=target).to_numpy(), table[target].to_numpy()
    fold_of_row = pd.read_csv(bundle / "predictions.csv").sort_values("row")["fold"].fillna(0).to_numpy()
    pipeline = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), KernelRidge(kernel="rbf"))
    inner_folds = KFold(5, shuffle=True, random_state=0)
    search = GridSearchCV(pipeline, _GRID, cv=inner_folds, scoring="neg_mean_squared_error")
    errors = []
    for fold in set(fold_of_row) - {0}:
        held = fold_of_row == fold
        fitted = (fold_of_row > 0) & ~held
        errors.append(root_mean_squared_error(y[held], search.fit(x[fitted], y[fitted]).predict(x[held])))
    return fmean(errors)
