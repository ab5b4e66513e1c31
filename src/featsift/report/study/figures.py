"""The report's own figures."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from featsift.report.plots import GREY, ORANGE, colours, literal, new_axes, plot_bars, plot_curves
from featsift.report.study.files import RANDOM

LONGEST_LABEL = 48
MOST_ROWS = 20  # of a figure, or of a table that only gives examples


def label(name: str) -> str:
    """A name that fits beside a bar: on one line, and with the middle of a long one left out."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    half = LONGEST_LABEL // 2
    return name if len(name) <= LONGEST_LABEL else f"{name[:half]}…{name[-half:]}"


def plot_shares(features: pd.DataFrame, column: str, meaning: str) -> Axes:
    """A bar for each feature's share, blue if it is kept."""
    ax = plot_bars(features.set_index("feature")[column].rename(label), meaning, features["kept"])
    ax.set_xlim(0, min(1, max(ax.get_xlim()[1], 0.01)))
    ax.xaxis.set(major_locator=MaxNLocator(6, steps=[1, 2, 5, 10]), major_formatter=PercentFormatter(1))
    return ax


def plot_shufflings(signal: Mapping[str, Any]) -> Axes:
    """The scores of the shuffled labels, and that of the true ones."""
    ax = new_axes(height=2.6)
    ax.hist(signal["shuffled"], bins=25, color=GREY, label="shuffled labels")
    ax.axvline(signal["score"], color=ORANGE, linewidth=2, label="true labels")
    ax.set(xlabel=signal["statistic"], ylabel="shufflings")
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    ax.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def plot_sizes(sizes: pd.DataFrame, baselines: Mapping[str, float], metric: str) -> Axes:
    """Score against size, with a panel for each learner. `baselines` has each learner's score with all features."""
    learners = sizes.groupby("learner", sort=False)
    _, panels = plt.subplots(
        len(learners),
        figsize=(6.4, 0.5 + 2.4 * len(learners)),
        layout="constrained",
        squeeze=False,
        sharex=True,
        sharey=True,
    )
    palette = colours(sizes["selector"]) | {RANDOM: GREY}
    for ax, (learner, own) in zip(panels[:, 0], learners, strict=True):
        plot_curves(own, baseline=baselines.get(learner), palette=palette, ax=ax)
        ax.set(ylabel=literal(f"{metric} with {learner}"))
        ax.get_legend().set_loc("upper left")
        ax.get_legend().set_bbox_to_anchor((1, 1))
        ax.label_outer()
    return ax
