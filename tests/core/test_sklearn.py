"""The estimators among scikit-learn's own."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from tables import ESTIMATORS, awkward, numbers

import featsift as fs


@pytest.mark.parametrize("name", [name for name in ESTIMATORS if name != "MarkovBlanket-forward"])
def test_check_estimator(name):
    check_estimator(ESTIMATORS[name](**({"cv": 2} if name in ("AutoSelect", "RankCV") else {})), on_skip=None)


def test_a_pipeline_keeps_categories_through_a_search_and_a_pickle():
    X, y = awkward(0, 120)
    search = GridSearchCV(make_pipeline(fs.CFS(), fs.C45()), {"cfs__n_features_to_select": [2, 6]}, cv=3).fit(X, y)
    kept = X[search.best_estimator_[0].get_feature_names_out()]
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), fs.C45().fit(kept, y).predict(kept))


@pytest.mark.parametrize("learner", [fs.NaiveBayes(), fs.C45()])
def test_probabilities_follow_sorted_classes_whatever_the_declared_order(learner):
    x = np.arange(60.0)[:, None] % 20
    y = pd.Series(pd.Categorical(np.where(x[:, 0] < 10, "good", "bad"), ["good", "unused", "bad"]))
    assert learner.fit(x, y).classes_.tolist() == ["bad", "good"]
    assert cross_val_score(learner, x, y, cv=3, scoring="roc_auc").min() > 0.9


def test_rankcv_takes_components_and_other_libraries_rankers():
    X, y = numbers()
    projected = fs.RankCV(fs.PrincipalComponents(), fs.NaiveBayes()).set_output(transform="pandas").fit(X, y)
    expected = fs.PrincipalComponents().fit_transform(X)[:, : projected.n_features_]
    assert_array_equal(projected.transform(X), expected)
    assert projected.transform(X).columns[0] == "pc1"
    assert_array_equal(
        fs.RankCV(SelectKBest(k=1), fs.C45()).fit(X, y).order_, np.argsort(-SelectKBest(k=1).fit(X, y).scores_)
    )


def test_another_discretizer():
    X, y = numbers()
    bins = KBinsDiscretizer(3, encode="ordinal", strategy="uniform")
    expected = fs.InfoGain(categorical_features="all").fit(bins.fit_transform(X), y).scores_
    assert_array_equal(fs.InfoGain(discretizer=bins).fit(X, y).scores_, expected)


@pytest.mark.parametrize("name", ["InfoGain", "MRMR", "TransductiveMRMR", "JMI", "CMIM", "FCBF", "AutoSelect"])
def test_numeric_targets(name):
    X = np.random.default_rng(0).normal(size=(200, 5))
    assert ESTIMATORS[name]().fit(X, X[:, 3] + X[:, 0] / 9).order_[0] == 3
    whole = np.rint(50 * X[:, 3])
    assert ESTIMATORS[name]().fit(X, whole).order_[0] == 3
    assert ESTIMATORS[name](target_type="numeric").fit(X, whole).order_[0] == 3


def test_a_regressor_can_be_wrapped():
    X = np.random.default_rng(0).normal(size=(60, 4))
    assert fs.Wrapper(Ridge(), n_features_to_select=2).fit(X, 3 * X[:, 2] + X[:, 1]).order_.tolist() == [2, 1]


@pytest.fixture
def shifted():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 6)) + 50
    X[100:, 1] = X[100:, 0]
    return X[:100], (X[:100, 0] + X[:100, 1] > 100) * 2 - 1, X[100:]


def test_unlabelled_rows_change_the_redundancy_alone(shifted):
    X, y, extra = shifted
    plain = fs.MRMR("all").fit(X, y)
    for none in (None, extra[:0]):
        assert_array_equal(fs.TransductiveMRMR("all").fit(X, y, X_unlabeled=none).scores_, plain.scores_)
    transductive = fs.TransductiveMRMR("all").fit(X, y, X_unlabeled=extra)
    assert_array_equal(transductive.relevance_, plain.relevance_)
    assert transductive.redundancy_[:2].max() > plain.redundancy_[:2].max()
    # Had the bins moved, rows far out would count differently from rows that are only just in the top bin.
    far, near = (fs.TransductiveMRMR("all").fit(X, y, X_unlabeled=rows) for rows in (extra * 1e3, extra * 0 + X.max()))
    assert_array_equal(far.scores_, near.scores_)
    with pytest.raises(ValueError, match="X_unlabeled must have the same columns"):
        transductive.fit(X, y, X_unlabeled=extra[:, :5])


def test_categories_of_unlabelled_rows_alone_are_counted():
    X, y = pd.DataFrame({"a": ["x", "y"] * 2, "b": ["x", "y"] * 2}), [0, 1] * 2
    extra = pd.DataFrame({"a": ["p", "q"] * 2, "b": ["p", "q"] * 2})
    model = fs.TransductiveMRMR(2, as_published=True)
    assert model.fit(X, y, X_unlabeled=extra).redundancy_.tolist() == [0, pytest.approx(2)]


def test_unlabelled_rows_in_a_pipeline(shifted):
    X, y, extra = shifted
    scaler = StandardScaler().fit(X)

    def direct(rows, unlabelled):
        return fs.TransductiveMRMR("all").fit(scaler.fit_transform(X[rows]), y[rows], unlabelled(scaler)).scores_

    def pipeline(**options):
        return Pipeline(
            [("scale", StandardScaler()), ("select", fs.TransductiveMRMR("all")), ("learn", fs.C45())], **options
        )

    everything, (train, test) = np.arange(100), np.split(np.arange(100), [70])
    with sklearn.config_context(enable_metadata_routing=True):
        right = pipeline(transform_input=["X_unlabeled"])
        assert_array_equal(
            right.fit(X, y, X_unlabeled=extra)[1].scores_, direct(everything, lambda s: s.transform(extra))
        )
        assert_array_equal(pipeline().fit(X, y, X_unlabeled=extra)[1].scores_, direct(everything, lambda _: extra))
        for given, arriving in ((extra, extra[train]), (extra[:99], extra[:99])):  # as many rows as X are sliced
            run = cross_validate(right, X, y, cv=[(train, test)], params={"X_unlabeled": given}, return_estimator=True)
            assert_array_equal(
                run["estimator"][0][1].scores_, direct(train, lambda s, rows=arriving: s.transform(rows))
            )
