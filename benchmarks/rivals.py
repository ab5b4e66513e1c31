"""Finding the rivals, and timing them in processes of their own.

A driver is given the work, a file of data and its shape. It loads and warms up, and prints `ready`. Then it fits again
and again until it is stopped, printing `seconds S` each time; the first such line goes on with the answer.
"""

import functools
import os
import queue
import shutil
import subprocess
import threading
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.haswell import native_environment
from benchmarks.measure import WORK, best_of, resident_megabytes

DRIVERS = Path(__file__).with_name("drivers")
LOADING = 120  # seconds that a driver may take to be ready


class Timing(NamedTuple):
    rival: str
    seconds: float
    capped: bool  # stopped before its first answer, so `seconds` is a lower bound
    megabytes: float
    answer: list[float]


@functools.cache
def command(rival):
    """The words that start a rival's driver, or None if the rival is not installed."""
    if rival.startswith("weka"):
        return java(rival, "Fit")
    if rival == "praznik":
        program = os.environ.get("RSCRIPT", "Rscript")
        words, probe = [program, DRIVERS / "praznik.R"], [program, "-e", "library(praznik)"]
    else:
        program = os.environ.get("RIVALS_PYTHON", "python3")
        module = {"fast-select": "fast_select", "orange": "Orange"}[rival]
        words, probe = [program, DRIVERS / "python_rivals.py"], [program, "-c", f"import {module}"]
    return words if shutil.which(program) and subprocess.run(probe, capture_output=True).returncode == 0 else None


def java(rival, main):
    """Compile a driver against one version of Weka, and return the words that run it."""
    debian = "/usr/share/java/weka.jar"
    jar = os.environ.get("WEKA_39_JAR", "") if rival == "weka-3.9" else os.environ.get("WEKA_JAR", debian)
    if not (Path(jar).is_file() and shutil.which("javac")):
        return None
    classes = WORK / rival
    path = f"{jar}{os.pathsep}{classes}"
    source = ["-sourcepath", DRIVERS, DRIVERS / f"{main}.java"]
    subprocess.run(["javac", "-nowarn", "-cp", jar, "-d", classes, *source], check=True)
    settings = ["-XX:MaxRAMPercentage=50", f"-DWEKA_HOME={classes}", "-Dweka.packageManager.offline=true"]
    return ["java", *settings, "-cp", path, main]


def time_rival(rival, work, X, y, cap):
    """A rival's best time, or `cap` if it has no answer by then."""
    data = WORK / "data.bin"  # little-endian doubles, column after column, the class last
    with data.open("wb") as file:
        for column in (*X.T, y):
            file.write(column.astype("<f8").tobytes())
    words = [*command(rival), work, data, *map(str, X.shape), "numeric" if X.dtype.kind == "f" else "codes"]
    lines = queue.SimpleQueue()
    log = WORK / f"{rival}.log"

    def listen():
        for line in process.stdout:
            if line.startswith(("ready", "seconds")):
                lines.put(np.array(line.split()[1:], float))
        lines.put(None)

    def heard(timeout):
        if (numbers := lines.get(timeout=timeout)) is None:
            raise RuntimeError(f"{rival} failed on {work}:\n{log.read_text()[-2000:]}")
        return numbers

    def runs():
        yield first[0]
        while True:
            yield heard(LOADING)[0]

    with log.open("w") as errors:
        process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=errors, text=True, env=native_environment())
    try:
        threading.Thread(target=listen, daemon=True).start()
        heard(LOADING)
        try:
            first = heard(cap)
        except queue.Empty:
            return Timing(rival, cap, True, resident_megabytes(process.pid), [])
        return Timing(rival, float(best_of(runs())), False, resident_megabytes(process.pid), first[1:].tolist())
    finally:
        process.kill()
        process.wait()
        data.unlink()


def fastest(rivals, work, X, y, cap):
    """The timing of the fastest rival that is installed, or None. One that is plainly behind is stopped early."""
    timings = []
    for rival in filter(command, rivals):
        timings.append(time_rival(rival, work, X, y, cap))
        cap = min(cap, 1 + 2 * timings[-1].seconds)
    return min(timings, key=lambda timing: timing.seconds, default=None)
