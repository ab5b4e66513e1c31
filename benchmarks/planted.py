"""Tables whose true columns are known: real or generated columns, and a target planted on some of them."""

import functools
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import signal, special, stats

from featsift.datasets import load


class Draw(NamedTuple):
    X: Any
    y: np.ndarray
    true: np.ndarray  # mask of the columns that the target was made from
    false: np.ndarray  # mask of the columns that it is an error to pick
    given: dict  # covariates and groups, as `fit` takes them


def neighbours(rng, n_rows=500, n_columns=1000, correlation=0.5):
    noise = rng.normal(size=(n_rows, n_columns + 50))
    return signal.lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise)[:, 50:]


def pathways(rng, n_rows=170, n_columns=960):
    """Like expression: three factors that move all genes, one for each pathway of 20, and noise with heavy tails."""
    shared = rng.normal(size=(n_rows, 3)) @ rng.normal(size=(3, n_columns)) * 0.6
    own = np.repeat(rng.normal(size=(n_rows, n_columns // 20)), 20, axis=1) * rng.uniform(0.5, 2, n_columns)
    return shared + own + 0.6 * rng.standard_t(5, (n_rows, n_columns))


@functools.cache
def _real(name):
    return load(name).X.astype(float).to_numpy()


def spectra(rng):
    """1,000 of arcene's columns."""
    X = _real("arcene")
    return X[rng.permutation(len(X))][:, rng.choice(np.flatnonzero((X > 0).mean(axis=0) > 0.5), 1000, replace=False)]


def markers(rng):
    """A stretch of 500 SNPs in 500 of the mice. Many neighbours are exact copies."""
    X = _real("mice")
    first = rng.integers(X.shape[1] - 500)
    return X[rng.choice(len(X), 500, replace=False), first : first + 500]


def categories(rng, n_rows=600):
    """Columns of 3 to 200 unequally frequent categories, and skewed numbers. A tenth of the cells are missing."""
    columns = {}
    for j in range(60):
        levels = (3, 10, 50, 200, 0, 0)[j % 6]
        values = (levels * rng.random(n_rows) ** 2).astype(int) if levels else rng.lognormal(0, 0.7, n_rows)
        columns[j] = pd.Series(values, dtype="category" if levels else float).mask(rng.random(n_rows) < 0.1)
    return pd.DataFrame(columns)


def words(rng):
    """Counts, of which 93% are 0."""
    return rng.poisson(rng.uniform(0.01, 0.14, 300), (600, 300)).astype(float)


def batches(rng):
    """Four batches and an age, which move every gene and the target."""
    batch, age = rng.integers(4, size=200), rng.normal(size=200)

    def columns():
        shifts = rng.normal(size=(4, 300))[batch] + age[:, None] * rng.normal(size=300) / 2
        return neighbours(rng, 200, 300) + shifts

    covariates = pd.DataFrame({"batch": pd.Categorical(batch), "age": 50 + 10 * age})
    return columns, np.array([-1, -0.3, 0.3, 1])[batch] + age / 2, {"covariates": covariates}


def visits(rng, spread):
    """100 patients with 2 to 6 rows each, which differ by `spread`. Each patient has an effect of their own."""
    patient = np.repeat(np.arange(100), rng.integers(2, 7, 100))

    def columns():
        return neighbours(rng, 100, 200)[patient] + spread * rng.normal(size=(len(patient), 200))

    return columns, rng.normal(size=100)[patient] / 2, {"groups": patient}


def _plain(make):
    return lambda rng: (lambda: make(rng), 0, {})


# Each gives a function that draws columns, what moves the target besides them, and the other arguments of `fit`.
DESIGNS = {
    "noise": _plain(lambda rng: neighbours(rng, 100, 300)),
    "neighbours": _plain(neighbours),
    "pathways": _plain(pathways),
    "spectra": _plain(spectra),
    "markers": _plain(markers),
    "categories": _plain(categories),
    "words": _plain(words),
    "batches": batches,
    "repeats": lambda rng: visits(rng, 0),
    "visits": lambda rng: visits(rng, 0.5),
}
BENDS = (lambda x: x, np.square, np.sign, lambda x: np.maximum(x, 0))
TARGETS = {
    "linear": lambda total: total,
    "bent": lambda total: total > np.median(total),
    "skewed": np.exp,
    "rare": lambda total: total > np.quantile(total, 0.9),
    "3 classes": lambda total: np.searchsorted(np.quantile(total, [0.4, 0.75]), total),
}


def _standard(values):
    return (values - values.mean()) / (values.std() or 1)


def _effect(column, bend, rng):
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _standard(rng.normal(size=len(column.cat.categories) + 1)[column.cat.codes])
    values = column.fillna(column.mean()).to_numpy()
    if bend is not None:
        values = bend(special.ndtri((stats.rankdata(values) - 0.5) / len(values)))
    return _standard(values)


def draw(design, target, seed, test="conditional"):
    """For the marginal test, the second half of the columns is drawn afresh, and only those are false picks."""
    rng = np.random.default_rng([seed, *design.encode(), *target.encode()])
    columns, shift, given = DESIGNS[design](rng)
    X = pd.DataFrame(columns())
    n_rows, n_columns = X.shape
    n_true = 0 if design == "noise" else 15 if n_rows >= 300 and n_columns >= 500 else 6
    n_related = n_columns if test == "conditional" else n_columns // 2
    chosen, total = rng.choice(n_related, n_true, replace=False), np.zeros(n_rows)
    for k, j in enumerate(chosen):
        weight = rng.choice([-1, 1]) * rng.uniform(0.6, 1.4)
        total += weight * _effect(X[j], BENDS[k % 4] if target == "bent" else None, rng)
    noise = 0 if design == "repeats" else rng.normal(size=n_rows) / 2
    y = TARGETS[target](_standard(_standard(total) + shift + noise))
    true = np.isin(np.arange(n_columns), chosen)
    if test == "conditional" or not n_true:
        return Draw(X, y, true, ~true, given)
    X = pd.concat([X.iloc[:, :n_related], pd.DataFrame(columns()).iloc[:, n_related:]], axis=1)
    return Draw(X, y, true, np.arange(n_columns) >= n_related, given)


def outcome(drawn, picked):
    """The share of the picks that are false, and the share of the true columns that were picked."""
    return (picked & drawn.false).sum() / max(picked.sum(), 1), (picked & drawn.true).sum() / max(drawn.true.sum(), 1)
