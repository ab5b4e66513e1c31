"""What Koller and Sahami conclude, and the rule by which we judge each claim.

A claim about one run is judged on the paper's split, and a general one on the means over the random splits.
"""

import pandas as pd

from featsift.report.display import listing
from featsift.report.papers.koller_sahami.study import LEARNERS, REUTERS, Blankets
from featsift.report.papers.paper import duration, need, signed
from featsift.report.papers.verdicts import Finding, claim

CONCEPT = ["A0", "A1", "B0", "B1"]


def _changes(paper: Blankets, direction: str, **row: object) -> pd.DataFrame:
    """The mean change from no selection, over the random splits."""
    return need(paper.change(direction, "none").reset_index(), **row, learner=LEARNERS)


def _points(rows: pd.DataFrame) -> str:
    several = rows["dataset"].nunique() > 1
    each = (f"{signed(row.mean)} with {row.learner}{f' on {row.dataset}' * several}" for row in rows.itertuples())
    return f"the change in points is {listing(each)}"


@claim(
    "On Corral, backward elimination with K = 2 finds the concept, and C4.5 becomes perfect.",
    "on the paper's split it keeps A0, A1, B0 and B1, and C4.5 scores 100%.",
)
def corral_backward(paper: Blankets) -> Finding:
    kept = sorted(paper.ranking("corral", "backward-K2", 4))
    row = need(paper.first_split, dataset="corral", K=2, learner="C4.5").iloc[0]
    before = need(paper.scores, dataset="corral", selector="none", learner="C4.5", repeat=0)["score"].mean()
    words = f"it keeps {listing(kept)}; C4.5 goes from {before:.1f}% to {row['backward']:.1f}%"
    return [kept == CONCEPT, row["backward"] == 100], words


@claim("On Corral, forward selection always keeps the correlated feature.", "on the paper's split, at K = 0 to 4.")
def corral_forward(paper: Blankets) -> Finding:
    kept = ["Correlated" in paper.ranking("corral", f"forward-K{size}", 4) for size in range(5)]
    return kept, f"it is kept at {sum(kept)} of the {len(kept)} sizes of blanket"


@claim(
    "On LED-24, whose features are independent given the class, K = 0 is better than any blanket.",
    "going backward to 7 features, K = 0 has a higher mean than K = 1 and K = 2, with each learner.",
)
def led_needs_no_blanket(paper: Blankets) -> Finding:
    runs = need(paper.resplits, dataset="led24", kept=7, K=[0, 1, 2], learner=LEARNERS)
    means = need(runs.dropna(subset="backward"), K=[0, 1, 2]).pivot_table("backward", "learner", "K", sort=False)
    words = "; ".join(
        f"{name}: {', '.join(f'{value:.1f}' for value in row.sort_index())}" for name, row in means.iterrows()
    )
    return means[0] > means[[1, 2]].max(axis=1), f"accuracy at K = 0, 1, 2 is, for {words}"


@claim(
    "On DNA, 30 of the 180 features, chosen backward with K = 2, do as well as all.",
    "each learner's mean falls by at most 1 point.",
)
def dna_backward(paper: Blankets) -> Finding:
    rows = _changes(paper, "backward", dataset="dna", kept=30, K=2)
    return rows["mean"] >= -1, _points(rows)


@claim(
    "On DNA, forward selection of 30 features with K = 2 collapses.",
    "each learner's mean falls by at least 5 points; the paper's fall by about 15.",
)
def dna_forward(paper: Blankets) -> Finding:
    rows = _changes(paper, "forward", dataset="dna", kept=30, K=2)
    return rows["mean"] <= -5, _points(rows)


@claim(
    "On Reuters, about 1000 words can go at no cost.",
    "backward with K = 2, the mean falls by at most 1 point, on each set and with each learner.",
)
def reuters(paper: Blankets) -> Finding:
    rows = _changes(paper, "backward", dataset=REUTERS, K=2)
    return rows["mean"] >= -1, _points(rows)


@claim(
    "Backward elimination is better than forward selection.",
    "for each learner, among the paper's rows with K > 0, more 95% intervals favour backward than forward.",
)
def backward_wins(paper: Blankets) -> Finding:
    rows = paper.change("backward", "forward").query("K > 0").dropna().reset_index()
    rows = need(rows, dataset=list(paper.tables["dataset"].unique()), learner=LEARNERS)
    parts, words = [], []
    for learner, own in rows.groupby("learner", sort=False):
        backward, forward = (own["low"] > 0).sum(), (own["high"] < 0).sum()
        parts.append(backward > forward)
        count = f"{backward} of {len(own)} favour backward and {forward} forward"
        words.append(f"with {learner}, {count}, and the mean difference is {signed(own['mean'].mean())} points")
    return parts, "; ".join(words)


@claim(
    "A large blanket fragments a small sample, and the choice gets worse.",
    "on Corral, LED-24 and Vote, at the paper's smallest size, backward with K = 4 has a lower mean than with K = 2.",
)
def fragmentation(paper: Blankets) -> Finding:
    changes = {}
    for name in ("corral", "led24", "vote"):
        runs = need(
            paper.resplits.dropna(subset="backward"), dataset=name, kept=need(paper.tables, dataset=name)["kept"].min()
        )
        means = need(runs, K=[2, 4]).groupby("K")["backward"].mean()
        changes[name] = means[4] - means[2]
    words = listing(f"{signed(change)} on {name}" for name, change in changes.items())
    return [
        change < 0 for change in changes.values()
    ], f"from K = 2 to 4, over both learners, the points change by {words}"


@claim(
    "The filter is two orders of magnitude faster than a wrapper.",
    "on DNA and both Reuters sets, our wrapper takes at least 100 times as long as backward elimination at K = 2.",
)
def faster_than_wrapper(paper: Blankets) -> Finding:
    times = {name: (paper.seconds(name, "backward-K2"), paper.seconds(name, "WRP")) for name in ("dna", *REUTERS)}
    words = listing(
        f"{duration(ours)} against {duration(wrapper)} on {name}" for name, (ours, wrapper) in times.items()
    )
    return [wrapper >= 100 * ours for ours, wrapper in times.values()], f"it takes {words}. Our wrapper is incremental"


CLAIMS = [
    corral_backward,
    corral_forward,
    led_needs_no_blanket,
    dna_backward,
    dna_forward,
    reuters,
    backward_wins,
    fragmentation,
    faster_than_wrapper,
]
