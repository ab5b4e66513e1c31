"""Every flag of `featsift report`, and the same key of `params.yaml`, changes what the study will do."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from projects import featsift, write_params

from featsift.pipeline import stages
from featsift.study.schema import Data
from featsift.study.sifting import Sifting

pytestmark = pytest.mark.usefixtures("empty_folder")


@pytest.fixture(autouse=True)
def files(empty_folder):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.normal(size=60).round(2), "code": random.choice([1, 2, -9], 60), "one": 1})
    frame = frame.assign(
        site=np.arange(60) % 12, day=np.arange(60) // 2, w=1.5 + np.arange(60) % 2, y=[0, 1, 1, 0] * 15
    )
    frame.to_csv("t.csv", index=False)
    frame.to_csv("bare.csv", index=False, header=False)
    pd.concat([frame] * 2).to_csv("twice.csv", index=False)
    frame.assign(a=[f"1,{row:03}" for row in range(60)])[["a", "y"]].to_csv("commas.csv", index=False, sep="\t")
    frame.drop(columns="y").rename("s{}".format).T.to_csv("turned.csv")
    frame[["y", "w"]].rename("s{}".format).rename(columns={"w": "age"}).to_csv("labels.csv")
    with pd.ExcelWriter("book.xlsx") as book:
        frame.to_excel(book, sheet_name="all", index=False)
        frame[:40].to_excel(book, sheet_name="some", index=False)


def table(plan):
    return plan.experiment.problem.table


TURNED = {"path": "turned.csv", "samples_in_columns": True, "labels": "labels.csv"}
DATA = [
    ({"test": "twice.csv"}, lambda plan: len(plan.holdout[1]) == 120),
    ({"unlabeled": "twice.csv"}, lambda plan: table(plan).n_rows == 180),
    (TURNED, lambda plan: table(plan).n_rows == 60),
    (TURNED | {"adjust_for": ["age"]}, lambda plan: plan.experiment.schemes[0].selector.always_keep == ["age"]),
    ({"path": "bare.csv", "header": False, "target": "column 7"}, lambda plan: table(plan).n_rows == 60),
    ({"group": "site"}, lambda plan: len(set(plan.experiment.problem.groups)) == 12),
    ({"time": "day"}, lambda plan: all(fold.train.max() < fold.test.min() for fold in plan.report_folds)),
    ({"path": "twice.csv", "independent": True}, lambda plan: plan.experiment.problem.groups is None),
    ({"weight": "w"}, lambda plan: set(plan.experiment.problem.weights) == {1.5, 2.5}),
    ({"ignore": ["a"]}, lambda plan: "a" not in table(plan).names),
    ({"always_keep": ["one"]}, lambda plan: plan.experiment.schemes[0].selector.always_keep == ["one"]),
    ({"categorical": ["code"]}, lambda plan: table(plan).names[table(plan).categorical].tolist() == ["code"]),
    ({"missing": ["-9"]}, lambda plan: plan.dataset.X["code"].isna().any()),
    ({"target_type": "numeric"}, lambda plan: plan.metrics[0] == "r2"),
    ({"path": "book.xlsx", "sheet": "some"}, lambda plan: table(plan).n_rows == 40),
    ({"path": "commas.csv", "decimal": ","}, lambda plan: plan.dataset.X["a"].max() == 1.059),
]
STUDY = [
    (["--folds", "3", "--repeats", "2"], lambda made: len(made.plan.report_folds) == 6),
    (["--seed", "7"], lambda made: made.plan.experiment.schemes[0].selector.random_state == 7),
    (["--sizes", "1", "3"], lambda made: made.plan.experiment.schemes[0].selector.sizes == [1, 3]),
    (["--metrics", "f1_macro"], lambda made: made.plan.experiment.schemes[0].selector.scoring == "f1_macro"),
    (["--no-set-aside"], lambda made: "one" in table(made.plan).names),
    (["--learner", "linear"], lambda made: made.plan.experiment.schemes[0].selector.estimator == "linear"),
    (["--learner", "sklearn.svm.SVC"], lambda made: made.plan.experiment.schemes[0].learner.scale),
    (
        ["--selector", "CMIM"],
        lambda made: {"CMIM", "IG"} < {one.selector_label for one in made.plan.experiment.schemes},
    ),
    (["--workers", "3"], lambda made: made.execution.workers == 3),
    (["--dask", "tcp://127.0.0.1:1"], lambda made: made.execution.dask == "tcp://127.0.0.1:1"),
]


def asked_for(monkeypatch, *arguments):
    """What the command is about to run."""
    made = []

    def stop(self, _):
        made.append(self)
        raise ValueError("stopped before the work")

    monkeypatch.setattr(Sifting, "run", stop)
    assert featsift("report", *arguments)[1] == "featsift: stopped before the work\n"
    return made[0]


def as_flags(keys):
    for key, value in keys.items():
        yield ("--no-" if value is False else "--") + key.replace("_", "-")
        yield from [] if isinstance(value, bool) else value if isinstance(value, list) else [value]


@pytest.mark.parametrize(("keys", "holds"), DATA, ids=lambda value: "+".join(value) if isinstance(value, dict) else "")
def test_an_option_of_the_data_as_a_flag_and_as_a_key(keys, holds, monkeypatch):
    keys = {"path": "t.csv", "target": "y"} | keys
    write_params(own={"datasets": {"d": keys}})
    assert featsift("fetch", "own")[0] == 0 and holds(stages.open_study("own")[1][0])
    assert holds(asked_for(monkeypatch, keys.pop("path"), *as_flags(keys)).plan)


@pytest.mark.parametrize(("flags", "holds"), STUDY, ids=lambda value: value[0] if isinstance(value, list) else "")
def test_a_flag_of_the_study(flags, holds, monkeypatch):
    assert holds(asked_for(monkeypatch, "t.csv", "--target", "y", *flags))


def test_no_flag_and_no_key_of_a_file_is_left_out(capsys):
    from featsift.pipeline.cli import main

    with pytest.raises(SystemExit):
        main(["report", "--help"])
    tried = {flag for keys, _ in DATA for flag in as_flags(keys)} | {flag for flags, _ in STUDY for flag in flags}
    untried = set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) - tried
    assert untried == {"--help", "--out", "--header", "--unlabelled"}
    assert Data.model_fields.keys() - {key for keys, _ in DATA for key in keys} == {"catalogue", "sizes", "max_rows"}


def test_a_message_gives_the_way_out_in_the_callers_terms():
    Path("word.csv").write_text("a,y\n" + "".join(f"{row or 'none yet'},{row % 2}\n" for row in range(40)))
    write_params(own={"datasets": {"d": {"path": "word.csv", "target": "y"}}})
    assert "--missing" in featsift("report", "word.csv", "--target", "y")[1] and "`missing:`" in featsift("check")[1]
