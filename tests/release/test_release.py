"""What users wrote and stored with release 0.1.0 still works. The files here are from it, and never change."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from test_docs import check_yaml, run_python

import featsift as fs
from featsift.pipeline.cli import main
from featsift.pipeline.params import read_params
from featsift.pipeline.render import execute

HERE = Path(__file__).parent
PAGES = dict(re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", (HERE / "manual.md").read_text(encoding="utf-8"), re.S | re.M))


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_of_the_manual_run(page, empty_folder):
    assert run_python(PAGES[page], page) + check_yaml(PAGES[page]) > 0


def test_params_yaml_opens_and_its_lists_are_no_sweeps(empty_folder):
    assert main(["init", "."]) == 0
    shutil.copy(HERE / "params.yaml", ".")
    assert main(["check"]) == 0
    assert list(read_params().studies["transductive_mrmr"].learners) == ["NB", "ridge"]


def test_results_open_whole():
    results = fs.Results.read(HERE / "results")
    for name in "scores", "selections", "rankings", "curves", "timings":
        assert results.table(name).shape == pd.read_csv(HERE / f"results/{name}.csv").shape
    assert results.as_published
    assert results.means().columns.tolist() == ["none", "IG"] and (results.against(results)["mean"] == 0).all()


def test_the_notebook_of_a_report_still_shows_its_results(tmp_path):
    execute(HERE / "study.ipynb", tmp_path / "report.ipynb", tmp_path, {"results": HERE / "results"})
    shown = (tmp_path / "report.ipynb").read_text(encoding="utf-8")
    assert all(words in shown for words in ("There is a signal", "income", "Held-out scores", "With NB"))
