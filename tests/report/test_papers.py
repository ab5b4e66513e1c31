"""The papers' notebooks on the committed results, and on results that are edited, partial or unfit.

These tests run the analysis and the rules. The cells tagged `live` fit estimators, and are left to nbval.
"""

import importlib
import json
import re
import shutil
import subprocess
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from featsift.pipeline.project import init
from featsift.pipeline.render import execute
from featsift.report import display

ROOT = Path(__file__).parents[2]
NOTEBOOKS = ROOT / "notebooks"
PAPERS = ["hall_holmes", "hall_holmes_large", "koller_sahami", "transductive_mrmr"]
HOLDS, PARTLY, FAILS, INCONCLUSIVE, UNTESTED = "holds", "holds in part", "does not hold", "inconclusive", "not tested"


@pytest.fixture(autouse=True)
def shown(monkeypatch, offline):
    """The text of every table and sentence that is displayed. The notebooks' modules can be imported."""
    monkeypatch.chdir(NOTEBOOKS)
    monkeypatch.syspath_prepend(NOTEBOOKS)
    monkeypatch.setenv("MPLBACKEND", "agg")
    texts = []
    for module in (display, importlib.import_module("verdicts")):
        monkeypatch.setattr(module, "display", lambda output, **_: texts.append(output.data))
    return texts


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    """The results in git's index, since a run may have replaced the working folder's. An archive has only those."""
    folder = tmp_path_factory.mktemp("committed")
    subprocess.run(["git", "checkout-index", "--all", f"--prefix={folder.as_posix()}/"], cwd=ROOT, capture_output=True)
    if (folder / "data" / "results").exists():
        return folder / "data" / "results"
    if any(about(ROOT / "data" / "results" / paper)["absent"] for paper in PAPERS):
        pytest.skip("A run without some data sets has replaced the results, and git does not have them.")
    return ROOT / "data" / "results"


def without_live_cells(path):
    notebook = nbformat.read(path, as_version=4)
    notebook.cells = [cell for cell in notebook.cells if "live" not in cell.metadata.get("tags", [])]
    return notebook


def run(paper, results):
    """The names that the notebook defines."""
    names = {}
    for cell in without_live_cells(NOTEBOOKS / f"{paper}.ipynb").cells:
        if cell.cell_type == "code":
            exec(re.sub(r"(?m)^%.*", "", cell.source), names)
            if "parameters" in cell.metadata.get("tags", []):
                names["results"] = results
    return names


def verdicts(names):
    return {rule: given.verdict for rule, given in names["verdicts"].given.items()}


@pytest.fixture
def edited(committed, tmp_path):
    """Copy a study's committed results, with `change` applied to each table and `study` to study.json."""

    def copy(paper, change=lambda table: table, **study):
        folder = shutil.copytree(committed / paper, tmp_path / paper)
        for path in folder.glob("*.csv*"):
            change(pd.read_csv(path, keep_default_na=False, na_values=[""])).to_csv(path, index=False)
        (folder / "study.json").write_text(json.dumps(about(folder) | study))
        return folder

    return copy


def about(results):
    return json.loads((results / "study.json").read_text(encoding="utf-8"))


def adding(points, query):
    """A change that adds to the scores of the rows that match."""
    return lambda table: table.eval(f"score = score + {points / 100} * ({query})") if "score" in table else table


def test_hall_and_holmes_reproduce_as_the_readme_says(committed):
    names = run("hall_holmes", committed / "hall_holmes")
    gaps = names["selected"]["gap"]
    assert ((gaps <= 2).sum(), len(gaps)) == (177, 180)
    assert (names["plain"], names["strict"]) == (297, 76)
    expected = dict.fromkeys(["half_suffices", "wrapper_for_bayes", "components_hurt", "smaller_trees"], HOLDS)
    expected |= dict.fromkeys(["cfs_for_bayes", "interactions_for_trees", "no_best"], INCONCLUSIVE)
    assert verdicts(names).items() >= (expected | {"cfs_smallest_trees": FAILS, "cfs_fewest": PARTLY}).items()


@pytest.mark.parametrize(
    ("paper", "expected"),
    [
        ("hall_holmes_large", {"cfs_keeps_few": PARTLY, "cfs_loses_nothing": HOLDS, "wrapper_out_of_reach": FAILS}),
        (
            "koller_sahami",
            dict.fromkeys(["corral_forward", "dna_backward", "reuters"], HOLDS)
            | dict.fromkeys(["corral_backward", "fragmentation"], PARTLY)
            | {"dna_forward": FAILS, "led_needs_no_blanket": FAILS, "backward_wins": INCONCLUSIVE},
        ),
        (
            "transductive_mrmr",
            {"classifies_better": FAILS, "regresses_better": FAILS, "helps_with_few_labels": INCONCLUSIVE},
        ),
    ],
)
def test_the_committed_results_give_the_verdicts_that_the_text_describes(paper, expected, committed, shown):
    assert verdicts(run(paper, committed / paper)).items() >= expected.items()
    assert not any("partial" in text for text in shown)


@pytest.mark.parametrize(
    ("paper", "change", "expected"),
    [
        (
            "hall_holmes",
            adding(-20, "selector != 'CFS'"),
            {"cfs_for_bayes": HOLDS, "wrapper_for_bayes": FAILS, "no_best": FAILS},
        ),
        ("hall_holmes_large", adding(-30, "selector == 'CFS'"), {"cfs_loses_nothing": FAILS}),
        (
            "koller_sahami",
            adding(-15, "selector == 'forward-K1' or selector == 'forward-K2'"),
            {"dna_forward": HOLDS, "backward_wins": HOLDS},
        ),
        (
            "transductive_mrmr",
            adding(3, "selector == 'TmRMR'"),
            {"classifies_better": HOLDS, "regresses_better": HOLDS},
        ),
    ],
)
def test_other_results_give_other_verdicts(paper, change, expected, edited):
    assert verdicts(run(paper, edited(paper, change))).items() >= expected.items()


@pytest.mark.parametrize(
    ("paper", "present", "tested"),
    [
        ("hall_holmes", ["diabetes", "labor", "vote"], set()),
        ("hall_holmes_large", [], set()),
        ("hall_holmes_large", ["internet-ads"], {"wrapper_out_of_reach"}),
        ("koller_sahami", ["dna"], {"dna_backward", "dna_forward"}),
        ("transductive_mrmr", ["planted", "dna"], set()),
    ],
)
def test_absent_data_sets_give_a_notice_and_no_verdict(paper, present, tested, committed, edited, shown):
    sets = about(committed / paper)["datasets"]
    study = {
        "datasets": {name: sets[name] for name in present},
        "absent": [name for name in sets if name not in present],
    }
    found = verdicts(run(paper, edited(paper, lambda table: table[table["dataset"].isin(present)], **study)))
    assert "partial" in shown[0] and study["absent"][0] in shown[0]
    assert {rule for rule, verdict in found.items() if verdict != UNTESTED} == tested
    assert not any("<th>published</th>" in text or "(48)" in text for text in shown)  # totals over other sets


def test_an_added_selector_takes_part_and_its_name_stays_text(committed, edited, shown):
    def change(table):
        table = table[table["repeat"] == 0] if "repeat" in table else table  # too few for the paper's test
        return pd.concat([table, table[table["selector"] == "IG"].assign(selector="<mine>")])

    selectors = [*about(committed / "hall_holmes")["selectors"], "<mine>"]
    names = run("hall_holmes", edited("hall_holmes", change, selectors=selectors))
    assert any("when &lt;mine&gt; take part" in text for text in shown)
    assert not any("<mine>" in text for text in shown)
    assert verdicts(names)["wrapper_for_bayes"] == INCONCLUSIVE


@pytest.mark.parametrize("paper", PAPERS)
def test_a_missing_result_raises(paper, edited):
    with pytest.raises(LookupError, match="no result with selector none"):
        run(paper, edited(paper, lambda table: table[table["selector"] != "none"]))


@pytest.mark.parametrize("paper", PAPERS)
def test_results_that_are_not_the_papers_are_refused(paper, committed, tmp_path):
    with pytest.raises(FileNotFoundError, match="dvc repro"):
        run(paper, tmp_path)
    (tmp_path / "study.json").write_text(json.dumps(about(committed / paper) | {"as_published": False}))
    with pytest.raises(ValueError, match=r"featsift upgrade.*as_published: true"):
        run(paper, tmp_path)


def test_a_rule_changed_in_a_new_project_reaches_the_index(committed, tmp_path):
    init(tmp_path)
    notebooks, name = tmp_path / "notebooks", "hall_holmes_large.ipynb"
    text = nbformat.writes(without_live_cells(notebooks / name))
    (notebooks / name).write_text(text.replace("share <= 22", "share <= 100"), encoding="utf-8")
    execute(notebooks / name, notebooks / "rendered" / name, notebooks, {"results": committed / "hall_holmes_large"})
    execute(notebooks / "index.ipynb", notebooks / "rendered" / "index.ipynb", notebooks, {})
    cells = nbformat.read(notebooks / "rendered" / "index.ipynb", as_version=4).cells
    page = "".join(text for cell in cells for output in cell.get("outputs", []) for text in output.data.values())
    assert re.search(r"✓\sholds</b></td><td[^>]*>CFS keeps at most 22%.*?anonymous with C4.5 100%", page)
    assert page.count("No verdicts yet") == 3


def test_parts_combine_into_a_verdict():
    rules = importlib.import_module("verdicts")
    ranges = [(1, 2), (-2, -1), (-1, 1), (0, 0), (float("nan"), float("nan"))]
    assert [rules.above(0, *one) for one in ranges] == [HOLDS, FAILS, *[INCONCLUSIVE] * 3]
    assert [rules.below(0, *one) for one in ranges] == [FAILS, HOLDS, *[INCONCLUSIVE] * 3]
    parts = [[HOLDS, HOLDS], [HOLDS, FAILS], [HOLDS, INCONCLUSIVE], [FAILS, INCONCLUSIVE], [INCONCLUSIVE]]
    assert list(map(rules.combine, parts)) == [HOLDS, PARTLY, PARTLY, FAILS, INCONCLUSIVE]
    for mistake in ([], [True]):
        with pytest.raises(ValueError, match="one outcome or more"):
            rules.combine(mistake)


def test_numbers_in_words():
    words = importlib.import_module("reporting")
    assert [words.signed(value) for value in (-0.04, -1.26, 10.0)] == ["0.0", "−1.3", "+10.0"]
    assert [words.duration(time).split() for time in (0.0042, 42, 420)] == [["4.2", "ms"], ["42", "s"], ["7.0", "min"]]
