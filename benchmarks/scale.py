"""Time and peak memory on three very large tables, and on a tenth of each. Every fit has a process of its own."""

import argparse
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

import featsift as fs
from benchmarks.measure import WORK, Report, duration, once, resident_megabytes
from benchmarks.ratios import chosen

SPARE = 500  # megabytes allowed beyond twice the input


def _classes(signal, rng):
    signal = signal / signal.std() + 0.5 * rng.standard_normal(len(signal))
    return (signal > np.median(signal)).astype(int)


def genotypes(divisor, rng):
    """1,000 × 500,000 counts of an allele."""
    minor = rng.uniform(0.1, 0.5, 500_000 // divisor).astype(np.float32)
    X = np.empty((1_000, len(minor)), np.int8)
    for row in X:
        row[:] = (rng.random((2, len(minor)), np.float32) < minor).sum(axis=0)
    return X, _classes(X[:, :10].sum(axis=1), rng), "all"


def mixed(divisor, rng):
    """2,000,000 × 100: half numbers and half categories, with missing values in every tenth column."""
    n_rows, columns, signal = 2_000_000 // divisor, {}, 0
    for j in range(100):
        values = rng.standard_normal(n_rows)
        signal = signal + values * (j < 10)
        if j % 20 in (0, 11):
            values[rng.random(n_rows) < 0.05] = np.nan
        columns[f"x{j}"] = pd.cut(values, [-9, -1, -0.3, 0.3, 1, 9], labels=list("abcde")) if j % 2 else values
    return pd.DataFrame(columns), _classes(signal, rng), "from_dtype"


def words(divisor, rng):
    """20,000 × 100,000 at 0.1%, with frequencies that fall as those of words do."""
    n_rows, n_words = 20_000 // divisor, 100_000
    frequency = 1 / (50 + np.arange(n_words))
    present = rng.choice(n_words, (n_rows, n_words // 1000), p=frequency / frequency.sum())
    rows = np.arange(n_rows, dtype=np.int32).repeat(present.shape[1])
    X = sparse.csr_array((np.ones(present.size, bool), (rows, present.ravel().astype(np.int32))), (n_rows, n_words))
    return X.astype(np.int8), _classes((present < 20).sum(axis=1), rng), "all"


_HUNDRED = {"n_features_to_select": 100}
CASES = {
    "genotypes": (genotypes, {"InfoGain": _HUNDRED, "MRMR": _HUNDRED, "CFS": _HUNDRED, "ReliefF": _HUNDRED}),
    "mixed": (
        mixed,
        {name: {} for name in ("InfoGain", "MRMR", "JMI", "CMIM", "FCBF", "CFS", "Consistency", "MarkovBlanket")}
        | {"ReliefF": {"n_probes": 1_000, "random_state": 0}, "NaiveBayes": {}, "C45": {}},
    ),
    "words": (words, {"InfoGain": _HUNDRED, "MRMR": _HUNDRED, "MarkovBlanket": {}}),
}


def _fit(path, method, arguments):
    """Seconds, and megabytes at the peak beyond those of the imports, the compiled code and the input."""
    with path.open("rb") as file:
        X, y, categorical = pickle.load(file)
    model = getattr(fs, method)(categorical_features=categorical, **arguments)
    if "progress" in model.get_params():
        model.set_params(progress=False)
    model.fit(X.iloc[:500] if isinstance(X, pd.DataFrame) else X[:500, :200].copy(), y[:500])
    before = resident_megabytes(field="VmRSS")
    return once(partial(model.fit, X, y)), resident_megabytes() - before


def run(case, methods, divisor, report):
    make, arguments = CASES[case]
    data, path = make(divisor, np.random.default_rng(0)), WORK / "scale.pickle"
    with path.open("wb") as file:
        pickle.dump(data, file, protocol=5)
    shape, size = "{:,} × {:,}".format(*data[0].shape), path.stat().st_size / 1e6
    del data
    for method in filter(arguments.__contains__, methods):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            try:
                seconds, extra = pool.submit(_fit, path, method, arguments[method]).result()
            except (BrokenProcessPool, MemoryError):
                report.row(case, shape, method, "**failed**", f"{size:.0f}", "", "")
                continue
        allowed = f"{2 * size + SPARE:.0f}" + (" **exceeded**" if size + extra > 2 * size + SPARE else "")
        report.row(case, shape, method, duration(seconds), f"{size:.0f}", f"{size + extra:.0f}", allowed)
    path.unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--workload", nargs="+", default=[], help=f"of {', '.join(CASES)}")
    parser.add_argument("--work", nargs="+", default=[], help="such as MRMR C45")
    parser.add_argument("--shrink", type=int, nargs="+", default=[10, 1], help="divide the sizes by each of these")
    options = parser.parse_args()
    methods = chosen(options.work, CASES["mixed"][1])
    report = Report("scale", "Table", "Shape", "Method", "Time", "Input, MB", "Peak with the input, MB", "Allowed")
    for case in chosen(options.workload, CASES):
        for divisor in options.shrink:
            run(case, methods, divisor, report)
