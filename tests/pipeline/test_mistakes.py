"""A mistake stops the run before any work, with one message that names the place and the nearest valid word."""

from pathlib import Path

import pytest
from projects import MINE, featsift, small_study, write_loans, write_notebook, write_params

from featsift.pipeline.params import read_params

pytestmark = pytest.mark.usefixtures("empty_folder")


def loans(**changes):
    return {"datasets": {"loans": {"path": "data/loans.csv", "target": "defaulted"} | changes}}


def selector(entry):
    return {"selectors": {"X": entry}}


@pytest.mark.parametrize(
    ("changes", "place", "word"),
    [
        ({"selecters": {}}, "second:", "'selectors'"),
        ({"split": {"fold": 3}}, "split:", "'folds'"),
        ({"split": {"folds": 1}}, "split.folds:", "2"),
        ({"split": {"folds": 3, "test_share": 0.5}}, "split:", "not both"),
        ({"split": 5}, "split:", "folds"),
        ({"sizes": "CV"}, "sizes:", "'cv'"),
        ({"sizes": [0]}, "sizes:", "above 0"),
        ({"labelled_shares": [10]}, "labelled_shares.0:", "1"),
        ({"metrics": ["acuracy"]}, "metrics:", "'accuracy'"),
        ({"notebook": "plan.ipynb"}, "notebook:", "plain.ipynb"),
        ({"skip": [{"selector": "IGG"}]}, "skip:", "'IG'"),
        ({"datasets": {"labour": {}}}, "datasets.labour:", "'labor'"),
        ({"datasets": {"loans": {"target": "y"}}}, "datasets.loans:", "'path'"),
        (selector("Infogain"), "selectors.X:", "'InfoGain'"),
        (selector({"clas": "CFS"}), "selectors.X:", "'class'"),
        (selector({"class": "ReliefF", "n_neighbours": 3}), "selectors.X:", "'n_neighbors'"),
        (selector({"class": "MRMR", "form": "qotient"}), "selectors.X:", "'quotient'"),
        (selector({"class": "RankCV", "ranker": {"class": "Relief"}}), "selectors.X:", "'ReliefF'"),
        (selector({"class": "mine.py:Spread", "power": [0, 0.5, 1]}), "selectors.X:", "power: {sweep: [0, 0.5, 1]}"),
        (selector({"class": "ReliefF", "n_neighbors": [1, 5]}), "selectors.X:", "{sweep: [1, 5]}"),
        (selector({"class": "ReliefF", "n_neighbors": {"sweep": 5}}), "selectors:", "{sweep: [0, 1]}"),
        (selector({"class": "ReliefF", "n_neighbors": {"sweep": [5, 5]}}), "selectors:", "twice"),
        (selector({"class": "MRMR", "form": {"sweep": ["quotient", "sum"]}}), "X (form=sum):", "'difference'"),
        ({"learners": {"X": {"class": "sklearn.svm.SVC", "C": [1, 10]}}}, "learners.X:", "C: {sweep: [1, 10]}"),
        (selector({"class": "RankCV"}), "selectors.X:", "'ranker'"),
        (selector("sklearn.feature_selection.SelectKbest"), "selectors.X:", "'SelectKBest'"),
        (selector("sklearn.feature_selecton.RFE"), "selectors.X:", "'sklearn.feature_selection'"),
        (selector("mien.py:Spread"), "selectors.X:", "'mine.py'"),
        (selector("mine.py:Spraed"), "selectors.X:", "'Spread'"),
        (selector("broken.py:Spread"), "selectors.X:", "line 1"),
        ({"learners": {"X": "C4.5"}}, "learners.X:", "'C45'"),
        ({"learners": {"X": "InfoGain"}}, "learners.X:", "predict"),
        (loans(path="data/laons.csv"), "datasets.loans.path:", "'data/loans.csv'"),
        (loans(path="dta/loans.csv"), "datasets.loans.path:", "'data/loans.csv'"),
        (loans(traget="x"), "datasets.loans:", "'target'"),
        (loans(target="default"), "datasets.loans:", "'defaulted'"),
        (loans(ignore=["incme"]), "datasets.loans:", "'income'"),
        (loans(always_keep="incme"), "datasets.loans:", "'income'"),
        (loans(group="brunch"), "datasets.loans:", "'branch'"),
        (loans(target_type="clases"), "target_type:", "'classes'"),
        (loans(target="=1+1"), "metrics:", "numeric target"),
        (loans(target="=1+1") | {"metrics": "r2"}, "learners:", "numeric target"),
    ],
)
def test_a_mistake_in_a_later_study(changes, place, word):
    write_loans("data/loans.csv")
    Path("mine.py").write_text(MINE)
    Path("broken.py").write_text("def (")
    write_params(first=small_study(), second=small_study(**changes))
    status, message = featsift("check")
    assert status == 1 and message.split("later runs load the result.\n")[-1].count("\n") == 1
    assert "params.yaml: studies.second" in message and place in message and word in message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("format: 2\nstudies: {}\nnew_key: 1", "format 2, and this featsift reads up to 1"),
        ("studys: {}", "'studies'"),
        ("", "'studies' is missing"),
        ("studies: {a: {datasets: {vote: {}}}, a: {}}", "duplicate key"),
        ("studies: {2024: {datasets: {vote: {}}}}", "in quotes: '2024'"),
        ("studies: {'a; b': {datasets: {vote: {}}}}", "only letters"),
    ],
)
def test_a_mistake_in_the_file_as_a_whole(text, words):
    Path("params.yaml").write_text(text)
    status, message = featsift("check")
    assert status == 1 and words in message


def write_rare(n_rare):
    Path("rare.csv").write_text(
        "x,y\n" + "".join(f"{row % 7},{'ill' if row < n_rare else 'well'}\n" for row in range(30))
    )


@pytest.mark.parametrize("n_rare", [1, 2])
def test_a_class_too_rare_for_a_report_is_named_before_any_work(n_rare):
    write_rare(n_rare)
    status, message = featsift("report", "rare.csv", "--target", "y")
    assert status == 1 and message.count("\n") == 1 and not Path("report").exists()
    assert "at least three rows" in message and f"{n_rare} of 'ill'" in message


@pytest.mark.parametrize(
    ("n_rare", "notebook", "passes"), [(1, "plain", False), (2, "plain", True), (3, "study", True)]
)
def test_a_rare_class_is_refused_only_where_a_fold_would_lack_it(n_rare, notebook, passes):
    write_rare(n_rare)
    write_notebook(notebook)
    write_params(small=small_study(notebook=f"{notebook}.ipynb", **loans(path="rare.csv", target="y")))
    status, message = featsift("check")
    assert (status, message) == (0, "") if passes else "one class only" in message and "1 of 'ill'" in message


def test_data_in_a_folder_that_the_pipeline_empties_is_refused():
    Path("data").mkdir()
    write_loans("data/results/loans.csv")
    write_params(small=small_study(**loans(path="data/results/loans.csv")))
    assert "is an input" in featsift("check")[1]


def test_a_check_that_passed_is_made_again_when_the_file_changes():
    write_loans("data/loans.csv")
    write_params(small=small_study(**loans()))
    assert featsift("check") == (0, "")
    Path("data/loans.csv").write_text(Path("data/loans.csv").read_text().replace("defaulted", "Defaulted"))
    assert "'Defaulted'" in featsift("check")[1]


def test_the_projects_own_parameters_pass():
    assert featsift("init", ".")[0] == 0
    assert featsift("check") == (0, "")
    assert {"hall_holmes", "hall_holmes_large", "koller_sahami", "transductive_mrmr"} <= read_params().studies.keys()
