"""The sections about scores: how good the list is, and how the methods compare."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featsift.evaluation.significance import contests, wins_and_losses
from featsift.report.display import escape
from featsift.report.plots import plot_intervals, plot_wins
from featsift.report.study.figures import label, plot_sizes
from featsift.report.study.files import ALL, CHOSEN, NO_SELECTION, Findings
from featsift.report.study.outputs import Outputs, figure, table, text
from featsift.report.study.words import (
    METRICS,
    against_baselines,
    against_headline,
    count,
    gain_over,
    headline_metric,
    held_out,
    listing,
    metric_name,
    n_training_rows,
    span,
    with_options,
)

LEVEL = 0.05


def how_good(found: Findings) -> Outputs:
    """The nested score against its baselines."""
    headline, scores, name = found.facts["headline"], held_out(found), headline_metric(found)
    metric, guess = headline["metric"], headline["guess"]
    if headline["mean"] is None:
        advice = with_options(found, "Name another with `metrics`.")
        yield text(f"The metric {listing([metric])} is undefined on every fold. {advice}")
        return
    chosen = scores[(scores["line"] == CHOSEN) & scores["score"].notna()]
    sampled = chosen["n_train"].max() < n_training_rows(found) / 2 and not found.facts["read"]["in_time_order"]
    yield text(
        f"**The held-out {escape(name)} is {headline['mean']:.3f}**, over {count(len(chosen), 'fold')}, with an "
        f"approximate 95% interval of {span(found.estimate)}. "
        + (f"The measure is {METRICS[metric][1]}. " if metric in METRICS else "")
        + ("" if guess is None else f"A guess that ignores the features scores {guess:.3f}. ")
        + (
            f"A fold trains on at most {chosen['n_train'].max():,} rows, so all the rows may do better. "
            * bool(sampled)
        )
        + _test_rows(found)
    )
    lines = list(scores["line"].unique())
    gains = pd.DataFrame({line: gain_over(found, line) for line in lines[1:]}).T
    columns = {
        "features": scores.groupby("line")["n_features"].agg(_range),
        name: scores.groupby("line")["score"].mean(),
        "gain of the chosen": gains.apply(lambda gain: f"{gain['mean']:+z.3f} ({span(gain, '+')})", axis=1),
    }
    note = "Each fold chooses its own list, so the number of chosen features can differ from the final list's."
    yield table(pd.DataFrame(columns, index=lines), "Held-out scores", note=note)
    yield text(f"{against_baselines(found)} {_other_metrics(found)}")
    yield figure(
        plot_intervals(gains, 0, f"gain in {name} (right of the dots: the chosen are better)"),
        "The chosen features against each baseline, with approximate 95% intervals",
    )


def how_methods_compare(found: Findings) -> Outputs:
    """Each selector with each learner."""
    scores, name = _methods(found), headline_metric(found)
    means = scores.groupby(["learner", "selector"], sort=False).agg(mean=("score", "mean"), size=("n_features", _range))
    pairs = {learner: _pairs(own) for learner, own in scores.groupby("learner", sort=False)}
    n_pairs = sum(len(own) for own in pairs.values())
    n_clear = sum((own["p_value"] <= LEVEL).sum() for own in pairs.values())
    if n_pairs:
        yield text(
            f"**{n_clear or 'None'} of the {count(n_pairs, 'comparison')} of two methods with the same learner "
            f"{'shows' if n_clear <= 1 else 'show'} a clear difference.**"
            + ("" if n_clear else " On these rows the order of the methods could be luck.")
        )
    for learner, own in pairs.items():
        ranked = means.loc[learner].sort_values("mean", ascending=False, kind="stable")
        against_all = own[(own[["higher", "lower"]] == ALL).any(axis=1)]
        others = against_all["higher"].where(against_all["lower"] == ALL, against_all["lower"])
        columns = {
            "features": ranked["size"],
            name: ranked["mean"],
            "p against all features": against_all["p_value"].set_axis(others),
            "clearly beats": own[own["p_value"] <= LEVEL].groupby("higher")["lower"].agg(", ".join),
        }
        shown = pd.DataFrame(columns, index=ranked.index.rename(None)).dropna(axis=1, how="all")
        yield table(shown, f"With {learner}")
    sizes = found.table("sizes")
    unselected = sizes["selector"] == NO_SELECTION
    if not unselected.all():
        baselines = sizes[unselected].set_index("learner")["mean"].to_dict()
        yield figure(plot_sizes(sizes[~unselected], baselines, name), "Score against the number of features")
    picks = pd.Series({selector: ", ".join(names) for selector, names in found.facts["first_picks"].items()})
    if len(picks) > 1:
        yield table(picks.to_frame("first picks"), "What each method ranks first")


def across_data_sets(findings: Sequence[Findings]) -> Outputs:
    """For a study of several data sets: each learner's scores on all of them, and the methods' wins and losses."""
    yield text("### Over all the data sets")
    scores = pd.concat([_methods(found).assign(measure=headline_metric(found)) for found in findings])
    for learner, own in scores.groupby("learner", sort=False):
        means = own.pivot_table("score", ["dataset", "measure"], "selector", sort=False)
        yield table(means.reset_index(), f"Held-out scores with {learner}")
        wins = wins_and_losses(own, corrected=True, alpha=LEVEL).rename(label)
        title = f"Pairs won and lost with {label(learner)} (corrected t-test, each at {LEVEL:.0%})"
        yield figure(plot_wins(wins), title) if wins["wins"].any() else text("No method clearly beats another on any.")


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values: at any level, the chance of even one false claim among them is at most that level."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _methods(found: Findings) -> pd.DataFrame:
    return found.table("methods").replace({"selector": {NO_SELECTION: ALL}}).assign(dataset=found.name)


def _pairs(scores: pd.DataFrame) -> pd.DataFrame:
    pairs = contests(scores, corrected=True)
    return pairs.assign(p_value=holm(pairs["p_value"].to_numpy(float)))


def _range(sizes: pd.Series) -> str:
    return f"{sizes.min():,.0f}" + (f" to {sizes.max():,.0f}" if sizes.max() > sizes.min() else "")


def _test_rows(found: Findings) -> str:
    score, interval = found.facts["test_score"], found.facts["test_interval"]
    if score is None:
        return ""
    rows = count(found.facts["read"]["test_rows"], "test row")
    known = f" (95% interval {span(interval)})" if interval and interval["low"] is not None else ""
    said = f"**On the {rows}, which took no part in any choice, the final list scores {score:.3f}**{known}."
    return said + against_headline(found)


def _other_metrics(found: Findings) -> str:
    scores = found.table("held_out")
    others = scores[(scores["line"] == CHOSEN) & (scores["metric"] != found.facts["headline"]["metric"])]
    means = others.groupby("metric", sort=False)["score"].mean().dropna()
    said = " and ".join(f"{escape(metric_name(metric))} is {mean:.3f}" for metric, mean in means.items())
    return f"With the chosen features, {said}." if said else ""
