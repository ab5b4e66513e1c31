"""The report's own figures, and how any figure gets into it."""

import io
import warnings
from collections.abc import Mapping
from typing import Any, cast

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from featsift.diagnostics.inquiry import RANDOM
from featsift.report.plots import GREY, ORANGE, colours, literal, new_axes, plot_bars, plot_curves

LONGEST_LABEL = 48


def show(ax: Axes, title: str) -> None:
    """Display a figure as SVG whose text stays text, so that the reader's fonts draw names in any script.

    Its plain text, which the page gives to those who cannot see it, is the title and what the axes measure.
    """
    figure = cast(Figure, ax.figure)
    figure.set_figheight(figure.get_figheight() + 0.25)
    figure.suptitle(literal(title), x=0.01, ha="left", fontsize="medium", fontweight="bold")
    drawing = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": "featsift"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(drawing, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    plt.close(figure)
    axes = "; ".join(filter(None, [ax.get_ylabel(), ax.get_xlabel()])).replace(r"\$", "$")
    display({"image/svg+xml": drawing.getvalue(), "text/plain": f"{title}. Axes: {axes}."}, raw=True)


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
    ax.hist(signal["shuffled"], bins=15, color=GREY, label="shuffled labels")
    ax.axvline(signal["score"], color=ORANGE, linewidth=2, label="true labels")
    ax.set(xlabel="held-out AUC of the simple model", ylabel="shufflings")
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
