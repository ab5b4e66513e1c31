"""Inputs on which feature selectors are known to fail, each over every estimator that it applies to."""

import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold
from tables import ESTIMATORS, FOLDS, LEARNERS, SELECTORS, SUPERVISED, awkward, numbers, outcome

import featsift as fs

every_estimator = pytest.mark.parametrize("name", ESTIMATORS)
every_selector = pytest.mark.parametrize("name", SELECTORS)
WITH_FOLDS = ["Wrapper-NB", "Wrapper-C45", "RankCV", "AutoSelect"]
NUMERIC_TARGETS = [name for name in SELECTORS if name not in ("Wrapper-NB", "Wrapper-C45", "RankCV")]


def ranked(name, X, y, **options):
    return SELECTORS[name](n_features_to_select="all", **options).fit(X, y)


def apply(model, X):
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.transform(X)


def assert_same(first, second):
    assert_allclose(first, second, rtol=1e-9, atol=1e-10)


def peak_bytes(job):
    job()  # compile first
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@every_selector
def test_continuous_noise_is_not_taken_for_categories(name):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 10)), rng.integers(0, 2, 300)
    X[:, 9] += 3 * y
    assert ranked(name, X, y).order_[0] == 9


def test_text_that_is_independent_of_the_class_has_no_gain():
    X = pd.DataFrame({"idle": ["ab", "ac", "ad"] * 20, "busy": ["ab", "ac"] * 30})
    assert fs.InfoGain(as_published=True).fit(X, [0, 1] * 30).scores_.tolist() == [0, pytest.approx(1)]
    idle, busy = fs.InfoGain().fit(X, [0, 1] * 30).scores_
    assert idle == 0
    assert 0.98 < busy < 1  # less what chance gives


@every_estimator
@pytest.mark.parametrize("categorical", ["from_dtype", "all"])
def test_the_same_numbers_in_any_container(name, categorical):
    X, y = numbers()
    expected, frame = outcome(name, X.astype(float), y, categorical_features=categorical), pd.DataFrame(X)
    forms = X, X.astype(np.int8), X.astype(np.float32), X.astype(object), X.tolist(), np.asfortranarray(X)
    for form in (*forms, frame.astype("Int64"), frame.astype({0: float, 2: "Float32"}), sparse.csr_array(X)):
        assert_same(outcome(name, form, y, categorical_features=categorical), expected)


@every_estimator
def test_the_same_text_in_any_dtype(name):
    X, y = numbers()
    text = pd.DataFrame(X[:, :4]).map("v{}".format)
    expected = outcome(name, text.astype(object), y)
    for form in (text.astype("string"), text.astype("category"), text.to_numpy(str)):
        assert_same(outcome(name, form, y), expected)


@every_estimator
def test_dense_and_sparse_floats_agree(name):
    X, y = numbers()
    X = X * np.array([1, -1, 0.37, 1, -0.11, 1e3]) - (X == 3)
    X[::17, 4] = np.nan
    expected = outcome(name, X, y)
    for form in (sparse.csr_array, sparse.csc_matrix, sparse.coo_array):
        assert_same(outcome(name, form(X), y), expected)


@every_estimator
def test_sparse_input_is_never_made_dense(name):
    rng = np.random.default_rng(0)
    n_rows, n_columns = (20_000, 200) if name == "PrincipalComponents" else (1500, 3000)
    X = sparse.random_array((n_rows, n_columns), density=0.002, format="csr", random_state=rng)
    y = rng.integers(0, 2, n_rows)
    model = ESTIMATORS[name](n_jobs=1, **({} if name in SUPERVISED.keys() - SELECTORS else {"n_features_to_select": 2}))
    assert peak_bytes(lambda: apply(model.fit(X, y), X)) < 8 * n_rows * n_columns / 3


@every_estimator
def test_category_codes_are_only_names(name):
    X, y = numbers()
    X, options = (X[:, :4] > 0) * 1, {"categorical_features": "all"}
    assert peak_bytes(lambda: outcome(name, X * 10**9, y, **options)) < 20e6
    for renamed in (X * 10**9, X * 5 - 3):
        assert_same(outcome(name, renamed, y, **options), outcome(name, X, y, **options))


def test_long_identifiers_stay_distinct_categories():
    y = np.arange(40) % 2
    model = fs.InfoGain(categorical_features="all", as_published=True)
    assert model.fit(2**60 + y[:, None], y).scores_ == pytest.approx([1])


@pytest.mark.parametrize("name", SELECTORS | LEARNERS)
def test_order_of_columns_and_rows_and_names_of_classes(name):
    rng = np.random.default_rng(3)
    y = rng.integers(0, 3, 120)
    X = rng.normal(size=(120, 3)) + y[:, None] * [1.2, 2.5, 1.7]
    columns, rows = np.array([2, 0, 1]), rng.permutation(120)
    folds = [tuple(np.argsort(rows)[part] for part in fold) for fold in FOLDS]
    options = ({"cv": FOLDS}, {"cv": folds}) if name in WITH_FOLDS else ({}, {})
    first = outcome(name, X, y, **options[0])
    second = outcome(name, X[rows][:, columns], np.array(["c", "b", "a"])[y[rows]], **options[1])
    if name == "Consistency":  # its scores are counts, and two columns tie at the second step
        first, second = np.sort(first), np.sort(second)[columns]
    assert_same(second, first[rows, ::-1] if name in LEARNERS else first[columns])


@every_selector
def test_constant_and_empty_columns(name):
    y = (np.arange(120) % 6 == 0) * 1  # so unbalanced that the useful column changes no majority
    useful = np.where(np.arange(120) % 2, 0.0, 1.0)
    X = pd.DataFrame({"constant": 5.0, "empty": np.nan, "word": "same", "nothing": None, "useful": useful})
    model = ranked(name, X, y)
    assert model.order_[0] == 4
    assert np.isfinite(model.scores_).all()
    if name in ("InfoGain", "ReliefF") or hasattr(model, "relevance_"):
        assert getattr(model, "relevance_", model.scores_)[:4].tolist() == [0] * 4


@pytest.mark.parametrize(
    "name", [name for name in SELECTORS if name not in ("InfoGain", "ReliefF", "RankCV", "AutoSelect")]
)
def test_a_copy_comes_after_a_weaker_independent_signal(name):
    rng = np.random.default_rng(0)
    strong, weak = rng.random(900) < 0.5, rng.random(900) < 0.4
    y = np.where(strong, 2, 0) + (weak ^ (rng.random(900) < 0.05))
    assert ranked(name, np.column_stack([strong, strong, weak]), y).order_[1] == 2


@every_selector
def test_sizes(name):
    X, y = numbers()
    X = np.column_stack([X[:, :3], np.ones(len(y))])
    assert SELECTORS[name](n_features_to_select=4).fit_transform(X, y).shape == (120, 4)
    assert SELECTORS[name](n_features_to_select=0.5).fit(X, y).get_support().sum() == 2
    with pytest.raises(ValueError, match=r"is 7, but there are only 4"):
        SELECTORS[name](n_features_to_select=7).fit(X, y)


@every_selector
@pytest.mark.parametrize("size", [None, 3])
def test_always_keep_comes_first_and_counts(name, size):
    X, y = awkward(0)
    model = SELECTORS[name](n_features_to_select=size, always_keep=["noise", "constant"]).fit(X, y)
    summary = model.summary()
    assert summary.index[:2].tolist() == ["noise", "constant"]
    assert summary["kept"].iloc[:2].all()
    assert summary["kept"].sum() == (size or model.n_features_)
    assert sorted(summary.index) == sorted(X.columns)


@every_selector
def test_labels_unrelated_to_any_column(name):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(80, 6))).add_prefix("c"), rng.integers(0, 2, 80)
    model = SELECTORS[name]().fit(X, y)
    assert np.isfinite(model.scores_[model.order_]).all()
    assert model.transform(X).shape == (80, model.n_features_)
    assert model.set_output(transform="pandas").transform(X).columns.tolist() == list(model.get_feature_names_out())


@pytest.mark.parametrize("name", SUPERVISED)
def test_targets(name):
    X, y = numbers()
    with pytest.raises(ValueError, match="only one class"):
        outcome(name, X, np.zeros(120))
    for missing in (np.nan, None):
        with pytest.raises(ValueError, match="2 of 120 rows have no label"):
            outcome(name, X, [missing, missing, *map(str if missing is None else int, y[2:])])
    if name not in NUMERIC_TARGETS:
        with pytest.raises(ValueError, match="the target is numeric"):
            outcome(name, X, y + 0.5)
    assert_same(outcome(name, X, np.arange(120) % 12), outcome(name, X, [f"{k % 12:02}" for k in range(120)]))


@every_estimator
@pytest.mark.parametrize("n_rows", [2, 5, 200])
def test_tiny_classes_and_samples(name, n_rows):
    rng = np.random.default_rng(0)
    result = outcome(name, rng.normal(size=(n_rows, 3)), np.append(np.arange(n_rows - 1) % 2, 7))
    assert np.isfinite(result).all()
    if name in ("InfoGain", "ReliefF") and n_rows == 200:
        assert np.abs(result).max() < 0.02


@every_estimator
def test_every_spelling_of_a_missing_value(name):
    X, y = awkward(1)
    X = X.drop(columns="declared")
    expected = outcome(name, X, y)
    for missing in (None, pd.NA):
        assert_same(outcome(name, X.astype(object).where(X.notna(), missing), y), expected)
    assert_same(outcome(name, X.convert_dtypes(), y), expected)


@every_estimator
def test_infinity_names_its_column(name):
    X, y = numbers()
    frame = pd.DataFrame(X * 1.0, columns=list("abcdef"))
    fitted = ESTIMATORS[name]().fit(frame, y)
    frame.loc[7, "c"] = -np.inf
    for data, column in ((frame, "c"), (frame.astype(object), "c"), (sparse.csr_array(frame.to_numpy()), "x2")):
        with pytest.raises(ValueError, match=f"'{column}' contains infinity"):
            outcome(name, data, y)
    if name not in SELECTORS:  # selectors pass values through without reading them
        with pytest.raises(ValueError, match="'c' contains infinity"):
            apply(fitted, frame)


@pytest.mark.parametrize("name", sorted(ESTIMATORS.keys() - SELECTORS))
def test_categories_are_matched_by_value_and_new_ones_are_missing(name):
    X, y = numbers()
    X = pd.DataFrame({"word": pd.Categorical([f"v{v}" for v in X[:, 3]]), "code": X[:, 2]})
    model = ESTIMATORS[name](categorical_features=["code"]).fit(X, y)
    reordered = X.assign(word=X["word"].cat.reorder_categories(X["word"].cat.categories[::-1]))
    assert_array_equal(apply(model, reordered), apply(model, X))
    assert_array_equal(apply(model, X.assign(word="new", code=99)), apply(model, X.assign(word=None, code=np.nan)))


@every_estimator
def test_renamed_or_reordered_columns(name):
    X, y = awkward(0)
    model = ESTIMATORS[name]().fit(X, y)
    for changed in (X.iloc[:, ::-1], X.rename(columns={"real": "other"})):
        with pytest.raises(ValueError, match="feature names should match"):
            apply(model, changed)


def test_one_cut_between_two_values_and_one_bin_without_a_cut():
    X, y = np.column_stack([np.repeat([2, 1], 10), np.arange(20) % 2]), np.repeat(["B", "A"], 10)
    model = fs.MDLDiscretizer().fit(X, y)
    assert [cuts.tolist() for cuts in model.cut_points_] == [[1.5], []]
    assert model.transform([[1.5, 7], [1.6, np.nan]]).tolist()[0] == [0, 0]
    assert_array_equal(model.transform(sparse.csr_array(X)).toarray(), np.column_stack([X[:, 0] - 1, np.zeros(20)]))


@pytest.mark.parametrize("name", [name for name in ESTIMATORS if name not in ("NaiveBayes", "MDLDiscretizer")])
@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_units_do_not_matter(name, factor):
    X, y = awkward(2, 120)
    X = X.drop(columns="rounded") if name in WITH_FOLDS else X  # naive Bayes rounds halves, which a unit can tip
    scaled = X.assign(**{column: X[column] * factor for column in X.select_dtypes("number")})
    assert_allclose(outcome(name, scaled, y), outcome(name, X, y), rtol=1e-7, atol=1e-9)
    assert_array_equal(fs.MDLDiscretizer().fit_transform(scaled, y), fs.MDLDiscretizer().fit_transform(X, y))


@pytest.mark.parametrize("name", WITH_FOLDS)
def test_folds_as_a_generator_or_a_group_splitter(name):
    X, y = numbers()
    groups = np.arange(120) // 10

    def scores(cv, **data):
        model = SELECTORS[name](cv=cv).fit(X, y, **data)
        return getattr(model, "cv_scores_", model.scores_)

    assert_array_equal(scores(KFold(3).split(X)), scores(list(KFold(3).split(X))))
    assert_array_equal(scores(GroupKFold(3), groups=groups), scores(list(GroupKFold(3).split(X, y, groups))))


def test_a_number_of_folds_honours_groups():
    groups = np.arange(120) // 6
    y = np.random.default_rng(0).integers(0, 2, 20)[groups]
    wrapper = fs.Wrapper(fs.NaiveBayes(categorical_features="all"), scoring="accuracy")
    assert wrapper.fit(groups[:, None], y).scores_[0] == 1
    assert wrapper.fit(groups[:, None], y, groups=groups).scores_[0] <= np.bincount(y).max() / 120


def test_any_estimator_can_be_wrapped():
    X, y = numbers()
    assert fs.Wrapper(LogisticRegression(max_iter=500), cv=2, n_features_to_select=1).fit(X[:, :4], y).order_[0] in (
        2,
        3,
    )


def test_relieff_finds_parity():
    X = np.random.default_rng(0).integers(0, 2, (400, 10))
    assert sorted(fs.ReliefF().fit(X, X[:, 4:7].sum(axis=1) % 2).order_[:3]) == [4, 5, 6]


@pytest.mark.filterwarnings("ignore:Only one class")
@pytest.mark.parametrize("name", ["Wrapper-NB", "RankCV", "AutoSelect"])
def test_folds_on_which_the_score_is_undefined_are_left_out(name):
    X, y = np.random.default_rng(0).normal(size=(100, 6)), np.arange(100) < 4
    X[:, 4] += 9 * y
    assert SELECTORS[name](scoring="roc_auc").fit(X, y).get_support(indices=True).tolist() == [4]
    with pytest.raises(ValueError, match="undefined on every fold"):
        SELECTORS[name](scoring=lambda *_: np.nan).fit(X, y)


def test_regression_on_folds_of_one_row():
    X = np.random.default_rng(0).normal(size=(15, 4))
    assert fs.AutoSelect().fit(X, 2 * X[:, 2] + 2 * X[:, 3]).get_support()[2:].all()


def test_amounts_are_not_taken_for_classes_or_categories():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2)), columns=["a", "b"])
    prices = [Decimal(f"{value:.2f}") for value in X["b"]]
    assert_array_equal(fs.InfoGain().fit(X, prices).scores_, fs.InfoGain().fit(X, list(map(float, prices))).scores_)
    with pytest.raises(ValueError, match="the target is numeric"):
        fs.CFS(as_published=True).fit(X, (X["b"] * 1e5).astype(int))
    with pytest.raises(ValueError, match="dates"):
        fs.InfoGain().fit(X, pd.date_range("2020-01-01", periods=100))
    with pytest.raises(ValueError, match=r"'a' has the word '\?' among numbers"):
        fs.InfoGain().fit(X.assign(a=["?", *X["a"][1:]]), X["b"] > 0)


def test_a_column_that_was_empty_in_training_may_hold_anything():
    X, y = pd.DataFrame({"note": [None] * 8, "x": range(8)}), np.arange(8) < 4
    assert fs.NaiveBayes(categorical_features=None).fit(X, y).score(X.assign(note="word"), y) == 1
