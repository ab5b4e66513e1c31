"""AutoSelect on tables with a known answer."""

import numpy as np
import pytest
from tables import ESTIMATORS, SELECTORS

import featsift as fs
from featsift.datasets import make_planted

every_estimator = pytest.mark.parametrize("name", ESTIMATORS)
every_selector = pytest.mark.parametrize("name", SELECTORS)
WITH_FOLDS = ["Wrapper-NB", "Wrapper-C45", "RankCV", "AutoSelect"]
NUMERIC_TARGETS = ["InfoGain", "MRMR", "TransductiveMRMR", "JMI", "CMIM", "FCBF", "AutoSelect"]


def test_autoselect_finds_parity():
    X = np.random.default_rng(0).random((500, 20)) < 0.5
    model = fs.AutoSelect(fs.C45()).fit(X, X[:, 7] ^ X[:, 9])
    assert sorted(model.order_[:2]) == [7, 9]
    assert model.n_features_ in (2, 3)  # the curve is smoothed, so its first high point may lose to the next


def test_autoselect_finds_planted_features_and_is_not_fooled_by_wide_noise():
    data = make_planted(n_informative=4, n_copies=0, n_noise=100)
    kept = fs.AutoSelect().fit(data.X, data.y).get_feature_names_out()
    assert set(data.truth.index[data.truth["role"] == "informative"]) <= set(kept)
    assert len(kept) < 40
    noise, y = np.random.default_rng(0).normal(size=(60, 3000)), np.arange(60) % 2
    assert (
        fs.AutoSelect().fit(noise, y).cv_scores_.mean()
        < 0.65
        < fs.RankCV(fs.InfoGain(50, as_published=True), fs.NaiveBayes(), as_published=True)
        .fit(noise, y)
        .cv_scores_.max()
    )


def test_autoselect_reads_numbered_categories_as_categories_for_a_numeric_target():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 3, (150, 4))
    y = (codes[:, 2] == 1) + 0.1 * rng.normal(size=150)
    numbered = fs.AutoSelect(categorical_features="all", scoring="r2").fit(codes, y)
    named = fs.AutoSelect(scoring="r2").fit(np.array(list("abc"), object)[codes], y)
    assert numbered.cv_scores_[0] > 0.9
    assert np.allclose(numbered.cv_scores_, named.cv_scores_)
