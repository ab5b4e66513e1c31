"""What a user waits for with nothing compiled, and in a later process."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measure import Report, duration, once
from benchmarks.ratios import chosen
from featsift.datasets import load

FIRST, LATER, HELP, FIRST_REPORT = 15, 0.5, 0.5, 45  # the targets, in seconds
COMMAND = Path(sys.executable).with_name("featsift")
_ALONE = """InfoGain ReliefF CFS Consistency PrincipalComponents MarkovBlanket MRMR TransductiveMRMR JMI CMIM FCBF
MDLDiscretizer NaiveBayes C45 AutoSelect FDRSelect"""
MODELS = {name: f"fs.{name}()" for name in _ALONE.split()} | {
    "Wrapper-NB": "fs.Wrapper(fs.NaiveBayes())",
    "Wrapper-C45": "fs.Wrapper(fs.C45())",
    "RankCV": "fs.RankCV(fs.ReliefF(), fs.C45())",
}
# Prints how much longer the process's first fit takes than its second.
# The set has numbers, categories and missing values.
SCRIPT = """
import time
import featsift as fs
from featsift.datasets import load
data, model, times = load("labor"), {model}, []
for _ in range(2):
    start = time.perf_counter()
    model.fit(data.X, data.y)
    times.append(time.perf_counter() - start)
print(times[0] - times[1])
"""


def first_fit(model, cache):
    """Seconds of waiting in a new process, and whether it said that it was compiling."""
    command, environment = [sys.executable, "-c", SCRIPT.format(model=model)], os.environ | {"NUMBA_CACHE_DIR": cache}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return float(done.stdout), "compiling" in done.stderr


def against(seconds, target):
    return duration(seconds) + ("" if seconds <= target else " **missed**")


def from_nothing(*command):
    """Seconds for a whole command with an empty cache, in a folder that has credit-g as `loans.csv`."""
    with tempfile.TemporaryDirectory() as folder:
        credit, environment = load("credit-g"), os.environ | {"NUMBA_CACHE_DIR": folder}
        credit.X.assign(y=credit.y).to_csv(Path(folder, "loans.csv"), index=False)
        return once(partial(subprocess.run, command, cwd=folder, env=environment, check=True, capture_output=True))


def first_runs(report):
    readme = Path(__file__).parents[1].joinpath("README.md").read_text(encoding="utf-8")
    example = from_nothing(sys.executable, "-c", re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1])
    report.say(f"\nThe README's example (≤ {FIRST} s): {against(example, FIRST)}")
    first = from_nothing(COMMAND, "report", "loans.csv", "--target", "y")
    report.say(f"A first report, on credit-g (≤ {FIRST_REPORT} s): {against(first, FIRST_REPORT)}")
    report.say(f"`featsift compile`: {duration(from_nothing(COMMAND, 'compile'))}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.waiting", description=__doc__)
    parser.add_argument("--work", nargs="+", default=[], help=f"of {', '.join(MODELS)}, commands")
    names = chosen(parser.parse_args().work, [*MODELS, "commands"])
    report = Report("waiting", "Estimator", f"First ever (≤ {FIRST} s)", "Says so", f"Later process (≤ {LATER} s)")
    for name in filter(MODELS.get, names):
        with tempfile.TemporaryDirectory() as cache:
            (first, said), (later, _) = first_fit(MODELS[name], cache), first_fit(MODELS[name], cache)
        report.row(name, against(first, FIRST), "yes" if said else "**no**", against(later, LATER))
    if "commands" in names:
        first_runs(report)
    ask = partial(subprocess.check_output, [COMMAND, "--help"])
    report.say(f"`featsift --help` (≤ {HELP} s): {against(min(once(ask) for _ in range(3)), HELP)}")
