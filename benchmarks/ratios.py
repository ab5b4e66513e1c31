"""The table of ratios: each work on each workload, against the fastest rival."""

import json
import re
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse, stats

from benchmarks import rivals, workloads
from benchmarks.chart import draw_ratios
from benchmarks.measure import WORK, Report, allocating, duration, warm_seconds
from benchmarks.works import WORKS
from featsift.table.names import nearest

LONGEST_CAP = 120
SMALL_ENOUGH = 0.002
COLUMNS = ["Work", "Workload", "Ours", "Rival", "Theirs", "Ratio", "Target", "Answers", "Our MB", "Rival's process, MB"]


class Remembered(dict):
    """The rivals' last timings, by row."""

    path = WORK / "rivals.json"

    def __init__(self):
        super().__init__(json.loads(self.path.read_text()) if self.path.exists() else {})

    def __setitem__(self, key, value):
        super().__setitem__(key, value)
        self.path.write_text(json.dumps(self))


def chosen(wanted, known):
    for name in wanted:
        if name not in known:
            raise SystemExit(f"{name!r} is not one of {', '.join(known)}.{nearest(name, known)}")
    return wanted or list(known)


def run(options):
    """Return 1 if an answer differs from a rival's. A missed target is shown, and is no failure."""
    shapes = [name for name in options.workload if re.fullmatch(r"\d+x\d+", name)]
    works, names = chosen(options.work, WORKS), chosen(options.workload, [*workloads.NAMES, *shapes])
    stem = "ratios-haswell" if options.haswell else "ratios"
    report, remembered, rows = Report(stem, *COLUMNS), Remembered(), []
    for name in names:
        workload = workloads.make(name, options.shrink)
        for key in works:
            if ("medium" if name in shapes else name) in WORKS[key].workloads:
                for row in _measure(key, name, workload, options, remembered):
                    rows.append(row)
                    report.row(*_cells(row))
    table = pd.DataFrame(rows)
    table.to_csv(WORK / f"{stem}.csv", index=False)
    if "ratio" not in table:
        report.say("\nNo rival was timed. benchmarks/README.md says how to install them.")
        return 0
    timed = table.dropna(subset="ratio")
    report.say(
        f"\n{timed.met.sum()} of {len(timed)} targets are met. {timed.capped.sum()} ratios are lower bounds, whose "
        f"answers could not be compared; {timed.agrees.eq(False).sum()} answers differ."
    )
    if len(headline := timed[timed.headline & ~timed.workload.isin(shapes)]):
        report.say(f"Geometric mean of the {len(headline)} headline ratios: {stats.gmean(headline.ratio):.1f}×.")
        draw_ratios(headline, WORK / f"{stem}.png")
    if options.ours_only:
        report.say("The rivals' times are from an earlier run.")
    elif absent := sorted({rival for key in works for rival in WORKS[key].rivals if not rivals.command(rival)}):
        report.say(f"Not installed, so some rows may lack their fastest rival: {', '.join(absent)}.")
    return int(timed.agrees.eq(False).any())


def _measure(key, name, workload, options, remembered):
    """A row for the workload's array and, if it is the sparse one, another for CSR."""
    work = WORKS[key]
    X, y = getattr(workload, work.form)[: work.most_rows], workload.y[: work.most_rows]
    is_small = name == "small" and len(work.workloads) > 1
    target = 1 if is_small else work.target
    rows, answers = [], []
    for label, data in {name: X, **({"sparse, CSR": sparse.csr_array(X)} if name == "sparse" else {})}.items():
        fit = partial(work.model().fit, data, y)
        answers.append(work.answer(fit(), data, y))
        seconds, (_, megabytes) = warm_seconds(fit), allocating(fit)
        row = {"work": work.title, "workload": label, "seconds": seconds, "megabytes": megabytes, "target": target}
        rows.append(row | {"headline": not is_small})

    place = f"{key} {name} {options.shrink}"
    cap = max(options.cap, min(1.25 * target * max(row["seconds"] for row in rows), LONGEST_CAP))
    if options.ours_only:
        theirs = rivals.Timing(*remembered[place]) if place in remembered else None
    elif theirs := rivals.fastest(work.rivals, key, X, y, cap):
        remembered[place] = theirs
    for row, answer in zip(rows, answers, strict=True) if theirs else ():
        agrees, detail = (None, "") if theirs.capped else work.compare(answer, np.array(theirs.answer))
        agrees = agrees if len(y) >= work.least_rows_to_agree else None
        ratio = theirs.seconds / row["seconds"]
        row |= {"rival": theirs.rival, "rival_seconds": theirs.seconds, "rival_megabytes": theirs.megabytes}
        row |= {"capped": theirs.capped, "ratio": ratio, "agrees": agrees, "detail": detail}
        row["met"] = ratio >= target or (is_small and row["seconds"] < SMALL_ENOUGH)
    return rows


def _cells(row):
    ours, megabytes = [row["work"], row["workload"], duration(row["seconds"])], f"{row['megabytes']:.1f}"
    if "ratio" not in row:
        return *ours, "none", "", "", "", "", megabytes, ""
    over = "> " if row["capped"] else ""
    target = f"{row['target']}×" + ("" if row["headline"] else " or 2 ms") + ("" if row["met"] else " **missed**")
    answers = row["detail"] if row["agrees"] or row["agrees"] is None else f"**differ**: {row['detail']}"
    theirs = [row["rival"], over + duration(row["rival_seconds"]), f"{over}{row['ratio']:.1f}×"]
    return *ours, *theirs, target, answers, megabytes, f"{row['rival_megabytes']:.0f}"
