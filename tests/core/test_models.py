"""The models behind the names "trees" and "linear"."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import roc_auc_score
from tables import awkward

from featsift.learners.models import TargetScale, default_model

both = pytest.mark.parametrize("name", ["trees", "linear"])


@both
def test_text_missing_values_and_new_categories(name):
    X, y = awkward(1, 400)
    labels = pd.Categorical.from_codes(y, ["c", "a", "b"])
    model = default_model(name, numeric=False, n_rows=300).fit(X[:300], labels[:300])
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.score(X[300:], labels[300:]) > 0.6
    assert_allclose(model.predict_proba(X.assign(colour="new")), model.predict_proba(X.assign(colour=None)))


@both
def test_an_identifier_tells_nothing_and_a_town_does(name):
    rng = np.random.default_rng(0)
    town = rng.integers(0, 100, 2000)
    y = rng.normal(size=100)[town] + 0.3 * rng.normal(size=2000)
    X = pd.DataFrame({"town": town.astype(str), "id": np.arange(2000).astype(str)}).radd("v")
    assert default_model(name, numeric=True, n_rows=1500).fit(X[:1500], y[:1500]).score(X[1500:], y[1500:]) > 0.8


@both
def test_a_skewed_target_and_a_wrong_cell(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 4))
    y = np.exp(X.sum(axis=1) + 0.3 * rng.normal(size=1000))
    X[0, 0] = 9999
    model = default_model(name, numeric=True, n_rows=800).fit(X[:800], y[:800])
    assert model.scale_.name == "log" and model.score(X[800:], y[800:]) > 0.85
    assert np.median(model.predict(X) / y) == pytest.approx(1, abs=0.1)


def test_only_a_heavy_tail_changes_the_scale():
    values = np.random.default_rng(0).normal(size=500)
    assert TargetScale.of(values).name == TargetScale.of(values**2).name == "identity"
    signed = np.sinh(3 * values)
    scale = TargetScale.of(signed)
    assert scale.name == "asinh"
    assert_allclose(scale.inverse(scale.forward(signed)), signed, atol=1e-12)


@both
@pytest.mark.parametrize("numeric", [False, True])
def test_wide_sparse_input_and_weights(name, numeric, monkeypatch):
    monkeypatch.setattr("featsift.learners.models.SMALL", 0)
    X = sparse.random_array((900, 80), density=0.2, format="csr", rng=np.random.default_rng(0))
    first, second = (X[:, [0, 1]].toarray() > 0).T
    trusted = np.arange(900) % 3 == 0
    model = default_model(name, numeric=numeric, n_rows=900)
    model.fit(X, np.where(trusted, first, second) * 1, sample_weight=np.where(trusted, 1, 0.01))
    assert roc_auc_score(first, model.predict(X) if numeric else model.predict_proba(X)[:, 1]) > 0.9
