"""Seeded tables with the awkward cases in them, and the estimators to try on them."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

import featsift as fs

FOLDS = [(np.setdiff1d(np.arange(120), np.arange(k, 120, 3)), np.arange(k, 120, 3)) for k in range(3)]

SELECTORS = {
    "InfoGain": fs.InfoGain,
    "ReliefF": fs.ReliefF,
    "CFS": fs.CFS,
    "Consistency": fs.Consistency,
    "Wrapper-NB": lambda **options: fs.Wrapper(fs.NaiveBayes(), **options),
    "Wrapper-C45": lambda **options: fs.Wrapper(fs.C45(), **options),
    "MarkovBlanket": fs.MarkovBlanket,
    "MarkovBlanket-forward": lambda **options: fs.MarkovBlanket(direction="forward", **options),
    "MRMR": fs.MRMR,
    "TransductiveMRMR": fs.TransductiveMRMR,
    "JMI": fs.JMI,
    "CMIM": fs.CMIM,
    "FCBF": fs.FCBF,
    "RankCV": lambda **options: fs.RankCV(fs.InfoGain(), fs.NaiveBayes(), **options),
    "AutoSelect": lambda **options: fs.AutoSelect(**options),
}
NOT_BY_INFORMATION = ("ReliefF", "Wrapper-NB", "Wrapper-C45", "RankCV", "AutoSelect")
FILTERS = {name: make for name, make in SELECTORS.items() if name not in NOT_BY_INFORMATION}
LEARNERS = {"NaiveBayes": fs.NaiveBayes, "C45": fs.C45}
SUPERVISED = SELECTORS | LEARNERS | {"MDLDiscretizer": fs.MDLDiscretizer}
ESTIMATORS = SUPERVISED | {"PrincipalComponents": fs.PrincipalComponents}


def outcome(name, X, y, **options):
    """Fit an estimator, and return numbers that say what it learnt."""
    model = ESTIMATORS[name](**options, **({"n_features_to_select": "all"} if name in SELECTORS else {})).fit(X, y)
    if name == "MDLDiscretizer":
        return np.concatenate([[len(cuts), *cuts] for cuts in model.cut_points_])
    if name == "PrincipalComponents":
        return np.append(model.eigenvalues_, model.transform(X)[:, :1])
    return model.predict_proba(X) if name in LEARNERS else model.scores_


def awkward(seed, n_rows=70, missing=True):
    """A frame with ties, a constant, a copy, a rare value, a many-valued column and missing values, and its classes."""
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2 + seed % 3, n_rows)

    def follows(levels, strength):
        return np.where(rng.random(n_rows) < strength, y % levels, rng.integers(0, levels, n_rows))

    columns = {
        "real": y + rng.normal(size=n_rows),
        "rounded": np.round(y * 0.7 + rng.normal(size=n_rows), 1),
        "noise": rng.normal(size=n_rows),
        "steps": np.array([-2.0, 0, 1, 7])[follows(4, 0.3)],
        "rare": (rng.random(n_rows) < 0.04 + 0.1 * (y == 1)) * 1.0,
        "constant": np.full(n_rows, 3.0),
        "colour": np.array(["red", "green", "blue"], dtype=object)[follows(3, 0.5)],
        "switch": np.array(["off", "on"], dtype=object)[follows(2, 0.4)],
        "town": np.array([f"t{k}" for k in range(30)], dtype=object)[follows(30, 0.3)],
        "declared": pd.Categorical.from_codes(follows(4, 0.3), list("dcbaz")),
    }
    frame = pd.DataFrame(columns)
    if missing:
        frame = frame.mask(rng.random(frame.shape) < rng.choice([0, 0.1, 0.3], frame.shape[1]))
    frame["copy"] = frame["colour"]
    return frame.iloc[:, rng.permutation(frame.shape[1])], y


def as_lists(frame):
    return [[None if pd.isna(value) else value for value in column] for _, column in frame.items()]


def vocabularies(frame):
    """By column: its values in order, or None if it is numeric."""
    return [
        None if column.dtype.kind == "f" else list(column.astype("category").cat.categories)
        for _, column in frame.items()
    ]


def numbers(seed=0, n_rows=120):
    """Whole numbers, mostly 0, that are exact in every dtype: (the table, the classes)."""
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, n_rows)
    X = rng.integers(0, [2, 3, 5, 8, 30, 100], (n_rows, 6)) + y[:, None] * [0, 1, 1, 2, 9, 5]
    return X * (rng.random(X.shape) < [0.1, 0.6, 1, 0.7, 0.8, 0.5]), y


def assert_ranks_as(selector, X, y, expected, **data):
    selector.set_params(n_features_to_select="all").fit(X, y, **data)
    assert selector.order_.tolist() == expected[0]
    assert_allclose(selector.scores_[selector.order_], expected[1], rtol=1e-9, atol=1e-12)
