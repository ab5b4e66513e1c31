"""Each classical selector's default beside its published form: held-out scores, and processor time."""

import argparse
import time
from functools import partial

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

import featsift as fs
from benchmarks import workloads
from benchmarks.contests import DEVELOPMENT_SETS, data_of, judge
from benchmarks.measure import WORK, Report, duration, once
from benchmarks.ratios import chosen
from benchmarks.workloads import HALL_HOLMES_SETS
from benchmarks.works import WORKS
from featsift.table.encode import encode

SETS = tuple(dict.fromkeys([*HALL_HOLMES_SETS, *DEVELOPMENT_SETS]))
FILTERS = ("InfoGain", "ReliefF", "CFS", "Consistency", "FCBF", "MRMR", "JMI", "CMIM", "MarkovBlanket")
METHODS = (*FILTERS, "Wrapper", "RankCV")
CHOOSE_A_SIZE = ("CFS", "Consistency", "FCBF", "Wrapper", "RankCV")
MEASURES = ("Linear, three sizes", "Trees, middle size", "Linear, own size")
WIDE, WIDE_SPLITS = 2000, 2  # a set of more columns takes only its first splits
SLOWEST = 1.3


def selector(method, size, numeric, as_published):
    options = {"as_published": as_published, "n_jobs": 1, "progress": False}
    if method in FILTERS:
        return getattr(fs, method)(size, target_type="numeric" if numeric else "classes", **options)
    if method == "Wrapper":
        return fs.Wrapper(fs.NaiveBayes(), size, random_state=0, **options)
    return fs.RankCV(fs.InfoGain(**options), fs.NaiveBayes(), random_state=0, **options)


def outcomes(name, method, as_published):
    """The mean of each of `MEASURES` over a set's splits, and the mean own size. NaN where one does not apply."""
    data, by_split = data_of(name), []
    table, sizes = encode(data.X), [size for size in data.sizes if size < data.X.shape[1]]
    for split, (train, _) in enumerate(data.splits[: WIDE_SPLITS if data.X.shape[1] > WIDE else None]):
        X, y, result = table.take(train), data.y.iloc[train], np.full(4, np.nan)
        if method != "RankCV":  # which at a given size is its ranker
            order = selector(method, sizes[-1], data.numeric, as_published).fit(X, y).order_
            result[0] = np.mean([judge(name, split, "linear", order[:size]) for size in sizes])
            result[1] = judge(name, split, "trees", order[: data.sizes[1]])
        if method in CHOOSE_A_SIZE:
            kept = selector(method, None, data.numeric, as_published).fit(X, y).get_support(indices=True)
            guessing = 0.0 if data.numeric else 0.5
            result[2:] = judge(name, split, "linear", kept) if len(kept) else guessing, len(kept)
        by_split.append(result)
    return np.mean(by_split, axis=0)


def scores(methods, names):
    """The published forms never change, so their results are kept in the work folder."""
    published, rows = joblib.Memory(WORK / "published", verbose=0).cache(outcomes), []
    for name in names:
        for method in methods:
            if method in FILTERS or not data_of(name).numeric:  # naive Bayes needs classes
                rows.append([name, method, "published", *published(name, method, True)])
                rows.append([name, method, "default", *outcomes(name, method, False)])
        table = pd.DataFrame(rows, columns=["set", "method", "form", *MEASURES, "size"])
        table.to_csv(WORK / "defaults.csv", index=False)  # after each set, to be read while the run goes on

    report = Report("defaults", "Selector", "Sets", *MEASURES, "Own size: default, published")
    for method, own in table.groupby("method", sort=False):
        default, paper = (own[own.form == form].set_index("set") for form in ("default", "published"))
        gains = [_gain(100 * (default[measure] - paper[measure])) for measure in MEASURES]
        sizes = f"{default['size'].median():.3g}, {paper['size'].median():.3g}" if method in CHOOSE_A_SIZE else ""
        report.row(f"`{method}`", len(default), *gains, sizes)
    report.say("\nThe default's mean gain in points of AUC or R² ± its standard error (sets better : worse).\n")


def _gain(by_set):
    if by_set.isna().all():
        return ""
    return f"{by_set.mean():+.2f} ± {by_set.sem():.2f} ({(by_set > 1e-7).sum()} : {(by_set < -1e-7).sum()})"


def _seconds(work, X, y):
    """The least processor time of the default and of the published form, which take turns on one thread."""
    fits = [partial(work.model().set_params(as_published=form, n_jobs=1).fit, X, y) for form in (False, True)]
    times = []
    while len(times) < 2 or (np.sum(times[1:]) < 0.5 and len(times) < 30):
        times.append([once(fit, time.process_time) for fit in fits])
    return np.min(times, axis=0)


def times(keys):
    cells = {key: {} for key in keys}
    for name in workloads.NAMES:
        workload = workloads.make(name)
        for key in (key for key in keys if name in WORKS[key].workloads):
            work = WORKS[key]
            X, y = getattr(workload, work.form)[: work.most_rows], workload.y[: work.most_rows]
            for label, data in {name: X, **({"CSR": sparse.csr_array(X)} if name == "sparse" else {})}.items():
                default, paper = _seconds(work, data, y)
                mark = "**" if default > SLOWEST * paper else ""
                cells[key][label] = f"{mark}{default / paper:.2f}×{mark} ({duration(default)})"
    labels = (*workloads.NAMES, "CSR")
    report = Report("defaults-time", "Work", *labels)
    for key, row in cells.items():
        report.row(WORKS[key].title, *(row.get(label, "") for label in labels))
    report.say(f"\nThe default's processor time over the published form's, in bold above {SLOWEST}, and that time.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.defaults", description=__doc__)
    parser.add_argument("--only", choices=["scores", "times"], help="make one of the two tables")
    parser.add_argument("--work", nargs="+", default=[], help=f"of {', '.join(METHODS)}")
    parser.add_argument("--sets", nargs="+", default=[], help="for the scores, such as vote madelon")
    options = parser.parse_args()
    methods = chosen(options.work, METHODS)
    if options.only != "times":
        scores(methods, chosen(options.sets, SETS))
    if options.only != "scores":
        times([key for key, work in WORKS.items() if work.estimator.__name__ in methods])
