"""One repetition of Hall and Holmes's protocol, in processor time, beside Weka 3.6."""

import io
import subprocess
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import featsift as fs
from benchmarks import rivals
from benchmarks.haswell import native_environment
from benchmarks.measure import Report, duration
from benchmarks.ratios import Remembered, chosen
from benchmarks.workloads import HALL_HOLMES_SETS
from featsift.datasets import load, read_dataset
from featsift.datasets.download import fetch, fetch_all
from featsift.evaluation.cells import clock

TARGETS = {"through compare": 50, "with RankCV on DataFrames": 25}
SELECTORS = {  # in the order, and under the names, of the driver's
    "none": None,
    "IG": "InfoGain",
    "RLF": {"class": "ReliefF", "n_probes": 250},
    "CNS": "Consistency",
    "PC": "PrincipalComponents",
    "CFS": "CFS",
    "WRP": "Wrapper",
}
STUDY = {
    "split": {"folds": 10, "repeats": 1},
    "sizes": "cv",
    "metrics": "accuracy",
    "as_published": True,
    "set_aside": False,
}


def data_of(name):
    """One of the 15 sets, or an ARFF file whose last column is the class."""
    return load(name) if name in HALL_HOLMES_SETS else read_dataset(name, fs.read_table(name).columns[-1])


def by_compare(name):
    """Processor seconds and mean accuracy, through `compare` on one worker."""
    data, start = data_of(name), clock()
    results = fs.compare(
        {"set": data}, selectors=SELECTORS, learners={"NB": "NaiveBayes", "C4.5": "C45"}, workers=1, **STUDY
    )
    return clock() - start, 100 * results.scores["score"].mean()


def by_hand(name):
    """The same, as scikit-learn's users would write it: a pipeline for each pair, fitted to a DataFrame's rows."""
    data, start, scores = data_of(name), clock(), []
    folds = list(StratifiedKFold(10, shuffle=True, random_state=0).split(data.X, data.y))
    for learner in (fs.NaiveBayes(n_jobs=1), fs.C45(n_jobs=1)):
        rankers = [fs.InfoGain(), fs.ReliefF(n_probes=250, random_state=0), fs.Consistency(), fs.PrincipalComponents()]
        selectors = [
            fs.RankCV(own, learner, as_published=True, n_jobs=1) for own in [*rankers, fs.CFS(), fs.Wrapper(learner)]
        ]
        for model in [learner, *(make_pipeline(selector, learner) for selector in selectors)]:
            for train, test in folds:
                model.fit(data.X.iloc[train], data.y.iloc[train])
                scores.append(np.mean(model.predict(data.X.iloc[test]) == data.y.to_numpy()[test]))
    return clock() - start, 100 * np.mean(scores)


def weka(names):
    """The same for each set, from two processes that take half of them each."""
    if not (words := rivals.java("weka-3.6", "Protocol")):
        raise SystemExit("Weka 3.6 is not installed. benchmarks/README.md says how.")

    def half(part):
        files = (fetch(name)[0] if name in HALL_HOLMES_SETS else name for name in part)
        command = [*words, "NB,J48", ",".join(SELECTORS), *files]
        return pd.read_csv(io.BytesIO(subprocess.check_output(command, env=native_environment())))

    with ThreadPoolExecutor(2) as pool:
        cells = pd.concat(pool.map(half, filter(None, [names[::2], names[1::2]])))
    parts = {name: cells[cells["data"] == Path(name).stem] for name in names}
    return {name: (part.cpu_seconds.sum(), part.accuracy.mean()) for name, part in parts.items()}


def leeway(name):
    """The two sides draw different folds, so allow the largest standard error of an accuracy on so many rows."""
    return 50 / len(data_of(name).y) ** 0.5


def run(options):
    """Return 1 if the accuracies on a set are far apart."""
    names = chosen(options.workload, [*HALL_HOLMES_SETS, *(own for own in options.workload if own.endswith(".arff"))])
    if len({Path(name).stem for name in names}) < len(names):
        raise SystemExit("Two of the sets have one name, by which Weka's results could not be told apart.")
    absent = fetch_all([name for name in names if name in HALL_HOLMES_SETS])
    names = [name for name in names if name not in absent]
    stem = "protocol-haswell" if options.haswell else "protocol"
    report = Report(stem, "Set", "Weka", *(f"Ours, {way}" for way in TARGETS), "Accuracies, in that order")
    remembered = Remembered()
    if to_time := [name for name in names if not options.ours_only or f"protocol {name}" not in remembered]:
        for name, result in weka(to_time).items():
            remembered[f"protocol {name}"] = result

    def show(label, results):
        (theirs, *ours), accuracies = np.transpose(results)
        times = (f"{duration(seconds)}: {theirs / seconds:.1f}×" for seconds in ours)
        report.row(label, duration(theirs), *times, ", ".join(f"{accuracy:.1f}" for accuracy in accuracies))

    rows = {}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):  # some classes have fewer rows than folds
        for way in (by_compare, by_hand):
            way("labor")  # imports, and loads the kernels
        for name in names:
            rows[name] = np.array([remembered[f"protocol {name}"], by_compare(name), by_hand(name)])
            show(Path(name).stem, rows[name])
    show(f"All {len(rows)}", sum(rows.values()) / [1, len(rows)])
    targets = ", and ".join(f"{target}× {way}" for way, target in TARGETS.items())
    report.say(f"\nThe targets are {targets}." + (f" Absent: {', '.join(absent)}." if absent else ""))
    differing = [name for name, row in rows.items() if np.abs(row[1:, 1] - row[0, 1]).max() > leeway(name)]
    report.say(f"Accuracies differ on {', '.join(differing)}." if differing else "The accuracies agree on every set.")
    return int(bool(differing))
