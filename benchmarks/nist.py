"""Correct digits of the OLS coefficients on NIST's certified linear regressions."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PolynomialFeatures
from statsmodels.regression.linear_model import OLS

import krr_tool

CERTIFIED = "nist/certified.json"
_CERTIFIED_DIGITS = 15
_MODEL = {"model": "ols", "target": "y", "task": "regression", "test_size": 0, "cv": 0}
_BARE = {"figures": "none", "word": False, "quiet": True}


def compare(data: Path, folder: Path) -> list[dict[str, str]]:
    rows = []
    for name, truth in json.loads((data / CERTIFIED).read_bytes()).items():
        source, degree, intercept = data / "nist" / f"{name}.csv", truth["degree"], truth["intercept"]
        run = krr_tool.run(source, degree=degree, intercept=intercept, out=folder, **_MODEL, **_BARE)
        table = pd.read_csv(source, float_precision="round_trip")
        y = table.pop("y").to_numpy()
        design = PolynomialFeatures(degree, include_bias=intercept).fit_transform(table.astype(float))
        linear = LinearRegression(fit_intercept=intercept).fit(design[:, int(intercept) :], y)
        coefficients = {
            "krr-tool": json.loads((run.path / "krr_model_meta.json").read_bytes())["ols"]["coef"],
            "statsmodels, QR": OLS(y, design).fit(method="qr").params,
            "scikit-learn": [*[linear.intercept_] * intercept, *linear.coef_],
        }
        digits = {side: f"{_digits(found, truth['coef']):.1f}" for side, found in coefficients.items()}
        rows.append({"Data": name} | digits)
    return rows


def _digits(found: ArrayLike, certified: ArrayLike) -> float:
    """−log₁₀ of the worst coefficient's relative error."""
    error = np.abs(np.subtract(found, certified) / certified).max()
    return abs(float(np.log10(np.clip(error, 10.0**-_CERTIFIED_DIGITS, 1))))
