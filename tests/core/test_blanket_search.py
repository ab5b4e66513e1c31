"""MarkovBlanket with no size, and the networks that it is judged on."""

import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln

from featsift import MarkovBlanket
from featsift.datasets.download import Unavailable
from featsift.datasets.networks import load_network, parse_bif
from featsift.kernels.networks.climbing import Variables, climb, new_search, new_space
from featsift.measures import blanket

PARENTS = {
    "grandparent": "",
    "parent": "grandparent",
    "target": "parent",
    "sibling": "parent",
    "spouse": "",
    "noise": "",
}
BIF = "".join(f"variable {name} {{\n  type discrete [ 2 ] {{ no, yes }};\n}}\n" for name in (*PARENTS, "child"))
BIF += "".join(
    f"probability ( {name} | {parent} ) {{\n  (no) 0.85, 0.15;\n  (yes) 0.2, 0.8;\n}}\n"
    if parent
    else f"probability ( {name} ) {{\n  table 0.4, 0.6;\n}}\n"
    for name, parent in PARENTS.items()
)
BIF += """probability ( child | target, spouse ) {
  (no, no) 0.9, 0.1;
  (yes, no) 0.5, 0.5;
  (no, yes) 0.4, 0.6;
  (yes, yes) 0.05, 0.95;
}"""


def found(rows, target="target", **options):
    return MarkovBlanket(**options).fit(rows.drop(columns=target), rows[target])


def plain_score(codes, child, parents):
    """Cooper and Herskovits's formula, with Jeffreys's prior."""
    states, half = list(zip(*codes[parents], np.zeros(codes.shape[1]), strict=True)), len(set(codes[child])) / 2
    cells = Counter(zip(states, codes[child], strict=True))
    score = sum(math.lgamma(count + 0.5) - math.lgamma(0.5) for count in cells.values())
    return score - sum(math.lgamma(count + half) - math.lgamma(half) for count in Counter(states).values())


@pytest.mark.parametrize("seed", range(3))
def test_the_climb_ends_on_an_acyclic_network_that_no_arc_improves(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(3, size=(6, 200)).astype(np.uint32)
    for j in range(1, 6):
        codes[j] = np.where(rng.random(200) < 0.6, codes[rng.integers(j, size=2)].max(axis=0), codes[j])
    arcs, gains = np.zeros((6, 6), bool), np.zeros((6, 6))
    data = Variables(codes, np.full(6, 3), np.full(6, 3), 1.0, gammaln(np.arange(1024) / 2))
    climb(data, new_space(200, 256), new_search(arcs), arcs, gains)
    assert arcs.any()
    assert not np.linalg.matrix_power(arcs, 6).any()
    for child, parent in zip(*np.nonzero(~np.eye(6, dtype=bool)), strict=True):
        changed = arcs.copy()
        changed[child, parent] ^= True
        gain = plain_score(codes, child, changed[child]) - plain_score(codes, child, arcs[child])
        assert gains[child, parent] == pytest.approx(gain + (1 if arcs[child, parent] else -1))
        assert gains[child, parent] < 1e-6 or np.linalg.matrix_power(changed, 6).any()


def test_a_network_is_read_and_sampled():
    network = parse_bif(BIF)
    assert network.blanket("target") == {"parent", "child", "spouse"}
    rows = network.sample(20_000, 0) == "yes"
    assert rows.child[rows.target & ~rows.spouse].mean() == pytest.approx(0.5, abs=0.03)
    with pytest.raises(ValueError, match="'child' do not add up"):
        parse_bif(BIF.replace("(no, no) 0.9, 0.1;", ""))
    with pytest.raises(ValueError, match="Did you mean 'alarm'"):
        load_network("alram")


def test_parents_children_and_spouses_are_kept_and_no_copy():
    rows = parse_bif(BIF).sample(3000, 0)
    summary = found(rows.assign(copy=rows.parent)).summary()
    assert set(summary.index[summary.kept]) == {"parent", "child", "spouse"}
    assert summary.why[["spouse", "copy", "sibling"]].tolist() == [
        "a spouse: it and the target bear on child",
        *["covered by parent"] * 2,
    ]
    assert summary.why["noise"].startswith("irrelevant")
    forced = found(rows.assign(copy=rows.parent), always_keep=["copy", "noise"])
    assert set(forced.get_feature_names_out()) == {"copy", "noise", "child", "spouse"}


def test_exclusive_or_is_found_and_wide_noise_is_not():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(400, 200))
    assert MarkovBlanket().fit(X, X[:, 7] ^ X[:, 90]).get_support(indices=True).tolist() == [7, 90]
    assert MarkovBlanket().fit(rng.normal(size=(50, 20_000)), np.arange(50) % 2).n_features_ == 0


def test_many_causes_are_kept_up_to_a_limit_that_is_announced(monkeypatch):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.random((3000, 20)) < 0.5).add_prefix("x")
    rows["target"] = rows.iloc[:, :12].sum(axis=1) + rng.normal(size=3000) > 6
    assert found(rows).get_support(indices=True).tolist() == list(range(12))
    monkeypatch.setattr(blanket, "MOST_VARIABLES", 10)
    with pytest.warns(UserWarning, match="limit of 10 columns"):
        found(rows)


def test_the_blankets_of_child():
    try:
        network = load_network("child")
    except Unavailable as error:
        pytest.skip(str(error))
    rows = network.sample(5000, 7)
    assert sum(set(found(rows, name).get_feature_names_out()) == network.blanket(name) for name in rows) >= 17
