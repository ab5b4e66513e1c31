"""`Wrapper` and `RankCV` with default settings, on tables with a known answer and with other libraries' estimators."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from tables import awkward

import featsift as fs
from featsift.learners import refitting
from featsift.learners.encoded import Encoder
from featsift.learners.subsets import best_size
from featsift.table.encode import encode

SEARCHES = {
    "Wrapper": fs.Wrapper,
    "RankCV": lambda learner, **options: fs.RankCV(fs.InfoGain(), learner, **options),
}
searches = pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)
our_learners = pytest.mark.parametrize("learner", [fs.NaiveBayes(), fs.C45()], ids=["NB", "C45"])


def logistic(seed, n_rows, n_columns, n_true, share=0.5, weight=1.0):
    """Normal columns, a class with that share of positives, and the columns that it depends on."""
    rng = np.random.default_rng(seed)
    X, true = rng.normal(size=(n_rows, n_columns)), rng.choice(n_columns, n_true, replace=False)
    propensity = weight * X[:, true].sum(axis=1) + rng.logistic(size=n_rows)
    return X, (propensity > np.quantile(propensity, 1 - share)).astype(int), set(true.tolist())


def others_kept(selector, X, y, true):
    """How many columns of noise it keeps after the true ones; NaN unless those are kept, and first."""
    kept = selector.fit(X, y).order_[: selector.n_features_].tolist()
    return len(kept) - len(true) if set(kept[: len(true)]) == true else np.nan


@searches
@our_learners
@pytest.mark.parametrize("shape", [(5000, 20, 5, 0.01), (5000, 20, 5, 0.1), (1500, 30, 3, 0.96)], ids=str)
def test_a_rare_class_gives_the_true_columns(search, learner, shape):
    others = [others_kept(search(learner), *logistic(seed, *shape)) for seed in range(20)]
    assert np.isfinite(others).sum() >= 19
    assert np.nanmean(others) < 0.5


class OnlyPredicts(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.model_ = GaussianNB().fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


@searches
@pytest.mark.parametrize(
    "learner",
    [LogisticRegression(class_weight="balanced"), LinearSVC(), DecisionTreeClassifier(), OnlyPredicts()],
    ids=repr,
)
def test_a_rare_class_gives_the_true_columns_with_any_kind_of_learner(search, learner):
    assert others_kept(search(learner, cv=3), *logistic(0, 2000, 7, 3, 0.03)) <= 1


@pytest.mark.parametrize("learner", [LogisticRegression(class_weight={0: 1, 1: 9, 2: 3}), RidgeClassifier()], ids=repr)
def test_calibration_gives_another_learner_about_the_information_that_is_there(learner):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 1500)
    X = np.eye(3)[y] * 1.5 + rng.normal(size=(1500, 3))
    ours, theirs = (fs.RankCV(fs.InfoGain(), model, 3, cv=3).fit(X, y) for model in (fs.NaiveBayes(), learner))
    assert_allclose(theirs.cv_scores_, ours.cv_scores_, rtol=0.05)


def test_guessing_scores_nothing():
    X, y, _ = logistic(0, 200, 3, 2, 0.3)
    wrapper = fs.Wrapper(DummyClassifier(), "all").fit(X, y)
    assert_allclose(wrapper.scores_, 0, atol=1e-9)


@our_learners
@pytest.mark.parametrize(("n_rows", "n_levels"), [(2000, 500), (2000, None), (1200, 150)])
def test_a_zip_code_or_an_id_is_not_kept(learner, n_rows, n_levels):
    def holds(seed, search):
        X, y, true = logistic(seed, n_rows, 20, 5, weight=0.4)
        codes = np.random.default_rng(seed).integers(0, n_levels, n_rows) if n_levels else np.arange(n_rows)
        frame = pd.DataFrame(X).add_prefix("x").assign(zip=codes.astype(str))
        selector = search(learner, cv=5).fit(frame, y)
        return selector.order_[0] in true and not selector.get_support()[-1]

    for search in SEARCHES.values():
        assert sum(holds(seed, search) for seed in range(20)) >= 19


@searches
def test_a_column_of_many_categories_that_matters_is_kept(search):
    def holds(seed):
        rng = np.random.default_rng(seed)
        X, town = pd.DataFrame(rng.normal(size=(2000, 10))).add_prefix("x"), rng.integers(0, 150, 2000)
        y = 1.5 * rng.normal(size=150)[town] + X["x0"] + rng.logistic(size=2000) > 0
        return search(fs.NaiveBayes()).fit(X.assign(town=town.astype(str)), y).get_support()[[0, -1]].all()

    assert sum(map(holds, range(20))) >= 19


@searches
@pytest.mark.parametrize("n_classes", [2, 5])
def test_no_cv_is_stratified(search, n_classes):
    def holds(seed):
        y = np.arange(300) * n_classes // 300
        X = np.random.default_rng(seed).normal(size=(300, 10))
        X[:, 7] += y
        found, expected = (search(fs.NaiveBayes(), cv=cv).fit(X, y) for cv in (None, StratifiedKFold()))
        assert_array_equal(found.order_, expected.order_)
        assert found.n_features_ == expected.n_features_
        return found.order_[0] == 7

    assert all(map(holds, range(20)))


def test_no_cv_keeps_groups_whole():
    groups = np.arange(120) % 20
    y = np.random.default_rng(0).integers(0, 2, 20)[groups]
    wrapper = fs.Wrapper(fs.NaiveBayes(categorical_features="all"), cv=None)
    assert wrapper.fit(groups[:, None], y).scores_[0] > 0.4 > 0 >= wrapper.fit(groups[:, None], y, groups).scores_[0]


@searches
def test_the_units_of_a_score_change_nothing(search):
    X = np.random.default_rng(0).normal(size=(100, 6))
    y = X[:, 2:5].sum(axis=1) + np.random.default_rng(1).normal(size=100) / 3
    selector = search(Ridge(), cv=2, scoring="neg_mean_squared_error")
    kept = [selector.fit(X, y * unit).get_support(indices=True).tolist() for unit in (1, 0.01, 1e-9, 1e9)]
    assert {2, 3, 4} <= set(kept[0])
    assert kept == [kept[0]] * 4


@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_the_smallest_size_wins_a_tie_in_any_units(unit):
    assert best_size(unit * np.array([-3, -1 - 1e-15, -1, np.nan]), [9, 4, 7, 2]) == 4


def test_evidence_decides_among_columns_that_each_part_the_classes():
    y = np.arange(24) % 2
    X = np.random.default_rng(0).random((24, 8)) + y[:, None] * [2, 2, 2, 2, 2, 3.5, 2, 2]
    X = np.where(np.arange(24)[:, None] < 8, y[:, None] * (X.max(axis=0) - 1) + 1 - y[:, None], X)
    assert fs.Wrapper(fs.C45()).fit(X, y).order_[0] == 5
    assert fs.Wrapper(fs.C45()).fit(X[:, ::-1], y).order_[0] == 2
    assert fs.Wrapper(fs.C45(), as_published=True).fit(X, y).order_[0] == 0


def test_as_published_is_accuracy_on_plain_folds_and_reaches_the_ranker():
    X, y = awkward(0, 100)
    published = fs.RankCV(fs.InfoGain(), fs.C45(), cv=None, as_published=True).fit(X, y)
    spelt_out = fs.RankCV(fs.InfoGain(as_published=True), fs.C45(), cv=KFold(), scoring="accuracy").fit(X, y)
    assert published.ranker_.as_published
    assert not published.ranker.as_published
    assert_array_equal(published.cv_scores_, spelt_out.cv_scores_)
    assert published.n_features_ == 1 + np.argmax(published.cv_scores_)


def test_information_is_for_classes():
    with pytest.raises(ValueError, match="is for classes"):
        fs.Wrapper(Ridge(), scoring="information").fit(np.eye(9), np.arange(9) / 2)


@pytest.mark.filterwarnings("ignore:Liblinear failed")
@pytest.mark.parametrize("learner", [LinearSVC(loss="hinge", random_state=0), ExtraTreesClassifier(2)], ids=repr)
def test_processes_change_nothing(learner, monkeypatch):
    X, y, _ = logistic(0, 150, 5, 2)
    monkeypatch.setattr(refitting, "START_SECONDS", 0)
    one, two = (fs.Wrapper(learner, 3, cv=3, n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2))
    assert_array_equal(one.scores_, two.scores_)


@pytest.fixture
def from_csv():
    X, y = awkward(0, 150)
    X = X[["noise", "colour", "real", "town"]].assign(flag=y == 5, real=X["real"].mask(np.arange(150) % 9 == 0))
    return pd.read_csv(io.StringIO(X.to_csv(index=False))), np.array(["no", "yes"])[y]


@pytest.mark.parametrize("learner", [GaussianNB(), make_pipeline(StandardScaler(), RidgeClassifier())], ids=repr)
def test_other_learners_and_rankers_take_text_and_missing_values(learner, from_csv):
    X, y = from_csv
    X = X.drop(columns="flag") if isinstance(learner, GaussianNB) else X
    plain, encoded = (fs.Wrapper(model, 2, cv=2).fit(X, y) for model in (learner, fs.Encoded(learner)))
    assert_array_equal(plain.scores_, encoded.scores_)
    assert plain.get_feature_names_out().tolist() == ["colour", "real"]
    ranked = fs.RankCV(SelectKBest(k=1), learner, 2, cv=2).fit(X.iloc[:, :4], y)
    assert isinstance(ranked.ranker_, SelectKBest)
    assert "real" in ranked.get_feature_names_out()


def test_a_pipeline_that_encodes_for_itself_gets_the_frame(from_csv):
    text = (OneHotEncoder(handle_unknown="ignore"), make_column_selector("colour|town"))
    only_text = make_pipeline(make_column_transformer(text), RidgeClassifier())
    X, y = from_csv
    assert fs.Wrapper(only_text, 1, cv=2).fit(X[["town", "colour"]], y).order_.tolist() == [1]


def test_a_sparse_table_with_missing_values_stays_sparse():
    X, y, true = logistic(0, 200, 4, 1, weight=3)
    X[0] = np.nan
    assert set(fs.Wrapper(RidgeClassifier(), 1, cv=2).fit(sparse.csr_array(X), y).order_) == true
    encoded = Encoder().fit_transform(sparse.csr_array(X))
    assert_allclose(encoded.toarray(), np.where(np.isnan(X), np.nanmean(X, axis=0), X))


def test_the_encoder_keeps_the_most_frequent_categories_and_reads_marked_numbers_as_categories():
    codes = np.concatenate([np.arange(130), np.arange(20, 120)])
    table = encode(np.column_stack([codes, codes % 2]), "all")
    encoded = Encoder().fit_transform(table)
    assert_array_equal(encoded, np.column_stack([codes % 2, codes[:, None] == np.arange(20, 120)]))


def test_encoded_hands_on_sample_weights():
    X, y = pd.DataFrame({"colour": ["red", "red", None]}), [0, 1, 1]
    assert fs.Encoded(DummyClassifier()).fit(X, y, sample_weight=[9, 1, 1]).predict(X).tolist() == [0, 0, 0]
