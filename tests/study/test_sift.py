"""`sift` on tables with a known answer. `python -m benchmarks.report` repeats those of noise on 20 seeds."""

from dataclasses import replace

import noise
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score

import featsift as fs
from featsift.diagnostics import reasons
from featsift.evaluation.significance import score_interval
from featsift.evaluation.stability import selection_frequency, stability_index
from featsift.report.study.words import against_headline, held_out, overlap, steadiness


def sift(frame, learner="linear", **options):
    return fs.sift(frame, "y", learner=learner, workers=1, **options)


def normal(n_rows, n_columns, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(n_rows, n_columns))).add_prefix("x"), random.normal(size=n_rows)


def lines(report):
    return held_out(report.findings).groupby("line")[["score", "n_features"]].mean()


@pytest.mark.parametrize("make", [noise.independent, noise.visits, noise.duplicates, noise.walks])
def test_noise_is_not_certified(make):
    reports = [sift(make(seed), "NaiveBayes" if make is noise.independent else "C45") for seed in range(3)]
    assert sum(report.p_value <= 0.05 for report in reports) <= 1
    assert all(not report.findings.facts["leaks"] for report in reports if make is not noise.walks)
    assert all(report.interval[0] <= 0.6 for report in reports if report.p_value > 0.05)


def test_overruled_duplicates_do_fool_it():
    assert sift(noise.duplicates(0), "C45", independent=True).p_value < 0.05


def test_a_column_whose_absence_tells_is_first():
    X, _ = normal(300, 6)
    y = np.arange(300) % 2
    report = sift(X.assign(x4=X["x4"].mask(np.random.default_rng(1).random(300) < 0.15 + 0.7 * y), y=y))
    assert report.kept[0] == "x4" and report.p_value < 0.01 and "missing" in report.features["direction"].iloc[0]


def test_xor_and_a_u_shape():
    X, error = normal(600, 6)
    xor = sift(X.assign(y=X["x1"] * X["x4"] > 0), "trees")
    assert sorted(xor.kept) == ["x1", "x4"] and xor.p_value < 0.01 and (xor.features["loss"].head(2) > 0.3).all()
    square = sift(X.assign(y=X["x2"] ** 2 + 0.2 * error), "trees")
    assert square.kept[0] == "x2" and square.score > 0.9 and square.features["direction"].iloc[0] == "U shape"


def test_a_skewed_target_and_its_leak():
    X, error = normal(500, 8)
    y = np.exp(X.iloc[:, :4].sum(axis=1) + 0.5 * error)
    report = sift(X.assign(y=y))
    assert sorted(report.kept) == ["x0", "x1", "x2", "x3"] and report.score > 0.9 and not report.findings.facts["leaks"]
    assert repr(report).endswith("; p < 0.001>")
    assert np.median(report.model.predict(X) / y) == pytest.approx(1, abs=0.1)
    assert list(sift(X.assign(y=y, tax=0.2 * y)).findings.facts["leaks"]) == ["tax"]


def test_eight_perfect_genes_in_24_samples():
    X, _ = normal(24, 200)
    y = np.arange(24) % 2
    X.iloc[:, 10:18] += np.outer(y, [9, 9, 9, 30, 9, 9, 9, 9])
    report = sift(X.assign(y=y))
    assert report.kept[0] == "x13" and report.p_value < 0.01 and "x13" in report.findings.facts["leaks"]
    assert report.score == 1 and 0.8 < report.interval[0] < 0.9
    assert "is stable" not in steadiness(report.findings) and report.features["stand_ins"].iloc[0]


def test_a_perfect_column_of_27_against_11_is_first_and_flagged():
    X, _ = normal(38, 60)
    report = sift(X.assign(y=X["x40"].rank() > 27))
    assert report.kept[0] == "x40" and "x40" in report.findings.facts["leaks"]


def test_covered_means_that_it_adds_nothing_and_a_stand_in_can_replace():
    X, error = normal(2000, 7)
    frame = pd.DataFrame({"a": X["x0"], "b": X["x1"], "twin": X["x0"] + 0.03 * X["x2"], "noise": X["x3"]})
    frame = frame.assign(proxy=X["x0"] + X["x4"], more=X["x0"] + 0.5 * X["x5"])
    report = sift(frame.assign(y=3 * X["x0"] - 2 * X["x1"] + 0.2 * X["x5"] + error), always_keep=["a"], sizes=[2])
    features = report.features.set_index("feature")
    verdicts = {"a": "kept", "b": "kept", "proxy": "covered", "more": "not needed", "noise": "no information"}
    assert features["verdict"][list(verdicts)].to_dict() == verdicts
    assert features.at["a", "stand_ins"].split(" | ")[0] == "twin" and "proxy" not in features.at["a", "stand_ins"]
    assert features["loss"][["a", "b"]].tolist() == pytest.approx([9 / 14, 4 / 14], abs=0.04)
    assert features["direction"][["a", "b"]].tolist() == ["up", "down"] and features.at["noise", "q"] > 0.05
    assert lines(report)["n_features"].drop("all features").tolist() == [2] * 4


def test_a_kept_feature_is_no_stand_in_even_past_those_that_are_tried(monkeypatch):
    monkeypatch.setattr(reasons, "MOST_FEATURES", 1)
    X, error = normal(200, 3)
    report = sift(X.assign(x1=X["x0"] + 0.01 * X["x1"], y=X["x0"] + error), always_keep=["x0", "x1"])
    assert not report.features["stand_ins"].any() and "measured for the first 1." in report._repr_html_()


def test_an_association_that_only_bins_show_is_not_called_no_information():
    X, error = normal(1000, 3)
    fifths = pd.qcut(X["x1"], 5, labels=False)
    y = X["x0"] + 0.3 * error + 0.4 * np.array([0.45, -1, 1.1, -1, 0.45])[fifths]  # no trend, U or single wave
    features = sift(X.assign(y=y), sizes=[1]).features.set_index("feature")
    assert features["verdict"].to_dict() == {"x0": "kept", "x1": "not needed", "x2": "no information"}
    assert not features.at["x1", "informative"] and "G-test" in features.at["x1", "reason"]


def test_no_column_that_a_plain_anova_finds_is_called_no_information():
    X, _ = normal(60, 200)
    y = np.arange(60) % 3
    X = X.add(0.45 * y, axis=0)
    features = sift(X.assign(y=np.array(list("abc"))[y]), sizes=[1]).features.set_index("feature").loc[X.columns]
    found = stats.false_discovery_control(stats.f_oneway(*(X[y == k] for k in range(3))).pvalue) <= 0.05
    assert (found & ~features["informative"]).any() and "no information" not in set(features["verdict"][found])


def test_lists_that_nearly_agree_are_not_called_unstable():
    X, error = normal(100, 10)
    found = sift(X.assign(y=X["x0"] + error)).findings

    def with_lists(lists):
        features = found.features.assign(fold_share=selection_frequency(lists, 10))
        return replace(found, features=features, facts=found.facts | {"stability": stability_index(lists, 10)})

    all_but_one = with_lists([np.delete(np.arange(10), fold) for fold in range(5)])
    assert overlap(all_but_one) == pytest.approx(8 / 9) and "largely agree" in steadiness(all_but_one)
    assert "unstable" in steadiness(with_lists([np.array([fold, fold + 1]) for fold in range(5)]))


def test_a_batch_is_in_every_model_and_never_on_the_list():
    X, error = normal(240, 20)
    batch = np.arange(240) % 4
    X += np.random.default_rng(1).normal(size=(4, 20))[batch]
    frame = X.assign(batch=np.array(list("abcd"))[batch], y=batch + error)
    assert sift(frame, ignore=["batch"]).p_value < 0.01 and sift(frame, adjust_for=["batch"]).p_value > 0.05
    report = sift(frame.assign(y=frame["y"] + X["x5"]), adjust_for=["batch"])
    assert report.kept == ["x5"] and report.p_value < 0.01 and list(report.model.columns) == ["x5", "batch"]
    assert report.features.query("informative")["feature"].tolist() == ["x5"]
    assert lines(report).at["covariates alone", "score"] < report.score - 0.1
    assert "less the part that the covariates explain" in report._repr_html_()


def test_numbered_batches_are_categories_and_an_age_is_not():
    X, error = normal(120, 6)
    batch = np.arange(120) % 4
    frame = X.add(np.array([0, 3, -3, 0])[batch], axis=0).assign(batch=batch, age=np.arange(120) // 2)
    report = sift(frame.assign(y=np.array([0, 3, -3, 0])[batch] + error), adjust_for=["batch", "age"])
    reasons = report.features.set_index("feature")["reason"]
    assert "as a category" in reasons["batch"] and "as a number" in reasons["age"]
    assert not report.features["informative"].any() and "given the covariates" in reasons["x0"]
    described = report.features.set_index("feature").loc[["batch", "age"], ["type", "gaps", "distinct"]]
    assert described.to_numpy().tolist() == [["category", 0, 4], ["number", 0, 60]]
    assert np.corrcoef(report.model.predict(frame), np.array([0, 3, -3, 0])[batch])[0, 1] > 0.9


def test_weights_decide_the_list_and_the_score():
    X, error = normal(400, 5)
    heavy = np.arange(400) < 150
    frame = X.assign(y=np.where(heavy, X["x1"], X["x3"]) + 0.1 * error, w=np.where(heavy, 200, 1))
    weighted = sift(frame, weight="w")
    assert weighted.kept[0] == "x1" and weighted.score > 0.9 and sift(frame, ignore=["w"]).kept[0] == "x3"
    with pytest.raises(ValueError, match="takes no row weights"):
        sift(frame.assign(y=heavy), "NaiveBayes", weight="w")


def test_test_rows_change_only_their_own_score():
    X, error = normal(200, 6)
    frame = X.assign(y=X["x0"] + 0.5 * error > 0)
    first, second = (sift(frame[:150], test=rows) for rows in (frame[150:], frame[150:].assign(y=~frame["y"])))
    assert first.findings.facts["test_score"] + second.findings.facts["test_score"] == pytest.approx(1)
    assert (first.score, first.p_value) == (second.score, second.p_value) and first.features.equals(second.features)
    assert accuracy_score(frame["y"][150:], first.model.predict(frame[150:])) == first.findings.facts["test_score"]
    assert "150 labelled rows" in first._repr_html_()
    assert not against_headline(first.findings) and "do not overlap" in against_headline(second.findings)
    assert second._repr_html_().count("That is below the interval") == 2
    near = second.findings.facts | {"test_interval": {"low": 0.0, "high": first.score}}
    assert "may be chance" in against_headline(replace(second.findings, facts=near))


def test_the_model_reads_new_rows_as_the_table_was_read():
    random = np.random.default_rng(0)
    days, code = random.integers(700, size=300), random.choice([1, 2, 3], 300)
    frame = pd.DataFrame({"joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"), "code": code})
    y = np.where(days / 350 + (code == 2) + random.normal(0, 0.1, 300) > 1.3, 7, 3)
    report = sift(frame.assign(other=random.normal(size=300), y=y), categorical=["code"])
    as_typed = frame.assign(joined=frame["joined"].dt.strftime("%Y-%m-%d"))[["code", "joined"]]
    assert sorted(report.kept) == ["code", "joined"] and (report.model.predict(as_typed) == y).mean() > 0.9
    assert report.model.predict_proba(frame).shape == (300, 2) and report.model.classes_.tolist() == [3, 7]
    with pytest.raises(ValueError, match="no column named 'joined'"):
        report.model.predict(frame[["code"]])


def test_a_sparse_table_with_a_covariate():
    X = sparse.random_array((300, 80), density=0.2, rng=np.random.default_rng(0)).tocsc()
    frame = pd.DataFrame({f"w{j}": pd.arrays.SparseArray(X[:, [j]].toarray().ravel(), fill_value=0) for j in range(80)})
    frame = frame.assign(site=list("ab") * 150, y=X[:, [7]].toarray().ravel() + np.arange(300) % 2)
    report = sift(frame, adjust_for=["site"])
    assert report.kept[0] == "w7" and np.allclose(report.model.predict(frame), frame["y"], atol=0.05)


def test_ones_own_learner_is_scaled_and_a_failure_to_converge_is_said_once(recwarn):
    X, error = normal(150, 4)
    frame = (X * [1e-6, 1, 1e6, 1]).assign(y=X["x0"] + 0.3 * error > 0)
    assert sift(frame, LogisticRegression(), folds=3).score > 0.85
    assert sift(frame, LogisticRegression(max_iter=1), folds=3)._repr_html_().count("did not converge") == 1
    assert not recwarn


def test_its_score_is_that_of_compare():
    X, error = normal(150, 6)
    y = X["x0"] + error
    keys = {"selectors": {"S": "AutoSelect"}, "learners": {"L": "linear"}, "split": {"folds": 5, "repeats": 1}}
    assert sift(X.assign(y=y)).score == pytest.approx(fs.compare({"d": (X, y)}, **keys).means().iloc[0, 0])


def test_an_interval_is_never_narrower_than_the_rows_allow():
    assert score_interval([1.0] * 5, 0.25, "accuracy", np.array([12, 12]))[1] == pytest.approx(0.862, abs=1e-3)
    assert score_interval([0.5, 0.9, 0.7], 0.5, "accuracy", np.array([500, 500]))[1:] == (0.0, 1.0)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"gruop": "x0"}, "'group'"),
        ({"folds": 1}, "`folds`"),
        ({"weight": "x0"}, "negative"),
        ({"time": "y"}, "target"),
    ],
)
def test_a_mistake_is_named(options, words):
    with pytest.raises(ValueError, match=words):
        sift(noise.independent(0), **options)
