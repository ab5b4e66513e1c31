"""How often the report certifies noise, and how long `featsift report` takes."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import featsift as fs
from benchmarks.measure import Report, duration
from featsift.datasets import load
from tests import noise

NOISE = {
    "200 independent rows": noise.independent,
    "60 patients × 8 visits, with an id": noise.visits,
    "100 rows, each four times": noise.duplicates,
    "Random walks over 500 days": noise.walks,
}


def on_noise(make, seed):
    report = fs.sift(make(seed), "y", workers=1)
    return report.p_value <= 0.05, report.score


def signal(n_seeds):
    report = Report("report-noise", "Random labels on", "Signal claimed", "Mean headline")
    for name, make in NOISE.items():
        claims, scores = np.transpose(Parallel(-1)(delayed(on_noise)(make, seed) for seed in range(100, 100 + n_seeds)))
        report.row(name, f"{claims.sum():.0f} of {n_seeds}", f"{np.nanmean(scores):.2f}")


def planted(n_rows, n_columns):
    """Normal columns, of which the first five decide the class."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(n_rows, n_columns)).round(3)).add_prefix("x")
    return X.assign(y=np.where(X.iloc[:, :5].sum(axis=1) + random.logistic(size=n_rows) > 0, "yes", "no"))


def times():
    credit, report = load("credit-g"), Report("report-times", "CSV file", "Time", "Aim", "Kept")
    tables = {
        "credit-g": (lambda: credit.X.assign(y=credit.y), 20),
        "300 × 20,000": (lambda: planted(300, 20_000), 60),
        "1,000,000 × 20": (lambda: planted(1_000_000, 20), 180),
    }
    for name, (make, aim) in tables.items():
        with tempfile.TemporaryDirectory() as folder:
            make().to_csv(Path(folder, "table.csv"), index=False)
            start = time.perf_counter()
            command = [Path(sys.executable).with_name("featsift"), "report", "table.csv", "--target", "y"]
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
            seconds, features = time.perf_counter() - start, pd.read_csv(Path(folder, "report/features.csv"))
        report.row(name, duration(seconds), duration(aim), ", ".join(features.query("kept")["feature"].head(8)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["noise", "times"])
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    if options.only != "times":
        signal(options.seeds)
    if options.only != "noise":
        times()
