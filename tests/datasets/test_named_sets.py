"""The catalogue's sets have their published shapes, and the generators keep their word."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from featsift.datasets import Dataset, load, make_corral, make_led, make_planted
from featsift.datasets.catalogue import CATALOGUE, DOWNLOADS
from featsift.datasets.dataset import classes
from featsift.datasets.reuters import load_reuters

SHAPES = {  # rows, features, training rows
    **{"anneal": (898, 38), "breast-cancer": (286, 9), "colic": (368, 22), "credit-g": (1000, 20)},
    **{"diabetes": (768, 8), "glass2": (163, 9), "heart-c": (303, 13), "heart-statlog": (270, 13)},
    **{"ionosphere": (351, 34), "labor": (57, 16), "lymph": (148, 18), "segment": (2310, 19)},
    **{"soybean": (683, 35), "vote": (435, 16), "zoo": (101, 17), "arrhythmia": (452, 227)},
    **{"anonymous": (37711, 293, 32711), "internet-ads": (3279, 1558), "corral": (160, 6, 32)},
    **{"led24": (3200, 24, 200), "vote48": (435, 48, 300), "dna": (3186, 180, 2000), "planted": (600, 200)},
    **{"colon": (62, 2000), "leukemia": (72, 7070), "lung": (73, 325), "lymphoma": (96, 4026), "nci9": (60, 9712)},
    **{"wheat1": (599, 1279), "wheat4": (599, 1279), "mice": (1814, 10346)},
    **{"spambase": (4601, 57), "satimage": (6435, 36), "coil2000": (9822, 85), "mfeat-factors": (2000, 216)},
    **{"movement_libras": (360, 90), "churn": (5000, 19), "tokyo1": (959, 44), "analcatdata_authorship": (841, 69)},
    **{"gametes-2way-1000": (1600, 1000), "PCMAC": (1943, 3289), "GLIOMA": (50, 4434), "warpAR10P": (130, 2400)},
    **{"arcene": (200, 10000), "madelon": (2600, 500), "cpu-act": (8192, 21), "pol": (15000, 48)},
    **{"triazines": (186, 60), "bank32nh": (8192, 32)},
}
NUMERIC_TARGETS = ("wheat1", "wheat4", "mice", "cpu-act", "pol", "triazines", "bank32nh")


def load_or_skip(name):
    if DOWNLOADS.keys() & CATALOGUE[name].files and not os.environ.get("FEATSIFT_MIRROR"):
        pytest.skip("needs FEATSIFT_MIRROR")
    return load(name)


@pytest.mark.parametrize("name", SHAPES)
def test_shape(name):
    data = load_or_skip(name)
    assert (*data.X.shape, data.n_train)[:3] == (*SHAPES[name], None)[:3]
    assert len(set(data.names)) == data.X.shape[1] and data.y.count() == data.X.shape[0]
    assert data.y.dtype == ("float64" if name in NUMERIC_TARGETS else "category")


@pytest.mark.parametrize(("name", "n_documents", "published"), [("reuters1", 322, 1675), ("reuters2", 370, 1646)])
def test_reuters_has_about_the_papers_words(name, n_documents, published):
    data = load_or_skip(name)
    assert len(data.y) == n_documents
    assert len(data.columns_for(data.split[0])) == pytest.approx(published, rel=0.1)


def test_reuters_takes_documents_of_one_topic_and_words_of_the_text(tmp_path):
    article = (
        "<REUTERS><TOPICS>{}</TOPICS><PLACES><D>gold</D></PLACES><COMPANIES></COMPANIES><UNKNOWN>wire</UNKNOWN>"
        "<TEXT><TITLE>Price</TITLE><DATELINE>LIMA</DATELINE><BODY>{} &lt;12&gt;</BODY></TEXT></REUTERS>"
    )
    listed = ["<D>gold</D>", "<D>gnp</D><D>cpi</D>", "<D>gold</D><D>gnp</D>", "", "<D>gold</D>", "<D>gold</D>"]
    bodies = ["ore ore", "growth", "ore", "ore", "Ore", "ore"]
    (tmp_path / "part.sgm").write_text("".join(map(article.format, listed, bodies)))
    data = load_reuters([tmp_path / "part.sgm"], "gold", "gnp")
    assert (list(data.y), data.names) == (["gold", "gnp", "gold", "gold"], ["ore", "price"])
    assert data.X.toarray().tolist() == [[1, 1], [0, 1], [1, 1], [1, 1]]


def test_rare_words_are_judged_by_training_rows_alone():
    presence = sparse.csr_array([[1, 1], [1, 0], [0, 1], [0, 1]])
    data = Dataset(presence, classes([0, 1, 0, 1]), 2, sparse_names=("a", "b"), min_rows=2)
    assert [data.columns_for(rows).tolist() for rows in data.split] == [[0], [1]]


def test_unknown_name_gets_the_nearest():
    with pytest.raises(ValueError, match="Did you mean 'credit-g'"):
        load("credit")


def test_manual_credits_every_set():
    page = (Path(__file__).parents[2] / "docs" / "data.md").read_text(encoding="utf-8")
    assert [name for name, entry in CATALOGUE.items() if f"`{name}`" not in page or entry.credit not in page] == []


def test_corral():
    data = make_corral(20_000, n_noise=3)
    X, y = data.X.astype(int), data.y.astype(int)
    assert (y == X.A0 & X.A1 | X.B0 & X.B1).all()
    agreement = X.eq(y, axis=0).mean()
    assert agreement[["Correlated", "Irrelevant3"]].tolist() == pytest.approx([0.75, 0.5], abs=0.015)


def test_led():
    clean, noisy = make_led(5000, flip=0), make_led(5000, flip=0.1)
    lit = clean.X.iloc[:, :7].astype(int).groupby(clean.y).mean()
    assert lit.sum(axis=1).tolist() == [6, 2, 5, 5, 4, 5, 6, 3, 7, 6] and not lit.duplicated().any()
    assert (clean.X != noisy.X).iloc[:, :7].to_numpy().mean() == pytest.approx(0.1, abs=0.01)


def test_planted_matches_its_truth():
    data = make_planted(20_000, n_informative=3, n_copies=2, n_noise=4, flip=0.2)
    X, truth = data.X.astype(int), data.truth
    assert list(truth.index) == data.names
    assert truth.role.value_counts().to_dict() == {"copy": 6, "noise": 4, "informative": 3}
    for name, source in truth.source[truth.role == "copy"].items():
        assert (X[name] != X[source]).mean() == pytest.approx(0.2, abs=0.015)
    relevance = X.corrwith(data.y.astype(int)).abs()
    assert relevance[truth.role == "noise"].max() < 0.03 < relevance[truth.role != "noise"].min()
    assert np.array_equal(make_planted(50).X, make_planted(50).X)
