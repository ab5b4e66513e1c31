import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.svm import LinearSVC

from featsift.evaluation.metrics import measure, scoring
from featsift.learners.encoded import Encoded, Encoder

TRAIN = pd.DataFrame({"colour": pd.Categorical(["red", "blue", None], ["red", "blue", "green"]), "x": [1, np.nan, 5]})
TEST = pd.DataFrame({"colour": pd.Categorical(["green", "blue"]), "x": [np.nan, 100]})


def test_encoding_is_learnt_from_the_training_rows_alone():
    assert Encoder().fit(TRAIN).transform(TEST).tolist() == [[3, 0, 0], [100, 0, 1]]


def test_codes_keep_the_columns_in_place():
    assert Encoder(one_hot=False).fit(TRAIN).transform(TEST).tolist() == [[2, 3], [1, 100]]


@pytest.mark.parametrize(
    ("learner", "metrics"),
    [
        (LogisticRegression(), ["accuracy", "balanced_accuracy", "roc_auc", "f1_macro", "neg_log_loss"]),
        (LinearSVC(), ["roc_auc"]),
        (Ridge(), ["r2", "neg_mean_absolute_error"]),
    ],
)
def test_metrics_equal_scikit_learns(learner, metrics):
    random = np.random.default_rng(0)
    X = random.integers(0, 3, (120, 2)).astype(float)  # few values, so that confidences tie
    y = X[:, 0] + random.normal(size=120)
    y = y if isinstance(learner, Ridge) else np.where(y > 1.5, "yes", "no")
    model = Encoded(learner, scale=True).fit(X[:80], y[:80])
    expected = [get_scorer(metric)(model, X[80:], y[80:]) for metric in metrics]
    assert measure(model, X[80:], y[80:], metrics) == pytest.approx(expected)


def test_weighted_metrics_and_the_auc_of_three_classes_equal_scikit_learns():
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(90, 2)), random.random(90)
    y = np.digitize(X[:, 0] + random.normal(size=90), [-0.5, 0.5])
    for model, names in (LogisticRegression(), ["accuracy", "balanced_accuracy", "roc_auc_ovr"]), (Ridge(), ["r2"]):
        expected = [get_scorer(name)(model.fit(X, y), X, y, sample_weight=weights) for name in names]
        assert measure(model, X, y, [name.removesuffix("_ovr") for name in names], weights) == pytest.approx(expected)


def test_correlation_is_pearsons_and_zero_for_a_constant_prediction():
    X, y = np.array([[0.0], [1], [2], [3]]), np.array([0.0, 2, 1, 3])
    assert scoring("correlation")(Ridge().fit(X, y), X, y) == pytest.approx(0.8)
    assert measure(Ridge().fit(0 * X, y), 0 * X, y, ["correlation"]) == [0]
