"""ReliefF against its plain twins."""

import numpy as np
import pandas as pd
import plain_measures as plain
import plain_relief
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from tables import as_lists, awkward, vocabularies

import featsift as fs
from featsift.measures import rows
from featsift.selectors import relieff

seeds = pytest.mark.parametrize("seed", range(6))


@pytest.fixture(params=["copied", "fetched"])
def held(request, monkeypatch):
    if request.param == "fetched":  # as a very large table is read: a few rows at a time
        monkeypatch.setattr(rows, "MOST_COPIED_CELLS", 0)
        monkeypatch.setattr(rows, "CELLS_AT_ONCE", 200)


@seeds
@pytest.mark.parametrize("kinds", ["mixed", "number", "categories"])
def test_relieff(seed, kinds, held):
    X, y = awkward(seed, 70, seed > 1)
    X = {"mixed": X, "number": X.select_dtypes("number"), "categories": X.select_dtypes(exclude="number")}[kinds]
    n_values = [values and len(values) for values in vocabularies(X)]
    expected = plain.relieff(as_lists(X), y.tolist(), n_values, k=1 + 3 * seed)
    assert_allclose(fs.ReliefF(n_neighbors=1 + 3 * seed, as_published=True).fit(X, y).scores_, expected, atol=1e-12)


def test_relieff_settles_distances_that_16_bits_cannot_tell_apart():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 3, (60, 1100)) + rng.normal(size=(60, 1100)) * 1e-7, rng.integers(0, 2, 60)
    assert_allclose(
        fs.ReliefF(n_neighbors=3, as_published=True).fit(X, y).scores_,
        plain.relieff(X.T.tolist(), y.tolist(), [None] * 1100, 3),
        atol=1e-12,
    )


@pytest.mark.parametrize(("n_rows", "n_columns", "n_values"), [(21, 2100, 3), (256, 3, 255), (257, 3, 256)])
def test_relieff_at_the_edges_of_its_lanes(n_rows, n_columns, n_values):
    rng = np.random.default_rng(0)
    X = rng.permuted(np.tile(np.arange(n_rows)[:, None] % n_values, n_columns), axis=0).astype(float)
    X[X.argmin(axis=0)[0], 0], y = np.nan, rng.integers(0, 2, n_rows)
    expected = plain.relieff(as_lists(pd.DataFrame(X)), y.tolist(), [n_values] * n_columns, 3)
    assert_allclose(
        fs.ReliefF(n_neighbors=3, categorical_features="all", as_published=True).fit(X, y).scores_, expected, atol=1e-12
    )


@seeds
@pytest.mark.parametrize("kinds", ["mixed", "number", "categories"])
def test_the_default(seed, kinds, held):
    rng = np.random.default_rng(seed)
    X, y = awkward(seed, 71, seed > 1)
    y[0], X["far"] = 9, rng.normal(size=71) + 50 * (y == 1)  # a class of one row, and a class that is no outlier
    X["tails"], X["empty"] = rng.standard_cauchy(71), np.nan
    X.loc[5, ["real", "rare"]] = 9999.0
    X = {"mixed": X, "number": X.select_dtypes("number"), "categories": X.select_dtypes(exclude="number")}[kinds]
    categorical, k = [values is not None for values in vocabularies(X)], 1 + 3 * seed
    for target, twin in ((y, plain_relief.relieff), (np.exp(y + rng.normal(size=71)).round(1), plain_relief.rrelieff)):
        expected = twin(as_lists(X), categorical, target.tolist(), k)
        assert_allclose(fs.ReliefF(n_neighbors=k).fit(X, target).scores_, expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", ["tails", "zeros", "incomplete", "bytes"])
def test_the_default_on_hundreds_of_columns(seed, kind):
    """Their tails are of every weight, so that some keep their range and some are searched for outliers."""
    rng = np.random.default_rng(seed)
    shape = 41 + seed, 600
    X, y = rng.standard_t(np.geomspace(50, 1, 600), shape) + rng.choice([0, 30], 600), rng.integers(0, 3, shape[0])
    if kind == "bytes":
        X = np.minimum(rng.geometric(np.linspace(0.95, 0.05, 600), shape) - 1, 200)
    elif kind != "tails":
        X = (X * (rng.random(shape) < rng.random(600))).round(1)
        X[rng.random(shape) < 0.05 * (kind == "incomplete")] = np.nan
    categorical = rng.random(600) < 0.3 * (seed % 2)
    expected = plain_relief.relieff(as_lists(pd.DataFrame(X)), categorical, y.tolist(), 3)
    model = fs.ReliefF(n_neighbors=3, categorical_features=categorical)
    for form in (np.asarray, np.asfortranarray, sparse.csr_array):
        assert_allclose(model.fit(form(X), y).scores_, expected, atol=1e-11)


@seeds
def test_rrelieff_as_published(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 5)).round(seed)
    y = X[:, 0] * X[:, 1] + rng.normal(size=60)
    model = fs.ReliefF(n_neighbors=1 + 2 * seed, target_type="numeric", as_published=True).fit(X, y)
    assert_allclose(model.scores_, plain_relief.published_rrelieff(X, y, 1 + 2 * seed), atol=1e-12)


def test_target_type():
    X = np.random.default_rng(0).normal(size=(90, 3))
    y = np.arange(90) % 3
    as_numbers, as_classes = (fs.ReliefF(target_type=kind).fit(X, y).scores_ for kind in ("numeric", "classes"))
    assert_array_equal(as_numbers, fs.ReliefF().fit(X, y + 0.5).scores_)
    assert_array_equal(as_classes, fs.ReliefF().fit(X, y).scores_)
    assert not np.allclose(as_numbers, as_classes)


@pytest.mark.parametrize("as_published", [False, True])
def test_sparse_ties_between_nearly_equal_rows_are_settled_as_dense_ones_are(as_published):
    """Each row differs from one of two long rows in a few columns, so distances are tiny beside the rows' norms."""
    rng = np.random.default_rng(0)
    originals = rng.uniform(0.1, 1, (2, 20_000)) * (rng.random((2, 20_000)) < 0.5)
    X, y = originals[np.arange(40) % 2], rng.integers(0, 2, 40)
    X[:, ::2000] = rng.random((40, 10)) < 0.3
    X[:2] *= rng.uniform(1, 2, (2, 20_000))  # so that the differences from zero are not whole numbers
    model = fs.ReliefF(n_neighbors=3, as_published=as_published)
    assert_allclose(model.fit(sparse.csr_array(X), y).scores_, model.fit(X, y).scores_, atol=1e-12)


def test_probes_take_in_all_of_a_rare_class():
    X, y = np.random.default_rng(0).normal(size=(4000, 6)), np.arange(4000) < 100
    X[y, :2] += 1.5
    first, again, other = (fs.ReliefF(n_probes=1200, random_state=seed).fit(X, y) for seed in (0, 0, 1))
    assert first.n_probes_ == 600 + 100
    assert_array_equal(first.scores_, again.scores_)
    assert not np.array_equal(first.scores_, other.scores_)
    assert_allclose(first.scores_, fs.ReliefF().fit(X, y).scores_, atol=0.02)


@pytest.mark.parametrize("kind", ["classes", "rare class", "numeric"])
@pytest.mark.parametrize("form", [pd.DataFrame, sparse.csr_array])
def test_a_very_tall_table_is_weighed_in_repeatable_parts(kind, form, monkeypatch):
    monkeypatch.setattr(relieff, "MOST_PAIRS", 4000 * 1000)
    monkeypatch.setattr(relieff, "SMALLEST_PART", 500)
    X = np.random.default_rng(0).normal(size=(4000, 6))
    product = X[:, 2] * X[:, 4]
    y = {"classes": product > 0, "rare class": product > np.sort(product)[-31], "numeric": product}[kind]
    first, second = (fs.ReliefF(2, n_jobs=n_jobs).fit(form(X), y) for n_jobs in (1, 2))
    assert first.get_support(indices=True).tolist() == [2, 4]
    assert_array_equal(first.scores_, second.scores_)
    assert not np.array_equal(first.scores_, fs.ReliefF(random_state=1).fit(form(X), y).scores_)


def test_evidence_decides_where_no_row_can_be_a_probe():
    X = np.column_stack([np.arange(30) % 2, np.arange(30) < 2])
    model = fs.ReliefF().fit(X, np.arange(30) == 0)
    assert (model.n_probes_, model.scores_.tolist(), model.order_.tolist()) == (0, [0, 0], [1, 0])
