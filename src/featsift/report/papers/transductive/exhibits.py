"""The tables, figures and answer of the transductive mRMR notebook."""

import pandas as pd
import seaborn as sns
from matplotlib.ticker import PercentFormatter

from featsift.evaluation.significance import paired
from featsift.report.display import escape, listing, say
from featsift.report.papers.paper import exhibit, figure, label_once, need, signed
from featsift.report.papers.transductive.study import KINDS, Transduction, across_sets, by_set
from featsift.report.plots import colours, plot_curves, plot_intervals
from featsift.report.results import where

UNIT = "accuracy or correlation × 100"


def headline(paper: Transduction) -> str:
    sets = by_set(paper.gains())
    means = listing(f"**{signed(mean)}** in {kind}" for kind, mean in sets.groupby("kind")["mean"].mean().items())
    return (
        f"Unlabelled rows bring a clear gain on **{(sets['low'] > 0).sum()} of {len(sets)}** data sets, and a clear "
        f"loss on {(sets['high'] < 0).sum()}. On average they change mRMR's score, in points, by {means}."
    )


@exhibit
def data_sets(paper: Transduction) -> None:
    sets = paper.scores.groupby("dataset")
    table = paper.sets[["rows", "features"]].assign(
        task=sets["kind"].first(),
        learner=sets["learner"].unique().map(listing),
        score=sets["metric"].first(),
        **{"labelled rows": sets["n_train"].min().astype(str) + " to " + sets["n_train"].max().astype(str)},
    )
    paper.show(table, f"The data. This run: {paper.repeats} × {paper.scores['fold'].nunique()} folds of each set")


@exhibit
def size_curves(paper: Transduction, share: float) -> None:
    """Score against features kept, at the labelled share nearest to `share`."""
    share = min(paper.shares, key=lambda other: abs(other - share))
    caption = f"Score against features kept, with {share:.0%} of the training rows labelled."
    _curves(paper, where(paper.scores, labelled_share=share), "size", caption, "features kept")


@exhibit
def share_curves(paper: Transduction, size: int) -> None:
    """Score against the labelled share, at the size nearest to `size`."""
    size = _nearest_size(paper, size)
    scores = paper.scores[(paper.scores["size"] == size) | (paper.scores["selector"] == "none")]
    _curves(paper, scores, "labelled_share", f"Score against the labelled share, with {size} features.", "labelled")


@exhibit
def score_table(paper: Transduction, size: int) -> None:
    """Every metric, with the fewest labels and with the most."""
    size, scores = _nearest_size(paper, size), paper.results.scores
    scores = scores[(scores["size"] == size) | (scores["selector"] == "none")]
    parts = {}
    for share in dict.fromkeys([paper.shares[0], paper.shares[-1]]):
        own = where(scores, labelled_share=share)
        parts[f"{share:.0%} labelled"] = own.pivot_table("score", ["dataset", "metric"], "selector", sort=False)
    table = pd.concat(parts, axis=1).rename(columns={"none": "all"})
    paper.show(table, f"Mean scores with all the features, and with {size} from each selector", "{:.3f}")


@exhibit
def differences(paper: Transduction, of: str = "TmRMR", over: str = "mRMR") -> None:
    gains = paper.gains(of, over)
    ends = dict.fromkeys([paper.shares[0], paper.shares[-1]])
    parts = {f"{share:.0%} labelled": where(gains, labelled_share=share) for share in ends} | {"all shares": gains}
    caption = (
        f"{of} minus {over}, averaged over sizes, with corrected 95% intervals. Scales differ. {paper.absent_note}"
    )
    with figure(caption, parts, 3, (3.2, 0.7 + 0.22 * len(paper.sets)), sharey=True) as panels:
        for ax, own in zip(panels, parts.values(), strict=True):
            plot_intervals(by_set(own), reference=0, ax=ax)
        label_once(panels, f"difference in points ({UNIT})", "")


@exhibit
def gain_map(paper: Transduction) -> None:
    """The mean gain at each labelled share and size."""
    means = need(paper.gains().dropna(subset="size")).groupby(["kind", "labelled_share", "size"])["score"].mean()
    reach = max(1.0, means.abs().max())
    kinds = means.index.unique("kind")
    caption = f"TmRMR minus mRMR in points, averaged over the sets. Blue is a gain. {paper.absent_note}"
    with figure(caption, kinds, 2, (4.2, 2.6)) as panels:
        for ax, kind in zip(panels, kinds, strict=True):
            grid = means[kind].unstack().rename(index="{:.0%}".format, columns="{:.0f}".format)
            sns.heatmap(grid, annot=grid.map(signed), fmt="", cmap="RdBu", vmin=-reach, vmax=reach, cbar=False, ax=ax)
            ax.tick_params(length=0, labelrotation=0)
        label_once(panels, "features kept", "labelled")


@exhibit
def answer(paper: Transduction) -> None:
    """When it helps, in words that follow from the intervals."""
    gains = paper.gains()
    lines = []
    for kind in (kind for kind in KINDS.values() if kind in set(gains["kind"])):
        own = where(gains, kind=kind)
        overall, sets = across_sets(own, ["kind"]).iloc[0], by_set(own)
        finding = "it helps" if overall["low"] > 0 else "it hurts" if overall["high"] < 0 else "no consistent gain"
        interval = (
            ""
            if len(sets) < 2
            else f" (95% interval over the sets: {signed(overall['low'])} to {signed(overall['high'])})"
        )
        lines += [
            f"- **In {kind}, {finding}.** The mean change is {signed(overall['mean'])} points{interval}, "
            f"and is positive on {(sets['mean'] > 0).sum()} of {len(sets)} sets.",
            f"    - By set, {_sides(sets.rename(index=escape))}.",
        ]
        if len(sets) > 1:
            shares = across_sets(own, ["labelled_share"]).sort_index().rename(index="{:.0%}".format)
            sizes = across_sets(own.dropna(subset="size"), ["size"]).sort_index().rename(index="{:.0f}".format)
            lines += [f"    - By labelled share, {_sides(shares)}.", f"    - By features kept, {_sides(sizes)}."]
    say("\n".join(lines) + f"\n\n{escape(paper.absent_note)}")


@exhibit
def against_all_features(paper: Transduction) -> None:
    """Whether selecting was worth it at all, at the largest size."""
    scores = need(paper.scores, selector=["TmRMR", "none"])
    size = scores["size"].max()
    scores = scores[(scores["size"] == size) | (scores["selector"] == "none")]
    sets = by_set(need(paired(scores, "none", ["dataset", "learner", "labelled_share"])))
    say(
        f"Selecting at all is another question. With {size:.0f} features, TmRMR scores above all the features on "
        f"{(sets['mean'] > 0).sum()} of {len(sets)} sets; {_sides(sets.rename(index=escape))}."
    )


def _sides(estimates: pd.DataFrame) -> str:
    """Which rows' intervals lie wholly above or below 0."""
    sides = {"a gain": estimates[estimates["low"] > 0], "a loss": estimates[estimates["high"] < 0]}
    clear = [
        f"{side} for {listing(f'{name} ({signed(mean)})' for name, mean in rows['mean'].items())}"
        for side, rows in sides.items()
        if len(rows)
    ]
    return f"the intervals show {', and '.join(clear)}" if clear else "no interval excludes 0"


def _nearest_size(paper: Transduction, size: int) -> int:
    return int(min(need(paper.scores.dropna(subset="size"))["size"].unique(), key=lambda other: abs(other - size)))


def _curves(paper: Transduction, scores: pd.DataFrame, x: str, caption: str, label: str) -> None:
    """A panel per set. No selection is a level against size, and one more line against the share."""
    baselines = where(scores, selector="none").groupby("dataset")["score"].mean() if x == "size" else pd.Series()
    means = need(scores.groupby(["dataset", "selector", x], sort=False)["score"].mean().reset_index())
    means = means.replace({"selector": {"none": "all features"}})
    palette = colours(name for name in paper.results.study["selectors"] if name != "none") | {"all features": "grey"}
    sets = means.groupby("dataset", sort=False)
    with figure(f"{caption} {paper.absent_note}", [name for name, _ in sets], 4, (2.5, 1.95)) as panels:
        for ax, (name, own) in zip(panels, sets, strict=True):
            plot_curves(own, x, "score", baseline=baselines.get(name), palette=palette, ax=ax, log=x == "size")
        label_once(panels, label, UNIT, None if x == "size" else PercentFormatter(1, decimals=0))
