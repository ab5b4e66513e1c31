"""The files, the notebook and the page of a user's study."""

import base64
import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from own_study import make_table, run_study

from featsift.pipeline.render import execute
from featsift.report.study.files import read_findings, write_findings
from featsift.report.study.page import write_page
from featsift.report.study.scores import holm

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "study.ipynb"
NAMES = ["<script>", "$x_1$", "=1+1", "a; b", "_*`[l](u)`*_ &amp;", "年齢", "NA", "'-5", "@sum"]
TARGET, LEAK = "<b>y</b>", "<img src=x>"
CLASSES, LEARNER = {"a": "=2+2", "b": "<script>b()</script>"}, '"><script>NB'


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Three data sets that take different ways through the report."""
    folder = tmp_path_factory.mktemp("results")
    awkward = make_table(60, len(NAMES)).set_axis([*NAMES, TARGET], axis=1)
    awkward.loc[::2, NAMES] += 2  # all informative, so that each is in a table and a figure
    awkward[TARGET] = awkward[TARGET].map(CLASSES)
    awkward[LEAK] = awkward[TARGET]
    numbers = make_table(80, 4).assign(y=lambda rows: rows["x0"] + rows["x1"], twin=lambda rows: rows["x0"])
    findings = {
        "names": run_study(awkward, data={"target": TARGET}, sizes=[9], learners={LEARNER: "NaiveBayes"}),
        "noise": run_study(make_table(40, 500), sizes=[1, 5]),
        "numbers": run_study(numbers[:60], numbers[60:], selectors={"mRMR": "MRMR"}, learners={}, sizes=[2]),
    }
    write_findings(folder, findings)
    return folder


@pytest.fixture(scope="module")
def page(results):
    execute(NOTEBOOK, results / "report.ipynb", results, {"results": results})
    write_page(results / "report.ipynb", results / "report.html")
    return BeautifulSoup((results / "report.html").read_text(encoding="utf-8"), "html.parser")


def drawing(image):
    return ElementTree.fromstring(base64.b64decode(image["src"].split(",")[1]))


def test_no_cell_of_features_csv_is_a_formula_and_names_come_back_as_typed(results):
    with open(results / "features.csv", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header[:4] == ["feature", "rank", "kept", "reason"]
    assert "'=1+1" in [row[0] for row in rows]
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "-", "@"))]
    assert sorted(read_findings(results)[0].features["feature"]) == sorted([*NAMES, LEAK])


def test_the_findings_are_strict_json(results):
    json.loads((results / "findings.json").read_text(), parse_constant=pytest.fail)


def test_a_study_that_has_not_run_has_no_cases(tmp_path):
    assert read_findings(tmp_path) == []
    write_findings(tmp_path, {})
    assert read_findings(tmp_path) == []


def test_the_page_has_the_six_sections_in_order_and_no_code(page):
    assert [heading.text.split(".")[0] for heading in page("h2")] == list("123456")
    assert "Report(results)" not in page.text
    assert not page.find(string=lambda text: "nan" in text.lower().split())


def test_the_page_runs_nothing_and_fetches_nothing(page):
    assert not page(["script", "link", "iframe", "a"])
    assert all(image["src"].startswith("data:") for image in page("img"))
    assert "url(" not in page.style.text


def test_every_figure_has_its_title_as_alt_text(page):
    assert len(page("img")) > 10
    for image in page("img"):
        title, _, axes = image["alt"].partition(". Axes: ")
        assert title in "".join(drawing(image).itertext()) and axes.strip(".")


def test_names_show_as_typed_in_tables_sentences_and_figures(page):
    assert set(NAMES) <= {cell.text for cell in page("td")}
    assert {TARGET, LEAK, *NAMES[:3]} <= {name.text for name in page("em")}
    assert any(LEARNER in image["alt"] for image in page("img"))
    assert {*NAMES, *CLASSES.values()} <= {
        text.text for image in page("img") for text in drawing(image).iterfind(".//{*}text")
    }


def test_a_leak_and_a_lack_of_signal_are_flagged_above_the_first_section(page):
    leak, noise = (warning.text for warning in reversed(page.h2.find_all_previous("blockquote")))
    assert LEAK in leak
    assert "No signal was found" in noise


def test_wide_tables_are_cut_short_and_stand_ins_are_named(page):
    assert max(len(table("tr")) for table in page("table")) <= 21
    assert page.find("td", string="twin (100%)")


def test_holm_by_hand():
    assert pd.Series(holm(np.array([0.04, 0.01, 0.03, 0.9]))).round(9).tolist() == [0.09, 0.04, 0.09, 0.9]
