"""MarkovBlanket beside bnlearn, on samples from networks whose blankets are known."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import WORK, Report, duration
from featsift.datasets.networks import NETWORKS, load_network
from featsift.selectors.blanket import MarkovBlanket

DRIVER = Path(__file__).with_name("drivers") / "bnlearn.R"
LOCAL_METHODS = ["iamb", "inter.iamb", "fast.iamb", "iamb.fdr"]
MOST_TARGETS = 20
MARGIN = 0.03


def sample(network, n_rows, seed):
    """Rows without the constant columns, which bnlearn refuses, and evenly spread targets."""
    rows = network.sample(n_rows, seed)
    rows = rows.loc[:, rows.nunique() > 1]
    return rows, list(rows.columns[np.unique(np.linspace(0, rows.shape[1] - 1, MOST_TARGETS).astype(int))])


def bnlearn(label, rows, targets, reuse):
    """Yield the method, the target, processor seconds and the blanket. They are kept in the work folder."""
    kept, table = WORK / f"bnlearn-{label}.txt", WORK / "bnlearn.csv"
    if not (reuse and kept.exists()):
        rows.apply(lambda column: column.cat.codes).to_csv(table, index=False)
        command = [os.environ.get("BNLEARN_RSCRIPT", "Rscript"), DRIVER, table, *targets]
        kept.write_text(subprocess.check_output(command, text=True))
        table.unlink()
    for method, target, seconds, *blanket in map(str.split, kept.read_text().splitlines()):
        yield method, target, float(seconds), blanket


def ours(rows, targets):
    """From an array of codes, as bnlearn starts from its factors; and from the DataFrame, which must be encoded."""
    codes = rows.apply(lambda column: column.cat.codes)
    for target in targets:
        frame = rows.drop(columns=target)
        for method, X in (("ours", codes[frame.columns].to_numpy()), ("frame", frame)):
            start = time.process_time()
            selector = MarkovBlanket(categorical_features="all", n_jobs=1, progress=False).fit(X, rows[target])
            yield method, target, time.process_time() - start, frame.columns[selector.get_support()]


def f1(found, true):
    return 2 * len(true.intersection(found)) / (len(found) + len(true)) if true or len(found) else 1.0


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.blankets", description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="a sample is drawn for each")
    parser.add_argument("--ours-only", action="store_true", help="take bnlearn's results from the last run")
    options = parser.parse_args()
    methods, records = [*LOCAL_METHODS, "hc", "ours"], []
    report = Report("blankets", "Network", "Rows", *methods, "Fastest learn.mb", "Ours", "Ours, from a DataFrame")

    def show(name, n_rows, results):
        means = results.groupby("method")[["f1", "seconds"]].mean().reindex([*methods, "frame"])
        fastest, seconds = means.seconds[LOCAL_METHODS].min(), means.seconds["ours"]
        scores = ("" if np.isnan(score) else f"{score:.3f}" for score in means.f1[methods])
        report.row(name, n_rows, *scores, duration(fastest), duration(seconds), duration(means.seconds["frame"]))
        return means.f1["ours"] >= means.f1[LOCAL_METHODS].max() + MARGIN and seconds <= fastest

    for name in NETWORKS:
        network = load_network(name)
        for n_rows in (500, 5000):
            runs = []
            for seed in options.seeds:
                rows, targets = sample(network, n_rows, seed)
                list(ours(rows, targets[:1]))
                runs += [*bnlearn(f"{name}-{n_rows}-{seed}", rows, targets, options.ours_only), *ours(rows, targets)]
            scored = [(method, f1(found, network.blanket(target)), seconds) for method, target, seconds, found in runs]
            records.append(pd.DataFrame(scored, columns=["method", "f1", "seconds"]))
            show(name, f"{n_rows:,}", records[-1])
    met = show("Mean", "", pd.concat(records).query("method != 'hc'"))
    report.say(f"\nAn F1 {MARGIN} above the best learn.mb, and no slower: {'met' if met else 'MISSED'}.")
    return not met


if __name__ == "__main__":
    sys.exit(main())
