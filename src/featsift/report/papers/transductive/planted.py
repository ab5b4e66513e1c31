"""Experiments on generated tables, where the true redundancy and the informative features are known."""

from functools import cache

import numpy as np
import pandas as pd
import seaborn as sns
from scipy.stats import entropy

from featsift import MRMR, InfoGain, TransductiveMRMR
from featsift.datasets import make_planted
from featsift.evaluation.significance import intervals, paired, t_test
from featsift.measures.information import Information
from featsift.report.display import say
from featsift.report.papers.paper import figure, label_once, signed
from featsift.report.plots import INK, new_axes, plot_curves, plot_intervals
from featsift.report.results import where
from featsift.table.encode import encode
from featsift.table.store import Table

FLIP = 0.1
ROWS = 600
LABELLED = (20, 40, 80, 160, 320)
TABLES = 50


def _generate(seed: int) -> tuple[Table, pd.Series, pd.DataFrame]:
    data = make_planted(ROWS, flip=FLIP, random_state=seed)
    return encode(data.X), data.y, data.truth


@cache
def redundancies(n_labelled: int) -> pd.DataFrame:
    """The `estimate` and `truth` of I(informative feature; each other), on the labelled `rows` and on all."""
    table, y, truth = _generate(seed=0)
    pairs = []
    for n_rows in (n_labelled, ROWS):
        information = Information(table.take(np.arange(n_rows)), y[:n_rows])  # `mutual` reads no label
        for column in np.flatnonzero(truth["role"] == "informative"):
            copies = truth["source"] == truth.index[column]
            found = {"estimate": information.mutual(column), "truth": copies * (1 - entropy([FLIP, 1 - FLIP], base=2))}
            pairs.append(pd.DataFrame(found).drop(truth.index[column]).assign(rows=n_rows))
    return pd.concat(pairs, ignore_index=True)


def errors(n_labelled: int) -> tuple[float, float]:
    """The root mean square error of `redundancies` in bits: on the labelled rows, then on all."""
    pairs = redundancies(n_labelled)
    few, every = ((pairs["estimate"] - pairs["truth"]) ** 2).groupby(pairs["rows"]).mean() ** 0.5
    return few, every


def recoveries() -> pd.DataFrame:
    """How many informative features are `found`, themselves or by a copy, in as many picks as there are of them."""
    rows = []
    for seed in range(TABLES):
        table, labels, truth = _generate(seed)
        size = int((truth["role"] == "informative").sum())
        for n in LABELLED:
            X, y, unlabelled = table.take(np.arange(n)), labels[:n], table.take(np.arange(n, ROWS))
            fits = {
                "IG": InfoGain(n_features_to_select=size).fit(X, y),
                "mRMR": MRMR(n_features_to_select=size).fit(X, y),
                "TmRMR": TransductiveMRMR(n_features_to_select=size).fit(X, y, X_unlabeled=unlabelled),
            }
            for name, fit in fits.items():
                rows.append((seed, n, name, len(set(truth["source"][fit.get_support()]) - {""})))
    return pd.DataFrame(rows, columns=["repeat", "labelled", "selector", "found"])


def show_redundancy(n_labelled: int) -> None:
    pairs = redundancies(n_labelled)
    pairs["pair"] = np.where(pairs["truth"] > 0, "a feature and its copy", "unrelated features")
    titles = [f"From {n_labelled} labelled rows", f"From all {ROWS} rows"]
    caption = "Estimated redundancy of each informative feature with every other. Black lines mark the truth."
    with figure(caption, titles, 2, (4.6, 2.2), sharex=True, sharey=True) as panels:
        for ax, (_, own) in zip(panels, pairs.groupby("rows"), strict=True):
            kinds = own.groupby("pair")["truth"].first()
            spread = np.random.default_rng(0).uniform(-0.25, 0.25, len(own))
            heights = kinds.index.get_indexer(own["pair"]) + spread
            sns.scatterplot(x=own["estimate"], y=heights, s=9, alpha=0.5, linewidth=0, ax=new_axes(ax))
            ax.vlines(kinds, np.arange(2) - 0.38, np.arange(2) + 0.38, color=INK)
            ax.set_yticks(range(2), kinds.index)
        label_once(panels, "mutual information, bits", "")
    few, every = errors(n_labelled)
    say(f"The root mean square error is **{few:.3f}** bits from the labelled rows, and **{every:.3f}** from all rows.")


def show_recovery() -> None:
    found = recoveries()
    means = intervals(found, ["selector", "labelled"], "found", corrected=False).reset_index()
    gains = where(paired(found.assign(fold=0), "mRMR", ["labelled"], value="found"), selector="TmRMR")
    caption = f"Distinct informative features behind the picks: mean and 95% interval over {TABLES} generated tables."
    with figure(caption, ["Each selector", "TmRMR minus mRMR"], 2, (4.6, 2.7)) as (left, right):
        plot_curves(means, "labelled", band=("low", "high"), ax=left)
        left.set(xlabel=f"labelled rows, of {ROWS}", ylabel="informative features found")
        by_labels = intervals(gains, ["labelled"], "found", corrected=False)
        plot_intervals(by_labels, 0, "difference in features found", right).set_ylabel("labelled rows")
    gain = t_test(gains.groupby("repeat")["found"].mean())
    say(
        f"Averaged over these numbers of labels, unlabelled rows change the count by **{signed(gain.mean, '+.2f')}** "
        f"({signed(gain.low, '+.2f')} to {signed(gain.high, '+.2f')})."
    )
