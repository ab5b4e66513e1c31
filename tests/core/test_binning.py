"""Bins that are found without a sort, and the sort by integer keys, against their plain twins."""

import numpy as np
import pandas as pd
import plain_measures as plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

import featsift as fs
from featsift.kernels.ranks import spell_out
from featsift.kernels.work import Work
from featsift.measures.chance import AdjustedInformation
from featsift.measures.discretize import Rule, learn_cuts
from featsift.measures.unsorted import write_unsorted
from featsift.table.encode import encode
from featsift.table.ranking import rank_table
from featsift.table.target import Target

LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "frame": pd.DataFrame,
}


def hard_numbers(seed, n_rows):
    """Columns that crowd a few buckets of equal width, or that the sampled values misjudge; and classes."""
    rng = np.random.default_rng(seed)
    y, normal = rng.integers(0, 2 + seed % 2, n_rows), rng.normal(size=(8, n_rows))
    columns = [
        normal[0],
        normal[1] + 2 * y,
        np.round(normal[2] * 4),
        np.exp(3 * normal[3]),
        np.where(rng.random(n_rows) < 0.02, 1e30, normal[4]),
        np.maximum(normal[5], 0),
        1e9 + np.round(normal[6] * 50),
        np.where(rng.random(n_rows) < 0.3, np.nan, normal[7]),
        np.arange(n_rows) * 1e-200,
        rng.standard_cauchy(n_rows),
        np.full(n_rows, np.nan),
        1 + rng.integers(-9, 10, n_rows) * 2.0**-52,  # differs only by rounding, as sums of shares do
    ]
    return np.column_stack(columns), y


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("n_rows", [45, 333, 1001])
def test_bins_without_a_sort_are_the_plain_ones(layout, n_rows):
    X, y = hard_numbers(n_rows, n_rows)
    levels = np.empty(X.T.shape, np.uint8)
    n_levels, _ = write_unsorted(encode(LAYOUTS[layout](X)), Rule("bins", Target.from_data(y)), levels, Work(1))
    assert np.count_nonzero(n_levels) >= 6
    assert n_levels[-1] == 0
    for j in np.flatnonzero(n_levels):
        column = [None if np.isnan(value) else value for value in X[:, j]]
        expected = plain.apply_cuts(column, plain.bin_cuts(column))
        assert levels[j].tolist() == [255 if level is None else level for level in expected]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("rule", ["bins", 2, 7, 40])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_sorted_columns_get_the_same_bins_and_scores(seed, rule, dtype):
    X, y = hard_numbers(seed, 100 + 97 * seed)
    X = X.astype(dtype)
    unsorted = fs.InfoGain(discretizer=rule).fit(X, y)
    for data, discretizer in ((sparse.csc_array(X), rule), (X, learn_cuts(X, y, rule))):
        other = fs.InfoGain(discretizer=discretizer).fit(data, y)
        assert_allclose(other.scores_, unsorted.scores_, atol=1e-12)
        assert_array_equal(other.order_, unsorted.order_)
        assert_array_equal(AdjustedInformation(data, y, discretizer).levels, AdjustedInformation(X, y, rule).levels)


def test_a_weak_column_has_the_trend_of_its_bins_and_a_strong_one_that_of_its_values():
    X, y = hard_numbers(0, 400)
    bins = pd.qcut(X[:, 0], 5, labels=False)
    expected = [stats.kruskal(own[y == 0], own[y == 1]).statistic for own in (bins, X[:, 1])]
    assert_allclose(learn_cuts(X, y, "bins").trends["statistic"][:2], expected)


@pytest.mark.parametrize("n_rows", [2, 100, 8192, 10_000])  # keys of 32 bits, and of 64
def test_integer_keys_rank_as_the_values_do(n_rows):
    rng = np.random.default_rng(0)
    off_centre = np.where(rng.random((n_rows, 20)) < 0.2, np.nan, rng.uniform(990, 1030, (n_rows, 20)))
    lines = np.column_stack([hard_numbers(0, n_rows)[0], off_centre]).T
    spell_out(rank_table(encode(lines.T), Work(1)), codes := np.empty(lines.shape, np.uint32))
    assert_array_equal(codes, [np.unique(line, return_inverse=True)[1] for line in lines])
