"""`AutoSelect`, `FDRSelect`, `compare` and `sift` from each container, at a usual size and at ten times it."""

import argparse
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

import featsift as fs
from benchmarks.measure import Report, duration, once
from benchmarks.ratios import chosen

SHAPES = [(1_000, 50), (10_000, 50), (1_000, 500)]
CONTAINERS = {
    "array": lambda frame: frame.to_numpy(),
    "DataFrame": lambda frame: frame,
    "polars": lambda frame: pl.DataFrame(frame.to_dict("series")),
    "sparse": lambda frame: sparse.csr_array(frame.to_numpy()),
}


def as_one_table(X, y):
    """`sift` takes a frame that holds the target, so an array and a sparse matrix are wrapped in one."""
    if isinstance(X, pl.DataFrame):
        return X.with_columns(y=y)
    return (
        (pd.DataFrame.sparse.from_spmatrix(X) if sparse.issparse(X) else pd.DataFrame(X))
        .rename(columns=str)
        .assign(y=y)
    )


WORKS = {
    "AutoSelect": lambda X, y: fs.AutoSelect(progress=False).fit(X, y),
    "FDRSelect": lambda X, y: fs.FDRSelect().fit(X, y),
    "FDRSelect-marginal": lambda X, y: fs.FDRSelect(test="marginal").fit(X, y),
    "compare": lambda X, y: fs.compare(
        {"data": (X, y)},
        selectors={"IG": "InfoGain", "mRMR": "MRMR"},
        learners={"NB": "NaiveBayes"},
        split={"folds": 5, "repeats": 1},
    ),
    "sift": lambda X, y: fs.sift(as_one_table(X, y), "y"),
}


def planted(n_rows, n_columns):
    """Normal columns with four fifths of the cells zero, of which the first five decide the class."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns)) * (rng.random((n_rows, n_columns)) < 0.2)
    return pd.DataFrame(X).add_prefix("x"), (3 * X[:, :5].sum(axis=1) + rng.logistic(size=n_rows) > 0).astype(int)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.containers", description=__doc__)
    parser.add_argument("--work", nargs="+", default=[], help=f"of {', '.join(WORKS)}")
    report = Report("containers", "Work", "Rows × columns", *CONTAINERS)
    for name in chosen(parser.parse_args().work, WORKS):
        WORKS[name](*planted(100, 6))  # loads the kernels, and starts the workers
        for shape in SHAPES:
            frame, y = planted(*shape)
            times = [once(partial(WORKS[name], convert(frame), y)) for convert in CONTAINERS.values()]
            report.row(name, "{:,} × {:,}".format(*shape), *map(duration, times))
