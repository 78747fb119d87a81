import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.isotonic import IsotonicRegression

from krr_tool.numerics import uncertainty

RANDOM = np.random.RandomState(0)
POSITIVE = RANDOM.uniform(size=200) < 0.3
SCORE = (0.4 * POSITIVE + RANDOM.normal(0.2, 0.25, 200)).round(2)


@pytest.mark.parametrize(
    ("count", "level", "rank"), [(8, 0.9, None), (9, 0.9, 9), (19, 0.9, 18), (20, 0.9, 19), (99, 0.55, 55)]
)
def test_the_conformal_quantile_has_the_exact_rank(count, level, rank):
    residuals = np.arange(count, 0, -1.0) * (-1) ** np.arange(count)
    assert uncertainty.conformal_half_width(residuals, level) == rank


@pytest.mark.parametrize("count", [9, 19, 49])
def test_the_conformal_quantile_covers_heavy_tails_at_its_level(count):
    draws = np.random.RandomState(count).standard_cauchy((4000, count + 1))
    covered = [abs(new) <= uncertainty.conformal_half_width(np.array(known), 0.9) for new, *known in draws]
    assert np.mean(covered) == pytest.approx(0.9, abs=0.015)


def test_the_corrected_interval_widens_the_paired_t_interval():
    differences = np.array([0.3, -0.1, 0.4, 0.2, 0.5])
    plain = stats.ttest_1samp(differences, 0).confidence_interval()
    assert uncertainty.corrected_interval(differences, 0) == pytest.approx((0.26, *plain))
    # For five folds, √((1/5 + 1/4) / (1/5)) = 1.5.
    margin = 1.5 * (plain.high - 0.26)
    assert uncertainty.corrected_interval(differences, 1 / 4)[1:] == pytest.approx(
        (0.26 - margin, 0.26 + margin)
    )


def test_platt_equals_logistic_regression_on_softened_labels():
    labels = np.where(POSITIVE, 1 - 1 / (POSITIVE.sum() + 2), 1 / ((~POSITIVE).sum() + 2))
    peer = sm.GLM(labels, sm.add_constant(SCORE), family=sm.families.Binomial()).fit(tol=1e-13)
    assert_allclose(uncertainty.fit_platt(SCORE, POSITIVE)(SCORE), peer.fittedvalues, rtol=1e-8)


def test_platt_stays_short_of_certainty_when_classes_separate():
    platt = uncertainty.fit_platt(np.repeat([0.0, 1], 8), np.repeat([False, True], 8))
    assert_allclose(platt(np.array([0, 1, -1e9, 1e9])), [0.1, 0.9, 0, 1], atol=1e-9)


def test_platt_on_one_score_gives_the_prevalence():
    score = np.full(200, 0.3)
    assert_allclose(uncertainty.fit_platt(score, POSITIVE)(score), POSITIVE.mean(), atol=0.005)


def test_isotonic_equals_scikit_learn():
    peer, new = IsotonicRegression(out_of_bounds="clip").fit(SCORE, POSITIVE), np.linspace(-2, 2, 500)
    assert_allclose(uncertainty.fit_isotonic(SCORE, POSITIVE)(new), peer.predict(new), atol=1e-12)
