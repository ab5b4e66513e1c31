"""The benchmark's tables, ours beside the paper's."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from featsift.evaluation.significance import contests
from featsift.report.display import escape, listing, say
from featsift.report.papers.hall_holmes.study import (
    ALPHA,
    LEARNERS,
    NEAR,
    PROJECTIONS,
    PUBLISHED_REPEATS,
    SUPERVISED,
    Benchmark,
    agreement,
    schemes,
)
from featsift.report.papers.paper import NotRun, beside, duration, exhibit, need
from featsift.report.results import where

KEY = "Ours, with the paper's in brackets."
MEASURES = {"score": "accuracy", "tree_size": "tree size"}


def headline(paper: Benchmark) -> str:
    gaps = paper.gaps()
    near, count, mean = agreement(need(gaps[~gaps["selector"].isin(PROJECTIONS)])["gap"])
    text = (
        f"Of {count} published accuracies outside the PC columns, **{near} are within {NEAR:g} points** of ours, "
        f"and the mean absolute gap is **{mean:.2f}** points."
    )
    if paper.repeats < PUBLISHED_REPEATS:
        text += f" This run has {paper.repeats} of the paper's {PUBLISHED_REPEATS} repetitions, so its test is weaker."
    elif paper.comparable:
        with suppress(NotRun):
            plain, corrected = _significant(paper)
            text += f" The paper's test finds {plain} significant differences, and a corrected test **{corrected}**."
    return text


@exhibit
def data_sets(paper: Benchmark) -> None:
    """The data sets, and how often each was split."""
    folds = paper.scores["fold"].nunique()
    splits = f"{paper.repeats} × {folds}-fold cross-validation" if folds > 1 else f"{paper.repeats} train/test split"
    paper.show(paper.sets[["rows", "features", "classes"]], f"The data. This run: {splits} of each set", "{:.0f}")


@exhibit
def by_data_set(paper: Benchmark, learner: str, value: str = "score") -> None:
    """One of the paper's three large tables."""
    ours = paper.means(learner, value)
    theirs = where(paper.tables, learner=learner, measure=value).pivot(index="dataset", columns="selector")["value"]
    theirs = theirs.reindex_like(ours)
    decided = contests(where(paper.scores, learner=learner), value).query(f"p_value < {ALPHA}")
    marks = {(row.dataset, row.higher): "▲" for row in where(decided, lower="none").itertuples()}
    marks |= {(row.dataset, row.lower): "▼" for row in where(decided, higher="none").itertuples()}
    if paper.comparable:
        ours.loc["mean"], theirs.loc["mean"] = ours.mean(), theirs.mean()
    far = (ours - theirs).abs() > (NEAR if value == "score" else theirs / 4)
    cells = [
        [beside(ours.at[s, c], theirs.at[s, c], far=far.at[s, c], mark=marks.get((s, c), "")) for c in ours]
        for s in ours.index
    ]
    limit, unit = (f"{NEAR:g} points", "percent") if value == "score" else ("a quarter", "nodes")
    paper.show(
        pd.DataFrame(cells, ours.index, ours.columns, dtype=object),
        f"{learner}: {MEASURES[value]}, in {unit}",
        note=f"{KEY} Bold: more than {limit} apart. ▲ ▼: above or below no selection by the paper's test.",
    )


@exhibit
def closeness(paper: Benchmark) -> None:
    """How near the accuracies are to the paper's, scheme by scheme, and how near Weka's own are today."""
    gaps = _with_weka(paper, "score")
    groups = {
        "all but PC": gaps[~gaps["selector"].isin(PROJECTIONS)],
        **dict(list(gaps.groupby("selector", sort=False))),
    }
    rows: dict[str, dict] = {}
    for name, own in groups.items():
        rows[name] = {}
        for who, gap in (("Ours", own["gap"]), ("Weka 3.6.14", (own["Weka"] - own["paper"]).dropna())):
            near, count, mean = agreement(gap)
            rows[name] |= {(who, f"within {NEAR:g}"): f"{near} of {count}" if count else "", (who, "mean gap"): mean}
    table = pd.DataFrame.from_dict(rows, orient="index")
    paper.show(table, "Distance from the published accuracies, in points", "{:.2f}", "Gaps are absolute.")


@exhibit
def largest_gaps(paper: Benchmark, value: str = "score", count: int = 6) -> None:
    """Where we are furthest from the paper, outside its PC columns."""
    gaps = _with_weka(paper, value).loc[lambda frame: ~frame["selector"].isin(PROJECTIONS)]
    size = gaps["gap"].abs() / (1 if value == "score" else gaps["paper"])
    worst = gaps.loc[size.nlargest(count).index].set_index(["dataset", "learner", "selector"])
    note = "Weka is version 3.6.14, run by the same protocol on other random folds."
    paper.show(worst[["ours", "paper", "Weka"]], f"The largest gaps in {MEASURES[value]}, outside PC", note=note)


@exhibit
def wins(paper: Benchmark, learner: str, value: str = "score") -> None:
    """One of the paper's three tables of wins minus losses, by both tests and with either projection."""
    counts = {}
    for projection in PROJECTIONS:
        if projection in paper.results.study["selectors"]:
            for test, view in paper.tests.items():
                counts[f"Ours, with {projection}", test] = view.wins(learner, value, paper.present(projection))
    if not counts:
        counts = {("Ours", test): view.wins(learner, value, _contenders(paper)) for test, view in paper.tests.items()}
    counts = {key: frame.rename({"PC-old": "PC"}) for key, frame in counts.items()}
    if paper.comparable and len(next(iter(counts.values()))) == len(schemes("PC")):
        theirs = where(paper.published("hall-holmes-wins"), learner=learner, measure=MEASURES[value].replace(" ", "_"))
        counts = {("Published", "paper's test"): theirs.set_index("selector"), **counts}
    note = "Each cell: net wins (wins–losses), over all pairs of schemes and all data sets."
    if paper.repeats != PUBLISHED_REPEATS:
        note += (
            f" The paper tested {PUBLISHED_REPEATS} repetitions and this run {paper.repeats}, which moves every count."
        )
    paper.show(_records(counts), f"{learner}: wins and losses on {MEASURES[value]}, at {ALPHA:.0%}", note=note)


@exhibit
def wins_of_newcomers(paper: Benchmark) -> None:
    """Wins among all the study's selectors, if `params.yaml` has some that the paper has not."""
    newcomers = [name for name in _contenders(paper) if name not in [*schemes("PC"), "PC-old"]]
    if newcomers:
        view = replace(paper, corrected=True)
        learners = paper.scores["learner"].unique()
        counts = {("corrected test", name): view.wins(name, "score", _contenders(paper)) for name in learners}
        paper.show(_records(counts), f"Wins and losses on accuracy when {listing(newcomers)} take part")


@exhibit
def survivors(paper: Benchmark) -> None:
    """How many of the significant differences in accuracy the corrected test lets stand."""
    plain, corrected = _significant(paper)
    published = where(paper.published("hall-holmes-wins"), measure="accuracy")["wins"].sum()
    theirs = f", where the paper counts {published}" if paper.comparable else ""
    say(
        f"Over both learners, the paper's test finds **{plain}** significant differences in accuracy among our results "
        f"(with PC-old){theirs}. The corrected test finds **{corrected}**. {escape(paper.absent_note)}"
    )


@exhibit
def features_kept(paper: Benchmark) -> None:
    columns = {}
    for learner in paper.scores["learner"].unique():
        shares = paper.shares(learner).drop("none", errors="ignore")
        columns[learner, "kept, %"] = _beside(shares, paper.quoted("share_kept", learner), ".0f")
        columns[learner, "net wins"] = _net_wins(paper, learner, "n_features")
    note = f"{KEY} A win is significantly fewer features. Components are counted against the original features."
    paper.show(
        pd.DataFrame(columns, shares.index), "Share of the features kept, averaged over the data sets", note=note
    )


@exhibit
def time_taken(paper: Benchmark) -> None:
    columns = {}
    for learner, own in paper.results.timings.groupby("learner", sort=False):
        totals = own.groupby("selector", sort=False)[["rank_seconds", "seconds"]].sum()
        columns[learner, "ranking"] = totals["rank_seconds"].drop("none", errors="ignore").map(duration)
        columns[learner, "in all"] = totals["seconds"].map(duration)
        columns[learner, "net wins"] = _net_wins(paper, learner, "seconds")
    note = f"{KEY} A win is significantly less time in all. Compilation is left out. Times differ from run to run."
    table = pd.DataFrame(columns, paper.results.study["selectors"])
    paper.show(table, "Processor time, summed over all data sets and folds", note=note)


def _significant(paper: Benchmark) -> list[int]:
    """How many differences in accuracy the paper's test finds, and how many the corrected one."""
    views = paper, replace(paper, corrected=True)
    return [sum(view.wins(learner)["wins"].sum() for learner in LEARNERS) for view in views]


def _with_weka(paper: Benchmark, value: str) -> pd.DataFrame:
    weka = paper.published("hall-holmes-weka").rename(columns={MEASURES[value].replace(" ", "_"): "Weka"})
    return paper.gaps(value).merge(weka[["dataset", "learner", "selector", "Weka"]], how="left")


def _contenders(paper: Benchmark) -> list[str]:
    """The study's selectors, with no more than one projection."""
    selectors = paper.results.study["selectors"]
    return [name for name in selectors if name != "PC-old" or "PC" not in selectors]


def _records(counts: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    """Tables of wins and losses side by side, in the order of the first."""
    columns = {}
    for key, frame in counts.items():
        cells = {
            name: f"{beside(won - lost, style='+d')} ({won}–{lost})"
            for name, won, lost in frame[["wins", "losses"]].itertuples()
        }
        columns[key] = cells | {"all wins": str(frame["wins"].sum())}
    return pd.DataFrame(columns, list(next(iter(columns.values()))))


def _beside(ours: pd.Series, theirs: pd.Series, style: str) -> pd.Series:
    cells = [beside(value, theirs.get(name), style) for name, value in ours.items()]
    return pd.Series(cells, ours.index, dtype=object)


def _net_wins(paper: Benchmark, learner: str, value: str) -> pd.Series:
    """Net wins among the paper's six selectors, if this run has them all and more than one repetition."""
    ran = set(where(paper.scores, learner=learner)["selector"])
    if paper.repeats < 2 or not ran.issuperset([*SUPERVISED, "PC-old"]):
        return pd.Series(dtype=object)
    return _beside(paper.wins(learner, value)["net"], paper.quoted(f"{value}_net_wins", learner), "+.0f")
