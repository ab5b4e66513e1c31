"""The three stages that compute. Each loads what the stage before it wrote, takes one step of `compare`, and saves."""

import sys

from featsift.evaluation import experiment
from featsift.evaluation.cache import Cache, restore, save
from featsift.evaluation.runner import Runner
from featsift.files.writing import read_json, replacing
from featsift.pipeline.history import keep_run, write_metrics
from featsift.pipeline.layout import CELLS, PARAMS, RESULTS, WORK, workspace
from featsift.pipeline.params import study_called
from featsift.report.study.files import write_findings
from featsift.study.comparison import gather, left_out
from featsift.study.findings import Analysis
from featsift.study.plan import Plan, make_plan
from featsift.study.schema import Study

PARTIAL = """
{name}: PARTIAL RESULTS, without {absent}.
They have replaced any committed results of this study. The next run that can download those sets completes them.
To have the committed ones back: git restore dvc.lock data/results data/metrics notebooks/rendered
"""


def open_study(name: str) -> tuple[Study, list[Plan], Runner]:
    study, execution = study_called(name)
    absent, cache = read_json(WORK / name / "inputs.json")["absent"], Cache(workspace() / CELLS)
    place = f"{PARAMS}: studies.{name}."
    plans = [make_plan(study, label, cache, place) for label in study.datasets if label not in absent]
    return study, plans, Runner(name, cache, execution.workers, execution.dask)


def _warn(runner: Runner) -> None:
    for message in runner.warnings.values():
        print(f"{runner.name}: {message}", file=sys.stderr)


def discretize(name: str) -> None:
    _, plans, runner = open_study(name)
    save(WORK / name / "folds.pickle", experiment.discretize([plan.experiment for plan in plans], runner))


def select(name: str) -> None:
    _, plans, runner = open_study(name)
    cuts = restore(WORK / name / "folds.pickle")
    save(WORK / name / "rankings.pickle", experiment.select([plan.experiment for plan in plans], runner, cuts))
    _warn(runner)


def cross_validate(name: str) -> None:
    study, plans, runner = open_study(name)
    rankings = restore(WORK / name / "rankings.pickle")
    scored = experiment.cross_validate([plan.experiment for plan in plans], runner, rankings)
    results = gather(name, study, plans, scored)
    found = [
        Analysis(study, plan, runner, "keys").findings()
        for plan in plans
        if study.is_report and plan.experiment.schemes
    ]
    with replacing(RESULTS / name) as draft:
        results.save(draft)
        if study.is_report:
            write_findings(draft, found)
    headlines = {one.name: {one.facts["headline"]["metric"]: one.facts["headline"]["mean"]} for one in found}
    write_metrics(name, results, headlines)
    print(f"{name}: this run is kept in {keep_run(name)}", *left_out(plans), sep="\n")
    _warn(runner)
    if results.absent:
        print(PARTIAL.format(name=name, absent=", ".join(results.absent)), file=sys.stderr)
