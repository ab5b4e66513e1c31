"""The G-test, the chance level of each measure, and the cuts that keep a signal."""

import itertools
import pickle

import numpy as np
import pandas as pd
import plain_chance
import plain_measures as plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from tables import FILTERS, as_lists, awkward, numbers

import featsift as fs
from featsift.kernels.counting.partition import expected_majorities
from featsift.measures.chance import AdjustedInformation, g_test
from featsift.measures.discretize import learn_cuts
from featsift.measures.information import Information
from featsift.table.encode import encode

seeds = pytest.mark.parametrize("seed", range(3))
CATEGORICAL = ["steps", "rare", "constant", "colour", "switch", "town", "declared"]


def categories(seed):
    X, y = awkward(seed, 150)
    return encode(X[CATEGORICAL], "all"), as_lists(X[CATEGORICAL]), y.tolist()


@seeds
def test_chance_is_the_mean_over_shuffles(seed):
    table, columns, y = categories(seed)
    information = Information(table, y)
    assert_allclose(information.g_test().chance, [plain_chance.expected_mutual(own, y) for own in columns], rtol=0.01)
    for given in ([4], [5, 3, 0, 6]):  # a table that is laid out, and one that is hashed
        strata, test = [columns[j] for j in given], information.g_test([1, 3, 5], given)
        assert_allclose(test.bits, [plain.conditional(columns[j], y, *strata) for j in (1, 3, 5)], atol=1e-12)
        expected = [plain_chance.expected_conditional(columns[j], y, *strata) for j in (1, 3, 5)]
        assert_allclose(test.chance, expected, rtol=0.01, atol=1e-12)
    alone = g_test(columns[1], y, pd.DataFrame(strata).T)
    assert_allclose(alone, [field[0] for field in test], atol=1e-9)


@seeds
def test_the_selectors_measures_are_less_chance(seed):
    table, columns, y = categories(seed)
    information = AdjustedInformation(table, y)
    assert_allclose(information.relevance(), [plain_chance.beyond_chance(own, y) for own in columns], atol=3e-4)
    assert_allclose(information.mutual(5), [plain_chance.beyond_chance(own, columns[5]) for own in columns], atol=1e-4)
    jmi = fs.JMI(2, always_keep=[5]).fit(table, y)
    pair = list(zip(columns[5], columns[jmi.order_[1]], strict=True))
    assert jmi.scores_[jmi.order_[1]] == pytest.approx(plain_chance.beyond_chance(pair, y), abs=1e-4)
    cmim = fs.CMIM(2, always_keep=[4]).fit(table, y)
    second = columns[cmim.order_[1]]
    together, first, alone = (
        plain_chance.beyond_chance(own, y) for own in (list(zip(columns[4], second, strict=True)), columns[4], second)
    )
    assert cmim.scores_[cmim.order_[1]] == pytest.approx(min(together - first, alone), abs=3e-4)


def test_on_a_full_table_it_is_the_usual_g_test():
    counts = np.array([[300, 200, 250], [260, 240, 245]])
    x, y = (np.repeat(side.ravel(), counts.ravel()) for side in np.indices(counts.shape))
    usual = stats.chi2_contingency(counts, lambda_="log-likelihood")
    assert g_test(x, y).p_value == pytest.approx(usual.pvalue, rel=0.01)
    information = Information(x[:, None], y)
    assert information.marginal_tests["deviate"][0] == pytest.approx(stats.norm.isf(usual.pvalue), abs=0.02)


NULLS = {  # rows, the shares of a column's levels, and those of the classes
    "1,500 levels": (5000, np.ones(1500), [1, 1]),
    "50 levels and 26 classes": (2000, np.ones(50), np.ones(26)),
    "long tails": (1000, 1 / np.arange(1, 300), 1 / np.arange(1, 12) ** 2),
    "a rare class": (2000, np.ones(40), [99, 1]),
    "rare words and a rare class": (1000, [990, 7, 2, 1], [97, 3]),
    "nearly an identifier": (300, np.ones(3000), [2, 1, 1]),
    "24 rows": (24, np.ones(3), [1, 1]),
}


@pytest.mark.parametrize("null", NULLS)
@pytest.mark.parametrize("n_strata", [1, 6])
def test_the_g_test_holds_its_level(null, n_strata):
    rng, (n_rows, levels, classes), n_tests = np.random.default_rng(0), NULLS[null], 1000
    X = rng.choice(len(levels), (n_rows, n_tests), p=levels / np.sum(levels))
    y, strata = rng.choice(len(classes), n_rows, p=classes / np.sum(classes)), rng.integers(0, n_strata, n_rows)
    X, y = (X + strata[:, None]) % len(levels), (y + strata) % len(classes)  # both depend on the stratum
    information = Information(encode(np.column_stack([X, strata]), "all"), y, n_jobs=1)
    p_values = information.g_test(np.arange(n_tests), [n_tests] if n_strata > 1 else None).p_value
    for level in (0.05, 0.01, 0.001):
        assert (p_values <= level).sum() <= stats.binom.ppf(0.999, n_tests, level)
    assert (p_values <= 0.05).sum() >= 5  # and it is not so cautious as to be useless


def test_an_identifier_tells_nothing():
    y = np.arange(90) % 3
    assert g_test(np.arange(90), y) == pytest.approx((np.log2(3), np.log2(3), 1))
    assert fs.MRMR(categorical_features="all").fit(np.arange(90)[:, None], y).relevance_.tolist() == [0]


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.9, 0.1], [0.5, 0.3, 0.2]])
def test_the_chance_majority(shares):
    found = np.empty(41)
    expected_majorities(np.array(shares), np.empty((2, 16)), found)
    for n in (1, 2, 5, 15, 40):
        counts = np.array([own for own in itertools.product(range(n + 1), repeat=len(shares)) if sum(own) == n])
        exact = stats.multinomial.pmf(counts, n, shares) @ counts.max(axis=1) - n * shares[0]
        assert found[n] == pytest.approx(exact, abs=1e-9 if n < 16 else 0.1)  # rows; past 15 it is approximate


@seeds
def test_the_trend_of_a_column_is_kruskal_and_wallis_h(seed):
    X, y = awkward(seed, 150)
    X = X[["real", "rounded", "noise"]]
    expected = [stats.kruskal(*(own.dropna() for _, own in X[name].groupby(y))).statistic for name in X]
    assert_allclose(learn_cuts(X, y, "mdl").trends["statistic"], expected)


def test_a_clear_cut_replaces_the_nearest_edge_of_the_bins():
    x, y = np.arange(38.0)[:, None], np.arange(38) >= 27
    assert learn_cuts(x, y, "bins").values.tolist() == [26.5]
    assert learn_cuts(x, y, "bins", as_published=True).values.tolist() == learn_cuts(x, y, 2).values.tolist() == [18.5]
    assert learn_cuts(x, y, "bins").trends["margin"].tolist() == [1 / 37]


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("as_published", [False, True])
@pytest.mark.parametrize("rule", ["mdl", "bins", 3])
def test_cuts_learnt_beforehand_give_the_same_fit(name, as_published, rule):
    for X, y in (awkward(1), (numbers()[0] % 2, numbers()[1])):
        cuts = pickle.loads(pickle.dumps(learn_cuts(X, y, rule, as_published=as_published)))
        by_rule, by_cuts = (
            FILTERS[name](n_features_to_select="all", discretizer=own, as_published=as_published).fit(X, y)
            for own in (rule, cuts)
        )
        assert_array_equal(by_cuts.order_, by_rule.order_)
        assert_array_equal(by_cuts.scores_, by_rule.scores_)


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("categorical", ["from_dtype", "all"])
def test_ties_fall_alike_in_any_container_and_for_any_names_of_the_classes(name, categorical):
    rng, y = np.random.default_rng(0), np.arange(150) % 3
    X = (rng.random((150, 40)) < 0.03) * rng.integers(1, np.repeat([2, 30], 20), (150, 40))
    model = FILTERS[name](n_features_to_select="all", categorical_features=categorical)
    expected = model.fit(X, y).order_
    for form, labels in ((sparse.csr_array(X), y), (X / 2, y), (X, np.array(["c", "a", "b"])[y])):
        assert_array_equal(model.fit(form, labels).order_, expected)
