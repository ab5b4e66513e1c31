"""A user's study on a small table, through the pipeline's own cells."""

import tempfile
from unittest.mock import patch

import numpy as np
import pandas as pd

from featsift.diagnostics import inquiry, signal
from featsift.evaluation import experiment
from featsift.evaluation.runner import Runner
from featsift.study.findings import find
from featsift.study.plan import make_plan
from featsift.study.schema import Study

SMALL = {"selectors": {"none": None, "IG": "InfoGain"}, "learners": {"NB": "NaiveBayes"}, "split": {"repeats": 1}}


def make_table(n_rows, n_columns, shift=0.0, seed=0):
    """Two equal classes `y`, whose means differ by `shift` in the first three columns."""
    X = np.random.default_rng(seed).normal(size=(n_rows, n_columns)).round(3)
    X[::2, :3] += shift
    return pd.DataFrame(X).add_prefix("x").assign(y=["a", "b"] * (n_rows // 2))


@patch.object(signal, "SHUFFLES", 19)
@patch.multiple(inquiry, RANDOM_DRAWS=2, CURVE_DRAWS=1)
def run_study(frame, test=None, data=None, **settings):
    """The findings, with few shufflings and random subsets. `data` and `settings` are as in params.yaml."""
    data = {"target": "y", **(data or {})}
    with tempfile.TemporaryDirectory() as folder:
        for key, table in {"path": frame, "test": test}.items():
            if table is not None:
                data[key] = f"{folder}/{key}.csv"
                table.to_csv(data[key], index=False)
        study, runner = Study.model_validate({"datasets": {"d": data}, **SMALL, **settings}), Runner(workers=1)
        plan = make_plan(study, "d")
        return find(study, [plan], experiment.run([plan.experiment], runner), runner)["d"]
