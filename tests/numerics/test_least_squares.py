from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from studies import seeded

from krr_tool.numerics import compensated, least_squares

rational = np.vectorize(Fraction, otypes=[object])


def solve(design, y):
    return least_squares.solve(least_squares.factor(design), y)


def solve_in_fractions(design, y):
    """Gauss–Jordan on the normal equations, with no rounding at all."""
    x = rational(design)
    system = np.column_stack([x.T @ x, x.T @ rational(y)])
    for pivot in range(len(system)):
        system[pivot] /= system[pivot, pivot]
        for row in set(range(len(system))) - {pivot}:
            system[row] -= system[row, pivot] * system[pivot]
    return system[:, -1].astype(float), (rational(y) - x @ system[:, -1]).astype(float)


@pytest.mark.parametrize(("degree", "noise"), [(1, 1), (5, 1e-3), (5, 1e7), (9, 1)])
def test_an_ill_conditioned_polynomial_keeps_thirteen_digits(degree, noise):
    design = np.vander(np.linspace(3, 23, 25), degree + 1, increasing=True)
    y = design.sum(axis=1) + np.random.RandomState(0).normal(0, noise, 25)
    (coefficients, residuals), expected = solve(design, y), solve_in_fractions(design, y)
    assert_allclose(coefficients, expected[0], rtol=1e-13)
    assert_allclose(residuals, expected[1], atol=1e-12 * noise)


@seeded
@given(st.lists(st.integers(-40, 40), min_size=4, max_size=4))
def test_units_change_nothing_but_the_coefficients_units(exponents):
    random, units = np.random.RandomState(0), 10.0 ** np.array(exponents)
    design, y = random.normal(size=(20, 4)), random.normal(size=20)
    assert_allclose(solve(design * units, y)[0] * units, solve(design, y)[0], rtol=1e-12)


def test_of_dependent_columns_the_later_goes():
    a, b, c = np.random.RandomState(0).uniform(1, 9, (3, 30)).round(2)
    typed_sum = np.array([float(f"{value:.15g}") for value in a + b / 3])
    design = np.column_stack([np.ones(30), a, np.zeros(30), b, typed_sum, np.full(30, 0.1), c, 1e9 * c])
    assert least_squares.factor(design).kept.tolist() == [0, 1, 3, 6]


def test_a_nearly_dependent_column_stays():
    a, b = np.random.RandomState(0).normal(size=(2, 30))
    assert len(least_squares.factor(np.column_stack([a, a + 1e-10 * b])).kept) == 2


def test_more_columns_than_rows_keep_as_many_as_the_rows():
    design = np.random.RandomState(0).normal(size=(3, 6))
    assert least_squares.factor(design).kept.tolist() == [0, 1, 2]


def test_a_design_of_zeros_explains_nothing():
    coefficients, residuals = solve(np.zeros((3, 2)), np.arange(3.0))
    assert not len(coefficients)
    assert residuals.tolist() == [0, 1, 2]


@seeded
@given(arrays(float, (3, 9), elements=st.floats(-1e8, 1e8)), arrays(float, 9, elements=st.floats(-1e8, 1e8)))
def test_a_compensated_product_survives_cancellation(matrix, vector):
    # The new column cancels all but the rounding error of the plain product.
    matrix, vector = np.column_stack([matrix, matrix @ vector]), np.r_[vector, -1]
    expected = (rational(matrix) @ rational(vector)).astype(float)
    allowed = 1e-15 * np.abs(expected) + 1e-29 * (np.abs(matrix) @ np.abs(vector)) + 1e-300
    assert (np.abs(compensated.product(matrix, vector) - expected) <= allowed).all()
