"""The edges of each representation, and invariants over generated tables."""

import os

import numpy as np
import pandas as pd
import plain_measures as plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from tables import ESTIMATORS, LEARNERS, SELECTORS, awkward, numbers, outcome

import featsift as fs
from featsift.kernels.basics import first_best
from featsift.measures.information import Information
from featsift.table.encode import encode

every_estimator = pytest.mark.parametrize("name", ESTIMATORS)


@pytest.mark.skipif(os.getenv("NUMBA_BOUNDSCHECK") != "1", reason="only for the run that checks bounds")
def test_bounds_are_really_checked():
    with pytest.raises(IndexError):
        first_best(np.zeros(3), np.ones(2, bool))


@pytest.mark.parametrize(
    ("n_rows", "n_values", "n_classes"),
    [
        (63, 3, 2),
        (64, 11, 2),
        (65, 12, 2),
        (128, 2, 2),
        (900, 254, 3),
        (900, 255, 3),
        (900, 256, 2),
        (900, 257, 2),
        (900, 4, 300),
    ],
)
def test_counts_at_the_edges(n_rows, n_values, n_classes):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.permutation(n_rows) % n for n in (n_values, n_values, 2, n_values)]) * 1.0
    X[rng.integers(0, n_rows, 5), 3] = np.nan
    y = (np.arange(n_rows) % n_classes).astype(str)
    columns = [[None if np.isnan(v) else v for v in column] for column in X.T]
    for form in (X, np.asfortranarray(X), sparse.csr_array(X), X - 1):
        information = Information(encode(form, "all"), y)
        assert_allclose(information.relevance(), [plain.mutual(own, y) for own in columns], atol=1e-12)
        assert_allclose(information.mutual(0), [plain.mutual(own, columns[0]) for own in columns], atol=1e-12)
        assert information.conditional(3, [0, 2]) == pytest.approx(
            plain.conditional(columns[3], y, *columns[:3:2]), abs=1e-12
        )
    for name in ESTIMATORS:
        assert np.isfinite(outcome(name, X, y, categorical_features="all")).all()


def test_seventy_thousand_categories_and_counts_past_16_bits():
    rows = np.arange(140_000)
    X, y = np.column_stack([rows % 70_000, rows % 2, rows // 2, rows < 5]), rows % 2
    options = {"categorical_features": "all"}
    assert_allclose(fs.InfoGain(as_published=True, **options).fit(X, y).scores_[:3], [1, 1, 0], atol=1e-12)
    assert Information(encode(X, "all"), y).mutual(0)[2] == pytest.approx(np.log2(35_000))
    for selector in (fs.CFS, fs.JMI, fs.CMIM, fs.MRMR, fs.Consistency, fs.FCBF):
        assert selector(2, **options).fit(X, y).order_[0] in (0, 1)
    assert np.isfinite(fs.MarkovBlanket(**options).fit(X, y).scores_).all()
    assert fs.ReliefF(n_probes=8, random_state=0, **options).fit(X, y).scores_[1] == pytest.approx(1)
    tree = fs.C45(**options).fit(X[:, :1], y)
    assert (tree.n_nodes_, tree.score(X[:, :1], y), fs.NaiveBayes(**options).fit(X, y).score(X, y)) == (70_001, 1, 1)


def test_a_tree_thousands_of_levels_deep():
    X = sparse.csr_array((np.ones(6000), (np.arange(6000), np.arange(6000) // 3)), shape=(13_000, 2000))
    y = np.arange(13_000) < 6000
    tree = fs.C45(categorical_features="all").fit(X, y)
    assert (tree.n_nodes_, tree.score(X, y)) == (4001, 1)
    assert "|   " * 1999 in tree.export_text()


@every_estimator
def test_one_row(name):
    X, y = numbers()
    model = ESTIMATORS[name]().fit(X, y)
    use = model.predict_proba if name in LEARNERS else model.transform
    assert_allclose(use(X[:1]), use(X)[:1])
    with pytest.raises(ValueError, match=r"one class|1 sample"):
        model.fit(X[:1], y[:1])


@every_estimator
@pytest.mark.parametrize("dtype", [np.int8, np.float64])
def test_read_only_strided_and_mapped_arrays(name, dtype, tmp_path):
    X, y = numbers()
    X = (X / 3).astype(dtype)
    np.save(tmp_path / "X.npy", X)
    expected, before = outcome(name, X, y), X.copy()
    for form in (
        np.load(tmp_path / "X.npy", mmap_mode="r"),
        np.repeat(X, 2, axis=1)[:, ::2],
        X.astype(X.dtype.newbyteorder()),
    ):
        assert_allclose(outcome(name, form, y), expected, atol=1e-10)
    assert_array_equal(X, before)


@every_estimator
def test_no_fit_changes_its_input(name):
    frame, y = awkward(1)
    untidy = sparse.csc_array(([2.5, 1, 0, 4, 1], [9, 3, 5, 3, 1], [0, 4, 5]), shape=(70, 2))
    before = frame.copy(), y.copy()
    outcome(name, frame, y), outcome(name, untidy, y)
    pd.testing.assert_frame_equal(frame, before[0])
    assert_array_equal(y, before[1])
    assert (untidy.data.tolist(), untidy.indices.tolist()) == ([2.5, 1, 0, 4, 1], [9, 3, 5, 3, 1])


def test_dates_are_numbers():
    days = pd.Series(pd.date_range("2020-01-01", periods=40)).mask(np.arange(40) == 3)
    X, y = pd.DataFrame({"day": days, "wait": days - days[0]}), np.arange(40) < 20
    assert [len(cuts) for cuts in fs.MDLDiscretizer().fit(X, y).cut_points_] == [1, 1]


@st.composite
def mixed_tables(draw):
    n_rows = draw(st.integers(2, 40))
    cells = st.sampled_from([0.0, 0, 0, 1, 2, -1.5, 0.25, 1e6, np.nan])
    columns = draw(st.lists(st.lists(cells, min_size=n_rows, max_size=n_rows), min_size=1, max_size=5))
    y = [0, 1, *draw(st.lists(st.integers(0, 3), min_size=n_rows - 2, max_size=n_rows - 2))]
    return np.array(columns).T, np.array(y), draw(st.lists(st.booleans(), min_size=len(columns), max_size=len(columns)))


@every_estimator
@settings(max_examples=int(os.getenv("FEATSIFT_EXAMPLES", "15")), derandomize=True, deadline=None, database=None)
@given(mixed_tables())
def test_invariants(name, table):
    X, y, categorical = table
    expected = outcome(name, X, y, categorical_features=categorical)
    assert np.isfinite(expected).all()
    compared = slice(1 if name == "PrincipalComponents" else None)  # equal eigenvalues leave the components open
    for form in (sparse.csr_array(X), pd.DataFrame(X).astype("Float64")):
        assert_allclose(
            outcome(name, form, y, categorical_features=categorical)[compared], expected[compared], atol=1e-9
        )
    if name in LEARNERS:
        assert_allclose(expected.sum(axis=1), 1)
    if name in ("InfoGain", "ReliefF"):
        assert_allclose(
            outcome(name, X[::-1, ::-1], -y[::-1], categorical_features=categorical[::-1])[::-1], expected, atol=1e-9
        )
    if name in SELECTORS:
        assert len(SELECTORS[name](categorical_features=categorical).fit(X, y).summary()) == X.shape[1]


@pytest.mark.parametrize("name", ["InfoGain", "MRMR", "MarkovBlanket", "NaiveBayes", "C45", "PrincipalComponents"])
def test_a_job_too_large_for_memory_is_refused(name):
    identifiers = np.arange(40_000)
    with pytest.raises(ValueError, match=r"40,000 .* (identifiers|Select features first)"):
        outcome(name, identifiers[:, None], identifiers.astype(str), categorical_features="all")
