"""One repetition of Hall and Holmes's protocol, in processor time, beside Weka 3.6."""

import io
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import featsift as fs
from benchmarks import rivals
from benchmarks.haswell import native_environment
from benchmarks.measure import Report, duration
from benchmarks.ratios import Remembered, chosen
from featsift.datasets import load
from featsift.datasets.catalogue import CATALOGUE
from featsift.datasets.download import fetch, fetch_all
from featsift.evaluation import protocol
from featsift.evaluation.folds import cross_validation
from featsift.table.encode import encode
from featsift.table.target import Target

TARGET = 20
SETS = [name for name, entry in CATALOGUE.items() if entry.loader == "arff"]


def selectors(learner):
    """In the order, and under the names, of the driver's selectors."""
    quiet = {"n_jobs": 1, "progress": False}
    return {
        "none": None,
        "IG": fs.InfoGain(**quiet),
        "RLF": fs.ReliefF(n_probes=250, random_state=0, **quiet),
        "CNS": fs.Consistency(**quiet),
        "PC": fs.PrincipalComponents(),
        "CFS": fs.CFS(**quiet),
        "WRP": fs.Wrapper(learner, **quiet),
    }


def ours(name):
    """Seconds and mean accuracy. As in the driver, no ranking is shared between learners, though a study does that."""
    data, accuracies = load(name), []
    start = protocol.clock()
    problem = protocol.Problem(encode(data.X), Target.from_data(data.y), np.asarray(data.y))
    for fold in cross_validation(data.y.array, None, n_folds=10, repeats=1, seed=0):
        for learner in (fs.NaiveBayes(n_jobs=1), fs.C45(n_jobs=1)):
            for selector in selectors(learner).values():
                ranks = selector is not None and not protocol.projects(selector)
                ranking = protocol.rank(problem, fold, selector, "cv") if ranks else None
                outcome = protocol.score(problem, fold, protocol.Scheme(selector, learner), ranking)
                accuracies.append(outcome.cells[0].scores[0])
    return protocol.clock() - start, 100 * np.mean(accuracies)


def weka(names):
    """The same for each set, from two processes that take half of them each."""
    if not (words := rivals.java("weka-3.6", "Protocol")):
        raise SystemExit("Weka 3.6 is not installed. benchmarks/README.md says how.")

    def half(part):
        command = [*words, "NB,J48", ",".join(selectors(None)), *(fetch(name)[0] for name in part)]
        return pd.read_csv(io.BytesIO(subprocess.check_output(command, env=native_environment())))

    with ThreadPoolExecutor(2) as pool:
        cells = pd.concat(pool.map(half, filter(None, [names[::2], names[1::2]])))
    return {name: (part.cpu_seconds.sum(), part.accuracy.mean()) for name, part in cells.groupby("data")}


def leeway(name):
    """The two sides draw different folds, so allow the largest standard error of an accuracy on so many rows."""
    return 50 / len(load(name).y) ** 0.5


def run(options):
    """Return 1 if the accuracies on a set are far apart."""
    names = chosen(options.workload, SETS)
    absent = fetch_all(names)
    names = [name for name in names if name not in absent]
    stem = "protocol-haswell" if options.haswell else "protocol"
    report, remembered = Report(stem, "Set", "Ours", "Weka", "Ratio", "Our accuracy", "Weka's"), Remembered()
    if to_time := [name for name in names if not options.ours_only or f"protocol {name}" not in remembered]:
        for name, result in weka(to_time).items():
            remembered[f"protocol {name}"] = result

    def show(label, seconds, accuracy, theirs, their_accuracy):
        times = duration(seconds), duration(theirs), f"{theirs / seconds:.1f}×"
        report.row(label, *times, f"{accuracy:.1f}", f"{their_accuracy:.1f}")

    rows = {}
    with threadpool_limits(1):
        for name in names:
            rows[name] = (*ours(name), *remembered[f"protocol {name}"])
            show(name, *rows[name])
    seconds, accuracy, theirs, their_accuracy = np.reshape(list(rows.values()), (-1, 4)).T
    show(f"All {len(rows)}", seconds.sum(), accuracy.mean(), theirs.sum(), their_accuracy.mean())
    report.say(f"\nThe target is {TARGET}×." + (f" Absent: {', '.join(absent)}." if absent else ""))
    differing = [name for name, row in rows.items() if abs(row[1] - row[3]) > leeway(name)]
    report.say(f"Accuracies differ on {', '.join(differing)}." if differing else "The accuracies agree on every set.")
    return int(bool(differing))
