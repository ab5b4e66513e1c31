"""A cell is a scikit-learn pipeline fitted on the training rows, and sees nothing of the test labels."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline

import featsift as fs
from featsift.datasets import load
from featsift.evaluation import protocol
from featsift.evaluation.folds import cross_validation, withhold_labels
from featsift.evaluation.foreign import Encoded, Encoder
from featsift.evaluation.protocol import Problem, Scheme
from featsift.table.encode import encode
from featsift.table.target import Target

RANKERS = {
    "IG": lambda learner: fs.InfoGain(),
    "RLF": lambda learner: fs.ReliefF(n_probes=30, random_state=0),
    "CNS": lambda learner: fs.Consistency(),
    "PC": lambda learner: fs.PrincipalComponents(),
    "PC-old": lambda learner: fs.PrincipalComponents(projection="unit_range"),
    "CFS": lambda learner: fs.CFS(),
    "WRP": lambda learner: fs.Wrapper(learner),
    "mRMR": lambda learner: fs.MRMR(),
    "blanket": lambda learner: fs.MarkovBlanket(),
}
each_ranker = pytest.mark.parametrize("ranker", RANKERS.values(), ids=RANKERS)
each_learner = pytest.mark.parametrize("learner", [fs.NaiveBayes(), fs.C45()], ids=["NB", "C4.5"])


def problem_of(X, y, **more):
    return Problem(encode(X), Target.from_data(y), np.asarray(y), **more)


def setting(name="labor"):
    """labor mixes numbers and categories, and a third of it is gaps."""
    data = load(name)
    return data.X, data.y, list(cross_validation(data.y, None, 3, 1, seed=0))


def run_cell(problem, fold, scheme):
    """The three steps, as the stages chain them."""
    rule = protocol.rule_of(scheme.selector)
    cut = rule and protocol.cut(problem, fold, rule)
    ranks = scheme.selector is not None and not protocol.projects(scheme.selector)
    ranking = protocol.rank(problem, fold, scheme.selector, scheme.sizes, cut) if ranks else None
    return cut, ranking, protocol.score(problem, fold, scheme, ranking)


def fitted(X, y, fold, *steps):
    model = make_pipeline(*map(clone, steps)).set_output(transform="pandas").fit(X.iloc[fold.train], y.iloc[fold.train])
    return model, model.score(X.iloc[fold.test], y.iloc[fold.test])


@each_ranker
@each_learner
@pytest.mark.parametrize("name", ["labor", "glass2"])
def test_a_cell_equals_a_pipeline(name, ranker, learner):
    X, y, folds = setting(name)
    for fold in folds[:2]:
        *_, outcome = run_cell(problem_of(X, y), fold, Scheme(ranker(learner), learner, cv=5, seed=3))
        model, accuracy = fitted(X, y, fold, fs.RankCV(ranker(learner), learner, cv=5, random_state=3), learner)
        (cell,) = outcome.cells
        assert (cell.n_features, cell.scores) == (model[0].n_features_, [accuracy])
        assert cell.tree_size == getattr(model[1], "n_nodes_", None)
        assert outcome.curve[cell.n_features] == pytest.approx(accuracy)


@each_ranker
def test_listed_sizes_equal_pipelines_of_those_sizes(ranker):
    X, y, (fold, *_) = setting()
    learner = fs.NaiveBayes()
    *_, outcome = run_cell(problem_of(X, y), fold, Scheme(ranker(learner), learner, [2, 5, 9, 1000]))
    assert [cell.size for cell in outcome.cells] == [2, 5, 9]
    for cell in outcome.cells:
        selector = ranker(learner).set_params(n_features_to_select=cell.size)
        assert cell.scores == [fitted(X, y, fold, selector, learner)[1]]


@each_ranker
@each_learner
def test_test_labels_change_no_cut_ranking_or_size(ranker, learner):
    X, y, (fold, *_) = setting("glass2")
    flipped = y.copy()
    flipped.iloc[fold.test] = y.cat.categories[1 - y.cat.codes.iloc[fold.test]]
    scheme = Scheme(ranker(learner), learner, cv=5)
    (cut, ranking, outcome), (cut2, ranking2, outcome2) = (
        run_cell(problem_of(X, t), fold, scheme) for t in (y, flipped)
    )
    np.testing.assert_equal(cut and cut.cuts, cut2 and cut2.cuts)
    np.testing.assert_equal(ranking and ranking.order, ranking2 and ranking2.order)
    (cell,), (cell2,) = outcome.cells, outcome2.cells
    assert (cell.n_features, cell.tree_size) == (cell2.n_features, cell2.tree_size)
    assert cell.scores[0] + cell2.scores[0] == pytest.approx(1)  # the same predictions, against opposite labels


def test_a_transductive_selector_gets_the_hidden_test_and_unlabelled_rows():
    seen = {}

    class Spy(BaseEstimator):
        def fit(self, X, y, X_unlabeled=None, groups=None):
            seen.update(rows=X[:, 0], y=y, unlabeled=X_unlabeled[:, 0], groups=groups)
            self.scores_ = np.ones(1)
            return self

    y = pd.Series(pd.Categorical(np.arange(40) % 2))
    problem = problem_of(pd.DataFrame({"row": np.arange(45.0)}), y, groups=np.arange(40) // 2)
    fold = next(withhold_labels(cross_validation(y, None, 4, 1, 0), y, [0.5], 0))
    protocol.rank(problem, fold, Spy(), [1])
    assert seen["rows"].tolist() == fold.train.tolist() and len(seen["y"]) == 15
    assert seen["groups"].tolist() == (fold.train // 2).tolist()
    assert sorted(seen["unlabeled"]) == sorted(set(range(45)) - set(fold.train))


def test_transductive_mrmr_in_a_cell_equals_a_direct_fit():
    X, y, (fold, *_) = setting("ionosphere")
    _, ranking, _ = run_cell(problem_of(X, y), fold, Scheme(fs.TransductiveMRMR(), fs.NaiveBayes(), [15]))
    train = X.iloc[fold.train], y.iloc[fold.train]
    direct = fs.TransductiveMRMR(n_features_to_select=15).fit(*train, X_unlabeled=X.iloc[fold.test])
    assert ranking.order.tolist() == direct.order_[:15].tolist()
    assert ranking.order.tolist() != fs.MRMR(n_features_to_select=15).fit(*train).order_[:15].tolist()


@pytest.mark.parametrize("selector", [SelectKBest(k=4), RFE(RidgeClassifier(), n_features_to_select=4), PCA(4)])
def test_scikit_learns_selectors_equal_their_pipelines(selector):
    X, y, (fold, *_) = setting("glass2")
    learner = RidgeClassifier()
    *_, outcome = run_cell(problem_of(X, y), fold, Scheme(selector, Encoded(learner), "own"))
    assert [(cell.n_features, cell.scores) for cell in outcome.cells] == [
        (4, [fitted(X, y, fold, selector, learner)[1]])
    ]


def test_other_peoples_estimators_get_gaps_filled_and_categories_encoded():
    X, y, (fold, *_) = setting()
    learner = Encoded(LogisticRegression(), scale=True)
    _, ranking, outcome = run_cell(problem_of(X, y), fold, Scheme(SelectKBest(), learner, [3]))
    train = X.iloc[fold.train], y.iloc[fold.train]
    scores = SelectKBest().fit(Encoder(one_hot=False).fit_transform(train[0]), train[1]).scores_
    assert ranking.order[0] == np.nanargmax(scores)
    kept = X.iloc[:, np.sort(ranking.order[:3])]
    assert outcome.cells[0].scores == [fitted(kept, y, fold, learner)[1]]


@pytest.mark.parametrize("selector", [fs.InfoGain(), SelectKBest()])
@pytest.mark.parametrize("sizes", ["cv", [1, 2, 3]])
def test_columns_to_always_keep_are_in_every_subset(selector, sizes):
    X, y, (fold, *_) = setting("vote")
    problem = replace(problem_of(X, y), always_keep=(1, 9))
    *_, outcome = run_cell(problem, fold, Scheme(selector, fs.NaiveBayes(), sizes, cv=3))
    assert set(outcome.order[:2]) == {1, 9} and min(cell.n_features for cell in outcome.cells) >= 2


def test_regression_chooses_a_size_by_correlation():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(150, 6)))
    y = X[1] - X[4] + random.normal(0, 0.1, 150)
    fold = next(cross_validation(y, None, 3, 1, 0))
    *_, outcome = run_cell(problem_of(X, y), fold, Scheme(fs.MRMR(), Encoded(Ridge()), "cv", ["correlation", "r2"], 3))
    assert {1, 4} <= set(outcome.order) and min(outcome.cells[0].scores) > 0.95


def test_a_selector_that_keeps_nothing_scores_as_a_guess():
    X, y, (fold, *_) = setting("vote")
    *_, outcome = run_cell(problem_of(X, y), fold, Scheme(SelectKBest(k=0), fs.C45(), "own"))
    assert outcome.cells[0][1:3] == (0, [y.iloc[fold.test].value_counts(normalize=True).max()])


def test_a_learner_can_try_fewer_sizes():
    X, y, (fold, *_) = setting()
    *_, outcome = run_cell(problem_of(X, y), fold, Scheme(fs.InfoGain(), fs.C45(), cv_sizes=[2, 5, 99]))
    every = fitted(X, y, fold, fs.RankCV(fs.InfoGain(), fs.C45()), fs.C45())[0][0].cv_scores_
    assert list(outcome.curve) == [2, 5, 16]
    assert outcome.cells[0].n_features == max(outcome.curve, key=lambda size: every[size - 1])
