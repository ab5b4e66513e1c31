"""The learners against their plain twins, and incremental scores against refitting."""

import numpy as np
import pandas as pd
import plain_learners
import plain_measures as plain
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from tables import as_lists, assert_ranks_as, awkward, vocabularies

import featsift as fs
from featsift.kernels.work import Work
from featsift.learners import subsets
from featsift.learners.folds import make_folds
from featsift.table import ranking
from featsift.table.encode import encode

seeds = pytest.mark.parametrize("seed", range(6))


@pytest.mark.parametrize("seed", range(16))
def test_learners(seed):
    X, y = awkward(seed, 160, missing=seed % 4 > 0)
    X = X.drop(columns="town") if seed % 2 else X
    train, rows, labels = X[:120], [list(row) for row in zip(*as_lists(X), strict=True)], y[:120].tolist()
    values = vocabularies(train)
    expected = plain_learners.naive_bayes(rows[:120], labels, values, rows[120:])
    assert_allclose(fs.NaiveBayes().fit(train, labels).predict_proba(X[120:]), expected, atol=1e-9)
    slow, fast = plain_learners.PlainC45(rows[:120], labels, values), fs.C45().fit(train, labels)
    assert (fast.n_nodes_, fast.n_leaves_) == (slow.root.size(), len(slow.root.leaves()))
    assert_allclose(fast.predict_proba(X), [slow.probabilities(row) for row in rows], atol=1e-9)


@pytest.mark.parametrize(("seed", "min_leaf", "alpha"), [(0, 1, 0.01), (0, 5, 0.5), (2, 12, 3)])
def test_min_leaf_and_alpha(seed, min_leaf, alpha):
    X, y = awkward(seed, 120)
    rows, values = [list(row) for row in zip(*as_lists(X), strict=True)], vocabularies(X)
    slow, fast = plain_learners.PlainC45(rows, y.tolist(), values, min_leaf), fs.C45(min_leaf=min_leaf).fit(X, y)
    assert fast.n_nodes_ == slow.root.size() != fs.C45().fit(X, y).n_nodes_
    assert_allclose(fast.predict_proba(X), [slow.probabilities(row) for row in rows], atol=1e-9)
    expected = plain_learners.naive_bayes(rows, y.tolist(), values, rows[:20], alpha)
    assert_allclose(fs.NaiveBayes(alpha=alpha).fit(X, y).predict_proba(X[:20]), expected, atol=1e-9)


@pytest.mark.parametrize("learner", [fs.NaiveBayes(alpha=0), fs.NaiveBayes(alpha="1"), fs.C45(min_leaf=0)], ids=repr)
def test_a_setting_out_of_range_is_refused(learner):
    for model in (learner, fs.Wrapper(learner)):
        with pytest.raises(ValueError, match=r"alpha|min_leaf"):
            model.fit(*awkward(0))


def test_a_numpy_seed_gives_the_folds_of_a_plain_one():
    y = np.arange(30) % 3
    for groups in (None, np.arange(30) // 2):
        np.testing.assert_equal(make_folds(3, y, groups, np.int64(0)), make_folds(3, y, groups, 0))
    assert make_folds(3, y)[0][1].tolist() == [3, 5, 9, 11, 15, 19, 21, 22, 28, 29]  # as in earlier results


def test_many_groups_are_dealt_whole_and_stratified():
    groups = np.random.default_rng(0).integers(0, 2000, 5000)
    y = groups % 20 == 0
    folds = make_folds(5, y, groups.astype(str))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(5000))
    for train, test in folds:
        assert not set(groups[train]) & set(groups[test])
        assert abs(len(test) - 1000) < 20
        assert abs(y[test].sum() - y.sum() / 5) < 8


def refitted_information(learner, X, y, folds, columns):
    part, shares, bits = X.iloc[:, sorted(columns)], pd.Series(y).value_counts(normalize=True), []
    smoothing = min(0.25, 1 - shares.max())
    for train, test in folds:
        model = clone(learner).fit(part.iloc[train], y[train])
        for line, label in zip(model.predict_proba(part.iloc[test]), y[test], strict=True):
            probability = dict(zip(model.classes_, line, strict=True)).get(label, 0)
            bits.append(np.log2((1 - smoothing) * probability / shares[label] + smoothing))
    return np.mean(bits)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("learner", [fs.NaiveBayes(alpha=0.3), fs.C45(min_leaf=3)], ids=["NB", "C45"])
def test_incremental_information_equals_refitting(seed, learner, monkeypatch):
    monkeypatch.setattr(subsets, "BUDGET_BYTES", 0 if seed == 2 else subsets.BUDGET_BYTES)
    X, y = awkward(seed, 90, missing=seed > 0)
    X["far"] = 50.0 * (y == 1) * (np.arange(90) > 2) + X["noise"]  # with rows where a likelihood is at its floor
    y[0] = 9  # a class that one training fold lacks
    folds = make_folds(3, y)
    with monkeypatch.context() as patch:
        patch.delattr(type(learner), "fit")
        wrapper = fs.Wrapper(learner, "all", cv=folds).fit(X, y)
    order = wrapper.order_
    expected = [refitted_information(learner, X, y, folds, order[: k + 1]) for k in range(len(order))]
    assert_allclose(wrapper.scores_[order], expected, atol=1e-9)
    assert_allclose(subsets.prefix_scores(learner, X, y, order, folds, scoring="information"), expected, atol=1e-9)
    assert expected[1] >= max(refitted_information(learner, X, y, folds, [order[0], j]) for j in order[1:]) - 1e-9
    twice = [(np.append(train, train[0]), test) for train, test in folds]  # these are refitted
    scores = subsets.prefix_scores(learner, X, y, order, twice, [3], "information")
    assert_allclose(scores, refitted_information(learner, X, y, twice, order[:3]))


def refitted_accuracy(learner, X, y, folds, columns):
    part = X.iloc[:, sorted(columns)]
    hits = [clone(learner).fit(part.iloc[train], y[train]).predict(part.iloc[test]) == y[test] for train, test in folds]
    return np.concatenate(hits).mean()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("learner", [fs.NaiveBayes(), fs.C45()], ids=["NB", "C45"])
def test_incremental_scores_equal_refitting(seed, learner, monkeypatch):
    monkeypatch.setattr(subsets, "BUDGET_BYTES", 0 if seed == 3 else subsets.BUDGET_BYTES)
    X, y = awkward(seed, 90, missing=seed > 0)
    y[0] = 9  # a class that one training fold lacks
    folds, not_first = make_folds(3, y), [X.columns.get_loc("constant")]
    expected = plain.forward(
        X.shape[1], lambda chosen, j: refitted_accuracy(learner, X, y, folds, [*chosen, j]), not_first
    )
    assert_ranks_as(fs.Wrapper(learner, cv=folds, as_published=True), X, y, expected)
    assert_allclose(subsets.prefix_scores(learner, X, y, expected[0], folds), expected[1])


@pytest.mark.parametrize("seed", range(3))
def test_incremental_trees_equal_refitting_on_chains_of_rare_words(seed):
    rng = np.random.default_rng(seed)
    y = (rng.random(240) < 0.3).astype(int)
    X = pd.DataFrame(rng.random((240, 12)) < 0.02 + 0.12 * (y[:, None] == np.arange(12) % 2))
    X[12] = np.where(rng.random(240) < 0.1 * seed, np.nan, y + rng.normal(size=240))
    folds = make_folds(3, y)
    expected = plain.forward(13, lambda chosen, j: refitted_accuracy(fs.C45(), X, y, folds, [*chosen, j]))
    assert_ranks_as(fs.Wrapper(fs.C45(), cv=folds, as_published=True), X, y, expected)
    rows = [list(row) for row in zip(*as_lists(X), strict=True)]
    slow = plain_learners.PlainC45(rows, y.tolist(), vocabularies(X))
    assert_allclose(fs.C45().fit(X, y).predict_proba(X), [slow.probabilities(row) for row in rows], atol=1e-9)


def test_naive_bayes_where_a_step_is_a_sliver_of_the_curve():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 900)
    X = y[:, None] + rng.normal(size=(900, 2))
    expected = plain_learners.naive_bayes(X[:600].tolist(), y[:600].tolist(), [None] * 2, X[600:].tolist())
    assert_allclose(fs.NaiveBayes().fit(X[:600], y[:600]).predict_proba(X[600:]), expected, rtol=0, atol=1e-12)


@seeds
def test_a_tree_is_the_same_when_long_columns_are_ranked_without_their_values(seed, monkeypatch):
    X, y = awkward(seed, 400, missing=seed > 1)
    wobble = np.random.default_rng(seed).integers(0, 3, 400)
    X["near_ties"], X["chained"] = X["rounded"] * (1 + 1e-14 * wobble), 1 + 6e-13 * (10 * X["noise"] + 9 * y).round()
    expected = fs.C45().fit(X, y)
    monkeypatch.setattr(ranking, "MOST_KEPT_VALUES", 8)
    monkeypatch.setattr(ranking, "CHUNK_CELLS", 1)
    omitted = ranking.compact_ranks(encode(X), Work()).columns["values_omitted"]
    assert set(X.columns[omitted]) == {"real", "rounded", "noise", "near_ties"}
    assert fs.C45().fit(X, y).export_text() == expected.export_text()
