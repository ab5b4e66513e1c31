"""Tables with a known answer, on which the published ReliefF goes wrong. The default must get 19 seeds of 20 right."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import featsift as fs


def holds(check):
    return sum(bool(check(np.random.default_rng(seed))) for seed in range(20)) >= 19


def ranking(X, y):
    return fs.ReliefF(n_jobs=1).fit(X, y).order_.tolist()


def logistic(rng, n_rows, n_columns=20, n_true=5, weight=1.0, positives=0.5):
    """The first columns are the true ones."""
    X = rng.normal(size=(n_rows, n_columns))
    signal = weight * X[:, :n_true].sum(axis=1) + rng.logistic(size=n_rows)
    return X, signal > np.quantile(signal, 1 - positives)


def with_text(X, codes):
    return pd.DataFrame(X).assign(text=codes.astype(str)).rename(columns=str)


@pytest.mark.parametrize(("n_rows", "n_levels", "weight"), [(2000, 500, 0.4), (2000, None, 0.4), (600, 60, 1.0)])
def test_a_random_zip_code_or_an_id_ranks_among_the_noise(n_rows, n_levels, weight):
    def check(rng):
        X, y = logistic(rng, n_rows, weight=weight)
        return (
            20
            not in ranking(with_text(X, rng.integers(0, n_levels, n_rows) if n_levels else rng.permutation(n_rows)), y)[
                :5
            ]
        )

    assert holds(check)


@pytest.mark.parametrize(("n_rows", "n_levels"), [(2000, 150), (600, 40)])
def test_a_column_of_many_levels_that_matters_is_found(n_rows, n_levels):
    def check(rng):
        X, town = rng.normal(size=(n_rows, 20)), rng.integers(0, n_levels, n_rows)
        y = 0.4 * X[:, :5].sum(axis=1) + rng.normal(size=n_levels)[town] + rng.logistic(size=n_rows) > 0
        X[:, 19] = rng.integers(0, n_rows // 4, n_rows)
        best = ranking(with_text(X, town).astype({"19": str}), y)[:6]
        return 20 in best and 19 not in best[:4]

    assert holds(check)


@pytest.mark.parametrize("kind", ["numbers", "text", "one number"])
@pytest.mark.parametrize(("n_rows", "positives"), [(200, 0.5), (800, 0.15)])
def test_a_column_whose_absence_tells_the_class_is_first(kind, n_rows, positives):
    def check(rng):
        X, y = logistic(rng, n_rows, weight=0.5, positives=positives)
        X = with_text(X, rng.integers(0, 4, n_rows))
        name = "text" if kind == "text" else "19"
        X[name] = (X[name] * 0 if kind == "one number" else X[name]).mask(rng.random(n_rows) < np.where(y, 0.85, 0.15))
        return X.columns[ranking(X, y)[0]] == name

    assert holds(check)


def test_values_that_are_missing_at_random_do_not_hide_the_true_columns():
    def check(rng):
        X, y = logistic(rng, 1500)
        X[rng.random(X.shape) < rng.choice([0, 0.1, 0.3], 20)] = np.nan
        return sorted(ranking(X, y)[:5]) == [0, 1, 2, 3, 4]

    assert holds(check)


SPOILT = {
    "one cell": lambda x, rng: np.append(9999, x[1:]),
    "a cell at each end": lambda x, rng: np.append([-1e30, 9999], x[2:]),
    "a tenth of the cells": lambda x, rng: np.where(rng.random(len(x)) < 0.1, -9999, x),
    "one cell among bits": lambda x, rng: np.append(9999, x[1:] > 0),
    "one cell among mostly zeros": lambda x, rng: np.append(9999, np.maximum(x[1:] - 0.5, 0)),
    "a long tail": lambda x, rng: np.exp(3 * x),
    "two long tails": lambda x, rng: np.sinh(4 * x),
}


@pytest.mark.parametrize("kind", SPOILT)
@pytest.mark.parametrize(("n_rows", "n_columns"), [(500, 20), (120, 300)])
def test_outliers_do_not_hide_a_strong_column(kind, n_rows, n_columns):
    def check(rng):
        X, y = logistic(rng, n_rows, n_columns, n_true=1, weight=4)
        X[:, 0] = SPOILT[kind](X[:, 0], rng)
        return ranking(X, y)[0] == 0

    assert holds(check)


def test_one_outlier_counts_as_the_greatest_other_value():
    X, y = logistic(np.random.default_rng(0), 300)
    X[0, 0] = X[1:, 0].max()
    expected, X[0, 0] = fs.ReliefF().fit(X, y).scores_, 9999
    assert_allclose(fs.ReliefF().fit(X, y).scores_, expected, atol=1e-12)


@pytest.mark.parametrize(("n_rows", "positives"), [(5000, 0.01), (1500, 0.05)])
def test_a_rare_class(n_rows, positives):
    assert holds(lambda rng: sorted(ranking(*logistic(rng, n_rows, positives=positives))[:5]) == [0, 1, 2, 3, 4])


@pytest.mark.parametrize("sizes", [(12, 12), (17, 7)])
def test_of_genes_that_part_the_classes_perfectly_the_widest_margin_wins(sizes):
    def check(rng):
        X, y = rng.normal(size=(24, 200)), np.repeat([0, 1], sizes)
        X[:, :8] = rng.random((24, 8)) + y[:, None] * np.append(rng.uniform(1.05, 1.5, 7), 6)
        order = ranking(X, y)
        return order[0] == 7 and sorted(order[:8]) == list(range(8))

    assert holds(check)


def test_a_column_that_parts_27_rows_from_11_is_first():
    def check(rng):
        X, y = rng.normal(size=(38, 1000)), np.arange(38) < 11
        X[:, -1] = np.sort(X[:, -1]) - 0.5 * y
        return ranking(X, y)[0] == 999

    assert holds(check)


def test_three_strong_columns_of_203_in_24_rows():
    def check(rng):
        X, y = rng.normal(size=(24, 203)), np.arange(24) % 2
        X[:, 200:] += 3 * y[:, None]
        return sorted(ranking(X, y)[:3]) == [200, 201, 202]

    assert holds(check)


@pytest.mark.parametrize(("n_numeric", "expected"), [(0, [2, 1, 0]), (3, [2]), (20, [2, 1])])
def test_evidence_orders_columns_in_which_all_near_rows_match(n_numeric, expected):
    """Hits and misses alike equal the probe in the three bits, whose published weights are then about 0.

    Among very few columns, misses are markedly farther off than hits, which lifts numeric noise to the weaker bit.
    """

    def check(rng):
        y = rng.random(1000) < 0.5
        bits = y[:, None] ^ (rng.random((1000, 3)) < [0.5, 0.38, 0.25])
        return ranking(np.hstack([bits, rng.normal(size=(1000, n_numeric))]), y)[: len(expected)] == expected

    assert holds(check)


TARGETS = {
    "whole numbers to 20": lambda signal: np.clip(np.rint(10.5 + 1.6 * signal), 1, 20).astype(int),
    "prices": lambda signal: np.rint(1000 + 60 * signal).astype(int),
    "a long tail": np.exp,
}


@pytest.mark.parametrize("kind", TARGETS)
def test_most_of_the_columns_that_make_an_amount(kind):
    def check(rng):
        X = rng.normal(size=(300, 20))
        return sum(j < 5 for j in ranking(X, TARGETS[kind](X[:, :5].sum(axis=1) + rng.normal(size=300)))[:5]) >= 4

    assert holds(check)


INTERACTIONS = {
    "XOR": (2, lambda X, rng: (X, (X[:, 0] > 0) != (X[:, 1] > 0))),
    "parity": (3, lambda X, rng: ((X > 0) * 1, (X[:, :3] > 0).sum(axis=1) % 2)),
    "square": (1, lambda X, rng: (X, X[:, 0] ** 2 + 0.25 * rng.normal(size=len(X)))),
    "product": (2, lambda X, rng: (X, X[:, 0] * X[:, 1] + 0.25 * rng.normal(size=len(X)))),
}


@pytest.mark.parametrize("kind", INTERACTIONS)
def test_columns_that_no_straight_line_finds(kind):
    n_true, make = INTERACTIONS[kind]
    assert holds(lambda rng: sorted(ranking(*make(rng.normal(size=(1000, 15)), rng))[:n_true]) == list(range(n_true)))
