"""The protocol of AutoSelect's contests: the sets, their splits, the rivals and the judges.

The rivals' rankings and the judges' scores are kept in the work folder, by set, split and subset.
"""

import functools
import time
import warnings
from typing import NamedTuple

import joblib
import lightgbm
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV, lars_path
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import train_test_split

from benchmarks.measure import WORK
from featsift.datasets import load

DEVELOPMENT_SETS = (
    *("spambase", "satimage", "coil2000", "mfeat-factors", "movement_libras", "churn", "tokyo1"),
    *("analcatdata_authorship", "PCMAC", "GLIOMA", "warpAR10P", "arcene", "madelon", "gametes-2way-1000"),
    *("cpu-act", "pol", "triazines", "bank32nh", "dna", "arrhythmia", "internet-ads", "ionosphere", "credit-g"),
    *("colon", "wheat1"),
)
OTHER_SETS = ("anneal", "colic", "segment", "soybean", "vote", "anonymous", "leukemia", "lung", "wheat2", "mice")
UNSEEN_SETS = ("heart-c", "heart-statlog", "labor", "lymph", "zoo", "led24", "lymphoma", "nci9", "wheat3", "wheat4")
MOST_TRAINING_ROWS, MOST_TEST_ROWS = 2000, 3000

remembered = joblib.Memory(WORK / "contests", verbose=0).cache


class Data(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    codes: np.ndarray  # the columns as numbers, with NaN for a missing value
    n_categories: np.ndarray  # 0 for a column of numbers
    labels: np.ndarray
    numeric: bool
    splits: list

    @property
    def sizes(self):
        return (3, 5, 10) if self.X.shape[1] <= 45 else (5, 10, 20)


@functools.lru_cache(1)
def data_of(name):
    """A set and its stratified 70 : 30 splits: five under 600 rows, and otherwise two."""
    data = load(name)
    X, numeric = data.X, data.y.dtype != "category"
    labels = data.y.to_numpy() if numeric else data.y.cat.codes.to_numpy()
    n_categories = np.array([len(kind.categories) if kind == "category" else 0 for kind in X.dtypes])
    columns = [own.cat.codes.where(own.notna()) if n else own for n, (_, own) in zip(n_categories, X.items())]  # noqa: B905
    codes = np.column_stack([own.to_numpy(float, na_value=np.nan) for own in columns])
    shares = {
        "train_size": min(int(0.7 * len(X)), MOST_TRAINING_ROWS),
        "test_size": min(int(0.3 * len(X)), MOST_TEST_ROWS),
        "stratify": None if numeric else labels,
    }
    splits = [train_test_split(np.arange(len(X)), random_state=k, **shares) for k in range(5 if len(X) < 600 else 2)]
    return Data(X, data.y, codes, n_categories, labels, numeric, splits)


def filled(codes, train):
    means = np.nansum(codes[train], axis=0) / np.maximum(np.isfinite(codes[train]).sum(axis=0), 1)
    return np.where(np.isnan(codes), means, codes)


def standardised(data, columns, train):
    """The columns and the indicators of their categories, and the column behind each."""
    parts = [
        data.codes[:, [j]] == np.arange(data.n_categories[j]) if data.n_categories[j] > 2 else data.codes[:, [j]]
        for j in columns
    ]
    matrix = filled(np.hstack(parts).astype(float), train)
    deviation = matrix[train].std(axis=0)
    scaled = (matrix - matrix[train].mean(axis=0)) / np.where(deviation > 1e-12, deviation, np.inf)
    return scaled, np.repeat(columns, [part.shape[1] for part in parts])


def forest(numeric):
    if numeric:
        return RandomForestRegressor(200, max_features=1 / 3, random_state=0)
    return RandomForestClassifier(200, random_state=0)


def fit_lightgbm(data, columns, train, **options):
    kind = lightgbm.LGBMRegressor if data.numeric else lightgbm.LGBMClassifier
    leaf = 5 if len(train) < 400 else 20
    model = kind(
        n_estimators=80, num_leaves=12, min_child_samples=leaf, n_jobs=1, verbose=-1, random_state=0, **options
    )
    categorical = np.flatnonzero(data.n_categories[columns] > 2).tolist()
    return model.fit(data.codes[np.ix_(train, columns)], data.labels[train], categorical_feature=categorical)


def by_forest(data, train):
    return forest(data.numeric).fit(filled(data.codes, train)[train], data.labels[train]).feature_importances_


def by_gain(data, train):
    model = fit_lightgbm(data, np.arange(data.X.shape[1]), train, colsample_bytree=0.5, importance_type="gain")
    return model.feature_importances_


def by_lasso(data, train):
    """The largest penalty at which a column is in the model, for any class against the rest."""
    matrix, source = standardised(data, np.arange(data.X.shape[1]), train)
    labels, entry = data.labels[train], np.zeros(data.X.shape[1])
    classes = np.unique(labels)
    for output in [labels] if data.numeric else [labels == own for own in classes[int(len(classes) == 2) :]]:
        penalties, _, path = lars_path(matrix[train], output - output.mean(), method="lasso", max_iter=60)
        np.maximum.at(entry, source, np.where(path[:, 1:] != 0, penalties[:-1], 0).max(axis=1))
    return entry


RIVALS = {"Forest importance": by_forest, "Boosted gain": by_gain, "Lasso": by_lasso}


@remembered
def rival_ranking(name, split, rival):
    """The columns, best first, and the processor seconds that they took."""
    data = data_of(name)
    started = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        scores = RIVALS[rival](data, data.splits[split][0])
    return np.argsort(-scores, kind="stable"), time.process_time() - started


def judge(name, split, model, columns):
    """AUC, one class against the rest, or R² on the test rows. `model` is "trees" or "linear"."""
    with warnings.catch_warnings(action="ignore"):
        return _judge(name, split, model, tuple(sorted(map(int, columns))))


@remembered
def _judge(name, split, model, columns):
    data, columns = data_of(name), np.array(columns)
    train, test = data.splits[split]
    if model == "trees":
        fitted, matrix = fit_lightgbm(data, columns, train), data.codes[np.ix_(test, columns)]
    else:
        scaled = standardised(data, columns, train)[0]
        learner = RidgeCV(np.logspace(-1, 4, 6)) if data.numeric else LogisticRegression(max_iter=300)
        fitted, matrix = learner.fit(scaled[train], data.labels[train]), scaled[test]
    if data.numeric:
        return r2_score(data.labels[test], fitted.predict(matrix))
    by_class = zip(fitted.classes_, fitted.predict_proba(matrix).T, strict=True)
    return np.mean([roc_auc_score(data.labels[test] == own, p) for own, p in by_class if own in data.labels[test]])


def scores_by_size(name, model, orders):
    """The judge's mean score at each size, for one order of the columns per split."""
    scores = [[judge(name, k, model, order[:size]) for size in data_of(name).sizes] for k, order in enumerate(orders)]
    return np.mean(scores, axis=0)


def rival_scores(name, model, rival):
    return scores_by_size(name, model, [rival_ranking(name, k, rival)[0] for k in range(len(data_of(name).splits))])


def wins(ours, theirs):
    """1 for each contest won, and a half for a tie."""
    return np.where(np.isclose(ours, theirs, rtol=0, atol=1e-9), 0.5, ours > theirs)
