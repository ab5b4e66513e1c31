"""Sweeps, and what `Results` makes of a study."""

import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import featsift as fs
from featsift.evaluation.significance import t_test
from featsift.report.results import FORMAT, where

AWKWARD = "=a_b & 100% $x$"
SELECTORS = {
    "none": None,
    AWKWARD: "InfoGain",
    "RLF": {"class": "ReliefF", "n_neighbors": {"sweep": [1, 10]}},
    "mRMR": {"class": fs.MRMR(), "form": {"sweep": ["difference", "quotient"]}},
}


def study(selectors=SELECTORS, learners=None, **keys):
    learners = learners or {"NB": "NaiveBayes"}
    return fs.compare(["labor", "vote"], selectors=selectors, learners=learners, sizes=[2, 4], **keys)


@pytest.fixture(scope="module")
def results():
    return study()


def test_a_swept_value_scores_as_it_would_alone(results):
    alone = study({"RLF": fs.ReliefF(n_neighbors=1)}).scores["score"].tolist()
    assert where(results.scores, n_neighbors=1)["score"].tolist() == alone
    assert where(results.scores, n_neighbors=10)["score"].tolist() != alone
    assert where(results.scores, selector="none")["n_neighbors"].isna().all()


def test_sweeps_combine_and_reach_learners_and_nested_arguments():
    ranker = {"class": "ReliefF", "n_neighbors": {"sweep": range(1, 3)}}
    selectors = {"S": {"class": "RankCV", "ranker": ranker, "cv": {"sweep": [2, 3]}}}
    learners = {"tree": {"class": "C45", "confidence": {"sweep": [0.12345, None]}}}
    results = study(selectors, learners, split={"folds": 2, "repeats": 1}, skip=[{"dataset": "vote", "selector": "S"}])
    swept = results.sweeps()
    assert len(swept[["ranker.n_neighbors", "cv", "confidence"]].drop_duplicates()) == len(swept) == 8
    assert set(swept["confidence"]) == {0.12345, "None"} and set(swept["dataset"]) == {"labor"}
    assert len(results.plot_sweeps().axes) == 3


def test_summaries_follow_from_the_scores(results):
    scores = where(results.scores, dataset="vote", selector=AWKWARD, metric="roc_auc")
    assert results.means().loc[("NB", "vote"), AWKWARD] == pytest.approx(scores["score"].mean())
    assert results.means(size=2).loc[("NB", "vote"), AWKWARD] == pytest.approx(where(scores, size=2)["score"].mean())
    assert results.means(value="n_features").loc["NB", "vote"].tolist() == [16, 3, 3, 3, 3, 3]
    assert results.ranks()["NB"].tolist() == results.means().rank(axis=1, ascending=False).mean().tolist()
    assert results.wins()["net"].sum() == 0 and (results.times() > 0).all(axis=None)
    assert results.stability().loc["NB", "vote"].between(0.3, 1).all()
    with pytest.raises(ValueError, match="'accuracy'"):
        results.means("acuracy")


def test_saved_results_read_back_with_labels_as_typed(results, tmp_path):
    results.save(tmp_path / "saved")
    again = fs.Results.read(tmp_path / "saved")
    assert f"'{AWKWARD}" in (tmp_path / "saved/scores.csv").read_text() and again.study == results.study
    pd.testing.assert_frame_equal(again.scores, results.scores, check_dtype=False, rtol=1e-7)
    (tmp_path / "saved/notes.txt").touch()
    with pytest.raises(ValueError, match="would be lost"):
        results.save(tmp_path / "saved")


def test_two_runs_are_compared_fold_by_fold():
    before, after = (study({"none": None, "RLF": fs.ReliefF(n_neighbors=k)}) for k in (1, 10))
    table = after.against(before)
    cell = {"dataset": "labor", "selector": "RLF", "size": 2, "metric": "accuracy"}
    new, old = (where(run.scores, **cell) for run in (after, before))
    expected = t_test(new["score"].to_numpy() - old["score"].to_numpy(), 1 / 4)
    assert where(table, **cell)[["mean", "low", "high", "p_value"]].iloc[0].tolist() == pytest.approx(expected)
    assert np.allclose(table["this"] - table["other"], table["mean"]) and expected.mean != 0
    assert (where(table, selector="none")["mean"] == 0).all()
    with pytest.raises(ValueError, match="different folds"):
        study({"none": None}, seed=1).against(before)


def test_tables_and_figures_for_a_paper(results, tmp_path):
    figures = results.figures()
    assert list(figures) == ["wins", "critical_difference", "curves", "sweeps", "times"]
    assert all(isinstance(figure, Figure) for figure in figures.values())
    results.export(tmp_path)
    assert r"=a\_b \& 100\% \$x\$" in (tmp_path / "means.tex").read_text()
    assert {path.stem for path in tmp_path.glob("*.pdf") if path.read_bytes()[:4] == b"%PDF"} == figures.keys()


def test_a_study_that_never_ran_is_empty(tmp_path):
    assert fs.Results.read(tmp_path / "nothing").empty


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "study.json").write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(ValueError, match="Upgrade featsift"):
        fs.Results.read(tmp_path)
