import numpy as np
import pandas as pd
import pytest
from scipy import stats

from featsift.evaluation.significance import differences, intervals, t_test, wins_and_losses


def folds(**selectors):
    """Scores of 5 repetitions of 4 folds on one data set."""
    repeat, fold = np.divmod(np.arange(20), 4)
    shared = {"dataset": "d", "repeat": repeat, "fold": fold, "n_train": 75, "n_test": 25}
    return pd.concat(pd.DataFrame({**shared, "selector": name, "score": score}) for name, score in selectors.items())


def test_the_ordinary_test_is_scipys():
    first, second = np.random.default_rng(0).normal(size=(2, 10))
    expected = stats.ttest_rel(first, second)
    found = t_test(first - second, level=0.99)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval(0.99))


def test_the_correction_by_hand():
    # mean 2, variance 1, so t = 2 / sqrt(1/3 + 2/3) = 2 on two degrees of freedom
    found = t_test([1, 2, 3], test_ratio=2 / 3)
    assert found.p_value == pytest.approx(1 - 2 / np.sqrt(6))
    assert found.high == pytest.approx(2 + 4.302653)


def test_values_without_spread():
    assert t_test([0.1 + 0.2 - 0.3] * 5).p_value == 1
    assert t_test([0.25] * 5) == (0.25, 0.25, 0.25, 1 / 16)
    assert t_test([0.25, np.nan]) == pytest.approx((0.25, np.nan, np.nan, np.nan), nan_ok=True)


def test_intervals_take_the_ratio_from_the_folds():
    scores = np.random.default_rng(1).random((2, 20))
    found = intervals(folds(z=scores[0], a=scores[1]), ["selector"])
    assert list(found.index) == ["z", "a"]
    assert tuple(found.loc["a"]) == pytest.approx(t_test(scores[1], 1 / 3))


def test_differences_pair_by_fold_in_any_row_order():
    noise = np.random.default_rng(2).random(20)
    scores = folds(none=noise, better=noise + 0.01).sample(frac=1, random_state=0).assign(size=np.nan)
    found = differences(scores, "none", ["dataset", "size"])
    assert found.to_numpy().tolist() == [pytest.approx([0.01, 0.01, 0.01, 2**-19])]


def test_wins_that_only_the_ordinary_test_grants():
    # The same folds win and lose in every repetition: steady means, but no evidence about new data.
    wobble = np.tile([0.1, -0.1, 0.1, -0.1], 5) + np.random.default_rng(3).normal(0, 1e-3, 20)
    scores = folds(plain=0.5, lucky=0.51 + wobble, good=0.9 + wobble[::-1] / 100)
    assert wins_and_losses(scores)["net"].to_dict() == {"good": 2, "lucky": 0, "plain": -2}
    assert wins_and_losses(scores, corrected=True)["net"].to_dict() == {"good": 2, "lucky": -1, "plain": -1}


def test_one_repetition_decides_nothing():
    assert not wins_and_losses(folds(a=0.1, b=0.9).query("repeat == 0")).to_numpy().any()
