"""`compare` gives what the same estimators give in a scikit-learn pipeline, and sees nothing of the test labels."""

import inspect

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, SelectKBest, SelectorMixin, SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer

import featsift as fs
from featsift.datasets import Dataset, load

NB = fs.NaiveBayes()
REQUIRED = {"Wrapper": [NB], "RankCV": [fs.InfoGain(), NB]}
SELECTORS = [
    name for name in fs.__all__ if inspect.isclass(kind := getattr(fs, name)) and issubclass(kind, SelectorMixin)
]
SELECTORS.append("PrincipalComponents")
# Values other than the default, for every argument that any selector has.
VALUES = {
    "always_keep": [["noise"], [7]],
    "as_published": [True],
    "blanket_size": [1],
    "categorical_features": [["code"]],
    "cv": [3],
    "direction": ["forward"],
    "discretizer": ["mdl_published", 3, KBinsDiscretizer(3, strategy="uniform")],
    "estimator": [fs.C45()],
    "fdr": [0.5],
    "feature_groups": [[["noise", "weak"]]],
    "form": ["quotient"],
    "n_features_to_select": [3, 0.5],
    "n_jobs": [2],
    "n_neighbors": [2],
    "n_probes": [20],
    "n_repeats": [2],
    "progress": [False],
    "projection": ["unit_range"],
    "random_state": [5],
    "ranker": [fs.ReliefF(), fs.PrincipalComponents()],
    "scoring": ["balanced_accuracy"],
    "sizes": [[1, 3]],
    "target_type": ["classes"],
    "test": ["marginal"],
    "variance": [0.6],
}


def table(n_rows=120):
    """Numbers, text, a missing value, and a column of codes that tells the class only as categories."""
    random = np.random.default_rng(0)
    y = random.integers(2, size=n_rows)
    X = pd.DataFrame(
        random.normal(size=(n_rows, 4)) + np.outer(y, [1.2, 0.8, 0.4, 0]), columns=["a", "b", "weak", "noise"]
    )
    X["code"] = 2.0 * random.integers(8, size=n_rows) + np.where(random.random(n_rows) < 0.9, y, 1 - y)
    X["colour"] = np.where(random.random(n_rows) < 0.3 + 0.3 * y, "red", "blue")
    X["size"] = pd.Categorical(random.choice(["S", "M", "L", None], n_rows))
    X["more"] = random.normal(size=n_rows)
    return X, pd.Series(np.where(y, "yes", "no"))


def run(X, y, selector, learner=NB, **keys):
    keys = {"split": {"folds": 2, "repeats": 1}, "metrics": "accuracy", "workers": 1} | keys
    return fs.compare({"d": (X, y)}, selectors={"S": selector}, learners={"L": learner}, **keys)


def by_pipeline(results, X, y, selector, learner=NB):
    """Each fold's number of features and score."""
    outcomes = []
    for fold in results.folds["d"]:
        own = clone(selector)
        if own.get_params().get("random_state", 0) is None:
            own.set_params(random_state=results.study["seed"])
        extra = {"transductivemrmr__X_unlabeled": X.iloc[fold.test]} if isinstance(own, fs.TransductiveMRMR) else {}
        model = make_pipeline(own, clone(learner)).set_output(transform="pandas")
        model.fit(X.iloc[fold.train], y.iloc[fold.train], **extra)
        outcomes.append([len(model[0].get_feature_names_out()), model.score(X.iloc[fold.test], y.iloc[fold.test])])
    return outcomes


def outcomes(results):
    return results.scores[["n_features", "score"]].values.tolist()


def variants(name):
    selector = getattr(fs, name)(*REQUIRED.get(name, []))
    yield selector
    for argument in selector.get_params(deep=False):
        for value in VALUES[argument]:
            yield clone(selector).set_params(**{argument: value})


@pytest.mark.parametrize("name", SELECTORS)
def test_every_selector_with_each_argument_equals_its_pipeline(name):
    X, y = table()
    for selector in variants(name):
        results = run(X, y, {"class": selector, "sizes": "own"})
        assert outcomes(results) == by_pipeline(results, X, y, selector), selector


@pytest.mark.parametrize("name", sorted(set(SELECTORS) - {"AutoSelect", "FDRSelect", "RankCV", "TransductiveMRMR"}))
def test_a_cross_validated_size_equals_rankcv(name):
    X, y = table()
    for selector in variants(name):
        if selector.get_params().get("random_state", 0) is None:
            selector.set_params(random_state=3)
        results = run(X, y, {"class": selector, "sizes": "cv"}, cv=3, seed=3)
        search = fs.RankCV(selector, NB, cv=3, random_state=3, scoring="accuracy")
        assert outcomes(results) == by_pipeline(results, X, y, search), selector


@pytest.mark.parametrize("name", sorted(set(SELECTORS) - {"AutoSelect", "FDRSelect", "RankCV"}))
@pytest.mark.parametrize("as_published", [False, True])
def test_listed_sizes_equal_pipelines_of_those_sizes(name, as_published):
    data = load("labor")
    selector = getattr(fs, name)(*REQUIRED.get(name, []))
    results = run(data.X, data.y, selector, fs.C45(), sizes=[2, 9, 1000], as_published=as_published)
    assert results.scores["size"].tolist() == [2, 9, 2, 9] and results.as_published == as_published
    if "as_published" in selector.get_params():
        selector.set_params(as_published=as_published)
    for size, scores in results.scores.groupby("size"):
        expected = by_pipeline(results, data.X, data.y, selector.set_params(n_features_to_select=int(size)), fs.C45())
        assert scores[["n_features", "score"]].values.tolist() == expected


def test_a_selectors_own_categorical_features_and_always_keep_count():
    X, y = table(400)
    first = run(X, y, fs.InfoGain(categorical_features=["code"]), sizes=[1]).selections["feature"]
    assert first.tolist() == ["code"] != run(X, y, fs.InfoGain(), sizes=[1]).selections["feature"].tolist()
    # A constant column in front is set aside, and the numbers still count the columns as they were given.
    results = run(X.assign(one=1)[["one", *X]], y, fs.InfoGain(always_keep=[4, 8]), sizes="cv")
    always = results.selections.query("frequency == 1")["feature"]
    assert always.tolist()[:2] == ["noise", "more"] and results.scores["n_features"].min() > 2


class Spread(BaseEstimator):
    def __init__(self, k=1, threshold=0):
        self.k, self.threshold = k, threshold

    def fit(self, X, y):
        self.scores_ = X.std(axis=0)
        return self


@pytest.mark.parametrize(
    "selector",
    [
        RandomForestClassifier(5, max_features=2),
        {"class": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 5, "max_features": "sqrt"},
        {"class": Spread, "k": 3},
        Spread(threshold=0.5),
    ],
)
def test_an_argument_named_like_a_size_does_not_turn_selection_off(selector):
    assert run(*table(), selector, sizes=[1, 2]).scores["n_features"].tolist() == [1, 2, 1, 2]


def test_a_ranker_with_no_subset_of_its_own_needs_sizes():
    with pytest.raises(ValueError, match="keeps no subset by itself"):
        run(*table(), Spread(), sizes="own")


@pytest.mark.parametrize(
    "selector",
    [
        SelectKBest(k=4),
        RFE(RidgeClassifier(), n_features_to_select=4),
        SequentialFeatureSelector(RidgeClassifier(), n_features_to_select=1, cv=2),
        PCA(4),
    ],
)
def test_scikit_learns_selectors_keep_their_own_size(selector):
    data = load("glass2")
    results = run(data.X, data.y, selector, RidgeClassifier(), sizes=[1, 2])
    assert outcomes(results) == by_pipeline(results, data.X, data.y, selector, RidgeClassifier())


def test_other_peoples_learners_get_missing_values_filled_and_categories_encoded():
    X, y = table()
    results = run(X, y, fs.CFS(5), {"class": LogisticRegression, "scale": True})
    assert outcomes(results) == by_pipeline(results, X, y, fs.CFS(5), fs.Encoded(LogisticRegression(), scale=True))


@pytest.mark.parametrize("selector", ["InfoGain", "ReliefF", "PrincipalComponents", "Wrapper", "MRMR", "AutoSelect"])
def test_test_labels_change_no_ranking_or_size(selector):
    X, y = table()
    flipped = y.where(y.index < 80, y.map({"yes": "no", "no": "yes"}))
    sets = {"true": Dataset(X, y.astype("category"), 80), "flipped": Dataset(X, flipped.astype("category"), 80)}
    results = fs.compare(sets, selectors={"S": selector}, learners={"NB": NB}, sizes="cv", cv=3, metrics="accuracy")
    assert results.scores["n_features"].nunique() == 1
    assert results.scores["score"].sum() == pytest.approx(1)  # the same predictions, against opposite labels
    assert results.rankings.groupby("rank")["feature"].nunique().le(1).all()


def test_a_transductive_selector_gets_the_hidden_test_and_unlabelled_rows():
    seen = {}

    class Spy(BaseEstimator):
        def fit(self, X, y, X_unlabeled=None, groups=None):
            seen.update(rows=X[:, 0], unlabeled=X_unlabeled[:, 0], groups=groups)
            self.scores_ = np.ones(1)
            return self

    X, y = pd.DataFrame({"x": np.arange(45.0)}), pd.Series(pd.Categorical(np.arange(40) % 2))
    data = Dataset(X[:40], y, groups=np.arange(40) // 2, X_unlabeled=X[40:])
    keys = {"labelled_shares": 0.5, "split": {"test_share": 0.25}, "set_aside": False, "workers": 1}
    (fold,) = fs.compare({"d": data}, selectors={"S": Spy()}, learners={"NB": NB}, **keys).folds["d"]
    assert seen["rows"].tolist() == fold.train.tolist() and len(fold.train) == 15
    assert seen["groups"].tolist() == (fold.train // 2).tolist()
    assert sorted(seen["unlabeled"]) == sorted(set(range(45)) - set(fold.train))


@pytest.mark.parametrize("selector", ["InfoGain", SelectKBest()])
@pytest.mark.parametrize("sizes", ["cv", [1, 2, 3]])
def test_a_data_sets_columns_to_always_keep_are_in_every_subset(selector, sizes):
    kept = ["water-project-cost-sharing", "immigration"]
    results = fs.compare({"vote": {"always_keep": kept}}, selectors={"S": selector}, learners={"NB": NB}, sizes=sizes)
    assert results.rankings["feature"].tolist()[:2] == kept and results.scores["n_features"].min() >= 2


def test_regression_chooses_a_size_by_correlation():
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 6))
    y = X[:, 1] - X[:, 4] + random.normal(0, 0.1, 300)
    results = run(X, y, fs.MRMR(), Ridge(), sizes="cv", cv=3, metrics=["correlation", "r2"])
    assert {"x1", "x4"} <= set(results.rankings["feature"]) and results.scores["score"].min() > 0.95


def test_a_selector_that_keeps_nothing_scores_as_a_guess():
    data = load("vote")
    scores = run(data.X, data.y, SelectKBest(k=0)).scores
    assert (scores["n_features"] == 0).all() and scores["score"].mean() == pytest.approx(267 / 435, abs=1e-3)


def test_a_learner_can_try_fewer_sizes():
    data = load("labor")
    results = run(data.X, data.y, fs.InfoGain(), {"class": "C45", "cv_sizes": [2, 5, 99]}, sizes="cv")
    search = fs.RankCV(fs.InfoGain(), fs.C45(), sizes=[2, 5], scoring="accuracy")
    assert results.curves["n_features"].tolist() == [2, 5, 16]
    assert outcomes(results) == by_pipeline(results, data.X, data.y, search, fs.C45())


def test_containers_and_the_type_of_a_seed_change_nothing():
    X, y = table()
    numbers = X.select_dtypes("number").clip(lower=0)
    expected = outcomes(run(numbers, y, "MRMR", sizes=[1, 3], seed=1))
    for same in numbers.to_numpy(), sparse.csr_array(numbers.to_numpy()):
        assert outcomes(run(same, list(y), "MRMR", sizes=np.array([1, 3]), seed=np.int64(1))) == expected
    assert outcomes(run(X, y, fs.Wrapper(NB, random_state=np.int64(0)))) == outcomes(run(X, y, fs.Wrapper(NB)))


def test_rows_with_no_label_are_dropped_and_counted():
    X, y = table()
    with pytest.warns(UserWarning, match="20 rows have no label"):
        assert run(X, y.where(y.index >= 20), None).study["datasets"]["d"]["rows"] == 100


def test_an_estimators_warning_comes_once():
    with pytest.warns(UserWarning, match="ConvergenceWarning") as caught:
        run(*table(), "InfoGain", LogisticRegression(max_iter=1), sizes=[2, 4, 6])
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"datasets": ["votes"]}, "'vote'"),
        ({"datasets": table()}, "give each a label"),
        ({"datasets": {"d": table()[0]}}, r"a pair \(X, y\)"),
        ({"datasets": {"d": (table()[0], [0, 1])}}, "120 rows"),
        ({"size": [1]}, "'sizes'"),
        ({"selectors": {"S": 3}}, "selectors.S: int has no get_params"),
        ({"selectors": {"S": fs.InfoGain(always_keep=["nope"])}}, "selectors.S: always_keep has 'nope'"),
        ({"export": True}, "key for the pipeline"),
    ],
)
def test_a_mistake_is_named(arguments, words):
    with pytest.raises(ValueError, match=words):
        fs.compare(**{"datasets": ["vote"]} | arguments)


def test_a_list_of_methods_is_labelled_by_their_classes():
    results = fs.compare(["labor"], selectors=[fs.InfoGain(), "CFS"], learners=[fs.NaiveBayes], sizes=2, workers=1)
    assert results.means().loc["NaiveBayes"].columns.tolist() == ["InfoGain", "CFS"]
