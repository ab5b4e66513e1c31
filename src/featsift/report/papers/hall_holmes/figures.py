"""The benchmark's figures."""

import pandas as pd

from featsift.report.papers.hall_holmes.study import PROJECTIONS, Benchmark
from featsift.report.papers.paper import NotRun, Paper, exhibit, figure, label_once, need
from featsift.report.plots import colours, plot_agreement, plot_critical_difference, plot_curves, plot_wins
from featsift.report.results import where


@exhibit
def against_published(paper: Benchmark) -> None:
    gaps = paper.gaps()
    projected = gaps["selector"].isin(PROJECTIONS)
    parts = {"Selectors, and no selection": gaps[~projected], "Principal components": gaps[projected]}
    parts = {title: own for title, own in parts.items() if len(own)}
    caption = f"Our accuracy against the paper's: a point per data set, learner and scheme. {paper.absent_note}"
    with figure(caption, parts, 2, (4.6, 3.9), sharex=True, sharey=True) as panels:
        for ax, own in zip(panels, parts.values(), strict=True):
            plot_agreement(own, "paper", "ours", "selector", _palette(paper), ax)
        label_once(panels, "published accuracy, %", "our accuracy, %")


@exhibit
def curves(paper: Paper, learner: str, columns: int = 5, size: tuple[float, float] = (2.1, 1.9)) -> None:
    """Test accuracy of the first k features of each ranking."""
    points = need(paper.results.curves, learner=learner, metric="accuracy")
    points = where(points, labelled_share=points["labelled_share"].max())
    # Some folds have more components than others; a mean over a few of the folds would not be comparable.
    points = points[points["n_folds"] == points.groupby("dataset")["n_folds"].transform("max")]
    points = need(points[~points["selector"].isin(["none", "PC-old"])]).eval("mean = 100 * mean")
    baselines = where(paper.scores, learner=learner, selector="none").groupby("dataset")["score"].mean()
    sets = points.groupby("dataset", sort=False)
    caption = f"{learner}: test accuracy with the first features of each ranking. {paper.absent_note}"
    with figure(caption, [name for name, _ in sets], columns, size) as panels:
        for ax, (name, own) in zip(panels, sets, strict=True):
            plot_curves(own, baseline=baselines.get(name), palette=_palette(paper), ax=ax, log=True, markers=False)
        label_once(panels, "features kept", "accuracy, %")


@exhibit
def wins(paper: Benchmark) -> None:
    present = paper.present("PC-old")
    counts: dict[str, pd.DataFrame] = {}
    for learner in paper.scores["learner"].unique():
        by_test = {test: view.wins(learner, "score", present) for test, view in paper.tests.items()}
        order = next(iter(by_test.values())).index
        counts |= {f"{learner}, {test}": frame.loc[order] for test, frame in by_test.items()}
    reach = 1.2 * max(1, *(frame[["wins", "losses"]].max(axis=None) for frame in counts.values()))
    with figure(
        f"Significant differences in accuracy, by each test. {paper.absent_note}", counts, 2, (4.6, 2.2)
    ) as panels:
        for ax, frame in zip(panels, counts.values(), strict=True):
            plot_wins(frame, ax).set_xlim(-reach, reach)


@exhibit
def critical_difference(paper: Benchmark) -> None:
    means = {learner: paper.means(learner) for learner in paper.scores["learner"].unique()}
    means = {learner: table.drop(columns="PC-old", errors="ignore").dropna() for learner, table in means.items()}
    if min(min(table.shape) for table in means.values()) < 3:
        raise NotRun("ranks need at least three data sets and three schemes")
    caption = f"Mean rank by accuracy; 1 is best. A bar joins schemes that do not differ at 5%. {paper.absent_note}"
    with figure(caption, means, 2, (5, 2.1)) as panels:
        for ax, table in zip(panels, means.values(), strict=True):
            plot_critical_difference(table, ax=ax)


def _palette(paper: Paper) -> dict:
    """The same colour for a selector in every figure."""
    return colours(sorted(paper.results.study["selectors"], key=lambda name: name == "none"))
