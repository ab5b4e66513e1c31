"""Which rows a report takes for dependent, and which it leaves alone. Nothing is fitted here."""

import noise
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from featsift.datasets import load
from featsift.diagnostics.duplicates import equal_rows
from featsift.study.sifting import Sifting

seeds = pytest.mark.parametrize("seed", range(5))


def plan(frame, **options):
    return Sifting(frame, "y", options).plan


def splits(frame, values, **options):
    """Whether some fold has one of these values on both sides."""
    values = np.asarray(values)
    return any(set(values[fold.train]) & set(values[fold.test]) for fold in plan(frame, **options).report_folds)


def forward(frame, times, **options):
    times = np.asarray(times)
    return all(times[fold.train].max() < times[fold.test].min() for fold in plan(frame, **options).report_folds)


@seeds
@pytest.mark.parametrize("name", ["patient_id", "who"])
@pytest.mark.parametrize("form", ["number", "text", "ignored", "numeric target"])
def test_subjects_stay_in_one_fold(seed, name, form):
    frame = noise.visits(seed, name=name, spread=0.3 + 0.1 * seed)
    if form == "text":
        frame[name] = "P" + frame[name].astype(str)
    if form == "numeric target":
        frame["y"] = np.random.default_rng(seed).normal(size=200)[frame[name]] + 0.3 * frame.pop("x0")
    options = {"ignore": [name]} if form == "ignored" else {}
    assert not splits(frame, frame[name], **options) and name in plan(frame, **options).assumed[0]


def test_the_user_can_overrule():
    frame = noise.visits(0)
    assert splits(frame, frame["patient_id"], independent=True) and not plan(frame, group="patient_id").assumed


@seeds
def test_duplicates_stay_in_one_fold_also_with_ids_of_their_own(seed):
    frame = noise.duplicates(seed)
    assert not splits(frame.assign(id=range(len(frame))), frame["x0"])


def test_equal_rows_in_any_container():
    X = np.random.default_rng(0).choice([0, 0, 1.5, np.nan], (300, 4))
    expected = pd.DataFrame(X).groupby([0, 1, 2, 3], dropna=False, sort=False).ngroup().tolist()
    assert equal_rows(X).tolist() == equal_rows(sparse.csr_array(X)).tolist() == expected


@seeds
@pytest.mark.parametrize("numeric", [False, True])
def test_random_walks_are_tested_forward_in_time(seed, numeric):
    frame = noise.walks(seed, numeric=numeric)
    shuffled = frame.sample(frac=1, random_state=0)
    assert forward(shuffled, shuffled["date"]) and forward(shuffled, shuffled["date"], ignore=["date"])
    assert forward(frame.drop(columns="date"), frame["date"])
    assert plan(frame).dataset.set_aside == {"date": "orders the rows in time"}


def test_a_time_that_is_given_holds_with_groups_too():
    frame = noise.independent(0, 600).assign(day=np.arange(600) // 20, shop=np.arange(600) % 20)
    options = {"time": "day", "group": "shop"}
    assert forward(frame, frame["day"], **options) and not splits(frame, frame["shop"], **options)


@seeds
@pytest.mark.parametrize("order", ["date", "y", "x0", "town"])
def test_independent_rows_with_a_date_and_a_town_are_not_troubled(seed, order):
    random = np.random.default_rng(seed)
    frame = noise.independent(seed, 1500).assign(town=random.choice([f"town {k}" for k in range(40)], 1500))
    frame.iloc[:, 1:6] += frame[["x0"]].to_numpy()
    frame["date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.permutation(1500), "D")
    frame["age"] = (40 + 10 * frame["x0"]).round()
    score = frame["x0"] + random.normal(size=40)[pd.factorize(frame["town"])[0]] + frame["date"].rank(pct=True)
    made = plan(frame.assign(y=score + random.normal(size=1500) > 0.5).sort_values(order))
    assert not made.assumed and not made.dataset.set_aside


@pytest.mark.parametrize("name", ["credit-g", "diabetes", "glass2", "ionosphere", "labor", "soybean", "vote"])
def test_the_bundled_sets_have_no_subjects_and_no_time(name):
    data = load(name)
    assert all(sentence.startswith("Duplicate") for sentence in plan(data.X.assign(y=data.y)).assumed)


def test_a_few_patterns_that_every_fold_needs_are_no_duplicates():
    bits = np.random.default_rng(0).integers(2, size=(500, 3))
    assert not plan(pd.DataFrame(bits).add_prefix("x").assign(y=bits[:, 0] ^ bits[:, 1])).assumed


@pytest.mark.parametrize(
    "frame",
    [
        noise.visits(0).drop(columns="patient_id"),
        noise.visits(0).sort_values(["y", "patient_id"]).drop(columns="patient_id"),
        noise.visits(0, spread=30, name="ward").assign(ward=lambda rows: "w" + rows["ward"].astype(str)),
    ],
    ids=["near copies", "sorted by class", "only the labels alike"],
)
def test_where_it_cannot_tell_it_asks(frame):
    with pytest.raises(ValueError, match=r"`group`.*`time`"):
        plan(frame)
