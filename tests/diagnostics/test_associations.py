"""The evidence behind the verdicts, against least squares and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from featsift.diagnostics import nested
from featsift.diagnostics.associations import ALIKE, ColumnEvidence
from featsift.table.encode import encode
from featsift.table.target import Target


def evidence(X, y, groups=None):
    return ColumnEvidence(encode(X), Target.from_data(y), pd.DataFrame(index=X.index), groups, 1)


def design(frame):
    missing = frame.select_dtypes("number").isna().add_suffix(" missing")
    return pd.get_dummies(frame, drop_first=True).fillna(0).join(missing.loc[:, missing.any()]).assign(one=1) * 1.0


def f_test(X, y, given, column):
    small, large = design(X[given]), design(X[[*given, column]])
    before, after = (np.linalg.lstsq(part, y * 1.0)[1][0] for part in (small, large))
    added, left = large.shape[1] - small.shape[1], len(y) - large.shape[1]
    return stats.f.sf((before - after) / added / (after / left), added, left)


def likelihood_ratio_test(X, y, given, column):
    small, large = design(X[given]), design(X[[*given, column]])
    model = LogisticRegression(C=np.inf, tol=1e-9, max_iter=5000)
    before, after = (log_loss(y, model.fit(part, y).predict_proba(part), normalize=False) for part in (small, large))
    return stats.chi2.sf(2 * (before - after), (large.shape[1] - small.shape[1]) * (len(set(y)) - 1))


def mixed():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(150, 4)), columns=list("abcd"))
    X = X.assign(d=X["d"].mask(random.random(150) < 0.2), town=random.choice(list("pqr"), 150))
    X = X.assign(kind=random.choice(list("stuv"), 150))
    return X, X["a"] + 0.2 * X["c"] + (X["town"] == "p") + random.normal(size=150)


def nested_tests(X, y):
    return nested.NestedTests(encode(X[["a", "town"]]), encode(X[["b", "c", "d", "kind"]]), Target.from_data(y))


def test_the_f_test_is_that_of_least_squares():
    X, y = mixed()
    expected = [f_test(X, y, ["a", "town"], j) for j in ("b", "c", "d", "kind")]
    assert nested_tests(X, y).f_tests() == pytest.approx(expected)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_likelihood_ratio_test_is_that_of_logistic_regression(n_classes, monkeypatch):
    X, y = mixed()
    y = pd.qcut(y, n_classes, labels=list("xyz")[:n_classes]).astype(str)
    expected = [likelihood_ratio_test(X, y, ["a", "town"], j) for j in ("b", "c", "d", "kind")]
    assert nested_tests(X, y).likelihood_ratio_tests(np.arange(4)) == pytest.approx(expected, rel=0.01)
    monkeypatch.setattr(nested, "MOST_PRODUCTS", 0)
    assert np.isnan(nested_tests(X, y).likelihood_ratio_tests(np.arange(4))).all()


def test_no_covered_column_adds_by_a_plain_test():
    random = np.random.default_rng(0)
    cause = random.normal(size=60)
    X = pd.DataFrame(cause[:, None] + 0.7 * random.normal(size=(60, 120))).add_prefix("x")
    y = cause + 0.4 * random.normal(size=60) > 0
    covered = X.columns[evidence(X, y).beyond(np.arange(2)) > 0.05]
    assert len(covered) > 20
    assert min(test(X, y, ["x0", "x1"], j) for j in covered for test in (f_test, likelihood_ratio_test)) > 0.05


def test_two_duplicates_do_not_hide_a_rare_category():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"pool": ["small"] * 3 + ["large"] * 3 + ["none"] * 494, "other": random.normal(size=500)})
    y, groups = 3.0 * (X["pool"] != "none") + random.normal(size=500), np.minimum(np.arange(500), 498)
    assert evidence(X, y, groups).informative.tolist() == [True, False]


@pytest.mark.parametrize("absent", [np.nan, "no garage"])
def test_being_absent_together_is_no_likeness(absent):
    random = np.random.default_rng(0)
    has = random.random(600) < 0.6
    X = pd.DataFrame(random.normal(size=(600, 2)) if absent is np.nan else random.choice(list("abc"), (600, 2)))
    X = X.set_axis(["finish", "quality"], axis=1).assign(copy=X[0])
    X.loc[~has] = absent
    X["flag"] = X["same flag"] = pd.Series("yes", X.index).where(has)
    likeness = evidence(X, has + random.normal(size=600)).likeness(np.array([0, 3]))
    assert likeness[0, 1] < ALIKE / 2 and likeness[[0, 1], [2, 4]] == pytest.approx(1)
