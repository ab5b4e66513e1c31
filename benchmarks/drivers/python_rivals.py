"""Usage: python python_rivals.py WORK FILE ROWS COLUMNS FORM. See ../rivals.py for what a driver prints."""

import itertools
import sys
import time

import numpy as np


def relieff(X, y):
    from fast_select import ReliefF

    return lambda: ReliefF(n_features_to_select=50, n_neighbors=10, backend="cpu").fit(X, y).feature_importances_


def mdl(X, y):
    from Orange.data import DiscreteVariable, Domain, Table
    from Orange.preprocess.discretize import EntropyMDL

    classes = DiscreteVariable("class", [str(code) for code in range(y.max() + 1)])
    table = Table.from_numpy(Domain(Domain.from_numpy(X).attributes, classes), X, y)
    return lambda: [cut for each in table.domain.attributes for cut in EntropyMDL()(table, each).compute_value.points]


def main(work, path, rows, columns, form):
    data = np.fromfile(path, "<f8").reshape(int(columns) + 1, int(rows))
    X, y = np.ascontiguousarray(data[:-1].T, float if form == "numeric" else np.int8), data[-1].astype(int)
    del data
    prepare = mdl if work == "mdl" else relieff
    prepare(X[:200, :50].copy(), y[:200])()
    fit = prepare(X, y)
    print("ready", flush=True)
    for run in itertools.count():
        start = time.perf_counter()
        answer = fit()
        print("seconds", time.perf_counter() - start, *(() if run else answer), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
