"""AutoSelect on tables with a known answer, and each of its arguments."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import featsift as fs
from featsift.selectors.automatic import rows
from featsift.selectors.automatic.ranking import style_for
from featsift.selectors.automatic.sizes import SizeRule
from featsift.selectors.baselines import BoostedGain, ForestImportance, LassoPath

both = pytest.mark.parametrize("model", ["trees", "linear"])


def noise(n_rows, n_columns, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n_rows, n_columns)), rng.normal(size=n_rows)


def kept(X, y, model="trees", size=None, data=None, **options):
    selector = fs.AutoSelect(model, size, n_jobs=1, **options).fit(X, y, **data or {})
    return selector.get_support(indices=True).tolist()


@pytest.mark.parametrize("seed", range(2))
def test_xor_of_two_numbers(seed):
    X, _ = noise(1000, 600 if seed else 20, seed)
    assert kept(X, X[:, 4] * X[:, 11] > 0, cv=3) == [4, 11]


def test_parity_for_one_of_our_learners():
    X = np.random.default_rng(0).random((500, 20)) < 0.5
    assert kept(X, X[:, 7] ^ X[:, 9], fs.C45()) == [7, 9]


@both
def test_near_copies_whose_difference_matters(model):
    X, error = noise(600, 500)
    X[:, 8] = X[:, 300] + 0.15 * X[:, 8]
    selector = fs.AutoSelect(model, 3).fit(X, (X[:, 8] - X[:, 300]) / 0.15 + X[:, 1] + error)
    assert selector.get_support(indices=True).tolist() == [1, 8, 300]
    assert "together with x8" in selector.summary()["why"]["x300"]


@both
def test_one_wrong_cell_changes_nothing(model):
    X, error = noise(200, 10)
    y = X[:, 6] + 0.5 * error > 0
    clean = fs.AutoSelect(model, cv=3).fit(X, y)
    X[X[:, 6].argmax(), 6] = 9999
    wrong = fs.AutoSelect(model, cv=3).fit(X, y)
    assert wrong.order_[0] == 6 and wrong.cv_scores_[0] == pytest.approx(clean.cv_scores_[0], abs=0.01)


@both
def test_a_rare_class(model):
    X, error = noise(5000, 20)
    risk = X[:, :5].sum(axis=1) + 1.7 * error
    chosen = kept(X, risk > np.quantile(risk, 0.99), model)
    assert chosen[:5] == [0, 1, 2, 3, 4] and len(chosen) <= 8


def test_a_near_copy_takes_no_place_from_a_weaker_column():
    X, error = noise(600, 10)
    X[:, 5:8] = (17 * X[:, :3]).round(1)
    chosen = kept(X, X[:, :3].sum(axis=1) + 0.3 * X[:, 3] + 0.2 * error, size=4)
    assert sorted(j % 5 for j in chosen) == [0, 1, 2, 3]


def test_a_u_shape_and_a_skewed_target():
    X, error = noise(600, 12)
    bent = fs.AutoSelect(cv=3).fit(X, X[:, 3] ** 2 + 0.2 * error)
    assert bent.get_support(indices=True).tolist() == [3] and bent.cv_scores_[0] > 0.85
    skewed = fs.AutoSelect(cv=3).fit(X, np.exp(X[:, :4].sum(axis=1) + 0.5 * error))
    assert skewed.get_support(indices=True).tolist() == [0, 1, 2, 3] and skewed.cv_scores_.max() > 0.7


@pytest.mark.parametrize("model", ["linear", Ridge()])
def test_the_units_of_a_score_change_nothing(model):
    X, error = noise(300, 20)
    y = X[:, :6].sum(axis=1) + error
    for unit in (1e-8, 1, 1e4):
        assert kept(X, y * unit, model, scoring="neg_mean_squared_error") == list(range(6))


@both
def test_identifiers_rank_among_the_noise_and_a_missing_value_can_tell(model):
    X, error = noise(2000, 10)
    rng = np.random.default_rng(1)
    shop = rng.integers(0, 150, 2000)
    y = 0.4 * X[:, :3].sum(axis=1) + rng.normal(size=150)[shop] + error > 0
    frame = pd.DataFrame(X).add_prefix("x")
    frame["asked"] = np.where(rng.random(2000) < np.where(y, 0.85, 0.15), np.nan, rng.normal(size=2000))
    frame[["zip", "id", "shop"]] = np.char.add(
        "v", np.transpose([rng.integers(0, 500, 2000), range(2000), shop]).astype(str)
    )
    ranked = fs.AutoSelect(model, 5).fit(frame, y).summary().index
    assert ranked[0] == "asked" and set(ranked[1:5]) == {"shop", "x0", "x1", "x2"}


@both
def test_the_widest_margin_wins(model):
    X, _ = noise(24, 200)
    y = np.arange(24) % 2
    X[:, :8] = np.random.default_rng(1).random((24, 8)) + y[:, None] * np.array([1.1, 1.3, 1.2, 1.5, 1.1, 5, 1.4, 1.2])
    assert kept(X, y, model, 1) == [5]


def test_a_total_is_not_lost_to_its_many_parts():
    rng = np.random.default_rng(0)
    parts = rng.normal(size=(2000, 12))
    X = np.column_stack([parts, parts.sum(axis=1) + rng.normal(0, 0.5, 2000)])
    assert kept(X, parts.sum(axis=1) + rng.normal(size=2000), "linear", 1) == [12]


def test_wide_noise_scores_as_chance():
    X, _ = noise(60, 3000)
    assert fs.AutoSelect("linear").fit(X, np.arange(60) % 2).cv_scores_.mean() < 0.65
    assert len(kept(X[:40, :500], np.arange(40) % 2, fs.NaiveBayes())) <= 10
    assert len(kept(*noise(60, 1200), "linear")) <= 10


def test_a_linear_model_keeps_hundreds_of_weak_columns_but_not_noise_beside_strong_ones():
    X, error = noise(400, 600)
    assert len(kept(X, X.sum(axis=1) + error, "linear")) > 200
    assert kept(X, X[:, :3].sum(axis=1) + error, "linear") == [0, 1, 2]


def test_a_nearly_perfect_score_on_few_rows_earns_no_long_list():
    sizes = [1, 2, 4, 8, 15, 30, 68, 153, 345]
    rule = SizeRule.of("linear", 0.5, 60, 20_000)
    assert rule.choose(sizes, [0.995] * len(sizes)) == 1
    assert rule.choose(sizes, [0.85] * len(sizes)) == 345


def test_a_lone_peak_is_taken_for_a_single_tree_and_is_luck_otherwise():
    sizes, scores = [1, 2, 3, 4, 5, 6, 7], [0.7, 0.86, 0.78, 0.78, 0.78, 0.85, 0.85]
    assert SizeRule.of(fs.C45(), 0.5, 1000, 7).choose(sizes, scores) == 2
    assert SizeRule.of(fs.NaiveBayes(), 0.5, 1000, 7).choose(sizes, scores) == 6


def test_groups_are_never_split():
    patient = np.arange(240) // 8
    X, y = noise(30, 6)[0][patient] + 0.05 * noise(240, 6, 1)[0], (np.arange(30) % 2)[patient]
    selector = fs.AutoSelect(cv=3, sizes=[3])
    assert selector.fit(X, y, groups=patient).cv_scores_[0] < 0.75 < 0.95 < selector.fit(X, y).cv_scores_[0]


@pytest.mark.parametrize("model", ["trees", "linear", fs.NaiveBayes()])
def test_weights_decide_whose_signal_counts(model):
    X, _ = noise(450, 6)
    trusted = np.arange(450) % 3 == 0
    y = np.where(trusted, X[:, 1], X[:, 4]) > 0
    assert kept(X, y, model, 1) == [4]
    selector = fs.AutoSelect(model, sizes=[1]).fit(X, y, sample_weight=np.where(trusted, 2.5, 0.01))
    assert selector.order_[0] == 1 and selector.cv_scores_[0] > 0.9


@pytest.mark.parametrize("form", [[["a", "e"]], {"pair": [0, 4]}, ["g", None, None, "h", "g", None]])
def test_feature_groups_stay_together(form):
    X, error = noise(300, 6)
    frame, y = pd.DataFrame(X, columns=list("abcdef")), 2 * X[:, 0] + X[:, 2] + 0.1 * error
    assert kept(frame, y, "linear", feature_groups=form) == [0, 2, 4]
    assert kept(frame, y, "trees", 2, feature_groups=form) == [0, 4]
    assert kept(frame, y, "linear", 1, feature_groups=form) == [2]  # the group does not fit
    assert kept(frame, X[:, 4] + error, "linear", feature_groups=form, always_keep="e") == [0, 4]


@both
def test_gains_add_up_and_a_given_size_is_not_scored(model):
    X, error = noise(2000, 8)
    y = 3 * X[:, 5] + 2 * X[:, 1] + error
    selector = fs.AutoSelect(model, 3, scoring=lambda *_: 1 / 0).fit(X, y)
    first, second = (Ridge().fit(X[:, own], y).score(X[:, own], y) for own in ([5], [5, 1]))
    assert_allclose(selector.summary()["gain"][:4], [first, second - first, 0, np.nan], atol=0.04)
    assert selector.sizes_.tolist() == [3] and np.isnan(selector.cv_scores_).all()


def test_sizes_limit_the_choice():
    X, error = noise(300, 8)
    selector = fs.AutoSelect("linear", sizes=[1, 4, 50]).fit(X, X[:, :3].sum(axis=1) + 0.1 * error)
    assert selector.sizes_.tolist() == [1, 4, 8] and selector.n_features_ == 4


def test_a_tall_table_is_sampled_and_keeps_its_rare_rows(monkeypatch):
    monkeypatch.setattr(rows, "MOST_ROWS", 300)
    X, _ = noise(20_000, 6)
    assert kept(X, X[:, 2] + X[:, 5] > 3.8, "linear") == [2, 5]


def test_threads_change_nothing():
    X, error = noise(500, 12)
    y = np.digitize(X[:, :3].sum(axis=1) + error, [-1, 1])
    one, two = (fs.AutoSelect(cv=2, sizes=[2, 5], n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2))
    for name in ("order_", "cv_scores_", "gains_"):
        assert_array_equal(getattr(one, name), getattr(two, name))


def test_any_estimator():
    X, error = noise(300, 8)
    assert kept(X, X[:, 2] + X[:, 6] + 0.1 * error > 0, KNeighborsClassifier(15)) == [2, 6]
    assert [style_for(own) for own in (make_pipeline(StandardScaler(), LinearSVC()), Ridge())] == ["linear"] * 2
    assert [style_for(own) for own in (fs.NaiveBayes(), fs.C45())] == ["linear", "trees"]


def test_numbered_categories_are_categories():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 3, (150, 4))
    y = (codes[:, 2] == 1) + 0.1 * rng.normal(size=150)
    numbered = fs.AutoSelect("linear", categorical_features="all").fit(codes, y)
    assert numbered.cv_scores_[0] > 0.9
    assert_allclose(
        numbered.cv_scores_, fs.AutoSelect("linear").fit(np.array(list("abc"), object)[codes], y).cv_scores_
    )


@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ({"estimator": "forest"}, {}, '"trees", "linear" or an estimator'),
        ({"feature_groups": [[0, 1], [1, 2]]}, {}, "'x1' in two groups"),
        ({"feature_groups": [0, 1]}, {}, "a label for each of the 4 columns"),
        ({"feature_groups": [[0, 1]], "always_keep": [0], "n_features_to_select": 1}, {}, "have 2 features"),
        ({"sizes": [0]}, {}, "whole number from 1"),
        ({}, {"sample_weight": [1, 2]}, "there are 40 rows"),
        ({}, {"sample_weight": [-1] * 40}, "negative"),
        ({"n_features_to_select": 1}, {"groups": [1, 2]}, "there are 40 rows"),
    ],
)
def test_bad_arguments(options, data, message):
    with pytest.raises(ValueError, match=message):
        fs.AutoSelect(**options).fit(*noise(40, 4), **data)


@pytest.mark.parametrize("baseline", [ForestImportance, BoostedGain, LassoPath])
def test_baselines_take_text_missing_values_and_weights(baseline):
    X, error = noise(150, 5)
    frame = pd.DataFrame(X).add_prefix("x").mask(X > 2.2).assign(word=np.where(error > 0, "yes", "no"))
    assert baseline(1).fit(frame, error > 0).order_[0] == 5
    trusted = np.arange(150) % 3 == 0
    y = np.where(trusted, X[:, 1], X[:, 4])
    assert [baseline(1).fit(frame, y, weights).order_[0] for weights in (None, trusted + 0.001)] == [4, 1]
