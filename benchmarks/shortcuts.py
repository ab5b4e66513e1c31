"""Two defaults that avoid quadratic work, beside the published rule: their times, and the true columns found."""

from functools import partial

import numpy as np

import featsift as fs
from benchmarks.measure import Report, duration, once


def tall(rng):
    """Five weak columns, and two that matter only together."""
    X = rng.standard_normal((1_000_000, 50), np.float32)
    odds = 0.05 * X[:, :5].sum(axis=1) + 0.2 * X[:, 5] * X[:, 6]
    return X, odds + rng.logistic(size=len(X)) > 0, 7


def wide(rng, n_columns):
    """Three columns whose means differ between the classes by two deviations."""
    X, y = rng.standard_normal((50, n_columns)), np.arange(50) % 2
    X[:, :3] += 2 * y[:, None]
    return X, y, 3


# The published rules get less to do, since all of it would take most of an hour.
CASES = [
    (fs.ReliefF(7), tall),
    (fs.ReliefF(7, as_published=True, n_probes=5_000, random_state=0), tall),
    (fs.MarkovBlanket(), partial(wide, n_columns=200_000)),
    (fs.MarkovBlanket(), partial(wide, n_columns=10_000)),
    (fs.MarkovBlanket(3, as_published=True), partial(wide, n_columns=10_000)),
]

if __name__ == "__main__":
    report = Report("shortcuts", "Selector", "Rows × columns", "Time", "True columns kept, by seed", "Others kept")
    for selector, make in CASES:
        label, runs = " ".join(repr(selector).split()), []
        for seed in range(3):
            X, y, n_true = make(np.random.default_rng(seed))
            seconds, kept = once(partial(selector.set_params(progress=False).fit, X, y)), selector.get_support()
            runs.append((seconds, kept[:n_true].sum(), kept[n_true:].sum()))
        times, true, others = zip(*runs, strict=True)
        found = f"{', '.join(map(str, true))} of {n_true}", ", ".join(map(str, others))
        report.row(f"`{label}`", "{:,} × {:,}".format(*X.shape), duration(min(times)), *found)
