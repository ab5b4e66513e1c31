"""The phrases that several sections share. Whatever returns Markdown has escaped the user's text in it."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from featsift.evaluation.significance import differences
from featsift.report import display
from featsift.report.options import OPTIONS
from featsift.report.study.files import ALL, CHOSEN, COVARIATES, FOREST, LASSO, RANDOM, Findings
from featsift.table.names import as_flags, as_keys

METRICS = {
    "accuracy": ("accuracy", "the share of rows classified rightly"),
    "balanced_accuracy": ("balanced accuracy", "the share of each class's rows classified rightly, averaged"),
    "roc_auc": ("AUC", "the chance that the model puts two rows of different classes in the right order"),
    "r2": ("R²", "the share of the target's variance that the predictions explain"),
    "correlation": ("correlation", "Pearson's, between the predictions and the truth"),
}
MODELS = {"trees": "boosted trees", "linear": "a linear model"}
UNSTABLE, STABLE = 0.4, 0.75  # the bounds of a moderate stability index


def metric_name(metric: str) -> str:
    return METRICS[metric][0] if metric in METRICS else metric


def headline_metric(found: Findings) -> str:
    scale = found.facts["read"]["scale"]
    return metric_name(found.facts["headline"]["metric"]) + ("" if scale == "identity" else f" on the {scale} scale")


def model_name(learner: str) -> str:
    return MODELS.get(learner) or listing([learner])


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def listing(names: Iterable[object], most: int = 8) -> str:
    """Markdown: "*a*, *b* and *c*", or the first few "and 12 more"."""
    names = list(names)
    shown = [f"<em>{display.escape(name)}</em>" for name in names[:most]]
    shown += [f"{len(names) - most:,} more"] if len(names) > most else []
    return display.listing(shown)


def with_options(found: Findings, sentence: str) -> str:
    """Markdown of a sentence that may hold a user's text, with its options spelt as this report was asked for."""
    respell = {"flags": as_flags, "keys": as_keys}.get(found.facts["options_as"])
    return display.escape((respell(sentence, OPTIONS) if respell else sentence).replace("`", ""))


def span(estimate: Any, sign: str = "") -> str:
    """An interval, from anything with `low` and `high`."""
    low, high = estimate["low"], estimate["high"]
    return "unknown" if pd.isna(low) else f"{low:{sign}z.3f} to {high:{sign}z.3f}"


def probability(value: float, name: str = "p") -> str:
    return f"{name}&nbsp;&lt;&nbsp;0.001" if value < 0.001 else f"{name}&nbsp;=&nbsp;{value:.2g}"


def beyond_covariates(found: Findings) -> str:
    """Nothing, or a phrase with a space before it."""
    covariates = found.facts["read"]["covariates"]
    return f" beyond {listing(covariates)}" if covariates else ""


def n_training_rows(found: Findings) -> int:
    return found.facts["read"]["rows"] - found.facts["read"]["test_rows"]


def held_out(found: Findings) -> pd.DataFrame:
    """The headline metric of each line on each fold."""
    scores = found.table("held_out")
    return scores[scores["metric"] == found.facts["headline"]["metric"]]


def gain_over(found: Findings, line: str) -> pd.Series:
    """The chosen features' score minus a baseline's, with its interval."""
    return differences(held_out(found), line, ["metric"], on="line").droplevel("metric").loc[CHOSEN]


def against_baselines(found: Findings) -> str:
    """Each baseline's score, and what the interval of the difference allows one to say."""
    scores = held_out(found)
    means, learners = scores.groupby("line")["score"].mean(), scores.groupby("line")["learner"].agg(set)

    def verdict(line: str) -> str:
        gain = gain_over(found, line)
        word = "clearly worse" if gain["low"] > 0 else "clearly better" if gain["high"] < 0 else "no clear difference"
        return f"{means[line]:.3f} ({word})"

    other = f", with {model_name(*learners[ALL])}," if FOREST in means and learners[ALL] != learners[CHOSEN] else ""
    sentences = [f"The covariates alone score {verdict(COVARIATES)}."] if COVARIATES in means else []
    sentences.append(f"All the features{other} score {verdict(ALL)}.")
    ways = {FOREST: "by forest importance", LASSO: "by the lasso", RANDOM: "at random"}
    picks = display.listing(f"{way} {verdict(line)}" for line, way in ways.items() if line in means)
    return " ".join([*sentences, f"As many features score, if picked {picks}."])


def against_headline(found: Findings) -> str:
    """Nothing, or sentences with a space before them if the test rows score outside the headline's interval."""
    score, (_, low, high) = found.facts["test_score"], found.estimate
    if not (score < low or score > high):
        return ""
    said = f" That is {'below' if score < low else 'above'} the interval of the cross-validated score."
    own = found.facts["test_interval"]
    if not own or own["low"] is None:
        return f"{said} The test rows may differ from the training rows, or be too few for a steady score."
    if own["low"] <= high and own["high"] >= low:
        return f"{said} The test rows' own interval overlaps it, so this may be chance."
    return f"{said} The two intervals do not overlap: check whether the test rows differ from the training rows."


def n_folds(found: Findings) -> int:
    return len(held_out(found).groupby(["repeat", "fold"]))


def overlap(found: Findings) -> float:
    """The number of features that two folds' lists share, over the size of a list, both on average."""
    shares, n_lists = found.candidates["fold_share"], n_folds(found)
    return float((shares * (shares * n_lists - 1)).sum() / (n_lists - 1) / shares.sum())


def agreement(found: Findings) -> str:
    return (
        f"Two folds' lists share {overlap(found):.0%} of their features on average. The stability index, which is 0 "
        f"for chance and 1 at best, is {found.facts['stability']:z.2f}."
    )


def steadiness(found: Findings) -> str:
    """A sentence without its stop, by the bands that Nogueira and others take from Fleiss's kappa.

    Folds can all make the same arbitrary choice among features that do equally well, which is no stability. And lists
    that hold most of the features have a low index even if they nearly agree, since random ones would agree too.
    """
    index, replaceable = found.facts["stability"], found.table("stand_ins")["feature"].nunique()
    if index < UNSTABLE and overlap(found) > STABLE:
        return "**The folds' lists largely agree, but mainly because they keep most of the features**"
    if index < UNSTABLE:
        return "**The list is unstable**"
    if replaceable:
        verb = "has a stand-in" if replaceable == 1 else "have stand-ins"
        return f"**The list is one of several that do as well**: {count(replaceable, 'kept feature')} {verb}"
    return f"**The list is {'stable' if index > STABLE else 'moderately stable'}**"
