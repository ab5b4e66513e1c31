"""The test for signal, on the held-out predictions of a model that is cheap to fit: least squares."""

import numpy as np
import pandas as pd
import pytest

from featsift.diagnostics.signal import Signal, shuffle_test
from featsift.table.encode import encode
from featsift.table.target import Target


def p_value(X, y, groups=None, covariates=None):
    fold = (np.arange(len(y)) if groups is None else groups) % 5
    predictions = [X[fold == k] @ np.linalg.lstsq(X[fold != k], y[fold != k, None])[0] for k in range(5)]
    rows = np.argsort(fold, kind="stable")
    given = None if groups is None else groups[rows], None if covariates is None else encode(covariates.iloc[rows])
    return Signal(*shuffle_test(predictions, Target(y[rows], None), *given, seed=0), 1).p_model


def test_the_true_labels_count_among_the_labellings_and_two_tests_share_the_level():
    shuffled = np.arange(99) / 100
    assert [Signal(score, shuffled, 1).p_model for score in (1, 0.95, 0.94)] == [0.01, 0.05, 0.06]
    assert [Signal(0.94, shuffled, least_q).p_value for least_q in (1, 0.01)] == [0.12, 0.02]


@pytest.mark.parametrize("kind", ["independent", "groups", "batch"])
def test_noise_passes_one_time_in_ten_at_ten_percent(kind):
    random, passed = np.random.default_rng(0), 0
    for _ in range(60):
        X, y, unit = random.normal(size=(160, 30)), random.normal(size=160), np.arange(160) // 4
        if kind == "independent":
            passed += p_value(X, y) <= 0.1
        elif kind == "groups":
            passed += p_value(X[unit] + 0.3 * X, y[unit], groups=unit) <= 0.1
        else:
            batch = unit % 4
            passed += p_value(X + X[batch], y + batch, covariates=pd.DataFrame({"b": pd.Categorical(batch)})) <= 0.1
    assert passed <= 12  # 6 are expected, and 13 or more have a chance under 1%


def test_a_signal_is_found_within_groups_and_between_them():
    random = np.random.default_rng(0)
    X, groups = random.normal(size=(200, 3)), np.sort(random.integers(40, size=200))
    assert p_value(X, X[:, 0] + random.normal(size=200), groups) < 0.01
    assert p_value(X[groups], (X[:, 0] + 0.5 * random.normal(size=200))[groups], groups) < 0.01
