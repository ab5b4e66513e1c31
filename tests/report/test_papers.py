"""The verdicts follow the results, and the notebooks cope with results that differ from the default study's."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from report import made_up_results as made_up

from featsift.datasets import make_corral
from featsift.report import display
from featsift.report.papers.hall_holmes import claims, large, tables
from featsift.report.papers.index import STUDIES, show_claims
from featsift.report.papers.koller_sahami import claims as blanket_claims
from featsift.report.papers.koller_sahami.walkthrough import steps
from featsift.report.papers.paper import duration, introduce, signed
from featsift.report.papers.transductive import claims as transductive_claims
from featsift.report.papers.verdicts import FAILS, HOLDS, PARTLY, UNTESTED

NOTEBOOKS = made_up.PUBLISHED.parents[1] / "notebooks"
NUMERIC = ("wheat1", "mice")


@pytest.fixture
def shown(monkeypatch):
    """The text of every table and sentence that is displayed."""
    texts = []
    monkeypatch.setattr(display, "display", lambda output: texts.append(output.data))
    return texts


@pytest.fixture
def paper(tmp_path_factory):
    def read(study, means=None, **options):
        means = getattr(made_up, study)() if means is None else means
        folder = made_up.write(tmp_path_factory.mktemp("results"), means, numeric=NUMERIC, **options)
        return STUDIES[study][1].read(folder, made_up.PUBLISHED)

    return read


def verdicts(paper, chosen):
    return [claim.judge(paper)[0] for claim in chosen]


def run_exhibits(study, results):
    """Run a notebook's imports, and each of its cells that uses the results."""
    cells = json.loads((NOTEBOOKS / f"{study}.ipynb").read_text(encoding="utf-8"))["cells"]
    names = {"results": results, "published": made_up.PUBLISHED}
    for source in ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"):
        if "(paper" in source:
            exec(source, names)


def test_hall_and_holmes_claims_hold_on_their_numbers_and_fail_on_the_reverse(paper):
    means = made_up.hall_holmes()
    plain = [claims.half_suffices, claims.no_best, claims.wrapper_for_bayes, claims.components_hurt]
    plain += [claims.smaller_trees, claims.cfs_fewest, claims.fastest, claims.wrapper_slowest]
    assert set(verdicts(paper("hall_holmes", repeats=10, folds=1), plain)) == {HOLDS}
    reverse = means.assign(score=100 - means["score"], n_features=20 - means["n_features"] / 4)
    reverse = reverse.assign(tree_size=-means["tree_size"], seconds=1 / means["seconds"])
    assert set(verdicts(paper("hall_holmes", reverse, repeats=10, folds=1), claims.CLAIMS)) == {FAILS}


def test_a_claim_about_two_selectors_holds_in_part_if_one_leads(paper):
    means = made_up.hall_holmes()
    means["score"] += means["selector"].map({"RLF": 30, "CNS": -30}).fillna(0)
    assert verdicts(paper("hall_holmes", means), [claims.interactions_for_trees]) == [PARTLY]


def test_the_headline_counts_the_accuracies_outside_pc(paper):
    means = made_up.hall_holmes()
    means.loc[(means["dataset"] == "zoo") | (means["selector"] == "PC"), "score"] -= 3
    text = tables.headline(paper("hall_holmes", means, repeats=1))
    assert re.findall(r"\d[\d.]*", text) == ["180", "168", "2", "0.20", "1", "10"]


def test_totals_over_fewer_sets_are_not_set_against_the_papers(paper, shown):
    partial = paper("hall_holmes", absent=["zoo"])
    assert set(verdicts(partial, claims.CLAIMS)) == {UNTESTED}
    for results in (partial, paper("hall_holmes")):
        tables.wins(results, "NB")
        tables.features_kept(results)
    assert ["Published" in text or "(48)" in text for text in shown] == [False, False, True, True]


def test_large_set_claims(paper):
    means = made_up.hall_holmes_large()
    assert set(verdicts(paper("hall_holmes_large"), large.CLAIMS)) == {HOLDS}
    reverse = means.assign(n_features=10.0, seconds=1.0, score=np.where(means["selector"] == "CFS", 50, 80))
    assert set(verdicts(paper("hall_holmes_large", reverse), large.CLAIMS)) == {FAILS}


def test_koller_and_sahami_claims_hold_on_their_numbers_and_fail_on_the_reverse(paper):
    chosen = [claim for claim in blanket_claims.CLAIMS if claim is not blanket_claims.fragmentation]  # needs K = 4
    theirs = paper("koller_sahami", folds=1, ranking=blanket_claims.CONCEPT)
    assert verdicts(theirs, chosen) == [HOLDS, FAILS, *[HOLDS] * 6]  # this ranking never has the correlated feature
    reverse = made_up.koller_sahami().assign(score=lambda means: 100 - means["score"], seconds=1.0)
    found = verdicts(paper("koller_sahami", reverse, folds=1, ranking=["Correlated", *"abc"]), chosen)
    assert found == [FAILS, HOLDS, FAILS, PARTLY, FAILS, PARTLY, FAILS, FAILS]


@pytest.mark.parametrize(("gain", "verdict"), [(2, HOLDS), (-2, FAILS)])
def test_transductive_claims(paper, gain, verdict):
    means = made_up.transductive_mrmr()
    means["score"] = 70.0 + gain * (means["selector"] == "TmRMR")
    assert verdicts(paper("transductive_mrmr", means), transductive_claims.CLAIMS) == [HOLDS, verdict, verdict]


@pytest.mark.parametrize("study", STUDIES)
def test_notebooks_cope_with_an_edited_and_partial_study(study, tmp_path, shown):
    means = getattr(made_up, study)().replace({"selector": {"WRP": "<mine>", "IG": "$x$"}}).query("learner == 'NB'")
    absent = list(means["dataset"].unique()[2:])
    run_exhibits(study, made_up.write(tmp_path, means, repeats=1, absent=absent))
    shown_tables = [text for text in shown if "<table" in text]
    assert len(shown_tables) >= 3
    assert all(f"Absent, so not included: {absent[0]}" in text for text in shown_tables)
    assert not any("<mine>" in text or "&lt;small" in text for text in shown)


@pytest.mark.parametrize("study", STUDIES)
def test_a_study_with_no_set_gives_one_notice(study, tmp_path, shown):
    means = getattr(made_up, study)()
    run_exhibits(study, made_up.write(tmp_path, means, absent=list(means["dataset"].unique())))
    assert len(shown) == 1
    assert "no results" in shown[0]


def test_whole_results_get_no_notice(paper, shown):
    introduce(paper("hall_holmes_large"))
    assert shown == []
    introduce(paper("hall_holmes_large", absent=["anonymous"]))
    assert "Absent: anonymous" in shown[0]


def test_the_index_judges_each_study_by_its_own_results(tmp_path, shown):
    made_up.write(tmp_path / "hall_holmes_large", made_up.hall_holmes_large())
    show_claims(tmp_path, made_up.PUBLISHED)
    assert shown[0].count("✓") == len(large.CLAIMS)
    assert "koller_sahami has no results" in shown[0]


@pytest.mark.parametrize("blanket_size", [2, 4])
def test_the_walkthrough_drops_the_feature_that_it_scores_lowest(blanket_size):
    corral = make_corral(5000)
    found = steps(corral.X, corral.y, blanket_size)
    lowest = found.groupby("step")["loss"].min()
    pd.testing.assert_series_equal(found[found["dropped"]].set_index("step")["loss"], lowest)


def test_numbers_in_words():
    assert [signed(value) for value in (-0.04, -1.26, 10.0)] == ["0.0", "−1.3", "+10.0"]
    assert [duration(value).split() for value in (0.0042, 42, 420)] == [["4.2", "ms"], ["42", "s"], ["7.0", "min"]]
