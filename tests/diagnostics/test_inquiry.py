"""The whole inquiry, on the cells of a real study."""

import numpy as np
import pandas as pd
import pytest
from own_study import make_table, run_study

from featsift.diagnostics import inquiry


def study(*arguments, **settings):
    features, facts = run_study(*arguments, **settings)
    return features.set_index("feature"), facts


def line_means(facts):
    return pd.DataFrame(facts["held_out"]).groupby("line")["score"].mean()


def test_planted_features_are_listed_and_beat_random_ones():
    frame = make_table(200, 60, shift=1.5).assign(id=range(200), site="north", note="x")
    features, facts = study(frame, data={"ignore": ["note"]}, sizes=[1, 3, 20])
    assert sorted(features.index) == sorted(frame.columns.drop("y"))
    assert set(features.index[:3]) == {"x0", "x1", "x2"}
    assert features["kept"].head(3).all()
    assert (features.loc[["id", "site", "note"], "verdict"] == "set aside").all()
    assert facts["signal"]["found"]
    assert not facts["leaks"]
    assert facts["headline"]["low"] > 0.7 > line_means(facts)[inquiry.RANDOM]


def test_noise_scores_at_chance_though_its_best_scheme_does_not():
    runs = [study(make_table(40, 100, seed=seed), sizes=[1, 2, 5, 10, 20])[1] for seed in range(6)]
    nested, best = (
        np.mean([facts[part][key] for facts in runs]) for part, key in [("headline", "mean"), ("final", "score")]
    )
    assert nested == pytest.approx(0.5, abs=0.1)  # two and a half standard errors for six tables of 40 rows
    assert best > nested + 0.04
    assert sum(facts["signal"]["found"] for facts in runs) <= 1


def test_the_labels_of_a_test_file_change_only_its_score():
    train, test = make_table(80, 10, shift=1.5), make_table(40, 10, shift=1.5, seed=1)
    flipped = test.assign(y=test["y"].to_numpy()[::-1])
    (features, facts), (same_features, same_facts) = (study(train, rows, sizes=[1, 3]) for rows in (test, flipped))
    score = facts.pop("test_score")
    assert score > 0.75
    assert same_facts.pop("test_score") == pytest.approx(1 - score)
    assert pd.Series(facts).to_json() == pd.Series(same_facts).to_json()
    pd.testing.assert_frame_equal(features, same_features)


def test_a_leak_is_flagged_and_stays_in():
    frame = make_table(60, 5)
    features, facts = study(frame.assign(outcome=frame["y"].str.upper()), sizes=[1, 3])
    assert list(facts["leaks"]) == ["outcome"]
    assert list(features.index[features["kept"]]) == ["outcome"]


def test_components_are_compared_but_give_no_list_and_all_features_need_no_entry():
    selectors = {"PC": "PrincipalComponents", "IG": "InfoGain"}
    features, facts = study(make_table(60, 6, shift=2), data={"always_keep": "x5"}, selectors=selectors, sizes=[2])
    assert facts["final"]["selector"] == "IG"
    assert set(facts["methods"]["selector"]) == {"PC", "IG"}
    assert features.loc["x5", "reason"] == "always kept, as asked"
    assert line_means(facts)[inquiry.ALL] > 0.85


def test_a_numeric_target_with_groups():
    frame = make_table(120, 8).assign(y=lambda rows: rows["x4"] + 0.5 * rows["x6"], site=np.arange(120) % 12)
    features, facts = study(frame, data={"group": "site"}, learners={}, sizes=[1, 2])
    assert list(features.index[features["kept"]]) == ["x4", "x6"]
    assert (facts["headline"]["metric"], facts["read"]["groups"]) == ("r2", 12)
    assert facts["signal"]["found"]
