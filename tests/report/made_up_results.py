"""Results folders in the pipeline's format, made from given mean scores and a little noise."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

PUBLISHED = Path(__file__).parents[2] / "data" / "published"
SCHEME = ["dataset", "selector", "learner"]
DEFAULTS = {"labelled_share": 1.0, "size": np.nan, "n_features": 4.0, "tree_size": np.nan, "seconds": 1.0}


def write(folder, means, repeats=3, folds=2, absent=(), ranking="abcd", numeric=()):
    """`means` has a row per scheme, with its `score` in percent and any of the columns in `DEFAULTS`."""
    means = means.assign(**{name: value for name, value in DEFAULTS.items() if name not in means})
    means = means[~means["dataset"].isin(absent)]
    means = means.assign(metric=np.where(means["dataset"].isin(numeric), "correlation", "accuracy"))
    splits = pd.DataFrame(product(range(repeats), range(folds)), columns=["repeat", "fold"])
    scores = means.merge(splits, how="cross").assign(n_train=90, n_test=10)
    noise = np.random.default_rng(0).normal(0, 0.05, len(scores)) * (scores["repeat"] > 0)
    scores["score"] = (scores["score"] + noise) / 100
    timings = scores.groupby([*SCHEME, "repeat"], sort=False)["seconds"].mean().reset_index()
    points = means.drop(columns="n_features").merge(pd.DataFrame({"n_features": [1, 4]}), how="cross")
    ranks = pd.DataFrame({"feature": list(ranking), "rank": np.arange(len(ranking)) + 1})
    tables = {
        "scores": scores.drop(columns="seconds"),
        "timings": timings.assign(rank_seconds=timings["seconds"] / 2, n_folds=folds),
        "curves": points.assign(mean=points["score"] / 100, n_folds=len(splits)),
        "rankings": means[SCHEME].drop_duplicates().merge(ranks, how="cross"),
        "selections": means.merge(ranks.head(4), how="cross").assign(frequency=1.0),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    sets = {
        name: {"rows": 100, "features": 20, "classes": 2, "target_type": "numeric" if name in numeric else "classes"}
        for name in means["dataset"].unique()
    }
    labels = {f"{name}s": list(means[name].unique()) for name in ("selector", "learner")}
    study = {"format": 1, "absent": list(absent), "datasets": sets, "skipped": [], **labels}
    (folder / "study.json").write_text(json.dumps(study))
    return folder


def hall_holmes():
    """The paper's own accuracies and tree sizes, with sizes and times in the order that its text gives."""
    table = pd.read_csv(PUBLISHED / "hall-holmes.csv").pivot_table("value", SCHEME, "measure", sort=False).reset_index()
    table = pd.concat([table, table.query("selector == 'PC'").assign(selector="PC-old")], ignore_index=True)
    cost = table["selector"].map({"CFS": 1, "IG": 2, "CNS": 3, "RLF": 4, "PC": 5, "PC-old": 5, "WRP": 9, "none": 0.5})
    kept = (2.0 * cost).where(table["selector"] != "none", 20)
    quickest = (table["selector"] == "CNS") & (table["learner"] == "C4.5")
    return table.rename(columns={"accuracy": "score"}).assign(n_features=kept, seconds=cost.mask(quickest, 0.7))


def hall_holmes_large():
    """CFS keeps a tenth at no cost, and the wrapper takes days."""
    sets = ["arrhythmia", "anonymous", "internet-ads"]
    table = pd.DataFrame(product(sets, ["none", "CFS", "WRP"], ["NB", "C4.5"]), columns=SCHEME)
    return table.assign(score=80.0, n_features=2.0, tree_size=9.0, seconds=np.where(table["selector"] == "WRP", 1e7, 1))


def koller_sahami():
    """The paper's own accuracies, and a slow wrapper."""
    table = pd.read_csv(PUBLISHED / "koller-sahami.csv").rename(columns={"accuracy": "score"})
    selected = table["direction"] != "none"
    table["selector"] = (table["direction"] + "-K" + table["blanket_size"].astype(str)).where(selected, "none")
    table = table.assign(size=table["kept"].where(selected), seconds=1.0).drop_duplicates([*SCHEME, "size"])
    wrapper = table.query("selector == 'none' and learner == 'NB'").assign(selector="WRP", seconds=200.0)
    return pd.concat([table, wrapper])[[*SCHEME, "size", "score", "seconds"]]


def transductive_mrmr():
    """Unlabelled rows are worth two points on every set."""
    rows = product(["dna", "colon", "lung", "wheat1", "mice"], ["none", "IG", "mRMR", "TmRMR"], [0.1, 0.9], [5, 20])
    table = pd.DataFrame(rows, columns=["dataset", "selector", "labelled_share", "size"])
    table["size"] = table["size"].where(table["selector"] != "none")
    return table.drop_duplicates().assign(learner="NB", score=70.0 + 2 * (table["selector"] == "TmRMR"))
