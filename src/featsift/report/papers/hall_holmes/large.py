"""The three large data sets: tables, a figure of cost, and the paper's claims about them."""

import numpy as np
import pandas as pd

from featsift.report.display import escape, listing
from featsift.report.papers.paper import Paper, beside, duration, exhibit, figure, label_once, need, signed
from featsift.report.papers.verdicts import Finding, claim
from featsift.report.plots import plot_bars
from featsift.report.results import where

KEYS = ["dataset", "learner", "selector"]
DAY = 86_400
PUBLISHED_DAYS = 140


def cells(paper: Paper) -> pd.DataFrame:
    """A row per set, learner and selector, for one split: `score`, its binomial `error`, what was kept, and times."""
    means = paper.scores.groupby(KEYS, sort=False)[["score", "n_features", "tree_size", "n_test"]].mean()
    times = paper.results.timings.groupby(KEYS)[["rank_seconds", "seconds", "n_folds"]].sum()
    rows = means.join(times[["rank_seconds", "seconds"]].div(times["n_folds"], axis=0)).reset_index()
    return rows.assign(
        error=np.sqrt(rows["score"] * (100 - rows["score"]) / rows["n_test"]),
        share=100 * rows["n_features"] / rows["dataset"].map(paper.sets["features"]),
    )


def headline(paper: Paper) -> str:
    rows = need(cells(paper), dataset="internet-ads", selector=["WRP", "none"])
    runs = where(rows, selector="WRP").merge(where(rows, selector="none"), on="learner", suffixes=("", "_none"))
    each = (
        f"With {escape(row.learner)} it takes **{duration(row.rank_seconds)}**; its best {row.n_features:.0f} features "
        f"score {row.score:.1f}%, and all {row.n_features_none:.0f} score {row.score_none:.1f}%."
        for row in runs.itertuples()
    )
    return f"The paper put the wrapper's ranking of internet-ads at {PUBLISHED_DAYS} days. {' '.join(each)}"


@exhibit
def accuracy(paper: Paper) -> None:
    rows = cells(paper)
    baseline = where(rows, selector="none")[["dataset", "learner", "score", "error"]]
    rows = rows.merge(baseline, on=["dataset", "learner"], how="left", suffixes=("", "_none"))
    change = (rows["score"] - rows["score_none"]) / rows["error_none"]
    marks = np.select([change > 2, change < -2], ["▲", "▼"], "")
    table = _table(
        paper, rows, [beside(score, mark=str(mark)) for score, mark in zip(rows["score"], marks, strict=True)]
    )
    table["standard error"] = baseline.set_index(["dataset", "learner"])["error"]
    note = "The standard error is binomial, for no selection. ▲ ▼: more than two of them above or below no selection."
    paper.show(table, "Accuracy on the test rows, in percent", note=f"{note} {_skipped(paper)}")


@exhibit
def features_kept(paper: Paper) -> None:
    quoted = where(paper.published("hall-holmes-text"), measure="n_features")
    rows = cells(paper).merge(quoted, on=KEYS, how="left")
    table = _table(paper, rows, [beside(row.n_features, row.value, ".0f") for row in rows.itertuples()])
    paper.show(table, "Features kept", note=f"In brackets, the numbers that the paper's text gives. {_skipped(paper)}")


@exhibit
def tree_sizes(paper: Paper) -> None:
    rows = need(cells(paper).dropna(subset="tree_size"))
    paper.show(_table(paper, rows, list(rows["tree_size"])), "Nodes in the tree", "{:.0f}", _skipped(paper))


@exhibit
def time_taken(paper: Paper) -> None:
    rows = cells(paper)
    note = f"Compilation is left out. Times differ from run to run. {_skipped(paper)}"
    table = _table(paper, rows, list(map(duration, rows["seconds"])))
    paper.show(table, "Processor time to rank, choose the size and fit", note=note)


@exhibit
def ranking_time(paper: Paper) -> None:
    rows = cells(paper).query("selector != 'none'")
    # A filter ranks once for all the learners; only the wrapper's time depends on which it serves.
    names = rows["selector"].where(rows["selector"] != "WRP", "WRP, " + rows["learner"])
    times = need(rows).groupby(["dataset", names], sort=False)["rank_seconds"].mean().unstack(0, sort=False)
    caption = f"Processor time of the ranking alone. {_skipped(paper)} {paper.absent_note}"
    with figure(caption, times.columns, 3, (3.3, 2.7), sharex=True, sharey=True) as panels:
        for ax, (_, own) in zip(panels, times.items(), strict=True):
            plot_bars(own, ax=ax).set(xscale="log", xlim=(times.min(axis=None) / 3, times.max(axis=None) * 12))
            for place, seconds in own.reset_index(drop=True).dropna().items():
                ax.text(seconds, place, f" {duration(seconds)}", va="center", fontsize="small")
        label_once(panels, "seconds", "")


@claim("CFS keeps at most 22% of the features of the large sets.", "on each set, with each learner that ran.")
def cfs_keeps_few(paper: Paper) -> Finding:
    rows = _of_all_sets(paper, "CFS")
    return rows["share"].round() <= 22, _each(rows, [f"{share:.0f}%" for share in rows["share"]])


@claim(
    "With so few features, CFS matches or improves on no selection.",
    "on each set and with each learner that ran, it is at most one standard error below no selection.",
)
def cfs_loses_nothing(paper: Paper) -> Finding:
    rows = _of_all_sets(paper, "CFS").merge(_of_all_sets(paper, "none"), on=KEYS[:2], suffixes=("", "_none"))
    change = rows["score"] - rows["score_none"]
    return change >= -rows["error_none"], f"in points, {_each(rows, list(map(signed, change)))}"


@claim("The wrapper is by far the slowest.", "wherever it ran, it takes twice the time of the slowest other scheme.")
def wrapper_slowest(paper: Paper) -> Finding:
    others = need(cells(paper).query("selector != 'WRP'")).groupby(KEYS[:2])["seconds"].max().rename("others")
    rows = _of_all_sets(paper, "WRP").join(others, on=KEYS[:2])
    ratios = rows["seconds"] / rows["others"]
    return ratios >= 2, f"against the slowest other, {_each(rows, [f'{ratio:,.1f}×' for ratio in ratios])}"


@claim("The wrapper is out of reach on internet-ads.", "with each learner that ran, its full ranking takes over a day.")
def wrapper_out_of_reach(paper: Paper) -> Finding:
    rows = need(cells(paper), dataset="internet-ads", selector="WRP")
    times = listing(f"{duration(row.rank_seconds)} with {row.learner}" for row in rows.itertuples())
    return rows["rank_seconds"] > DAY, f"it takes {times}, on today's hardware and with incremental scoring"


CLAIMS = [cfs_keeps_few, cfs_loses_nothing, wrapper_slowest, wrapper_out_of_reach]


def _of_all_sets(paper: Paper, selector: str) -> pd.DataFrame:
    return need(cells(paper), selector=selector, dataset=["arrhythmia", "anonymous", "internet-ads"])


def _each(rows: pd.DataFrame, texts: list[str]) -> str:
    """`set: text with learner, ...; set: ...`"""
    words = pd.Series(texts, rows.index) + " with " + rows["learner"]
    return "; ".join(f"{name}: {', '.join(own)}" for name, own in words.groupby(rows["dataset"], sort=False))


def _table(paper: Paper, rows: pd.DataFrame, values: list) -> pd.DataFrame:
    """`values` by set, learner and selector. `unstack` would turn their markup into plain text."""
    found = dict(zip(rows[KEYS].itertuples(index=False, name=None), values, strict=True))
    order = pd.MultiIndex.from_product([paper.sets.index, paper.results.study["learners"]], names=KEYS[:2])
    selectors = paper.results.study["selectors"]
    grid = [[found.get((*row, selector)) for selector in selectors] for row in order]
    return pd.DataFrame(grid, order, selectors, dtype=object).dropna(how="all")


def _skipped(paper: Paper) -> str:
    slow = pd.DataFrame(paper.results.study["skipped"], columns=KEYS).groupby(KEYS[:2], sort=False)["selector"]
    names = "; ".join(f"{listing(selectors)} with {learner} on {dataset}" for (dataset, learner), selectors in slow)
    return f"Switched off in params.yaml for being slow: {names}." if names else ""
