import numpy as np
import pytest

from featsift.evaluation.stability import selection_frequency, stability_index


def test_a_case_by_hand():
    subsets = [np.array([0, 1]), np.array([0, 2])]
    assert selection_frequency(subsets, 4).tolist() == [1, 0.5, 0.5, 0]
    assert stability_index(subsets, 4) == 0  # variances 0, 1/2, 1/2, 0, against 1/4 for random halves
    assert stability_index([subsets[0]] * 3, 4) == 1


def test_it_equals_kunchevas_index_when_the_sizes_are_equal():
    rng = np.random.default_rng(0)
    k, d = 5, 30
    subsets = [rng.choice(12, k, replace=False) for _ in range(8)]
    overlaps = [len(set(a) & set(b)) for i, a in enumerate(subsets) for b in subsets[:i]]
    assert stability_index(subsets, d) == pytest.approx((np.mean(overlaps) * d - k**2) / (k * (d - k)))


@pytest.mark.parametrize("subsets", [[[0, 1]], [[], []], [[0, 1, 2], [2, 1, 0]]])
def test_no_choice_has_no_index(subsets):
    assert np.isnan(stability_index([np.array(subset) for subset in subsets], 3))
