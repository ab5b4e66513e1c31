"""What a user waits for: the first fit ever, the first fit of a later process, and the command's help."""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measure import Report, duration, once
from benchmarks.ratios import chosen

FIRST, LATER, HELP = 15, 0.5, 0.5  # the targets, in seconds
_ALONE = """InfoGain ReliefF CFS Consistency PrincipalComponents MarkovBlanket MRMR TransductiveMRMR JMI CMIM FCBF
MDLDiscretizer NaiveBayes C45 AutoSelect"""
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.waiting", description=__doc__)
    parser.add_argument("--work", nargs="+", default=[], help=f"of {', '.join(MODELS)}")
    names = chosen(parser.parse_args().work, MODELS)
    report = Report("waiting", "Estimator", f"First ever (≤ {FIRST} s)", "Says so", f"Later process (≤ {LATER} s)")
    for name in names:
        with tempfile.TemporaryDirectory() as cache:
            (first, said), (later, _) = first_fit(MODELS[name], cache), first_fit(MODELS[name], cache)
        report.row(name, against(first, FIRST), "yes" if said else "**no**", against(later, LATER))
    ask = partial(subprocess.check_output, [Path(sys.executable).with_name("featsift"), "--help"])
    report.say(f"\n`featsift --help` (≤ {HELP} s): {against(min(once(ask) for _ in range(3)), HELP)}")
