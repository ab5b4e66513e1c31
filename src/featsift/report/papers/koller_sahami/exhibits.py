"""The tables and figures of the Koller and Sahami notebook."""

import pandas as pd
from markupsafe import Markup

from featsift.evaluation.significance import intervals
from featsift.report.papers.koller_sahami.study import REUTERS, ROW, Blankets
from featsift.report.papers.paper import beside, duration, exhibit, figure, label_once, need
from featsift.report.plots import ORANGE, colours, plot_curves, plot_intervals
from featsift.report.results import where

DIRECTIONS = ["none", "forward", "backward"]
NEAR = 2.0  # points of accuracy
PUBLISHED_TIMES = {"dna": ("6 to 15 min", "15 h"), **dict.fromkeys(REUTERS, ("about 1.5 h", "thousands of hours"))}


def headline(paper: Blankets) -> str:
    rows = paper.first_split
    gaps = pd.concat([rows[name] - rows[f"{name}_paper"] for name in DIRECTIONS[1:]]).dropna().abs()
    return (
        f"On one split like the paper's, **{(gaps <= NEAR).sum()} of {len(gaps)}** accuracies after selection are "
        f"within {NEAR:g} points of the published ones; the median gap is {gaps.median():.1f} and the largest "
        f"{gaps.max():.1f}."
    )


@exhibit
def data_sets(paper: Blankets) -> None:
    sizes = where(paper.scores, repeat=0).groupby("dataset")[["n_train", "n_test"]].first()
    used = where(paper.scores, repeat=0, selector="none").groupby("dataset")["n_features"].first()
    table = paper.sets[["classes"]].join(sizes).assign(features=used)
    table.columns = pd.Index(["classes", "training rows", "test rows", "features"])
    paper.show(table, f"The data. This run: the paper's split and {paper.repeats - 1} random ones", "{:.0f}")


@exhibit
def published_table(paper: Blankets, text: bool = False) -> None:
    """The paper's first table, or with `text` its second, on the paper's split."""
    rows = need(paper.first_split.loc[lambda frame: frame["dataset"].isin(REUTERS) == text])
    cells = {
        name: [
            beside(ours, theirs, far=abs(ours - theirs) > NEAR)
            for ours, theirs in zip(rows[name], rows[f"{name}_paper"], strict=True)
        ]
        for name in DIRECTIONS
    }
    note = f"Ours, with the paper's in brackets. Bold: more than {NEAR:g} points apart."
    paper.show(
        _by_learner(rows, cells), f"{'Reuters' if text else 'Benchmarks'}: accuracy on one split, in percent", note=note
    )


@exhibit
def resplit_table(paper: Blankets) -> None:
    """The same comparisons over the random splits."""
    changes = {name: paper.change(name, "none") for name in DIRECTIONS[1:]}
    rows = changes["backward"].index.to_frame(index=False)
    baseline = paper.resplits.groupby([*ROW, "learner"])["none"].mean()
    cells = {"none": list(baseline.reindex(changes["backward"].index))}
    for name, change in changes.items():
        cells[name] = list(map(_margin, change.reindex(changes["backward"].index).itertuples()))
    note = "± gives the 95% interval of the mean over splits. Bold: the corrected test, too, finds a change at 5%."
    caption = (
        f"Mean accuracy without selection, and the change in points with it, over {paper.repeats - 1} random splits"
    )
    paper.show(_by_learner(rows, cells), caption, note=note)


@exhibit
def corral_choices(paper: Blankets) -> None:
    runs = need(paper.runs, dataset="corral", kept=4)
    rows = {}
    for size in sorted(runs["K"].unique()):
        for direction in DIRECTIONS[1:]:
            selector = f"{direction}-K{size}"
            if selector in paper.results.study["selectors"]:
                chosen = where(paper.results.selections, dataset="corral", selector=selector, size=4)
                often = where(chosen, feature="Correlated")["frequency"].max()
                rows[size, direction] = ", ".join(sorted(paper.ranking("corral", selector, 4))), often
    table = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=["K", "direction"])).fillna(0.0)
    table.columns = pd.Index(["kept on the paper's split", "splits that keep Correlated"])
    paper.show(table, "The four features kept on Corral", "{:.0%}")


@exhibit
def curves(paper: Blankets, learner: str) -> None:
    runs = need(paper.runs, learner=learner)
    points = _long(runs).groupby(["dataset", "direction", "K", "kept"], sort=False)["score"].mean().reset_index()
    # Without a blanket both directions rank by information gain, so one line stands for the two.
    points = need(points.query("K == 2 or K < 2 and direction == 'backward'"))
    ways = points["direction"].where(points["K"] > 0, "either way")
    points = points.assign(selector=ways + ", K = " + points["K"].astype(str))
    palette = colours(points.sort_values(["K", "direction"])["selector"])
    baselines = runs.groupby("dataset")["none"].mean().dropna()
    sets = points.groupby("dataset", sort=False)
    caption = f"{learner}: accuracy against features kept, averaged over the splits. {paper.absent_note}"
    with figure(caption, [name for name, _ in sets], 3, (3.2, 2.3)) as panels:
        for ax, (name, own) in zip(panels, sets, strict=True):
            plot_curves(
                own.sort_values(["K", "direction"]),
                "kept",
                "score",
                baseline=baselines.get(name),
                palette=palette,
                ax=ax,
            )
        label_once(panels, "features kept", "accuracy, %")


@exhibit
def backward_against_forward(paper: Blankets) -> None:
    published = paper.tables.set_index([*ROW, "learner"]).eval("backward - forward").rename("paper")
    change = need(paper.change("backward", "forward").join(published).query("K > 0").reset_index())
    change.index = pd.Index([f"{row.dataset}, {row.kept} kept, K = {row.K}" for row in change.itertuples()])
    learners = change.groupby("learner", sort=False)
    height = 0.6 + 0.2 * change.index.nunique()
    caption = f"Backward minus forward: our mean over random splits, with its 95% interval. {paper.absent_note}"
    with figure(caption, [name for name, _ in learners], 2, (4.7, height), sharex=True, sharey=True) as panels:
        for ax, (_, own) in zip(panels, learners, strict=True):
            own = own.reindex(change.index.unique())
            plot_intervals(own, reference=0, ax=ax)
            theirs = ax.scatter(own["paper"], range(len(own)), marker="x", color=ORANGE, s=25)
            ax.legend([ax.lines[-1], theirs], ["ours", "the paper's one split"])
        label_once(panels, "points of accuracy; above 0, backward is better", "")


@exhibit
def blanket_sizes(paper: Blankets) -> None:
    """Accuracy against K, going backward to the smallest size that the paper tried on each set."""
    smallest = paper.tables.groupby("dataset", sort=False)["kept"].min().reset_index()
    runs = need(smallest.merge(paper.runs).dropna(subset="backward"))
    sets = runs.groupby(["dataset", "kept"], sort=False)
    titles = [f"{name}: {own['n_train'].iloc[0]:,} rows, {kept} kept" for (name, kept), own in sets]
    caption = f"Backward elimination by blanket size: mean over the splits, with 95% intervals. {paper.absent_note}"
    with figure(caption, titles, 3, (3.2, 2.3)) as panels:
        for ax, (_, own) in zip(panels, sets, strict=True):
            means = intervals(own, ["learner", "K"], "backward", corrected=False).reset_index()
            plot_curves(means, "K", hue="learner", band=("low", "high"), palette=colours(runs["learner"]), ax=ax)
        label_once(panels, "K, the size of the blanket", "accuracy, %")


@exhibit
def words(paper: Blankets, dataset: str, count: int = 15) -> None:
    """The best words of a Reuters set with and without blankets, and those that blankets found redundant."""
    size = int(need(paper.tables, dataset=dataset)["kept"].iloc[0])
    alone, covered = (paper.ranking(dataset, f"backward-K{k}", size) for k in (0, 2))
    lists = {
        "Best alone (K = 0)": alone[:count],
        "Last to go at K = 2": covered[:count],
        "Good alone, but dropped": [word for word in alone if word not in covered][:count],
    }
    table = pd.DataFrame({"words": {name: ", ".join(found) for name, found in lists.items()}})
    paper.show(table, f"{dataset}: the two rankings share {len({*alone} & {*covered})} of the {size} words kept")


@exhibit
def time_taken(paper: Blankets) -> None:
    timed = paper.results.timings
    rows = {}
    for name in need(timed, selector="backward-K2")["dataset"].unique():
        ours = paper.seconds(name, "backward-K2")
        rows[name] = {("Ours", "filter"): duration(ours)}
        if len(where(timed, dataset=name, selector="WRP")):
            wrapper = paper.seconds(name, "WRP")
            rows[name] |= {("Ours", "wrapper"): duration(wrapper), ("Ours", "ratio"): f"{wrapper / ours:,.1f}×"}
        rows[name] |= dict(
            zip([("Paper", "filter"), ("Paper", "wrapper")], PUBLISHED_TIMES.get(name, ("", "")), strict=True)
        )
    note = "The filter is backward elimination at K = 2. Median over the splits; compilation is left out."
    paper.show(pd.DataFrame.from_dict(rows, orient="index"), "Processor time of one selection", note=note)


@exhibit
def wrapper_accuracy(paper: Blankets) -> None:
    """What the wrapper's time buys, beside the filter at the paper's smallest size."""
    scores = need(paper.scores, learner="NB", selector=["none", "backward-K2", "WRP"])
    smallest = scores["dataset"].map(paper.tables.groupby("dataset")["kept"].min())
    scores = scores[(scores["selector"] != "backward-K2") | (scores["size"] == smallest)]
    means = scores.groupby(["selector", "dataset"], sort=False)[["score", "n_features"]].mean()
    means.columns = pd.Index(["accuracy", "features"])
    names = {"none": "No selection", "backward-K2": "Filter", "WRP": "Wrapper"}
    table = pd.concat({names[name]: own.droplevel(0) for name, own in means.groupby(level=0, sort=False)}, axis=1)
    paper.show(table, "What the time buys with naive Bayes: means over the splits")


def _long(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.melt(ROW, DIRECTIONS[1:], "direction", "score").dropna()


def _by_learner(rows: pd.DataFrame, cells: dict[str, list]) -> pd.DataFrame:
    """The paper's layout: a row per `ROW`, and the columns of `cells` under each learner."""
    table = pd.DataFrame(cells, pd.MultiIndex.from_frame(rows[ROW]), dtype=object)
    return pd.concat({name: table[(rows["learner"] == name).to_numpy()] for name in rows["learner"].unique()}, axis=1)


def _margin(change: pd.Series) -> Markup:
    """A mean change and half of its interval."""
    cell = beside(change.mean, style="+.1f", far=change.p_corrected < 0.05)
    return (
        cell
        if pd.isna(change.high)
        else cell + Markup("&nbsp;<small>±{:.1f}</small>").format(change.high - change.mean)
    )
