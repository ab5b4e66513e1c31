"""One rule for timing both sides, and the tables that show the result."""

import os
import platform
import re
import time
import tracemalloc
from pathlib import Path

import joblib

WORK = Path(__file__).with_name("work")


def best_of(runs):
    """The least of a stream of times. Runs go on for a second, and there are at least three unless that takes 3 s."""
    times = []
    for seconds in runs:
        times.append(seconds)
        if sum(times) > 3 or (len(times) >= 3 and sum(times) > 1) or len(times) == 500:
            break
    return min(times)


def once(call, clock=time.perf_counter):
    """Seconds on a clock for one call."""
    start = clock()
    call()
    return clock() - start


def allocating(call):
    """A call's result, and the most megabytes that it held. The kernels allocate nothing, so Python sees it all."""
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def warm_seconds(call):
    """The best time of a call that has been made before."""
    return best_of(iter(lambda: once(call), None))


def resident_megabytes(process="self", field="VmHWM"):
    """A process's memory at its peak, or with "VmRSS" at present. NaN on systems other than Linux."""
    status = Path(f"/proc/{process}/status")
    found = status.exists() and re.search(rf"{field}:\s*(\d+)", status.read_text())
    return int(found[1]) * 1024 / 1e6 if found else float("nan")


def hardware():
    cpuinfo = Path("/proc/cpuinfo")
    model = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    return f"{joblib.cpu_count()} cores of {model[1] if model else platform.machine()}"


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


class Report:
    """A Markdown table that is printed as it grows, and kept in the work folder."""

    def __init__(self, name, *columns):
        WORK.mkdir(exist_ok=True)
        self.path = WORK / f"{name}.md"
        self.path.write_text("")
        self.say(f"On {hardware()}, with a load average of {os.getloadavg()[0]:.1f} at the start.\n")
        self.row(*columns)
        self.say("|---" * len(columns) + "|")

    def row(self, *cells):
        self.say("| " + " | ".join(map(str, cells)) + " |")

    def say(self, text):
        print(text, flush=True)
        with self.path.open("a", encoding="utf-8") as file:
            print(text, file=file)
