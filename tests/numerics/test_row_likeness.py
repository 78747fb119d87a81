from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import roc_auc_score
from studies import seeded

from krr_tool.numerics import association, repeats

few_values = st.lists(
    st.tuples(
        st.sampled_from([0.0, 1, 2, 5]), st.sampled_from([0.5, np.nan]), st.sampled_from(["a", "b", ""])
    ),
    min_size=1,
    max_size=25,
)


def identity_of(rows):
    numbers, gappy, labels = zip(*rows, strict=True)
    return repeats.RowIdentity(
        [np.array(numbers, dtype=float), np.array(gappy), np.array(labels, dtype=object)]
    )


@seeded
@given(few_values)
def test_copies_are_those_that_pandas_finds(rows):
    identity, table = identity_of(rows), pd.DataFrame(rows)
    assert_array_equal(repeats.later_copies(identity.whole), table.duplicated())
    assert_array_equal(repeats.later_copies(identity.without(0)), table.duplicated([1, 2]))
    assert repeats.shared_share(identity.whole) == pytest.approx(table.duplicated(keep=False).mean())


@seeded
@given(few_values)
def test_pairs_equal_a_count_of_every_pair(rows):
    step = min(np.diff(sorted({row[0] for row in rows})), default=None)
    pairs = [(a, b) for a, b in combinations(rows, 2) if np.isnan(a[1]) == np.isnan(b[1])]
    equal = sum(a[0] == b[0] and a[2] == b[2] for a, b in pairs)
    near = sum(a[0] == b[0] if a[2] != b[2] else 0 < abs(a[0] - b[0]) <= 1.5 * (step or 0) for a, b in pairs)
    identity = identity_of(rows)
    assert (repeats.equal_pairs(identity.whole), identity.near_pairs()) == (equal, near)


def test_shuffling_parts_rows_that_were_copied():
    identity = repeats.RowIdentity(list(np.tile(np.random.RandomState(0).normal(size=(4, 50)), 2)))
    assert repeats.shared_share(identity.whole) == 1
    assert repeats.shared_share(identity.by_chance()) < 0.05
    assert repeats.shared_share(identity.by_chance(skip=0)) < 0.05


def test_correlation_skips_gaps_and_is_zero_where_undefined():
    a, b = np.array([1, 2, np.nan, 4, 3]), np.array([2, 1, 9, 5, 4.0])
    assert association.correlation(a, b) == pytest.approx(pd.Series(a).corr(pd.Series(b)))
    assert association.correlation(np.full(5, 0.1), b) == 0


def test_ranks_and_separation_equal_their_oracles():
    random = np.random.RandomState(0)
    classes = random.randint(2, size=60).astype(float)
    values = (random.normal(size=60) - classes).round(1)
    assert_allclose(association.ranks(values), stats.rankdata(values))
    assert association.separation(values, classes) == pytest.approx(2 * roc_auc_score(classes, -values) - 1)


def test_levels_explain_their_adjusted_r2():
    codes = np.arange(40) % 5
    y = codes + np.random.RandomState(0).normal(size=40)
    peer = sm.OLS(y, np.eye(5)[codes]).fit()
    assert association.explained_by_levels(codes, y[:, None]) == pytest.approx(peer.rsquared_adj)
    assert association.explained_by_levels(np.arange(40) % 30, y[:, None]) == 0  # too few rows a level
