"""The sections about scores: how good the selection is, and how the methods compare."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featsift.diagnostics.inquiry import ALL, CHOSEN, NO_SELECTION, RANDOM, score_intervals
from featsift.evaluation.significance import contests, wins_and_losses
from featsift.report.display import escape, say, show_table
from featsift.report.plots import plot_intervals, plot_wins
from featsift.report.study.figures import label, plot_sizes, show
from featsift.report.study.files import Case
from featsift.report.study.words import (
    METRICS,
    against_baselines,
    count,
    gain_over,
    headline_metric,
    held_out,
    listing,
    metric_name,
    span,
)

LEVEL = 0.05


def how_good(case: Case) -> None:
    """The nested score against its baselines, and score against size."""
    headline, scores, name = case.facts["headline"], held_out(case), headline_metric(case)
    metric, guess = headline["metric"], headline["guess"]
    if headline["mean"] is None:
        say(f"The metric {listing([metric])} is undefined on every fold. Name another under `metrics`.")
        return
    chosen = scores[scores["line"] == CHOSEN]
    say(
        f"**The held-out {escape(name)} is {headline['mean']:.3f}**, over {len(chosen)} folds, with an approximate 95% "
        f"interval of {span(case.estimate)}. "
        + (f"The measure is {METRICS[metric][1]}. " if metric in METRICS else "")
        + ("" if guess is None else f"A guess that ignores the features scores {guess:.3f}. ")
        + _test_rows(case)
    )
    estimates = score_intervals(scores, ["line"])
    gains = {line: gain_over(case, line) for line in (ALL, RANDOM)}
    table = pd.DataFrame(
        {
            "features": scores.groupby("line")["n_features"].agg(_range),
            name: estimates["mean"],
            "interval": estimates.apply(span, axis=1),
            "gain of the chosen": {line: f"{gain['mean']:+.3f} ({span(gain, '+')})" for line, gain in gains.items()},
        },
        index=[CHOSEN, ALL, RANDOM],
    )
    show_table(
        table,
        "Held-out scores",
        "{:.3f}",
        "Each fold makes its own choice, so the number of features can differ from the final list's.",
    )
    say(
        f"{against_baselines(case)} {_other_metrics(case)}\n\nThe final scheme's own cross-validated score is "
        f"{case.facts['final']['score']:.3f}. Quote the headline instead, since that scheme was picked for its score."
    )
    axis = name if guess is None else f"{name} (dotted: guessing)"
    show(plot_intervals(estimates, guess, axis), "Held-out scores, with approximate 95% intervals")
    sizes = case.table("sizes")
    unselected = sizes["selector"] == NO_SELECTION
    if not unselected.all():
        baselines = sizes[unselected].set_index("learner")["mean"].to_dict()
        show(plot_sizes(sizes[~unselected], baselines, name), "Score against the number of features")


def how_methods_compare(case: Case) -> None:
    """Each selector with each learner, at the size that it chose inside each fold."""
    scores, name = _methods(case), headline_metric(case)
    estimates = score_intervals(scores, ["learner", "selector"])
    pairs = {learner: _pairs(own) for learner, own in scores.groupby("learner", sort=False)}
    n_pairs = sum(len(own) for own in pairs.values())
    n_clear = sum((own["p_value"] <= LEVEL).sum() for own in pairs.values())
    if n_pairs:
        say(
            f"**{n_clear or 'None'} of the {count(n_pairs, 'comparison')} of two methods with the same learner "
            f"{'shows' if n_clear <= 1 else 'show'} a clear difference.**"
            + ("" if n_clear else " On these rows the order of the methods could be luck.")
        )
    for learner, own in pairs.items():
        ranked = estimates.loc[learner].sort_values("mean", ascending=False, kind="stable")
        beaten = own[own["p_value"] <= LEVEL].groupby("higher")["lower"].agg(", ".join)
        against_all = own[(own[["higher", "lower"]] == ALL).any(axis=1)]
        others = against_all["higher"].where(against_all["lower"] == ALL, against_all["lower"])
        table = pd.DataFrame(
            {
                "features": scores[scores["learner"] == learner].groupby("selector")["n_features"].agg(_range),
                name: ranked["mean"],
                "interval": ranked.apply(span, axis=1),
                "p against all features": against_all["p_value"].set_axis(others),
                "clearly beats": beaten,
            },
            index=ranked.index.rename(None),
        )
        show_table(table.dropna(axis=1, how="all"), f"With {learner}", "{:.3f}")
    shown = estimates.sort_values("mean", ascending=False, kind="stable").head(30)
    shown.index = pd.Index([label(f"{selector} with {learner}") for learner, selector in shown.index])
    show(plot_intervals(shown, label=name), "The methods, with approximate 95% intervals")
    picks = pd.Series({selector: ", ".join(names) for selector, names in case.facts["first_picks"].items()})
    if len(picks) > 1:
        show_table(picks.to_frame("first picks"), "What each method ranks first")


def across_data_sets(cases: Sequence[Case]) -> None:
    """For a study of several data sets: each learner's scores on all of them, and the methods' wins and losses."""
    if len(cases) < 2:
        return
    say("### Over all the data sets")
    scores = pd.concat([_methods(case).assign(measure=headline_metric(case)) for case in cases])
    for learner, own in scores.groupby("learner", sort=False):
        means = own.pivot_table("score", ["dataset", "measure"], "selector", sort=False)
        show_table(means.reset_index(), f"Held-out scores with {learner}", "{:.3f}")
        wins = wins_and_losses(own, corrected=True, alpha=LEVEL).rename(label)
        if wins["wins"].any():
            show(plot_wins(wins), f"Pairs won and lost with {label(learner)} (corrected t-test, each at {LEVEL:.0%})")
        else:
            say("No method clearly beats another on any of the data sets.")


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values: at any level, the chance of even one false claim among them is at most that level."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _methods(case: Case) -> pd.DataFrame:
    return case.table("methods").replace({"selector": {NO_SELECTION: ALL}}).assign(dataset=case.name)


def _pairs(scores: pd.DataFrame) -> pd.DataFrame:
    pairs = contests(scores, corrected=True)
    return pairs.assign(p_value=holm(pairs["p_value"].to_numpy(float)))


def _range(sizes: pd.Series) -> str:
    return f"{sizes.min():,.0f}" + (f" to {sizes.max():,.0f}" if sizes.max() > sizes.min() else "")


def _test_rows(case: Case) -> str:
    score, rows = case.facts["test_score"], count(case.facts["read"]["test_rows"], "test row")
    return (
        ""
        if score is None
        else f"**On the {rows}, which took no part in any choice, the final list scores {score:.3f}.**"
    )


def _other_metrics(case: Case) -> str:
    scores = case.table("held_out")
    others = scores[(scores["line"] == CHOSEN) & (scores["metric"] != case.facts["headline"]["metric"])]
    means = others.groupby("metric", sort=False)["score"].mean().dropna()
    said = " and ".join(f"{escape(metric_name(metric))} is {mean:.3f}" for metric, mean in means.items())
    return f"With the chosen features, {said}." if said else ""
