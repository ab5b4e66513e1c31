"""ReliefF against its plain twin."""

import numpy as np
import pandas as pd
import plain_measures as plain
import pytest
from numpy.testing import assert_allclose
from tables import as_lists, awkward, vocabularies

import featsift as fs
from featsift.measures import rows

seeds = pytest.mark.parametrize("seed", range(6))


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
