"""The three stages that compute. Each loads what the stage before it wrote, takes one step, and saves."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd

from featsift.pipeline import tables
from featsift.pipeline.experiment import Experiment, Scored
from featsift.pipeline.params import OWN_NOTEBOOK, PARAMS, Study, study_called
from featsift.pipeline.plan import make_plan
from featsift.pipeline.runner import Runner
from featsift.pipeline.storage import METRICS, RESULTS, WORK, Cache, read_json, replacing, restore, save, write_json
from featsift.report.study.files import write_findings

PARTIAL = """
{name}: PARTIAL RESULTS, without {absent}.
They have replaced any committed results of this study. The next run that can download those sets completes them.
To have the committed ones back: git restore dvc.lock data/results data/metrics notebooks/rendered
"""


def _open(name: str) -> tuple[Study, Experiment]:
    study, execution = study_called(name)
    absent, cache = read_json(WORK / name / "inputs.json")["absent"], Cache()
    place = f"{PARAMS}: studies.{name}."
    plans = {label: make_plan(study, label, cache, place) for label in study.datasets if label not in absent}
    return study, Experiment(name, plans, Runner(cache, execution))


def discretize(name: str) -> None:
    _, experiment = _open(name)
    batches = experiment.batches()
    save(WORK / name / "folds.pickle", (batches, experiment.discretize(batches)))


def select(name: str) -> None:
    _, experiment = _open(name)
    save(WORK / name / "rankings.pickle", experiment.select(*restore(WORK / name / "folds.pickle")))


def cross_validate(name: str) -> None:
    study, experiment = _open(name)
    batches, _ = restore(WORK / name / "folds.pickle")
    scored = experiment.cross_validate(batches, restore(WORK / name / "rankings.pickle"))
    tables.write_summaries(METRICS / name, *write_results(RESULTS / name, study, experiment, scored))
    if absent := [label for label in study.datasets if label not in experiment.plans]:
        print(PARTIAL.format(name=name, absent=", ".join(absent)), file=sys.stderr)


def write_results(
    folder: Path, study: Study, experiment: Experiment, scored: dict[str, Scored]
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """Write the results folder, whole or not at all. Return its tables, and the headlines of a user's study."""
    plans, found = experiment.plans, {}
    results = tables.tabulate(plans, scored)
    if study.notebook == OWN_NOTEBOOK:
        from featsift.pipeline.findings import find

        found = {label: find(experiment, plan, scored[label]) for label, plan in plans.items() if plan.entries}
    with replacing(folder) as draft:
        draft.mkdir()
        tables.write_tables(draft, results)
        write_json(draft / "study.json", tables.describe(experiment.name, study, plans))
        if study.notebook == OWN_NOTEBOOK:
            write_findings(draft, found)
    headlines = {label: {facts["headline"]["metric"]: facts["headline"]["mean"]} for label, (_, facts) in found.items()}
    return results, {"nested": headlines} if headlines else {}
