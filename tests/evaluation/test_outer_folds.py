import numpy as np
import pandas as pd
import pytest

from featsift.evaluation.folds import cross_validation, holdout, withhold_labels

Y = pd.Series(pd.Categorical(["a"] * 60 + ["b"] * 30 + ["c"] * 10))
GROUPS = np.arange(100) % 20


def test_each_repeat_tests_every_row_once_and_differs_from_the_others():
    folds = list(cross_validation(Y, None, 5, 2, seed=0))
    for repeat in 0, 1:
        assert sorted(np.concatenate([fold.test for fold in folds if fold.repeat == repeat])) == list(range(100))
    assert all(Y[fold.test].value_counts().tolist() == [12, 6, 2] for fold in folds)
    assert set(folds[0].test) != set(folds[5].test)


def test_holdout_is_stratified():
    for fold in holdout(Y, None, 0.3, 3, seed=0):
        assert Y[fold.test].value_counts().tolist() == [18, 9, 3]
        assert sorted([*fold.train, *fold.test]) == list(range(100))


def test_a_given_split_comes_first_and_sets_the_sizes():
    first, second, third = holdout(Y, None, 0.5, 3, seed=0, given=(np.arange(80), np.arange(80, 100)))
    assert first.test.tolist() == list(range(80, 100))
    assert len(second.test) == len(third.test) == 20
    assert set(second.test) != set(third.test)


@pytest.mark.parametrize("folds", [cross_validation(Y, GROUPS, 4, 2, 0), holdout(Y, GROUPS, 0.3, 5, 0)])
def test_groups_are_never_split(folds):
    for fold in folds:
        assert len(fold.test) and len(fold.train)
        assert not set(GROUPS[fold.train]) & set(GROUPS[fold.test])


def test_labelled_shares_are_nested_and_keep_every_class():
    whole = next(cross_validation(Y, None, 5, 1, seed=0))
    few, half, every = withhold_labels([whole], Y, [0.05, 0.5, 1.0], seed=0)
    assert (len(few.train), len(half.train), len(every.train)) == (4, 40, 80)
    assert set(few.train) < set(half.train) and set(Y[few.train]) == {"a", "b", "c"}
    assert sorted([*half.train, *half.hidden]) == sorted(whole.train)
    assert np.array_equal(few.test, whole.test)
