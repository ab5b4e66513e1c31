"""A project under DVC and git: a researcher's loop, and what reaches a commit."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from projects import MINE, featsift, shell, small_study, write_loans, write_notebook, write_params

from featsift import Results
from featsift.pipeline.layout import GUIDES

LOANS = {"path": "data/loans.csv", "target": "defaulted"}


@pytest.fixture(autouse=True)
def project(empty_folder, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path_factory.mktemp("dvc")))
    assert featsift("init", ".")[0] == 0
    for guide in GUIDES:  # nbval runs the real ones
        write_notebook(guide)
    for setting in ("user.name", "test"), ("user.email", "test@example.invalid"):
        shell("git", "config", *setting)
    write_loans("data/loans.csv")


def stages_run(*command):
    return set(re.findall(r"Running stage '(.*)'", shell("dvc", *command).stdout))


def commit():
    shell("git", "add", ".")
    shell("git", "commit", "-m", "A run")


def test_two_runs_side_by_side_and_no_name_of_the_users_in_git():
    Path("mine.py").write_text(MINE)

    def write(power):
        selectors = {"none": None, "mine": {"class": "mine.py:Spread", "power": power}}
        own = small_study(datasets={"loans": LOANS}, selectors=selectors, sizes=[1])
        write_params(**{"2024": small_study(selectors=selectors), "own": own})

    write(power=1)
    assert len(stages_run("repro")) == 11 + len(GUIDES)
    commit()
    tracked = shell("git", "ls-files", "data", "notebooks/rendered").stdout.split()
    assert {"data/results/2024/scores.csv", "notebooks/rendered/2024.ipynb", "data/metrics/own.json"} <= set(tracked)
    assert [file for file in tracked if "own" in file or "loans" in file] == [
        f"data/metrics/own.{e}" for e in ("csv", "json")
    ]

    write(power=-1)
    stages_run("repro", "cross_validate@2024", "cross_validate@own")
    changes = json.loads(shell("dvc", "metrics", "diff", "--json").stdout)
    assert changes["data/metrics/own.json"]["accuracy.NB.mine"]["diff"] < 0
    public = Results.read("data/results/2024").against(Results.read("data/results/2024", rev="HEAD"))
    assert public.groupby("selector")["mean"].any().to_dict() == {"none": False, "mine": True}
    own = Results.read("data/runs/own/2").against(Results.read("data/runs/own/1")).set_index("selector")
    assert own.at["mine", "mean"] == pytest.approx(
        changes["data/metrics/own.json"]["accuracy.NB.mine"]["diff"], abs=1e-4
    )
    with pytest.raises(ValueError, match="data/runs/own"):
        Results.read("data/results/own", rev="HEAD")
    shell("dvc", "plots", "show")
    assert "mine + NB" in Path("dvc_plots/index.html").read_text(encoding="utf-8")

    # --temp works as --queue does, in a copy of the project that lacks the user's file.
    stages_run("exp", "run", "--temp", "--name", "trial", "-S", "++studies.own.split.folds=2", "cross_validate@own")
    assert pd.read_csv("data/runs/own/3/scores.csv")["fold"].max() == 1
    assert "trial" in shell("dvc", "exp", "show", "--csv").stdout
    trial = shell("git", "for-each-ref", "--format=%(objectname)", "refs/exps/*/*/trial").stdout.strip()
    assert "data/metrics/own.json" in shell("git", "diff", "--name-only", "HEAD", trial).stdout
    assert shell("git", "grep", "-l", "customer_id", "HEAD", trial, check=False).stdout == ""


def test_a_file_of_ones_own_cannot_join_a_committed_study():
    write_params(small=small_study())
    Path("data/results/small").mkdir(parents=True)
    Path("data/results/small/scores.csv").touch()
    assert featsift("check")[0] == 0
    commit()
    write_params(small=small_study(datasets={"labor": {}, "loans": LOANS}))
    status, message = featsift("check")
    assert status == 1
    shell(*message[message.index("git rm") :].split())
    assert featsift("check")[0] == 0
    commit()
    assert shell("git", "ls-files", "data/results").stdout == ""
