import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from studies import FIXED, classed, curved, folds_of, rmse, straight, study


def test_the_rivals_are_scored_on_the_same_folds():
    table = curved(100)
    result = study(table, **FIXED)
    x, y, folds = table.drop(columns="y").to_numpy(), table.y.to_numpy(), folds_of(result)
    errors = {"krr": np.array([fold.metrics["rmse"] for fold in result.cv.folds])}
    for name, peer in {"baseline": DummyRegressor(), "ols": LinearRegression()}.items():
        errors[name] = np.array([rmse(y[b], peer.fit(x[a], y[a]).predict(x[b])) for a, b in folds])
    found = {name: score["rmse"] for name, score in result.comparison.scores.items()}
    assert found == pytest.approx({name: values.mean() for name, values in errors.items()})
    assert len(result.comparison.differences) == 3
    for difference in result.comparison.differences:
        paired = errors[difference.model] - errors[difference.rival]
        interval = stats.t.interval(0.95, 4, paired.mean(), paired.std(ddof=1) * np.sqrt(1 / 5 + 1 / 4))
        assert (difference.mean, difference.low, difference.high) == pytest.approx((paired.mean(), *interval))


@pytest.mark.parametrize(
    ("table", "options", "verdict"),
    [
        (curved(200), FIXED, "krr_better"),
        (straight(100), {"kernel": "linear", "alpha": 0.1}, "ols_enough"),
        (straight(200), {"alpha": 10, "gamma": 0.5}, "ols_better"),
        (straight(100)[["c", "y"]], FIXED, "no_better_than_baseline"),
        (straight(100), {"model": "ols"}, "beats_baseline"),
        (straight(100), {"model": "ols", "cv": "loo"}, "beats_baseline"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_verdict(table, options, verdict):
    comparison = study(table, **options).comparison
    assert comparison.verdict == verdict
    assert ("krr" in comparison.scores) == ("model" not in options)


def test_with_more_terms_than_rows_krr_runs_without_ols():
    random = np.random.RandomState(0)
    y = random.normal(size=40)
    table = pd.DataFrame(y[:, None] + random.normal(size=(40, 50))).add_prefix("band").assign(y=y)
    comparison = study(table, alpha=0.1).comparison
    assert comparison.scores["ols"] is None and comparison.verdict == "beats_baseline_without_ols"


def test_classes_are_compared_with_the_majority_and_judged_by_auc():
    comparison = study(classed(250, (0.8, 0.2)), **FIXED).comparison
    baseline = comparison.scores["baseline"]
    assert (baseline["accuracy"], baseline["auc"]) == pytest.approx((0.8, 0.5))
    assert comparison.verdict_metric == "auc"
    outcomes = {(each.model, each.rival, each.metric): each.outcome for each in comparison.differences}
    assert outcomes["krr", "baseline", "auc"] == "better"
