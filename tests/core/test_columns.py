"""Columns of every type and container are encoded alike."""

from datetime import date, time

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from featsift import InfoGain
from featsift.table import columns
from featsift.table.encode import encode, encode_like
from featsift.table.frames import as_pandas_column


def calls(seed, words, dtype):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(np.array(words, object)[rng.integers(0, 1 + np.arange(9) % len(words), (30, 9))], dtype=object)
    return frame.mask(rng.random(frame.shape) < np.linspace(0, 1, 9)).astype(dtype)


@pytest.mark.parametrize("dtype", [object, "string"])
@pytest.mark.parametrize("words", [["GG", "AG", "", "AA"], ["b", 1, "a"]])
def test_together_equals_one_at_a_time(dtype, words, monkeypatch):
    found = []
    for cells in (120, 0):
        monkeypatch.setattr(columns, "CELLS_AT_ONCE", cells)
        table = encode(calls(0, words, dtype))
        new = encode_like(calls(1, ["new", *words], dtype), table.schema)
        found.append((table, new))
    for together, alone in zip(*found, strict=True):
        assert_array_equal(together.lines(0, 9), alone.lines(0, 9))
        assert_array_equal(together.schema.ordered, alone.schema.ordered)
        pd.testing.assert_frame_equal(together.to_data(), alone.to_data())


WORDS = ["b", None, "a", "b"]
DECLARED = pd.DataFrame({"c": pd.Categorical(WORDS, ["b", "unused", "a"]), "x": [1.5, np.nan, 0, 2]})
CONTAINERS = {
    "Arrow table": lambda: pa.table(DECLARED),
    "Arrow batch": lambda: pa.record_batch(DECLARED),
    "Arrow in pandas": lambda: pa.table(DECLARED).to_pandas(types_mapper=pd.ArrowDtype),
    "polars Enum": lambda: pl.DataFrame(
        {"c": pl.Series(WORDS, dtype=pl.Enum(["b", "unused", "a"])), "x": [1.5, None, 0, 2]}
    ),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_nulls_are_missing_and_declared_categories_stay(container):
    table = encode(CONTAINERS[container]())
    pd.testing.assert_frame_equal(table.to_data(), DECLARED)
    assert_array_equal(encode_like(CONTAINERS[container](), table.schema).lines(0, 1), [[0, np.nan, 2, 0]])


@pytest.mark.parametrize("kind", [pl.Categorical, pl.String])
def test_polars_nulls_are_missing(kind):
    frame = pl.DataFrame({"c": pl.Series(WORDS, dtype=kind), "n": [1, None, 3, 4], "flag": [True, None, False, True]})
    table = encode(frame)
    assert_array_equal(table.lines(0, 3), [[1, np.nan, 0, 1], [1, np.nan, 3, 4], [1, np.nan, 0, 1]])
    assert table.categorical.tolist() == [True, False, True]


@pytest.mark.parametrize("container", CONTAINERS)
def test_target_keeps_its_nulls_and_categories(container):
    y = as_pandas_column(CONTAINERS[container]()["c"])
    pd.testing.assert_series_equal(y, DECLARED["c"], check_names=False)


def test_lazy_frame_is_refused():
    with pytest.raises(TypeError, match="Collect"):
        encode(pl.LazyFrame({"x": [1.0]}))


def test_dates_durations_periods_and_times_are_seconds():
    frame = pd.DataFrame(
        {
            "far": [date(9999, 12, 31), None],
            "zoned": pd.to_datetime(["1970-01-01 02:00+01:00", None]),
            "period": pd.PeriodIndex(["1970-02", None], freq="M"),
            "duration": pd.to_timedelta(["1h", None]),
            "time": [time(1, 30), None],
        }
    )
    expected = [[seconds, np.nan] for seconds in (253402214400, 3600, 31 * 86400, 3600, 5400)]
    assert_array_equal(encode(frame).lines(0, 5), expected)
    assert_array_equal(encode(pl.from_pandas(frame.drop(columns="period"))).lines(0, 4), expected[:2] + expected[3:])


def test_zeros_of_a_sparse_frame_and_of_anndata_are_zeros():
    matrix = sparse.csr_array([[0, 1.5], [2, 0]])
    for X in (pd.DataFrame.sparse.from_spmatrix(matrix), anndata.AnnData(matrix)):
        table = encode(X)
        assert table.is_sparse
        assert_array_equal(table.lines(0, 2).T, matrix.toarray())


@pytest.mark.parametrize("container", ["polars Enum", "Arrow table"])
def test_user_gets_the_same_kind_of_table_back(container):
    X = CONTAINERS[container]()
    selector = InfoGain(1, always_keep=["c"])
    kept = selector.fit(X, pl.Series(["u", "v", "v", "u"])).transform(X)
    assert type(kept) is type(X) and kept.equals(X.select(["c"]))
    with pytest.raises(ValueError, match="1 of 4 rows have no label"):
        selector.fit(X, X["c"])
