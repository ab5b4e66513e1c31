"""The phrases that several sections share. Whatever returns Markdown has escaped the user's text in it."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from featsift.diagnostics.inquiry import ALL, CHOSEN, RANDOM
from featsift.evaluation.significance import differences
from featsift.report import display
from featsift.report.study.files import Case

METRICS = {
    "accuracy": ("accuracy", "the share of rows classified rightly"),
    "balanced_accuracy": ("balanced accuracy", "the share of each class's rows classified rightly, averaged"),
    "roc_auc": ("AUC", "the chance that the model puts two rows of different classes in the right order"),
    "r2": ("R²", "the share of the target's variance that the predictions explain"),
    "correlation": ("correlation", "Pearson's, between the predictions and the truth"),
}


def metric_name(metric: str) -> str:
    return METRICS[metric][0] if metric in METRICS else metric


def headline_metric(case: Case) -> str:
    return metric_name(case.facts["headline"]["metric"])


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def listing(names: Iterable[object], most: int = 8) -> str:
    """Markdown: "*a*, *b* and *c*", or the first few "and 12 more"."""
    names = list(names)
    shown = [f"<em>{display.escape(name)}</em>" for name in names[:most]]
    shown += [f"{len(names) - most:,} more"] if len(names) > most else []
    return display.listing(shown)


def span(estimate: Any, sign: str = "") -> str:
    """An interval, from anything with `low` and `high`."""
    low, high = estimate["low"], estimate["high"]
    return "unknown" if pd.isna(low) else f"{low:{sign}.3f} to {high:{sign}.3f}"


def p_value(case: Case) -> str:
    return f"p&nbsp;=&nbsp;{case.facts['signal']['p_value']:.2f}"


def held_out(case: Case) -> pd.DataFrame:
    """The headline metric of each line on each fold."""
    scores = case.table("held_out")
    return scores[scores["metric"] == case.facts["headline"]["metric"]]


def gain_over(case: Case, line: str) -> pd.Series:
    """The chosen features' score minus a baseline's, with its interval."""
    return differences(held_out(case), line, ["metric"], on="line").droplevel("metric").loc[CHOSEN]


def against_baselines(case: Case) -> str:
    """A sentence with each baseline's score, and what the interval of the difference allows one to say."""
    means = held_out(case).groupby("line")["score"].mean()

    def verdict(line: str) -> str:
        gain = gain_over(case, line)
        word = "clearly worse" if gain["low"] > 0 else "clearly better" if gain["high"] < 0 else "no clear difference"
        return f"{means[line]:.3f} ({word})"

    return f"Using all the features scores {verdict(ALL)}, and using as few picked at random {verdict(RANDOM)}."


def steadiness(index: float) -> str:
    """A word for a stability index, by the bands that Nogueira and others take from Fleiss's kappa."""
    return "stable" if index > 0.75 else "moderately stable" if index >= 0.4 else "unstable"
