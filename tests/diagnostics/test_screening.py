import numpy as np
import pandas as pd
import pytest

from featsift.diagnostics.leaks import find_leaks
from featsift.diagnostics.screening import describe, set_aside
from featsift.evaluation.folds import cross_validation
from featsift.study.defaults import suggest
from featsift.table.encode import encode
from featsift.table.target import Target

N = 200
RNG = np.random.default_rng(0)
UNIQUE = RNG.choice(np.arange(20_000, 90_000), N, replace=False)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("country", ["UK"] * N, "constant"),
        ("notes", [np.nan] * N, "empty"),
        ("name", pd.Categorical([f"person {max(i, 3)}" for i in range(N)]), "identifier"),
        ("x", RNG.permutation(N) + 1000.0, "identifier"),
        *[(name, UNIQUE, "identifier") for name in ("ID", "customerId", "patient_id", "loanid", "Account No.")],
        *[(name, UNIQUE, None) for name in ("income", "paid", "ID2", "read_number", "lipid")],
        ("id_score", RNG.normal(size=N), None),
        ("region_id", np.arange(N) % 7, None),
        ("flag", ["yes", None] * (N // 2), None),
    ],
)
def test_only_constants_and_identifiers_are_set_aside(name, values, kind):
    reasons = set_aside(pd.DataFrame({name: values}))
    assert [reason.split(":")[0] for reason in reasons.values()] == ([kind] if kind else [])


def test_a_column_that_the_user_named_is_spared():
    assert list(set_aside(pd.DataFrame({"a": range(N), "b": range(N)}), keep=["a"])) == ["b"]


def test_consecutive_counts_in_a_dozen_samples_are_a_numbering_only_in_order():
    assert list(set_aside(pd.DataFrame({"row": range(12), "gene": [5, 3, 8, 1, 0, 2, 9, 4, 7, 6, 11, 10]}))) == ["row"]


def test_a_sample_of_a_numbering_is_an_identifier_and_counts_of_the_same_range_are_not():
    rng = np.random.default_rng(0)
    assert list(set_aside(pd.DataFrame({"a": rng.permutation(500)[:300], "b": rng.integers(0, 500, 300)}))) == ["a"]


def test_types_missing_and_distinct_values():
    frame = pd.DataFrame({"a": [1.0, np.nan, np.nan, 1.0], "b": pd.Categorical(["x", "y", None, "z"]), "c": True})
    frame["d"] = [3, 1, 2, 1]
    assert describe(frame).to_numpy().tolist() == [
        ["number", 2, 1],
        ["category", 1, 3],
        ["category", 0, 1],
        ["number", 0, 3],
    ]


def leaks(frame, y):
    target = Target.from_data(y)
    return list(find_leaks(encode(frame), target, list(cross_validation(target, None, 5, 1, 0))))


def test_a_leak_is_found_in_values_or_in_their_absence_and_a_good_feature_is_none():
    rng = np.random.default_rng(1)
    defaulted = rng.random(600) < 0.1
    frame = pd.DataFrame(
        {
            "status": pd.Categorical(np.where(defaulted, "written off", rng.choice(["open", "closed"], 600))),
            "recovered": np.where(defaulted, rng.random(600), np.nan),
            "score": defaulted * 1.5 + rng.normal(size=600),
            "unique": rng.permutation(600),
        }
    )
    assert set(leaks(frame, defaulted)) == {"status", "recovered"}


def test_a_leak_of_a_numeric_target():
    price = np.random.default_rng(2).normal(size=N)
    assert leaks(pd.DataFrame({"tax": price / 5, "area": price + RNG.normal(size=N)}), price) == ["tax"]


@pytest.mark.parametrize(
    ("counts", "n_groups", "metric"),
    [
        ([50, 45, 0], None, "accuracy"),
        ([70, 30], None, "roc_auc"),
        ([70, 30], 20, "balanced_accuracy"),
        ([95, 5], None, "balanced_accuracy"),
        ([60, 20, 20], None, "balanced_accuracy"),
    ],
)
def test_a_majority_guess_cannot_win_the_default_metric(counts, n_groups, metric):
    y = pd.Categorical(np.repeat(range(len(counts)), counts), categories=range(len(counts)))
    assert suggest(len(y), 10, Target.from_data(y), n_groups).metrics[0] == metric


def test_defaults_follow_the_shape_and_the_target():
    narrow, wide = (
        suggest(100, 8, Target(np.arange(100.0), None), n_groups=4),
        suggest(300, 20_000, Target.from_data([0, 1] * 150)),
    )
    assert (narrow.sizes, narrow.folds, narrow.metrics[0]) == ([1, 2, 3, 5, 7, 8], 4, "r2")
    assert "CFS" in wide.selectors.keys() - narrow.selectors.keys()
    assert max(wide.sizes) == 100
    assert wide.repeats < narrow.repeats
