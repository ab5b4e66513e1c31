"""FDRSelect's power and speed beside ipss, on the same draws."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.measure import WORK, Report, duration
from benchmarks.planted import draw, outcome
from featsift.selectors.fdr import FDRSelect

DRIVER = Path(__file__).with_name("drivers") / "run_ipss.py"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
HELD = 0.12
SPEED_UP = 20


def ipss(design, target, draws, reuse):
    """Processor seconds, then the picks, for each draw. They are kept in the work folder."""
    kept = WORK / f"ipss-{design}-{target}-{len(draws)}.json"
    if not (reuse and kept.exists()):
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder) / f"{k}.npz" for k in range(len(draws))]
            for path, drawn in zip(paths, draws, strict=True):
                np.savez(path, X=drawn.X.to_numpy(), y=drawn.y * 1)
            command = [os.environ.get("RIVALS_PYTHON", "python3"), DRIVER, "gb", *paths]
            printed = subprocess.check_output(command, env=os.environ | ONE_THREAD, text=True)
        lines = [line.split()[1:] for line in printed.splitlines() if line.startswith("picks")]
        kept.write_text(json.dumps([[float(word) for word in line] for line in lines]))
    return json.loads(kept.read_text())


def ours(drawn):
    start = time.process_time()
    picks = FDRSelect(n_jobs=1, progress=False).fit(drawn.X, drawn.y).get_support(indices=True)
    return [time.process_time() - start, *picks]


def means(draws, runs):
    """The share of false picks, the power and the seconds."""
    rows = [
        (*outcome(drawn, np.isin(np.arange(len(drawn.true)), picks)), seconds)
        for drawn, (seconds, *picks) in zip(draws, runs, strict=True)
    ]
    return np.mean(rows, axis=0)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.stability_selection", description=__doc__)
    parser.add_argument("--design", nargs="+", default=["neighbours", "pathways", "spectra"])
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--ours-only", action="store_true", help="take ipss's results from the last run")
    options = parser.parse_args()
    columns = "ipss: false / power", "Ours: false / power", "ipss", "Ours", "Speed-up", "Missed"
    report, any_missed = Report("stability_selection", "Design", "Target", *columns), False
    for design in options.design:
        for target in ("linear", "bent"):
            draws = [draw(design, target, seed) for seed in range(options.draws)]
            its_rate, its_power, its_time = means(draws, ipss(design, target, draws, options.ours_only))
            ours(draws[0])
            rate, power, seconds = means(draws, [ours(drawn) for drawn in draws])
            needed = its_power if its_rate <= HELD else 0.75 * its_power * (target == "linear")
            marks = {"power": power >= needed, "speed": its_time >= SPEED_UP * seconds}
            missed = ", ".join(name for name, met in marks.items() if not met)
            shares = f"{its_rate:.2f} / {its_power:.2f}", f"{rate:.2f} / {power:.2f}"
            times = duration(its_time), duration(seconds), f"{its_time / seconds:.0f}×"
            report.row(design, target, *shares, *times, missed)
            any_missed |= bool(missed)
    return any_missed


if __name__ == "__main__":
    sys.exit(main())
