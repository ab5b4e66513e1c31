import numpy as np
import pandas as pd
import pytest

from featsift.diagnostics.reasons import Evidence, explain
from featsift.table.encode import encode


@pytest.fixture(scope="module")
def explained():
    rng = np.random.default_rng(0)
    a, b, weak, forced = rng.integers(2, size=(4, 3000))
    y = pd.Categorical(rng.random(3000) < 0.05 + 0.35 * a + 0.35 * b + 0.2 * weak)
    place_in_class = pd.Series(y).groupby(y).cumcount()
    lucky, noise = place_in_class % 2, place_in_class // 2 % 2  # both exactly independent of the class
    columns = {"a": a, "b": b, "forced": forced, "lucky": lucky, "noise": noise, "weak": weak, "twin": a}
    columns |= {"near": np.where(rng.random(3000) < 0.1, 1 - b, b), "sum": a + b, "many": rng.integers(300, size=3000)}
    evidence = Evidence(encode(pd.DataFrame(columns), categorical_features="all"), y)
    features, stand_ins = explain(evidence, np.array([2, 0, 1, 3, 4]), 4, always_keep=["forced"])
    return features.set_index("feature"), stand_ins


def test_each_column_gets_its_true_reason(explained):
    reasons = explained[0]["reason"].str.split("[:,]").str[0].to_dict()
    assert reasons.pop("sum") in ("covered by a and b", "covered by b and a")
    assert reasons == {
        "forced": "always kept",
        "a": "informative",
        "b": "informative",
        "lucky": "doubtful",
        "twin": "covered by a",
        "near": "covered by b",
        "weak": "not needed",
        "noise": "no information",
        "many": "no information",
    }


def test_the_methods_order_comes_first_and_then_the_most_informative(explained):
    features = explained[0]
    assert list(features.index[:6]) == ["forced", "a", "b", "lucky", "noise", "sum"]
    assert features["kept"].tolist() == [True] * 4 + [False] * 6


def test_stand_ins_are_the_dropped_columns_most_alike(explained):
    stand_ins = explained[1]
    named = stand_ins.groupby("feature")["stand_in"].agg(list).to_dict()
    assert named == {"a": ["twin", "sum"], "b": ["near", "sum"]}
    assert stand_ins["likeness"].iloc[0] == pytest.approx(1)
