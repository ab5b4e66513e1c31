"""Everything that the report of a user's study says, computed from the study's own folds and cells."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from featsift.diagnostics import signal
from featsift.diagnostics.leaks import find_leaks
from featsift.diagnostics.nested import INNER_FOLDS, SCHEME, best_schemes, folds_within, inner_scores, nested_scores
from featsift.diagnostics.reasons import Evidence, explain
from featsift.diagnostics.screening import describe
from featsift.evaluation import cells, tables
from featsift.evaluation.experiment import Experiment, Scored, run
from featsift.evaluation.folds import Fold, Split
from featsift.evaluation.runner import Runner
from featsift.evaluation.significance import intervals
from featsift.evaluation.stability import selection_frequency, stability_index
from featsift.table.store import Table

NO_SELECTION = "none"
CHOSEN, ALL, RANDOM = "chosen features", "all features", "random subsets"
RANDOM_DRAWS, CURVE_DRAWS = 10, 2  # in each fold: at its chosen size, and at every size
SUSPECTS = 20  # the most informative columns, which are tried for giving the target away
AT_MOST_ONE = ["accuracy", "balanced_accuracy", "roc_auc", "r2", "correlation"]
PER_FOLD = ["repeat", "fold", "n_train", "n_test", "selector", "learner", "n_features", "metric", "score"]


@dataclass(frozen=True)
class Subject:
    """A user's labelled rows. `frame` has the columns as read; `table` lacks those in `aside` (name: reason)."""

    name: str
    frame: pd.DataFrame
    target: str
    aside: Mapping[str, str]
    table: Table
    y: Any
    groups: np.ndarray | None = None
    always_keep: Collection[str] = ()
    n_unlabelled: int = 0
    notes: Sequence[str] = ()
    n_dropped: int = 0


@dataclass(frozen=True)
class Trials:
    """An experiment's folds and their scores, and the runner that scores its schemes on other folds."""

    experiment: Experiment
    runner: Runner
    folds: Sequence[Split]
    scores: pd.DataFrame
    seed: int

    @classmethod
    def of(cls, experiment: Experiment, scored: Scored, runner: Runner, seed: int) -> Self:
        share = max(fold.labelled_share for fold in experiment.folds)
        folds = [(fold.train, fold.test) for fold in experiment.folds if fold.labelled_share == share]
        scores = tables.scores(experiment.problem, [item for item in scored if item[1].labelled_share == share])
        return cls(experiment, runner, folds, scores, seed)

    @property
    def metric(self) -> str:
        return self.experiment.schemes[0].metrics[0]

    @property
    def n_jobs(self) -> int | None:
        return self.runner.workers

    def evaluate(self, splits: Sequence[Split]) -> pd.DataFrame:
        """Every scheme's scores on other folds, numbered by `fold`."""
        other = replace(self.experiment, folds=[Fold(*split, number=number) for number, split in enumerate(splits)])
        return tables.scores(other.problem, run([other], self.runner)[0])

    def rank(self, selector: str, learner: str, size: int | None, rows: np.ndarray) -> tuple[np.ndarray, int] | None:
        """A scheme's order of the columns and how many it keeps, or None if it makes new columns."""
        problem, fold = self.experiment.problem, Fold(rows, rows[:0])
        scheme = next(own for own in self.experiment.schemes if own[:2] == (selector, learner))
        if scheme.ranking_key is None:
            return None if scheme.selector else (np.arange(problem.table.shape[1]), problem.table.shape[1])
        order, final, _ = cells.rank(problem, fold, scheme)
        if size is None and not final and scheme.sizes == "cv":
            size = cells.search_size(problem, fold, scheme, problem.part(rows), order).n_features_
        return order, min(size or len(order), len(order))

    def score(self, learner: str, columns: np.ndarray, train: np.ndarray, test: np.ndarray) -> float:
        problem = self.experiment.problem
        scheme = next(own for own in self.experiment.schemes if own.learner_label == learner)
        parts = problem.part(train, columns), problem.part(test, columns)
        return cells.fit_and_measure(problem, Fold(train, test), scheme._replace(metrics=[self.metric]), *parts)[1][0]


class Findings(NamedTuple):
    """A row for each column of the file but the target, and the other facts as plain data."""

    features: pd.DataFrame
    facts: dict[str, Any]


def investigate(subject: Subject, trials: Trials) -> Findings:
    """Answer the report's questions.

    A study of one split, as with a test file, is cross-validated on its training rows. Its test rows then score the
    final list and nothing else.
    """
    rows, test = trials.folds[0] if len(trials.folds) == 1 else (np.arange(len(subject.frame)), None)
    if test is not None:
        trials = _within(rows, subject, trials)
    table, y = subject.table.take(rows), pd.Series(subject.y).iloc[rows].array
    groups = None if subject.groups is None else subject.groups[rows]

    outer = trials.scores.astype({"size": float})
    outer["split"] = outer.groupby(["repeat", "fold"]).ngroup()
    inner = inner_scores(trials.evaluate, trials.folds, subject.y, subject.groups, trials.seed)
    inner = inner[inner["metric"] == trials.metric].astype({"size": float})
    headline = outer[outer["metric"] == trials.metric]
    lists = _each_selectors_list(headline, rows, trials)
    chosen = nested_scores(outer, inner[inner["selector"].isin(lists)])
    final = next(best_schemes(headline[headline["selector"].isin(lists)]).itertuples())
    order, n_kept = _ranking(final, rows, trials)
    held_out = _against_baselines(chosen, outer, inner, subject, trials)

    evidence = Evidence(table, y, trials.n_jobs)
    features, stand_ins = explain(evidence, order, n_kept, subject.always_keep)
    suspects = table.names[np.argsort(-evidence.relevance, kind="stable")[:SUSPECTS]]
    subsets = [_kept(*_ranking(final, train, trials)) for train, _ in trials.folds]
    frequency = pd.Series(selection_frequency(subsets, table.shape[1]), table.names)
    test_for_signal = signal.look_for_signal(table, y, groups, trials.seed, trials.n_jobs)
    estimate = score_intervals(chosen[chosen["metric"] == trials.metric], ["metric"]).iloc[0]
    facts = {
        "read": _what_was_read(subject, rows, test),
        "leaks": find_leaks(subject.frame[suspects].iloc[rows], y, trials.seed),
        "signal": test_for_signal.as_facts(),
        "final": {"selector": final.selector, "learner": final.learner, "n_kept": n_kept, "score": final.score},
        "stand_ins": stand_ins.to_dict("list"),
        "headline": {"metric": trials.metric, **estimate, "guess": guess(trials.metric, y)},
        "test_score": None if test is None else trials.score(final.learner, np.sort(order[:n_kept]), rows, test),
        "held_out": held_out.to_dict("list"),
        "sizes": _by_size(headline, subject, trials).to_dict("list"),
        "stability": stability_index(subsets, table.shape[1]),
        "methods": nested_scores(headline, inner, ["selector", "learner"])[PER_FOLD].to_dict("list"),
        "first_picks": {selector: list(table.names[kept[:5]]) for selector, kept in lists.items()},
    }
    features["fold_share"] = features["feature"].map(frequency)
    return Findings(_whole_file(features, stand_ins, subject), facts)


def check_folds(folds: Sequence[Split], y: Any, groups: np.ndarray | None, n_columns: int, seed: int) -> None:
    """Draw the folds that `investigate` will draw inside these, so that too few rows are refused before any work."""
    if len(folds) == 1:
        folds = _default_folds(folds[0][0], y, groups, n_columns, seed)[0]
    for train, _ in folds:
        folds_within(train, y, groups, INNER_FOLDS, seed=seed)


def guess(metric: str, y: Any) -> float | None:
    """What the best guess that ignores the features scores, where that is known."""
    if metric in ("accuracy", "balanced_accuracy"):
        shares = pd.Series(y).value_counts(normalize=True)
        return float(shares.max()) if metric == "accuracy" else 1 / int((shares > 0).sum())
    return {"roc_auc": 0.5, "r2": 0.0, "correlation": 0.0}.get(metric)


def score_intervals(scores: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """The mean, low and high of one metric for each value of `by`, cut off at 1 if the metric cannot pass it."""
    estimates = intervals(scores, by).drop(columns="p_value")
    return estimates.clip(upper=1) if scores["metric"].isin(AT_MOST_ONE).all() else estimates


def _default_folds(
    rows: np.ndarray, y: Any, groups: np.ndarray | None, n_columns: int, seed: int
) -> tuple[list[Split], int]:
    """The default folds over these rows, and the number of repeats among them."""
    n_repeats = 1 if len(rows) * n_columns > 2_000_000 else 2
    return folds_within(rows, y, groups, 5, n_repeats, seed), n_repeats


def _within(rows: np.ndarray, subject: Subject, trials: Trials) -> Trials:
    """The same trials on default folds over these rows."""
    folds, n_repeats = _default_folds(rows, subject.y, subject.groups, subject.table.shape[1], trials.seed)
    scores = trials.evaluate(folds)
    repeat, fold = divmod(scores["fold"], len(folds) // n_repeats)
    return replace(trials, folds=folds, scores=scores.assign(repeat=repeat, fold=fold))


def _each_selectors_list(scores: pd.DataFrame, rows: np.ndarray, trials: Trials) -> dict[str, np.ndarray]:
    """The columns that each selector keeps at its best, for those that may give the final list.

    One that makes new columns may not. No selection is a baseline, and may only if there is nothing else.
    """
    rankings = {best.selector: _ranking(best, rows, trials) for best in best_schemes(scores, ["selector"]).itertuples()}
    lists = {selector: _kept(*ranking) for selector, ranking in rankings.items() if ranking}
    if not lists:
        raise ValueError("No selector of this study gives a list of columns for the report. Add one, or `none`.")
    return {selector: kept for selector, kept in lists.items() if selector != NO_SELECTION} or lists


def _ranking(scheme: Any, rows: np.ndarray, trials: Trials) -> Any:
    """`trials.rank` for a row of `best_schemes`."""
    return trials.rank(scheme.selector, scheme.learner, None if np.isnan(scheme.size) else int(scheme.size), rows)


def _kept(order: np.ndarray, n_kept: int) -> np.ndarray:
    return order[:n_kept]


def _against_baselines(
    chosen: pd.DataFrame, outer: pd.DataFrame, inner: pd.DataFrame, subject: Subject, trials: Trials
) -> pd.DataFrame:
    """The nested scores of each `line`: the chosen features, all features, and random subsets.

    All features get their own choice of learner. Random subsets get the fold's learner and size.
    """
    picks = chosen[chosen["metric"] == trials.metric]
    unselected = inner[inner["selector"] == NO_SELECTION]
    lines = {
        CHOSEN: chosen,
        ALL: nested_scores(outer, unselected)
        if len(unselected)
        else _at_random(picks.assign(n_features=subject.table.shape[1]), 1, subject, trials),
        RANDOM: _at_random(picks, RANDOM_DRAWS, subject, trials),
    }
    return pd.concat([scores[PER_FOLD].assign(line=line) for line, scores in lines.items()])


def _at_random(picks: pd.DataFrame, n_draws: int, subject: Subject, trials: Trials) -> pd.DataFrame:
    """The cells scored again on random subsets of their size, which hold the columns that are always kept."""
    optional = ~np.isin(subject.table.names, list(subject.always_keep))
    rng = np.random.default_rng(trials.seed)
    means = []
    for learner, size, split in picks[["learner", "n_features", "split"]].itertuples(index=False):
        draws = (np.sort(np.lexsort((rng.random(len(optional)), optional))[: int(size)]) for _ in range(n_draws))
        means.append(np.mean([trials.score(learner, columns, *trials.folds[split]) for columns in draws]))
    return picks.assign(score=means, selector=RANDOM)


def _by_size(scores: pd.DataFrame, subject: Subject, trials: Trials) -> pd.DataFrame:
    """Each scheme's mean score and mean number of features, and the same for random subsets of each listed size."""
    listed = scores[scores["size"].notna()].drop_duplicates(["learner", "size", "split"])
    scores = pd.concat([scores, _at_random(listed, CURVE_DRAWS, subject, trials)])
    means = scores.groupby(SCHEME, sort=False, dropna=False).agg(
        mean=("score", "mean"), n_features=("n_features", "mean")
    )
    return means.reset_index()


def _what_was_read(subject: Subject, rows: np.ndarray, test: np.ndarray | None) -> dict[str, Any]:
    y, groups = pd.Series(subject.y), subject.groups
    classes = isinstance(y.dtype, pd.CategoricalDtype)
    counts = y.value_counts() if classes else pd.Series()
    return {
        "target": subject.target,
        "rows": len(y),
        "test_rows": 0 if test is None else len(test),
        "dropped_rows": subject.n_dropped,
        "unlabelled_rows": subject.n_unlabelled,
        "groups": None if groups is None else len(np.unique(groups)),
        "groups_in_both": 0 if groups is None or test is None else len(np.intersect1d(groups[rows], groups[test])),
        "classes": {str(name): count for name, count in counts.items() if count},
        "quartiles": None if classes else y.quantile([0, 0.25, 0.5, 0.75, 1]).tolist(),
        "notes": list(subject.notes),
    }


def _whole_file(features: pd.DataFrame, stand_ins: pd.DataFrame, subject: Subject) -> pd.DataFrame:
    """The features with their stand-ins, then the columns that were set aside, each with its type and gaps."""
    aside = pd.DataFrame({"feature": list(subject.aside), "reason": list(subject.aside.values())}, dtype=str)
    whole = pd.concat([features, aside.assign(kept=False, informative=False, verdict="set aside")], ignore_index=True)
    whole["stand_ins"] = whole["feature"].map(stand_ins.groupby("feature")["stand_in"].agg(" | ".join).to_dict())
    whole = whole.join(describe(subject.frame), on="feature")
    return whole.astype({"rank": "Int64", "gaps": "Int64", "distinct": "Int64"})
