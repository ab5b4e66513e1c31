"""Agreement with Weka 3.6.14, whose outputs are in expected/. Sets that are not bundled need FEATSIFT_MIRROR."""

import json
import os
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import featsift as fs

EXPECTED = Path(__file__).parent / "expected"
pytestmark = pytest.mark.parametrize("name", sorted(path.stem for path in EXPECTED.glob("*.json")))


@cache
def load(name):
    places = (
        files("featsift.datasets") / "bundled" / f"{name}.arff.gz",
        Path(os.getenv("FEATSIFT_MIRROR", "."), f"{name}.arff"),
    )
    path = next((place for place in places if place.is_file()), None) or pytest.skip(f"{name} is not bundled")
    frame = fs.read_table(path)
    return frame.iloc[:, :-1], frame.iloc[:, -1], json.loads((EXPECTED / f"{name}.json").read_text())


def test_cut_points(name):
    X, y, weka = load(name)
    for criterion, field in (("better_encoding", "mdl_cuts"), ("published", "mdl_cuts_classic")):
        for ours, theirs in zip(fs.MDLDiscretizer(criterion=criterion).fit(X, y).cut_points_, weka[field], strict=True):
            assert_allclose(ours, theirs or [], rtol=1e-9)


def test_information_gain(name):
    X, y, weka = load(name)
    assert_allclose(fs.InfoGain(as_published=True).fit(X, y).scores_, weka["info_gain"], rtol=0, atol=1e-9)


def test_relieff(name):
    X, y, weka = load(name)
    # Weka gives a tied last place to whichever row its order favours, and we share it. Rows often tie in these.
    loose = dict.fromkeys(["zoo", "vote", "breast-cancer", "lymph", "soybean"], 0.02) | {
        "anneal": 1e-3,
        "ionosphere": 1e-3,
    }
    assert_allclose(
        fs.ReliefF(as_published=True).fit(X, y).scores_, weka["relieff"], rtol=0, atol=loose.get(name, 1e-9)
    )


def test_cfs(name):
    X, y, weka = load(name)
    # Weka counts two independent attributes as wholly redundant, and we do not. The rankings part at such a pair.
    same = slice({"labor": 12, "arrhythmia": 29, "soybean": 31}.get(name))
    ranked = fs.CFS("all", as_published=True).fit(X, y)
    assert ranked.order_[same].tolist() == weka["cfs_forward"]["order"][same]
    assert_allclose(ranked.scores_[ranked.order_][same], weka["cfs_forward"]["score"][same], rtol=0, atol=1e-7)
    searched, found = fs.CFS(as_published=True).fit(X, y), weka["cfs_best_first"]
    assert sorted(searched.order_[: len(found["subset"])]) == found["subset"]
    assert searched.scores_[searched.order_[len(found["subset"]) - 1]] == pytest.approx(found["merit"], abs=1e-7)
    assert searched.get_support(indices=True).tolist() == found["with_locally_predictive"]


def test_consistency(name):
    X, y, weka = load(name)
    if weka["consistency_forward"] is None:
        pytest.skip("too slow in Weka")
    ranked = fs.Consistency("all", as_published=True).fit(X, y)
    assert ranked.order_.tolist() == weka["consistency_forward"]["order"]
    assert_allclose(ranked.scores_[ranked.order_], weka["consistency_forward"]["score"], rtol=0, atol=1e-9)


def test_principal_components(name):
    X, _, weka = load(name)
    fitted = fs.PrincipalComponents().fit(X)
    assert_allclose(fitted.eigenvalues_, weka["pca"]["eigenvalues"], rtol=0, atol=1e-8)
    assert fitted.n_features_ == weka["pca"]["kept"]


def on_the_fixed_split(learner, X, y):
    """Return the predicted class numbers and the first 100 probabilities, both by declared class."""
    test, declared = np.arange(len(y)) % 3 == 0, y.cat.categories
    learner.fit(X[~test], y[~test])
    probabilities = np.zeros((test.sum(), len(declared)))
    probabilities[:, declared.get_indexer(learner.classes_)] = learner.predict_proba(X[test])
    return declared.get_indexer(learner.predict(X[test])), probabilities[:100]


def test_naive_bayes(name):
    X, y, weka = load(name)
    predicted, probabilities = on_the_fixed_split(fs.NaiveBayes(), X, y)
    theirs = np.array(weka["naive_bayes"]["probabilities"])
    # Weka predicts classes that it has never seen, by a narrow peak at 0, and its upper tails cancel to 0.
    # We mend both.
    assert (predicted != weka["naive_bayes"]["predicted"]).sum() <= {"arrhythmia": 10, "heart-c": 1}.get(name, 0)
    seen = theirs * np.isin(y.cat.categories, y[np.arange(len(y)) % 3 > 0])
    off = np.abs(probabilities - seen / np.maximum(seen.sum(axis=1, keepdims=True), 1e-9)).max(axis=1) > 1e-5
    assert off.sum() <= {"arrhythmia": 4, "segment": 1}.get(name, 0)


def merge_close_values(column):
    values = np.unique(column)
    leaders = values[np.append(True, np.diff(values) > 1e-5)]
    return leaders[np.searchsorted(leaders, column, "right") - 1]


def test_c45(name):
    X, y, weka = load(name)
    tree, theirs = fs.C45(), weka["c45"]
    predicted, probabilities = on_the_fixed_split(tree, X, y)
    if name == "segment":
        # Weka will not split between values within 1e-5, whatever their unit. At one node here that lowers the number
        # of thresholds that saturation-mean pays for from 209 to 200, and turns a near tie its way. With that
        # column's close values made equal, the tree is Weka's.
        assert (predicted != theirs["predicted"]).sum() <= 1
        predicted, probabilities = on_the_fixed_split(
            tree, X.assign(**{"saturation-mean": merge_close_values(X["saturation-mean"])}), y
        )
    assert (tree.n_nodes_, tree.n_leaves_) == (theirs["nodes"], theirs["leaves"])
    assert predicted.tolist() == theirs["predicted"]
    assert_allclose(probabilities, theirs["probabilities"], rtol=0, atol=1e-6)
    tree.fit(X, y)
    assert (tree.n_nodes_, tree.n_leaves_) == (theirs["nodes_whole"], theirs["leaves_whole"])
    assert fs.C45(confidence=None).fit(X, y).n_nodes_ == weka["c45_unpruned_nodes_whole"]
