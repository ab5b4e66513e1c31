"""Cases small enough to check by eye, and the results that Koller and Sahami report."""

import os

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

import featsift as fs
from featsift.datasets import load

WEATHER = pd.DataFrame(
    {
        "outlook": list("ssorrrossrsoor"),
        "humidity": [85, 90, 86, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 91],
        "windy": [bit == "1" for bit in "01000110001101"],
    }
)
PLAY = ["yes" if bit == "1" else "no" for bit in "00111010111110"]


def test_quinlans_weather_data():
    assert fs.InfoGain(as_published=True).fit(WEATHER, PLAY).scores_.round(3).tolist() == [0.247, 0, 0.048]
    assert fs.C45().fit(WEATHER, PLAY).export_text().splitlines() == [
        "outlook = o: yes (4)",
        "outlook = r",
        "|   windy = 0: yes (3)",
        "|   windy = 1: no (2)",
        "outlook = s",
        "|   humidity <= 75: yes (2)",
        "|   humidity > 75: no (3)",
    ]


def test_a_blanket_tells_covered_from_irrelevant():
    rng = np.random.default_rng(0)
    a, b, noise = rng.random((3, 500)) < 0.5
    X = pd.DataFrame({"A": a, "B": b, "both": a & b, "noise": noise})
    summary = fs.MarkovBlanket(as_published=True).fit(X, 2 * a + b).summary()
    assert summary.index[summary["kept"]].sort_values().tolist() == ["A", "B"]
    assert (sorted(summary.loc["both", "blanket"]), summary.loc["both", "score"]) == (["A", "B"], 0)
    assert summary.loc["both", "why"].startswith("covered by")
    assert summary.loc["noise", "why"].startswith("irrelevant")


def accuracy(data, *steps):
    train, test = data.split
    return make_pipeline(*steps).fit(data.X.iloc[train], data.y.iloc[train]).score(data.X.iloc[test], data.y.iloc[test])


def test_dna_needs_30_of_its_180_features():
    assert accuracy(load("dna"), fs.MarkovBlanket(n_features_to_select=30, as_published=True), fs.NaiveBayes()) >= 0.93


@pytest.mark.skipif(not os.getenv("FEATSIFT_MIRROR"), reason="Corral is not bundled")
def test_only_backward_elimination_solves_corral():
    data, backward, forward = (
        load("corral"),
        *(
            fs.MarkovBlanket(direction=way, n_features_to_select=4, as_published=True)
            for way in ("backward", "forward")
        ),
    )
    assert (accuracy(data, fs.C45()), accuracy(data, backward, fs.C45())) == (0.8125, 1)
    assert backward.get_feature_names_out().tolist() == ["A0", "A1", "B0", "B1"]
    accuracy(data, forward, fs.C45())
    assert "Correlated" in forward.get_feature_names_out()
