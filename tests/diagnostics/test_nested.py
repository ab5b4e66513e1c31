from itertools import product

import numpy as np
import pandas as pd
import pytest

from featsift.diagnostics.nested import best_schemes, folds_within, inner_scores, nested_scores


def scores_of(rows):
    frame = pd.DataFrame(rows, columns=["split", "selector", "size", "score"])
    return frame.assign(fold=frame["split"], learner="NB", n_features=frame["size"].fillna(9))


def test_the_inner_winner_is_scored_even_where_it_loses_outside():
    inner = scores_of([(0, "A", 1, 0.9), (0, "B", np.nan, 0.5), (1, "A", 1, 0.5), (1, "B", np.nan, 0.9)])
    outer = scores_of([(0, "A", 1, 0.1), (0, "B", np.nan, 0.8), (1, "A", 1, 0.7), (1, "B", np.nan, 0.2)])
    assert nested_scores(outer, inner)["score"].tolist() == [0.1, 0.2]


def test_the_shortest_list_wins_a_tie_and_an_undefined_score_wins_nothing():
    scores = scores_of([(0, "A", 1, np.nan), (0, "A", 5, 0.1 + 0.2), (0, "B", 2, 0.3), (0, "C", 2, 0.3)])
    assert best_schemes(scores)[["selector", "size"]].to_numpy().tolist() == [["B", 2]]


@pytest.mark.parametrize(("shorter", "size"), [(0.78, 2), (0.76, 5)])
def test_a_shorter_list_wins_within_half_a_standard_error(shorter, size):
    best = [(fold, "A", 5, score) for fold, score in enumerate([0.7, 0.9, 0.7, 0.9])]  # standard error 0.058
    assert best_schemes(scores_of([*best, *[(fold, "A", 2, shorter) for fold in range(4)]]))["size"].item() == size


def test_choosing_among_useless_schemes_gains_nothing():
    rng = np.random.default_rng(0)
    cells = list(product(range(20), "ABCDE", range(1, 21)))
    outer, inner = (scores_of([(*cell, rng.normal(0.5, 0.1)) for cell in cells]) for _ in range(2))
    assert outer.groupby(["selector", "size"])["score"].mean().max() > 0.54
    assert nested_scores(outer, inner)["score"].mean() == pytest.approx(0.5, abs=0.04)


def test_inner_folds_hold_training_rows_alone_and_keep_groups_whole():
    groups, seen = np.arange(60) % 12, []
    y = pd.Categorical(groups % 2)
    outer = folds_within(np.arange(60), y, groups, 4)

    def evaluate(folds):
        seen.extend(folds)
        return pd.DataFrame({"fold": range(len(folds))})

    splits = inner_scores(evaluate, outer, y, groups, seed=0)["split"]
    assert set(splits) == {0, 1, 2, 3}
    for split, (train, test) in zip(splits, seen, strict=True):
        assert sorted([*train, *test]) == sorted(outer[split][0])
        assert not set(groups[train]) & set(groups[test])


@pytest.mark.parametrize("groups", [np.zeros(6), np.arange(6) % 2])
def test_one_group_or_one_for_each_class_cannot_be_split(groups):
    with pytest.raises(ValueError, match="Too few groups"):
        folds_within(np.arange(6), pd.Categorical([0, 1] * 3), groups, 3)
