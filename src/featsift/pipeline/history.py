"""What outlasts a run: its mean scores, for git and DVC, and a copy of its results, which stays out of git."""

import filecmp
import shutil
from pathlib import Path
from typing import Any

from featsift.files.writing import replacing, write_json
from featsift.pipeline.layout import METRICS, PARAMS, RESULTS, RUNS, workspace
from featsift.report.results import Results, most_labelled
from featsift.report.storage import defuse


def write_metrics(name: str, results: Results, headlines: dict[str, Any]) -> None:
    """Each scheme's mean scores as `name.json`, and the first metric against size as `name.csv`.

    Each data set counts once. Both are at the largest labelled share, and the means are over all listed sizes.
    """
    scores, curves = most_labelled(results.scores), most_labelled(results.curves)
    by_set = scores.groupby(["metric", "learner", "selector", "dataset"], sort=False)["score"].mean()
    summary: dict[str, Any] = {"nested": headlines} if headlines else {}
    for (metric, learner, selector), mean in by_set.groupby(level=[0, 1, 2], sort=False).mean().dropna().items():
        summary.setdefault(metric, {}).setdefault(learner, {})[selector] = round(mean, 5)
    write_json(METRICS / f"{name}.json", summary)

    curves = curves[curves["metric"] == curves.groupby("dataset")["metric"].transform("first")]
    points = curves.assign(scheme=curves["selector"].astype(str) + " + " + curves["learner"].astype(str))
    with replacing(METRICS / f"{name}.csv") as draft:
        table = defuse(points[["dataset", "scheme", "n_features", "mean"]])
        table.to_csv(draft, index=False, float_format="%.4g", lineterminator="\n")


def keep_run(name: str) -> Path:
    """Copy a study's results and `params.yaml` to its next numbered folder, unless the last one has the same scores."""
    runs = workspace() / RUNS / name
    number = max((int(folder.name) for folder in runs.glob("*") if folder.name.isdecimal()), default=0)
    _, different, absent = filecmp.cmpfiles(RESULTS / name, runs / str(number), ["scores.csv", "study.json"], False)
    if different or absent:
        number += 1
        with replacing(runs / str(number)) as draft:
            shutil.copytree(RESULTS / name, draft)
            shutil.copyfile(PARAMS, draft / PARAMS.name)
    return RUNS / name / str(number)
