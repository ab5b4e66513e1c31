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
from featsift.evaluation.cells import clock

TARGET = 20
SETS = [name for name, entry in CATALOGUE.items() if entry.loader == "arff"]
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


def ours(name):
    """Processor seconds and mean accuracy, through `compare` on one worker."""
    data, start = load(name), clock()
    results = fs.compare(
        {name: data}, selectors=SELECTORS, learners={"NB": "NaiveBayes", "C4.5": "C45"}, workers=1, **STUDY
    )
    return clock() - start, 100 * results.scores["score"].mean()


def weka(names):
    """The same for each set, from two processes that take half of them each."""
    if not (words := rivals.java("weka-3.6", "Protocol")):
        raise SystemExit("Weka 3.6 is not installed. benchmarks/README.md says how.")

    def half(part):
        command = [*words, "NB,J48", ",".join(SELECTORS), *(fetch(name)[0] for name in part)]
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
