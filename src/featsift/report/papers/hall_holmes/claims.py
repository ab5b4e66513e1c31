"""What Hall and Holmes conclude from the fifteen data sets, and the rule by which we judge each claim."""

from dataclasses import replace

import pandas as pd

from featsift.report.display import listing
from featsift.report.papers.hall_holmes.study import LEARNERS, PROJECTIONS, SUPERVISED, Benchmark, schemes
from featsift.report.papers.paper import exhibit, need, signed
from featsift.report.papers.verdicts import Finding, badge, claim, verdict_table


def _net(paper: Benchmark, learner: str, value: str = "score", selectors: list[str] | None = None) -> pd.Series:
    paper.require_comparable()
    return paper.wins(learner, value, selectors)["net"]


def _within(net: pd.Series, name: str, places: int = 1) -> bool:
    """Whether `name` is in the first `places`, with no tie for the last of them."""
    return bool((net >= net[name]).sum() <= places)


def _standing(net: pd.Series) -> str:
    return ", ".join(f"{name} {signed(count, '+d')}" for name, count in net.items())


def _leaders(net: pd.Series) -> set[str]:
    return set(net.index[net == net.max()])


@claim(
    "About half of the features can go at no cost in accuracy.",
    "for each learner, the five supervised selectors keep at most 60% on average, and lose at most half a point.",
)
def half_suffices(paper: Benchmark) -> Finding:
    paper.require_comparable()
    parts, words = [], []
    for learner in LEARNERS:
        need(paper.scores, learner=learner, selector=["none", *SUPERVISED])
        accuracy, share = paper.means(learner).mean(), paper.shares(learner)[SUPERVISED].mean()
        change = accuracy[SUPERVISED].mean() - accuracy["none"]
        parts.append(share <= 60 and change >= -0.5)
        words.append(f"{learner}: {share:.0f}% kept, {signed(change)} points")
    return parts, "; ".join(words)


@claim("No selector is best for both learners.", "the two learners have different leaders in net wins on accuracy.")
def no_best(paper: Benchmark) -> Finding:
    bayes, tree = (_leaders(_net(paper, learner)) for learner in LEARNERS)
    return [not bayes & tree], f"first with NB: {listing(sorted(bayes))}; with C4.5: {listing(sorted(tree))}"


@claim("The wrapper is the most accurate with naive Bayes.", "WRP has the most net wins.")
def wrapper_for_bayes(paper: Benchmark) -> Finding:
    net = _net(paper, "NB")
    return [_within(net, "WRP")], f"net wins: {_standing(net)}"


@claim("CFS is the best filter for naive Bayes.", "CFS has the most net wins after WRP is set aside.")
def cfs_for_bayes(paper: Benchmark) -> Finding:
    net = _net(paper, "NB").drop("WRP")
    return [_within(net, "CFS")], f"net wins: {_standing(net)}"


@claim("ReliefF and consistency are the most accurate with C4.5.", "RLF and CNS are each in the first two by net wins.")
def interactions_for_trees(paper: Benchmark) -> Finding:
    net = _net(paper, "C4.5")
    return [_within(net, name, 2) for name in ("RLF", "CNS")], f"net wins: {_standing(net)}"


@claim("Principal components are the least accurate.", "last by net wins, with each learner and each projection.")
def components_hurt(paper: Benchmark) -> Finding:
    parts, words = [], []
    for learner in LEARNERS:
        for projection in PROJECTIONS:
            net = _net(paper, learner, selectors=schemes(projection))
            parts.append(_within(-net, projection))
            words.append(
                f"{projection} with {learner} {signed(net[projection], '+d')}{'' if parts[-1] else ' (not last)'}"
            )
    return parts, ", ".join(words)


@claim("Selection makes trees smaller.", "the tree on all the features is last by net wins on tree size.")
def smaller_trees(paper: Benchmark) -> Finding:
    net = _net(paper, "C4.5", "tree_size")
    return [_within(-net, "none")], f"net wins: {_standing(net)}"


@claim(
    "Principal components aside, CFS gives the smallest trees.", "CFS has the most net wins on tree size but for PC."
)
def cfs_smallest_trees(paper: Benchmark) -> Finding:
    net = _net(paper, "C4.5", "tree_size").drop("PC-old")
    return [_within(net, "CFS")], f"net wins: {_standing(net)}"


@claim("CFS keeps the fewest features.", "with each learner, CFS has the most net wins on fewest features.")
def cfs_fewest(paper: Benchmark) -> Finding:
    nets = {learner: _net(paper, learner, "n_features") for learner in LEARNERS}
    words = "; ".join(f"{learner}: {_standing(net)}" for learner, net in nets.items())
    return [_within(net, "CFS") for net in nets.values()], words


@claim(
    "CFS and information gain are the fastest with naive Bayes, and consistency with C4.5.",
    "by net wins on time, CFS and IG are each in the first two with NB, and CNS is first with C4.5.",
)
def fastest(paper: Benchmark) -> Finding:
    bayes, tree = (_net(paper, learner, "seconds") for learner in LEARNERS)
    parts = [_within(bayes, "CFS", 2), _within(bayes, "IG", 2), _within(tree, "CNS")]
    return parts, f"NB: {_standing(bayes)}; C4.5: {_standing(tree)}"


@claim("The wrapper is the slowest.", "with each learner, WRP is last by net wins on time.")
def wrapper_slowest(paper: Benchmark) -> Finding:
    nets = {learner: _net(paper, learner, "seconds") for learner in LEARNERS}
    words = "; ".join(f"the last two with {learner}: {_standing(net.tail(2))}" for learner, net in nets.items())
    return [_within(-net, "WRP") for net in nets.values()], words


# The claims that rest on a test of the folds, which can therefore be corrected. Times are not kept by fold.
ON_FOLDS = [
    no_best,
    wrapper_for_bayes,
    cfs_for_bayes,
    interactions_for_trees,
    components_hurt,
    smaller_trees,
    cfs_smallest_trees,
    cfs_fewest,
]
CLAIMS = [half_suffices, *ON_FOLDS, fastest, wrapper_slowest]


@exhibit
def verdicts(paper: Benchmark) -> None:
    """The verdicts by the paper's test, and again by the corrected one."""
    corrected = replace(paper, corrected=True)
    again = pd.Series([badge(one.judge(corrected)[0]) if one in ON_FOLDS else "" for one in CLAIMS], dtype=object)
    note = "A claim holds in part if some of its rule is met. A shared place does not count. PC-old is the paper's PC."
    paper.show(verdict_table(paper, CLAIMS).assign(**{"By the corrected test": again}), "Verdicts", note=note)
