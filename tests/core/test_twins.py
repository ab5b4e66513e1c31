"""Every fast kernel against its plain twin."""

import numpy as np
import pandas as pd
import plain_learners
import plain_measures as plain
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from tables import as_lists, awkward, vocabularies

import featsift as fs
from featsift.kernels.work import Work
from featsift.learners import subsets
from featsift.learners.folds import make_folds
from featsift.measures import rows
from featsift.selectors import blanket
from featsift.table import ranking
from featsift.table.store import Table

seeds = pytest.mark.parametrize("seed", range(6))


def discretized(frame, y, rule):
    columns = as_lists(frame)
    return [
        plain.apply_cuts(own, None if values else rule(own, y))
        for own, values in zip(columns, vocabularies(frame), strict=True)
    ]


def by_mdl(frame, y):
    return discretized(frame, y, plain.mdl_cuts)


def by_bins(frame):
    return discretized(frame, None, lambda column, _: plain.bin_cuts(column))


def assert_ranks_as(selector, X, y, expected, **data):
    selector.set_params(n_features_to_select="all").fit(X, y, **data)
    assert selector.order_.tolist() == expected[0]
    assert_allclose(selector.scores_[selector.order_], expected[1], rtol=1e-9, atol=1e-12)


@seeds
@pytest.mark.parametrize("criterion", ["published", "better_encoding"])
def test_mdl(seed, criterion):
    X, y = awkward(seed, 150)
    found = fs.MDLDiscretizer(criterion).fit(X, y).cut_points_
    for cuts, column, values in zip(found, as_lists(X), vocabularies(X), strict=True):
        assert_allclose(cuts, [] if values else plain.mdl_cuts(column, y, criterion != "published"))


@seeds
def test_hall_and_holmes_filters(seed):
    X, y = awkward(seed)
    columns, y = by_mdl(X, y), y.tolist()
    assert_allclose(fs.InfoGain().fit(X, y).scores_, [plain.info_gain(own, y) for own in columns], atol=1e-12)
    for selector, measure in ((fs.CFS(), plain.merit), (fs.Consistency(), plain.consistency)):
        expected = plain.forward(len(columns), lambda chosen, j, m=measure: m([columns[k] for k in [*chosen, j]], y))
        assert_ranks_as(selector, X, y, expected)
    fcbf = fs.FCBF().fit(X, y)
    assert fcbf.order_[: fcbf.n_features_].tolist() == plain.fcbf(columns, y)


@seeds
def test_information_family(seed):
    X, y = awkward(seed, 130)
    columns = by_bins(X)
    assert_ranks_as(fs.MRMR(), X, y, plain.mrmr(columns, y))
    assert_ranks_as(fs.MRMR(form="quotient"), X, y, plain.mrmr(columns, y, quotient=True))
    assert_ranks_as(fs.JMI(), X, y, plain.jmi(columns, y))
    assert_ranks_as(fs.CMIM(), X, y, plain.cmim(columns, y))


@seeds
def test_transductive_mrmr(seed):
    X, y = awkward(seed, 120)
    cuts = [
        None if values else plain.bin_cuts(own[:50]) for own, values in zip(as_lists(X), vocabularies(X), strict=True)
    ]
    whole = list(map(plain.apply_cuts, as_lists(X), cuts))
    expected = plain.mrmr([own[:50] for own in whole], y[:50], with_unlabelled=whole)
    assert_ranks_as(fs.TransductiveMRMR(), X[:50], y[:50], expected, X_unlabeled=X[50:])


@seeds
@pytest.mark.parametrize("size", [0, 1, 2, 4, 20])
def test_markov_blanket_with_caching_equals_the_plain_algorithm(seed, size, monkeypatch):
    monkeypatch.setattr(blanket, "SPARE_NEIGHBOURS", seed)  # short lists run out and are made again
    monkeypatch.setattr(blanket, "BLOCK", 4)
    X, y = awkward(seed, gaps=seed > 1)
    columns, ordered = by_bins(X), [values is None for values in vocabularies(X)]
    for direction in ("backward", "forward"):
        expected = plain.markov_blanket(columns, y, ordered, size, direction == "backward")
        assert_ranks_as(fs.MarkovBlanket(size, direction), X, y, expected)


def words(seed, n_rows=90):
    """Counts that are mostly 0, with negative values, fractions and gaps among them."""
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, n_rows)
    X = (
        (rng.random((n_rows, 14)) < 0.05 + 0.2 * (y[:, None] == np.arange(14) % 5))
        * rng.integers(1, 4, (n_rows, 14))
        * 1.0
    )
    X[:, 3], X[:, 5] = X[:, 0] > 0, (y - rng.normal(size=n_rows)) * (rng.random(n_rows) < 0.6)
    X[:, 6], X[:, 7], X[rng.integers(0, n_rows, 9), 8] = -X[:, 6], 0, np.nan
    return X, y


@seeds
def test_sparse_paths(seed):
    dense, y = words(seed)
    X, frame, labels = sparse.csr_array(dense), pd.DataFrame(dense), y.tolist()
    columns, cut = by_bins(frame), by_mdl(frame, y)
    assert_ranks_as(fs.MarkovBlanket(), X, y, plain.markov_blanket(columns, y, [True] * 14, 2))
    assert_ranks_as(
        fs.MarkovBlanket(direction="forward"), X, y, plain.markov_blanket(columns, y, [True] * 14, 2, False)
    )
    assert_ranks_as(fs.JMI(), X, y, plain.jmi(columns, y))
    assert_ranks_as(fs.MRMR(), X, y, plain.mrmr(columns, y))
    assert_allclose(fs.InfoGain().fit(X, y).scores_, [plain.info_gain(own, labels) for own in cut], atol=1e-12)
    assert_allclose(fs.ReliefF().fit(X, y).scores_, plain.relieff(as_lists(frame), labels, [None] * 14), atol=1e-12)
    raw = as_lists(frame.drop(columns=[5, 7]))
    expected = plain.forward(12, lambda chosen, j: plain.consistency([raw[k] for k in [*chosen, j]], y))
    assert_ranks_as(fs.Consistency(categorical_features="all"), X[:, [0, 1, 2, 3, 4, 6, *range(8, 14)]], y, expected)


@seeds
@pytest.mark.parametrize("kinds", ["mixed", "number", "categories"])
@pytest.mark.parametrize("copied", [True, False])
def test_relieff(seed, kinds, copied, monkeypatch):
    if not copied:  # as a very large table is read: a few rows at a time
        monkeypatch.setattr(rows, "MOST_COPIED_CELLS", 0)
        monkeypatch.setattr(rows, "CELLS_AT_ONCE", 200)
    X, y = awkward(seed, gaps=seed > 1)
    X = {"mixed": X, "number": X.select_dtypes("number"), "categories": X.select_dtypes(exclude="number")}[kinds]
    n_values = [values and len(values) for values in vocabularies(X)]
    expected = plain.relieff(as_lists(X), y.tolist(), n_values, k=1 + 3 * seed)
    assert_allclose(fs.ReliefF(1 + 3 * seed).fit(X, y).scores_, expected, atol=1e-12)


def test_relieff_settles_distances_that_16_bits_cannot_tell_apart():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 3, (60, 1100)) + rng.normal(size=(60, 1100)) * 1e-7, rng.integers(0, 2, 60)
    assert_allclose(
        fs.ReliefF(3).fit(X, y).scores_, plain.relieff(X.T.tolist(), y.tolist(), [None] * 1100, 3), atol=1e-12
    )


@pytest.mark.parametrize(("n_rows", "n_columns", "n_values"), [(21, 2100, 3), (256, 3, 255), (257, 3, 256)])
def test_relieff_at_the_edges_of_its_lanes(n_rows, n_columns, n_values):
    rng = np.random.default_rng(0)
    X = rng.permuted(np.tile(np.arange(n_rows)[:, None] % n_values, n_columns), axis=0).astype(float)
    X[X.argmin(axis=0)[0], 0], y = np.nan, rng.integers(0, 2, n_rows)
    expected = plain.relieff(as_lists(pd.DataFrame(X)), y.tolist(), [n_values] * n_columns, 3)
    assert_allclose(fs.ReliefF(3, categorical_features="all").fit(X, y).scores_, expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(16))
def test_learners(seed):
    X, y = awkward(seed, 160, gaps=seed % 4 > 0)
    X = X.drop(columns="town") if seed % 2 else X
    train, rows, labels = X[:120], [list(row) for row in zip(*as_lists(X), strict=True)], y[:120].tolist()
    values = vocabularies(train)
    expected = plain_learners.naive_bayes(rows[:120], labels, values, rows[120:])
    assert_allclose(fs.NaiveBayes().fit(train, labels).predict_proba(X[120:]), expected, atol=1e-9)
    slow, fast = plain_learners.PlainC45(rows[:120], labels, values), fs.C45().fit(train, labels)
    assert (fast.n_nodes_, fast.n_leaves_) == (slow.root.size(), len(slow.root.leaves()))
    assert_allclose(fast.predict_proba(X), [slow.probabilities(row) for row in rows], atol=1e-9)


def refitted_accuracy(learner, X, y, folds, columns):
    part = X.iloc[:, sorted(columns)]
    hits = [clone(learner).fit(part.iloc[train], y[train]).predict(part.iloc[test]) == y[test] for train, test in folds]
    return np.concatenate(hits).mean()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("learner", [fs.NaiveBayes(), fs.C45()], ids=["NB", "C45"])
def test_incremental_scores_equal_refitting(seed, learner, monkeypatch):
    monkeypatch.setattr(subsets, "BUDGET_BYTES", 0 if seed == 3 else subsets.BUDGET_BYTES)
    X, y = awkward(seed, 90, gaps=seed > 0)
    y[0] = 9  # a class that one training fold lacks
    folds, not_first = make_folds(3, y), [X.columns.get_loc("constant")]
    expected = plain.forward(
        X.shape[1], lambda chosen, j: refitted_accuracy(learner, X, y, folds, [*chosen, j]), not_first
    )
    assert_ranks_as(fs.Wrapper(learner, cv=folds), X, y, expected)
    assert_allclose(subsets.prefix_scores(learner, X, y, expected[0], folds), expected[1])


@pytest.mark.parametrize("seed", range(3))
def test_incremental_trees_equal_refitting_on_chains_of_rare_words(seed):
    rng = np.random.default_rng(seed)
    y = (rng.random(240) < 0.3).astype(int)
    X = pd.DataFrame(rng.random((240, 12)) < 0.02 + 0.12 * (y[:, None] == np.arange(12) % 2))
    X[12] = np.where(rng.random(240) < 0.1 * seed, np.nan, y + rng.normal(size=240))
    folds = make_folds(3, y)
    expected = plain.forward(13, lambda chosen, j: refitted_accuracy(fs.C45(), X, y, folds, [*chosen, j]))
    assert_ranks_as(fs.Wrapper(fs.C45(), cv=folds), X, y, expected)
    rows = [list(row) for row in zip(*as_lists(X), strict=True)]
    slow = plain_learners.PlainC45(rows, y.tolist(), vocabularies(X))
    assert_allclose(fs.C45().fit(X, y).predict_proba(X), [slow.probabilities(row) for row in rows], atol=1e-9)


def test_naive_bayes_where_a_step_is_a_sliver_of_the_curve():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 900)
    X = y[:, None] + rng.normal(size=(900, 2))
    expected = plain_learners.naive_bayes(X[:600].tolist(), y[:600].tolist(), [None] * 2, X[600:].tolist())
    assert_allclose(fs.NaiveBayes().fit(X[:600], y[:600]).predict_proba(X[600:]), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("n_values", [24, 200])  # tables that are laid out, and that are hashed
def test_columns_of_many_values(n_values):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 300)
    X = (rng.integers(0, n_values, (300, 5)) // np.arange(1, 6) * np.arange(1, 6) + y[:, None]) % n_values
    columns = X.T.tolist()
    assert_ranks_as(fs.JMI(categorical_features="all"), X, y, plain.jmi(columns, y))
    expected = plain.markov_blanket(columns, y, [False] * 5, 1)
    assert_ranks_as(fs.MarkovBlanket(1, categorical_features="all"), X, y, expected)


@seeds
def test_a_tree_is_the_same_when_long_columns_are_ranked_without_their_values(seed, monkeypatch):
    X, y = awkward(seed, 400, gaps=seed > 1)
    wobble = np.random.default_rng(seed).integers(0, 3, 400)
    X["crowded"], X["chained"] = X["rounded"] * (1 + 1e-14 * wobble), 1 + 6e-13 * (10 * X["noise"] + 9 * y).round()
    expected = fs.C45().fit(X, y)
    monkeypatch.setattr(ranking, "MOST_KEPT_VALUES", 8)
    monkeypatch.setattr(ranking, "CHUNK_CELLS", 1)
    bare = ranking.bare_ranks(Table.from_data(X), Work()).columns["bare"]
    assert set(X.columns[bare]) == {"real", "rounded", "noise", "crowded"}
    assert fs.C45().fit(X, y).export_text() == expected.export_text()


@pytest.mark.parametrize("n_declared", [600, 3000, 70_000])
def test_categories_that_no_row_has_do_not_change_a_blanket(n_declared):
    rng = np.random.default_rng(0)
    a, other, y = rng.integers(0, 6, 50), rng.integers(0, 3, 50), rng.integers(0, 2, 50)
    X = pd.DataFrame({"a": pd.Categorical(a * (n_declared // 6), range(n_declared)), "b": a % 2, "c": other})
    expected = plain.markov_blanket([a.tolist(), (a % 2).tolist(), other.tolist()], y, [False] * 3, 1)
    assert_ranks_as(fs.MarkovBlanket(1, categorical_features="all"), X, y, expected)
