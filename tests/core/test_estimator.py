"""What every estimator does with its target, its column names and its pickles."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from tables import ESTIMATORS, SELECTORS, SUPERVISED, awkward, numbers

import featsift as fs
from featsift.table import estimator
from featsift.table.target import Target

rng = np.random.default_rng(0)
KINDS = {
    "twelve classes": (np.arange(120) % 12, False),
    "forty faces": (np.arange(400) % 40 + 1, False),
    "a hundred classes of any size": (np.repeat(np.arange(100), rng.integers(3, 200, 100)), False),
    "three prices": (np.arange(120) % 3 * 500.0, False),
    "numbers as a Categorical": (pd.Categorical(np.arange(400) // 2 * 7), False),
    "210 prices": (np.arange(2100) % 210 * 50 + 900, True),
    "ages": (rng.integers(18, 90, 3000), True),
    "counts": (rng.negative_binomial(3, 0.2, 20_000).clip(max=50), True),
    "ranks": (np.arange(200), True),
    "fractions": (np.arange(120) % 3 / 2, True),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_kind_of_a_target(kind):
    y, is_numeric = KINDS[kind]
    assert Target.from_data(y).is_numeric == is_numeric
    assert Target.from_data(y, "numeric").is_numeric
    assert not Target.from_data(y, "classes").is_numeric


@pytest.mark.parametrize("name", SUPERVISED)
def test_survival_and_multi_column_targets_are_refused(name):
    X, y = numbers()
    event, time = y > 0, np.arange(120.0)
    pairs = list(zip(event, time, strict=True))
    records = np.array(pairs, dtype=[("event", "?"), ("time", "f8")])
    for target in (records, records.view(np.recarray), pairs, pd.Series(pairs), pd.DataFrame(records), np.eye(3)[y]):
        with pytest.raises(ValueError, match="Multi-column targets and survival targets are not supported"):
            SUPERVISED[name]().fit(X, target)
    with pytest.raises(ValueError, match="Multi-column targets are not supported"):
        SUPERVISED[name]().fit(X, sparse.csr_array(np.eye(3)[y]))


@pytest.mark.parametrize("name", SELECTORS)
@pytest.mark.parametrize("labels", [[5, 4, 3, 2, 1, 0], list("543210")])
def test_a_number_that_could_be_a_name_or_a_place(name, labels):
    X, y = numbers()
    frame = pd.DataFrame(X, columns=labels)
    for parameter in ("always_keep", "categorical_features"):
        with pytest.raises(ValueError, match=f"{parameter} has 5, which could be a name or a place"):
            SELECTORS[name](**{parameter: [5]}).fit(frame, y)


def test_names_as_text_and_numbers_that_can_mean_one_column_only():
    X, y = numbers()
    assert fs.InfoGain(always_keep=["5"]).fit(pd.DataFrame(X, columns=range(5, -1, -1)), y).order_[0] == 0
    for labels in (range(6), list("abcdef")):
        assert fs.InfoGain(always_keep=[5]).fit(pd.DataFrame(X, columns=labels), y).order_[0] == 5


@pytest.mark.parametrize("name", SELECTORS)
def test_transform_needs_only_the_kept_columns(name):
    X, y = awkward(0)
    model = SELECTORS[name](n_features_to_select=3).set_output(transform="pandas").fit(X, y)
    kept = model.get_feature_names_out().tolist()
    for columns in (kept, kept[::-1]):
        pd.testing.assert_frame_equal(model.transform(X[columns]), model.transform(X))
    with pytest.raises(ValueError, match="feature names should match"):
        model.transform(X[[*kept[:2], X.columns.difference(kept)[0]]])


def test_the_kept_columns_alone_give_the_same_container():
    x = np.random.default_rng(0).normal(size=60)
    X = pd.DataFrame({"x": x, "text": ["a", "b"] * 30})
    model = fs.InfoGain(1).fit(X, x > 0)
    pd.testing.assert_frame_equal(model.transform(X[["x"]]), model.transform(X))
    nothing = fs.FDRSelect(test="marginal").fit(X, np.arange(60) // 2 % 2)
    assert nothing.transform(X[[]]).shape == nothing.transform(X).shape == (60, 0)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_pickle_from_another_version_is_refused(name, monkeypatch):
    model = ESTIMATORS[name]()
    assert vars(pickle.loads(pickle.dumps(model))).keys() == vars(model).keys()
    with monkeypatch.context() as patch:
        patch.setattr(estimator, "__version__", "0.0.1")
        older = pickle.dumps(model)
        patch.delattr(estimator.TableEstimator, "__getstate__")
        unmarked = pickle.dumps(model)
    for saved, origin in ((older, r"featsift 0\.0\.1"), (unmarked, "an earlier version")):
        with pytest.raises(pickle.UnpicklingError, match=f"pickled by {origin}.*Fit it again"):
            pickle.loads(saved)
