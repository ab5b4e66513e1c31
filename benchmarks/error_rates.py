"""FDRSelect's real share of false picks, and its power, on every design, kind of target and test."""

import argparse
import sys

import numpy as np
from joblib import Parallel, delayed
from scipy import stats

from benchmarks.measure import Report
from benchmarks.planted import DESIGNS, TARGETS, draw, outcome
from featsift.selectors.fdr import FDRSelect

FDR, MOST_FALSE = 0.1, 0.12
MOST_POWER_LOST = 0.05


def trial(design, target, test, seed):
    drawn = draw(design, target, seed, test)
    selector = FDRSelect(FDR, test=test, n_jobs=1, progress=False).fit(drawn.X, drawn.y, **drawn.given)
    return outcome(drawn, selector.get_support())


def calibration(options):
    """Print false picks / power for each design and target, and return whether any rate is too high."""
    seeds, missed = range(options.seed, options.seed + options.draws), False
    for test in options.test:
        report = Report(f"error_rates-{test}", test.capitalize(), *options.target)
        for design in options.design:
            cells = []
            for target in options.target:
                trials = Parallel(options.jobs)(delayed(trial)(design, target, test, seed) for seed in seeds)
                rate, power = np.mean(trials, axis=0)
                cells.append(f"{rate:.3f} / {power:.2f}" + " MISSED" * bool(rate > MOST_FALSE))
                missed |= rate > MOST_FALSE
            report.row(design, *cells)
    return missed


def small_trial(case, rng):
    """The power of a linear model with Benjamini and Hochberg's rule, and ours, on 100 true genes of 2,000."""
    rows, X = np.arange(24), rng.normal(size=(24, 2000))
    y = {"numeric": rng.normal(size=24), "8 against 16": 2.0 * (rows < 8)}.get(case, 2.0 * (rows < 12))
    batch = rows % 3 if case == "3 batches" else np.zeros(24, int)
    X += 2 * rng.normal(size=(3, 2000))[batch]
    X[:, :100] += y[:, None] * rng.uniform(0.4, 1.2, 100)
    design = np.column_stack([y, np.eye(batch.max() + 1)[batch]])
    coefficients, squares, *_ = np.linalg.lstsq(design, X)
    freedom = 24 - design.shape[1]
    t = coefficients[0] / np.sqrt(squares / freedom * np.linalg.inv(design.T @ design)[0, 0])
    theirs = stats.false_discovery_control(2 * stats.t.sf(np.abs(t), freedom)) <= FDR
    ours = FDRSelect(FDR, test="marginal").fit(X, y, covariates=batch.astype(str)).get_support()
    return theirs[:100].mean(), ours[:100].mean()


def small_samples(options):
    report, missed = Report("error_rates-24", "24 samples", "Linear model", "FDRSelect"), False
    for case in ("12 against 12", "8 against 16", "3 batches", "numeric"):
        rng = np.random.default_rng(options.seed)
        theirs, ours = np.mean([small_trial(case, rng) for _ in range(options.draws)], axis=0)
        report.row(case, f"{theirs:.3f}", f"{ours:.3f}" + " MISSED" * bool(ours < theirs - MOST_POWER_LOST))
        missed |= ours < theirs - MOST_POWER_LOST
    return missed


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.error_rates", description=__doc__)
    parser.add_argument("--test", nargs="+", default=["marginal", "conditional"], choices=["marginal", "conditional"])
    parser.add_argument("--design", nargs="+", default=list(DESIGNS), choices=list(DESIGNS))
    parser.add_argument("--target", nargs="+", default=list(TARGETS), choices=list(TARGETS))
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1000, help="of the first draw; those below 1000 were developed on")
    parser.add_argument("--jobs", type=int, default=-1, help="processes")
    parser.add_argument("--small", action="store_true", help="the marginal test's power on 24 samples instead")
    options = parser.parse_args()
    return bool(small_samples(options) if options.small else calibration(options))


if __name__ == "__main__":
    sys.exit(main())
