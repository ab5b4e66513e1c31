"""FDRSelect: its statistics beside plain ones, its error rate on seeded draws, and awkward input."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special, stats
from sklearn.utils.estimator_checks import check_estimator
from tables import awkward, numbers

from featsift import FDRSelect
from featsift.kernels.sampling.gibbs import Posterior, new_chain, sample
from featsift.measures.inference.saddlepoint import Tail

both_tests = pytest.mark.parametrize("test", ["marginal", "conditional"])


def fit(test, X, y, options=None, **given):
    return FDRSelect(test=test, progress=False, **options or {}).fit(X, y, **given)


def test_the_sampler_draws_each_subset_as_often_as_its_posterior_says():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 5)) + rng.normal(size=(30, 1))
    y = 0.5 * X[:, 0] + 0.3 * X[:, 3] + rng.normal(size=30)
    columns, priors, entries = np.array([0, 0, 1, 2, 3]), np.log([0.7, 0.3, 1, 1, 1]), np.log([0.2, 0.4, 0.7, 1, 1])
    subsets, logs = list(itertools.product([False, True], repeat=5)), []
    for used in map(list, subsets):
        covariance, n_columns = np.eye(30) + X[:, used] @ X[:, used].T / 2, len(set(columns[used]))
        evidence = -np.linalg.slogdet(covariance)[1] / 2 - 15 * np.log(y @ np.linalg.solve(covariance, y))
        logs.append(evidence + priors[used].sum() + entries[:n_columns].sum() + (sum(used) - n_columns) * np.log(0.5))
    both = np.column_stack([X, y])
    posterior = Posterior(both.T @ both + np.diag([2.0] * 5 + [0]), 2.0, 30.0, columns, priors, entries, np.log(0.5))
    drawn = np.zeros((20_000, 5), bool)
    sample(posterior, new_chain(posterior, 5), np.array([1, 2]), rng.random((20_000, 10, 2)), drawn)
    assert_allclose(np.bincount(drawn @ [16, 8, 4, 2, 1], minlength=32) / 20_000, special.softmax(logs), atol=0.012)


def test_the_saddlepoint_deviance_is_that_of_a_direct_search():
    rng = np.random.default_rng(0)
    residuals, weights = stats.zscore(rng.random(300) < 0.05), stats.zscore(rng.random(300) < 0.1) / np.sqrt(300)
    tilts = np.linspace(0, 10, 200)
    values, counts = np.unique(residuals, return_counts=True)
    cumulants = np.log(np.exp(tilts[:, None, None] * weights[:, None] * values) @ counts / 300).sum(axis=1)
    expected = [2 * (tilts * score - cumulants).max() for score in (2, 6)]
    assert_allclose(Tail(residuals).deviance(np.array([weights, weights]), np.array([2, 6])), expected, rtol=0.01)


def test_a_small_sample_gets_the_linear_models_p_value_and_slope():
    rng = np.random.default_rng(0)
    y, batch = np.arange(24) % 2, np.arange(24) % 3
    X = rng.uniform(size=(24, 20)) + 0.2 * y[:, None] + batch[:, None]
    design = np.column_stack([y, np.eye(3)[batch]])
    coefficients, squares, *_ = np.linalg.lstsq(design, X)
    t = coefficients[0] / np.sqrt(squares / 20 * np.linalg.inv(design.T @ design)[0, 0])
    found = fit("marginal", X, y, covariates={"batch": batch.astype(str)})
    assert_allclose(found.p_values_, 2 * stats.t.sf(np.abs(t), 20), rtol=0.1)
    assert_allclose(found.slopes_, coefficients[0])
    assert_allclose(found.effects_, t / np.sqrt(t**2 + 20))
    assert_allclose(found.q_values_, stats.false_discovery_control(found.p_values_))


def test_pairs_get_the_paired_t_test():
    rng = np.random.default_rng(0)
    X, y = np.repeat(rng.uniform(0, 9, (12, 20)), 2, axis=0) + rng.normal(size=(24, 20)), np.arange(24) % 2
    expected = stats.ttest_rel(X[::2], X[1::2]).pvalue
    assert_allclose(fit("marginal", X, y, groups=np.arange(24) // 2).p_values_, expected, rtol=0.1)


def null_design(name, rng, n_columns):
    """Columns that have nothing to do with the target, beyond what `fit` is told."""
    X, y = rng.normal(size=(160, n_columns)), rng.normal(size=160)
    if name == "batch":
        batch = rng.integers(3, size=160)
        return X + 2 * rng.normal(size=(3, n_columns))[batch], y + batch > 1, {"covariates": batch.astype(str)}
    if name in ("repeats", "visits"):
        patient, spread = np.arange(160) // 4, 0.4 * (name == "visits")
        return X[patient] + spread * X[::-1], y[patient] + spread * y[::-1], {"groups": patient}
    if name == "categories":
        return rng.integers(30, size=(160, n_columns // 10)).astype(str), y > 0, {}
    return (X > 1.8, y > 1.5, {}) if name == "rare" else (X, np.exp(2 * y), {})


DESIGNS = ["skewed", "batch", "repeats", "visits", "categories", "rare"]


@pytest.mark.parametrize("name", DESIGNS)
def test_marginal_p_values_hold_their_level(name):
    X, y, given = null_design(name, np.random.default_rng(1), 5000)
    p_values = fit("marginal", X, y, **given).p_values_
    for level in (0.05, 0.01, 0.001):
        assert (p_values < level).sum() <= stats.binom.ppf(0.999, len(p_values), level)
    if given:
        assert fit("marginal", X, y).n_features_ > 100


@pytest.mark.parametrize("name", DESIGNS)
def test_the_conditional_test_seldom_picks_among_noise(name):
    rng = np.random.default_rng(2)
    designs = [null_design(name, rng, 40) for _ in range(15)]
    assert sum(fit("conditional", X, y, **given).n_features_ > 0 for X, y, given in designs) <= 2


@pytest.mark.parametrize("as_classes", [False, True])
def test_the_conditional_rate_and_power_on_correlated_columns(as_classes):
    rng, outcomes = np.random.default_rng(3), []
    for _ in range(20):
        X = rng.normal(size=(250, 60)) + np.repeat(rng.normal(size=(250, 12)), 5, axis=1)
        y = X[:, 0] - X[:, 5] + X[:, 10] ** 2 / 2 + 1.5 * np.sign(X[:, 15]) + rng.normal(size=250)
        picked = fit("conditional", X, y > 1 if as_classes else y).get_support()
        outcomes.append((1 - picked[:20:5].sum() / picked.sum(), picked[:20:5].mean()))
    rate, power = np.mean(outcomes, axis=0)
    assert rate <= 0.12
    assert power >= 0.9


@both_tests
def test_curves_missing_values_levels_and_outliers(test):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1500, 6)), columns=["u", "absent", "town", "outlier", "noise", "constant"])
    town, absent = rng.integers(150, size=1500), rng.random(1500) < 0.3
    y = X.u**2 + 2 * absent + rng.normal(size=150)[town] - X.outlier + rng.normal(size=1500)
    X = X.assign(absent=X.absent.mask(absent), town=town.astype(str), constant=1.0, id=np.arange(1500).astype(str))
    X.loc[0, "outlier"] = 9999
    for target in (y, np.exp(y), y > y.median()):
        found = fit(test, X, target, {"fdr": 0.01})
        assert found.get_feature_names_out().tolist() == ["u", "absent", "town", "outlier"]
        assert found.scores_[5] == 0
    if test == "marginal":
        assert found.directions_[:4].tolist() == ["U shape", "missing when up", "by level", "down"]


def test_copies_and_near_copies_are_one_of_these():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 4)), columns=list("abcd"))
    X = X.assign(a2=3 * X.a + 1, b2=X.b + rng.normal(size=200) / 500)
    found = fit("conditional", X, X.a + X.b + X.c + rng.normal(size=200))
    assert found.get_feature_names_out().tolist() == ["c"]
    assert sorted(map(sorted, found.one_of_)) == [["a", "a2"], ["b", "b2"]]
    assert found.summary().why["a2"].startswith("one of these")
    assert found.order_[-1] == 3


@both_tests
def test_containers_order_and_threads_change_nothing(test):
    X, y = numbers()
    X = np.column_stack([X, X[:, 3]])
    expected, rows = fit(test, X, y).q_values_, np.random.default_rng(0).permutation(len(y))
    for form in (X.astype(np.float32), sparse.csr_array(X), pd.DataFrame(X).astype("Int64"), X * 1e9, X * 1e-9):
        assert_allclose(fit(test, form, y).q_values_, expected, atol=1e-6)
    assert_allclose(fit(test, X[rows], np.array(list("cba"))[y[rows]]).q_values_, expected, atol=1e-6)
    X, y = awkward(1, 200)
    expected = fit(test, X, y, {"n_jobs": 1}).q_values_
    assert_allclose(fit(test, X.iloc[:, ::-1], y, {"n_jobs": 2}).q_values_[::-1], expected, atol=1e-9)


@both_tests
def test_mixed_covariates_and_a_column_that_they_determine(test):
    X, y = awkward(0, 200)
    found = fit(test, X, y, covariates=X[["colour", "rounded"]]).summary()
    assert found.kept["real"]
    assert not found.kept[["colour", "copy", "rounded"]].any()


@both_tests
def test_the_other_arguments(test):
    rng = np.random.default_rng(0)
    X = rng.integers(5, size=(100, 4))
    y = 3 * X[:, 1] + rng.integers(3, size=100)
    found = fit(test, X, y, {"fdr": 0.01, "always_keep": [3], "target_type": "numeric", "categorical_features": [1]})
    assert_array_equal(found.order_[: found.n_features_], [3, 1])
    assert fit(test, X, y, {"n_features_to_select": 3}).transform(X).shape == (100, 3)
    assert fit(test, np.ones((100, 2)), y).transform(np.ones((5, 2))).shape == (5, 0)


@pytest.mark.parametrize(
    ("options", "given", "message"),
    [
        ({"fdr": 10}, {}, "between 0 and 1"),
        ({"test": "joint"}, {}, "conditional"),
        ({}, {"covariates": np.ones(5)}, "covariates has 5"),
        ({}, {"covariates": "batch"}, "not names"),
        ({}, {"covariates": ["batch", "age"]}, "not names"),
        ({}, {"covariates": np.arange(2400).clip(200).astype(str)}, "2,200 categories"),
        ({}, {"groups": [1, 2]}, "one label for each"),
        ({}, {"groups": [None, *range(2399)]}, "1 of 2400 rows have no group"),
        ({}, {"groups": np.zeros(2400)}, "one group"),
    ],
)
def test_mistakes_are_named(options, given, message):
    with pytest.raises(ValueError, match=message):
        FDRSelect(**options).fit(np.arange(2400.0)[:, None], np.arange(2400) % 2, **given)


@both_tests
def test_check_estimator(test):
    check_estimator(FDRSelect(test=test), on_skip=None)


def test_a_few_rows_of_a_rare_class_do_not_make_a_sparse_column_matter():
    rng, false_picks = np.random.default_rng(4), 0
    for _ in range(12):
        X = rng.poisson(0.06, (600, 150))
        total = X[:, :5].sum(axis=1) + rng.normal(size=600) / 4
        false_picks += fit("conditional", X, total > np.quantile(total, 0.92)).get_support()[5:].sum()
    assert false_picks <= 3


def test_near_copies_do_not_share_out_the_shapes_of_one_effect():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 3)), columns=["minutes", "a", "b"])
    X["charge"] = (17 * X["minutes"]).round(2)
    y = X["minutes"] + X["minutes"] ** 2 + 2 * (X["minutes"] > 0.67) + rng.normal(size=2000)
    chosen = FDRSelect().fit(X, y)
    twins = {"minutes", "charge"}
    assert len(twins & set(chosen.get_feature_names_out())) + (twins in map(set, chosen.one_of_)) == 1


def test_near_copies_are_both_kept_where_their_difference_matters():
    rng = np.random.default_rng(0)
    X, difference = rng.normal(size=(1000, 4)), rng.normal(size=1000)
    X[:, 1] = X[:, 0] + 0.1 * difference
    y = X[:, 0] + difference + 0.5 * rng.normal(size=1000)
    assert FDRSelect().fit(X, y).get_support(indices=True).tolist() == [0, 1]


def test_no_slope_contradicts_its_direction():
    y = np.arange(200) % 2
    X = y[:, None] + np.random.default_rng(0).normal(size=(200, 2))
    X[0, 0] = 9999
    chosen = FDRSelect(test="marginal").fit(X, y)
    assert chosen.directions_.tolist() == ["up", "up"] and np.isnan(chosen.slopes_[0]) and chosen.slopes_[1] > 0


def test_a_batch_of_one_class_costs_no_power():
    y, batch = np.repeat([1, 0, 1], [14, 4, 20]), np.repeat(["a", "b"], [18, 20])
    X = np.random.default_rng(0).normal(size=(38, 1000)) + 3 * y[:, None] * (np.arange(1000) < 50)
    found = fit("marginal", X, y, covariates=batch)
    assert_allclose(found.p_values_, fit("marginal", X[:18], y[:18]).p_values_)
    assert found.get_support()[:50].sum() >= 40


@both_tests
def test_covariates_that_determine_the_target_are_named(test):
    X, y = numbers()
    with pytest.warns(UserWarning, match="covariates determine the target"):
        assert fit(test, X, y, covariates=y.astype(str)).n_features_ == 0


@pytest.mark.parametrize("shift", [5, 100])
def test_a_small_class_that_lies_far_off_is_no_tail(shift):
    y = np.arange(40) < 4
    X = np.random.default_rng(0).normal(size=(40, 10_000)) + shift * y[:, None] * (np.arange(10_000) < 20)
    assert fit("marginal", X, y).get_support()[:20].sum() >= 19  # one normal column in 100 has a tail by chance


@pytest.mark.parametrize("n_rare", [1, 2, 4, 6])
def test_outliers_that_fall_in_a_small_class_are_no_effect(n_rare):
    rng = np.random.default_rng(0)
    draws = (rng.normal(size=(40, 2000)) + 20 * (rng.random((40, 2000)) < 0.07) for _ in range(10))
    assert sum(fit("marginal", X, np.arange(40) < n_rare).n_features_ > 0 for X in draws) <= 2
