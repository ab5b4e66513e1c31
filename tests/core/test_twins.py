"""Every fast kernel against its plain twin."""

import numpy as np
import pandas as pd
import plain_measures as plain
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from tables import as_lists, assert_ranks_as, awkward, vocabularies

import featsift as fs
from featsift.selectors import blanket

seeds = pytest.mark.parametrize("seed", range(6))


def discretized(frame, y, rule):
    columns = as_lists(frame)
    return [
        plain.apply_cuts(own, None if values else rule(own, y))
        for own, values in zip(columns, vocabularies(frame), strict=True)
    ]


def by_mdl(frame, y):
    return discretized(frame, y, plain.mdl_cuts)


def by_bins(frame):
    return discretized(frame, None, lambda column, _: plain.bin_cuts(column))


@seeds
@pytest.mark.parametrize("criterion", ["published", "better_encoding"])
def test_mdl(seed, criterion):
    X, y = awkward(seed, 150)
    found = fs.MDLDiscretizer(criterion=criterion).fit(X, y).cut_points_
    for cuts, column, values in zip(found, as_lists(X), vocabularies(X), strict=True):
        assert_allclose(cuts, [] if values else plain.mdl_cuts(column, y, criterion != "published"))


@seeds
def test_hall_and_holmes_filters(seed):
    X, y = awkward(seed)
    columns, y = by_mdl(X, y), y.tolist()
    assert_allclose(
        fs.InfoGain(as_published=True).fit(X, y).scores_, [plain.info_gain(own, y) for own in columns], atol=1e-12
    )
    for selector, measure in (
        (fs.CFS(as_published=True), plain.merit),
        (fs.Consistency(as_published=True), plain.consistency),
    ):
        expected = plain.forward(len(columns), lambda chosen, j, m=measure: m([columns[k] for k in [*chosen, j]], y))
        assert_ranks_as(selector, X, y, expected)
    fcbf = fs.FCBF(as_published=True).fit(X, y)
    assert fcbf.order_[: fcbf.n_features_].tolist() == plain.fcbf(columns, y)


@seeds
def test_information_family(seed):
    X, y = awkward(seed, 130)
    columns = by_bins(X)
    assert_ranks_as(fs.MRMR(as_published=True), X, y, plain.mrmr(columns, y))
    assert_ranks_as(fs.MRMR(form="quotient", as_published=True), X, y, plain.mrmr(columns, y, quotient=True))
    assert_ranks_as(fs.JMI(as_published=True), X, y, plain.jmi(columns, y))
    assert_ranks_as(fs.CMIM(as_published=True), X, y, plain.cmim(columns, y))


@seeds
def test_transductive_mrmr(seed):
    X, y = awkward(seed, 120)
    cuts = [
        None if values else plain.bin_cuts(own[:50]) for own, values in zip(as_lists(X), vocabularies(X), strict=True)
    ]
    whole = list(map(plain.apply_cuts, as_lists(X), cuts))
    expected = plain.mrmr([own[:50] for own in whole], y[:50], with_unlabelled=whole)
    assert_ranks_as(fs.TransductiveMRMR(as_published=True), X[:50], y[:50], expected, X_unlabeled=X[50:])


@seeds
@pytest.mark.parametrize("size", [0, 1, 2, 4, 20])
def test_markov_blanket_with_caching_equals_the_plain_algorithm(seed, size, monkeypatch):
    monkeypatch.setattr(blanket, "SPARE_NEIGHBOURS", seed)  # short lists run out and are made again
    monkeypatch.setattr(blanket, "BLOCK", 4)
    X, y = awkward(seed, missing=seed > 1)
    columns, ordered = by_bins(X), [values is None for values in vocabularies(X)]
    for direction in ("backward", "forward"):
        expected = plain.markov_blanket(columns, y, ordered, size, direction == "backward")
        assert_ranks_as(fs.MarkovBlanket(blanket_size=size, direction=direction, as_published=True), X, y, expected)


def words(seed, n_rows=90):
    """Counts that are mostly 0, with negative values, fractions and missing values among them."""
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, n_rows)
    X = (
        (rng.random((n_rows, 14)) < 0.05 + 0.2 * (y[:, None] == np.arange(14) % 5))
        * rng.integers(1, 4, (n_rows, 14))
        * 1.0
    )
    X[:, 3], X[:, 5] = X[:, 0] > 0, (y - rng.normal(size=n_rows)) * (rng.random(n_rows) < 0.6)
    X[:, 6], X[:, 7], X[rng.integers(0, n_rows, 9), 8] = -X[:, 6], 0, np.nan
    return X, y


@seeds
def test_sparse_paths(seed):
    dense, y = words(seed)
    X, frame, labels = sparse.csr_array(dense), pd.DataFrame(dense), y.tolist()
    columns, cut = by_bins(frame), by_mdl(frame, y)
    assert_ranks_as(fs.MarkovBlanket(as_published=True), X, y, plain.markov_blanket(columns, y, [True] * 14, 2))
    assert_ranks_as(
        fs.MarkovBlanket(direction="forward", as_published=True),
        X,
        y,
        plain.markov_blanket(columns, y, [True] * 14, 2, False),
    )
    assert_ranks_as(fs.JMI(as_published=True), X, y, plain.jmi(columns, y))
    assert_ranks_as(fs.MRMR(as_published=True), X, y, plain.mrmr(columns, y))
    assert_allclose(
        fs.InfoGain(as_published=True).fit(X, y).scores_, [plain.info_gain(own, labels) for own in cut], atol=1e-12
    )
    assert_allclose(
        fs.ReliefF(as_published=True).fit(X, y).scores_, plain.relieff(as_lists(frame), labels, [None] * 14), atol=1e-12
    )
    raw = as_lists(frame.drop(columns=[5, 7]))
    expected = plain.forward(12, lambda chosen, j: plain.consistency([raw[k] for k in [*chosen, j]], y))
    assert_ranks_as(
        fs.Consistency(categorical_features="all", as_published=True),
        X[:, [0, 1, 2, 3, 4, 6, *range(8, 14)]],
        y,
        expected,
    )


@pytest.mark.parametrize("n_values", [24, 200])  # tables that are laid out, and that are hashed
def test_columns_of_many_values(n_values):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 300)
    X = (rng.integers(0, n_values, (300, 5)) // np.arange(1, 6) * np.arange(1, 6) + y[:, None]) % n_values
    columns = X.T.tolist()
    assert_ranks_as(fs.JMI(categorical_features="all", as_published=True), X, y, plain.jmi(columns, y))
    expected = plain.markov_blanket(columns, y, [False] * 5, 1)
    assert_ranks_as(fs.MarkovBlanket(blanket_size=1, categorical_features="all", as_published=True), X, y, expected)


@pytest.mark.parametrize("n_declared", [600, 3000, 70_000])
def test_categories_that_no_row_has_do_not_change_a_blanket(n_declared):
    rng = np.random.default_rng(0)
    a, other, y = rng.integers(0, 6, 50), rng.integers(0, 3, 50), rng.integers(0, 2, 50)
    X = pd.DataFrame({"a": pd.Categorical(a * (n_declared // 6), range(n_declared)), "b": a % 2, "c": other})
    expected = plain.markov_blanket([a.tolist(), (a % 2).tolist(), other.tolist()], y, [False] * 3, 1)
    assert_ranks_as(fs.MarkovBlanket(blanket_size=1, categorical_features="all", as_published=True), X, y, expected)
