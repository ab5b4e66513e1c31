import numpy as np
import pandas as pd
import pytest

from featsift.diagnostics import signal
from featsift.diagnostics.association import chance_bits, cut_into_classes, p_values
from featsift.diagnostics.signal import Signal, look_for_signal, shuffler
from featsift.measures.information import Information
from featsift.table.encode import encode


@pytest.fixture
def quick(monkeypatch):
    """The fewest shufflings that can reach 5%."""
    monkeypatch.setattr(signal, "SHUFFLES", 19)


def test_the_true_labels_count_among_the_labellings_and_ties_count_against_them():
    shuffled = np.arange(99) / 100
    assert [Signal(score, shuffled).p_value for score in (1, 0.95, 0.94)] == [0.01, 0.05, 0.06]
    assert [Signal(score, shuffled).found for score in (0.95, 0.94)] == [True, False]


def test_groups_with_one_label_swap_labels_whole():
    groups = np.random.default_rng(0).integers(30, size=200)
    shuffled = shuffler(groups % 2, groups)(np.random.default_rng(0))
    by_group = pd.Series(shuffled).groupby(groups)
    assert (by_group.nunique() == 1).all()
    assert by_group.first().sum() == 15
    assert (shuffled != groups % 2).any()


def test_mixed_groups_swap_their_sets_of_labels():
    rng = np.random.default_rng(0)
    groups, labels = rng.integers(30, size=120), rng.integers(3, size=120)
    shuffled = shuffler(labels, groups)(rng)
    before, after = ([sorted(y[groups == group]) for group in range(30)] for y in (labels, shuffled))
    assert before != after
    assert sorted(before) == sorted(after)


@pytest.mark.parametrize("numeric", [False, True])
def test_a_planted_signal_is_found(quick, numeric):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 200))
    y = X[:, 7] + X[:, 90]
    assert look_for_signal(encode(X), y if numeric else pd.Categorical(y > 0)).found


def test_recognising_the_patient_is_no_signal(quick):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(20), 6)
    table = encode(rng.normal(size=(20, 100))[groups] + 0.05 * rng.normal(size=(120, 100)))
    y = pd.Categorical(groups % 2)
    assert look_for_signal(table, y).found
    assert not look_for_signal(table, y, groups).found


@pytest.mark.parametrize("levels", [2, 5, 40])
def test_noise_shares_what_chance_predicts(levels):
    rng = np.random.default_rng(levels)
    table = encode(rng.integers(levels, size=(300, 2000)), categorical_features="all")
    bits = Information(table, pd.Categorical(np.arange(300) % 3)).relevance()
    assert bits.mean() == pytest.approx(chance_bits(levels, 3, 300), rel=0.1)
    assert 0.03 < (p_values(bits, levels, 3, 300) <= 0.05).mean() < 0.11


def test_a_mostly_zero_target_still_has_classes():
    assert len(cut_into_classes(np.r_[np.zeros(90), np.arange(1, 11) / 3]).categories) == 2
