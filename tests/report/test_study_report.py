"""The files, the notebook and the page of a user's study."""

import base64
import csv
import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import featsift as fs
from featsift.pipeline.render import execute
from featsift.report.study import page as pages
from featsift.report.study.files import read_findings, write_findings
from featsift.report.study.scores import holm

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "study.ipynb"
NAMES = ["<script>", "$x_1$", "=1+1", "a; b", "_*`[l](u)`*_ &amp;", "年齢", "NA", "'-5", "@sum"]
TARGET, LEAK = "<b>y</b>", "<img src=x>"
CLASSES, LEARNER = {"a": "=2+2", "b": "<script>b()</script>"}, '"><script>NB'


def make_table(n_rows, n_columns):
    X = np.random.default_rng(0).normal(size=(n_rows, n_columns)).round(3)
    return pd.DataFrame(X).add_prefix("x").assign(y=["a", "b"] * (n_rows // 2))


@pytest.fixture(scope="module")
def reports():
    """Three data sets that take different ways through the report."""
    awkward = make_table(60, len(NAMES)).set_axis([*NAMES, TARGET], axis=1)
    awkward.loc[::2, NAMES] += 2  # all informative, so that each is in a table and a figure
    awkward[TARGET] = awkward[TARGET].map(CLASSES)
    awkward[LEAK] = awkward[TARGET]
    numbers = make_table(80, 4).assign(y=lambda rows: rows["x0"] + rows["x1"], twin=lambda rows: rows["x0"])
    return {
        "names": fs.sift(awkward, TARGET, sizes=[9], learner={LEARNER: "NaiveBayes"}, selector="CMIM", workers=1),
        "noise": fs.sift(make_table(40, 500), "y", learner="NaiveBayes", sizes=[1, 5], workers=1),
        "numbers": fs.sift(numbers[:60], "y", test=numbers[60:], learner="linear", always_keep="x0", workers=1),
    }


@pytest.fixture(scope="module")
def results(reports, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    write_findings(folder, [replace(report.findings, name=name) for name, report in reports.items()])
    return folder


@pytest.fixture(scope="module")
def page(results):
    execute(NOTEBOOK, results / "report.ipynb", results, {"results": results})
    pages.write(nbformat.read(results / "report.ipynb", 4), results / "report.html")
    return BeautifulSoup((results / "report.html").read_text(encoding="utf-8"), "html.parser")


def test_a_saved_notebook_has_the_outputs_that_running_it_gives(reports, tmp_path):
    reports["numbers"].save(tmp_path)
    execute(tmp_path / "report.ipynb", tmp_path / "again.ipynb", tmp_path, {})
    saved, again = (pages.as_html(nbformat.read(tmp_path / f"{name}.ipynb", 4)) for name in ("report", "again"))
    assert BeautifulSoup(saved, "html.parser").text.split() == BeautifulSoup(again, "html.parser").text.split()
    assert "How the methods compare" not in saved and "How the methods compare" in reports["names"]._repr_html_()


def drawing(image):
    return ElementTree.fromstring(base64.b64decode(image["src"].split(",")[1]))


def test_no_cell_of_features_csv_is_a_formula_and_names_come_back_as_typed(results):
    with open(results / "features.csv", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header[:4] == ["feature", "rank", "kept", "reason"]
    assert "'=1+1" in [row[0] for row in rows]
    cells = pd.Series([cell for row in rows for cell in row])
    assert not cells[pd.to_numeric(cells, errors="coerce").isna()].str.startswith(("=", "+", "-", "@")).any()
    assert sorted(read_findings(results)[0].features["feature"]) == sorted([*NAMES, LEAK])


def test_the_findings_are_strict_json(results):
    json.loads((results / "findings.json").read_text(), parse_constant=pytest.fail)


def test_a_study_that_has_not_run_has_no_cases(tmp_path):
    assert read_findings(tmp_path) == []
    write_findings(tmp_path, [])
    assert read_findings(tmp_path) == []


def test_the_page_has_the_six_sections_in_order_and_no_code(page):
    assert [heading.text.split(".")[0] for heading in page("h2")] == list("123456")
    assert "Report(results)" not in page.text
    assert not page.find(string=lambda text: "nan" in text.lower().split())


def test_the_page_runs_nothing_and_fetches_nothing(page):
    assert not page(["script", "link", "iframe", "a"])
    assert all(image["src"].startswith("data:") for image in page("img"))
    assert "url(" not in page.style.text


def test_in_print_no_page_ends_between_a_caption_and_its_table(page):
    (selector,) = re.findall(r"(.*) \{ break-after: avoid; \}", page.style.text)
    held = page.select(selector)
    assert page("table") and all(table.find_previous_sibling("p") in held for table in page("table"))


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
    assert page.find("td", string="twin")


def test_holm_by_hand():
    assert pd.Series(holm(np.array([0.04, 0.01, 0.03, 0.9]))).round(9).tolist() == [0.09, 0.04, 0.09, 0.9]
