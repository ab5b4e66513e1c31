"""Figures of selectors and of results.

Each function draws on `ax`, or on a new figure, and returns the axes. None changes a global style.
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter
from numpy.typing import ArrayLike

BLUE, ORANGE, GREY, INK = "#0173b2", "#d55e00", "#b5b5b5", "#444444"
# Okabe and Ito's colours, then some of Paul Tol's, all of which colour-blind readers can tell apart.
PALETTE = [BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#000000", "#56b4e9", "#882255", "#332288", "#999933"]
PALETTE += ["#44aa99", "#aa4499", "#661100"]
METHODS = {"IG": 0, "RLF": 1, "ReliefF": 1, "CFS": 2, "CNS": 3, "PC": 6, "WRP": 5, "mRMR": 4, "TmRMR": 7, "JMI": 8}
METHODS |= {"PC-old": 9, "CMIM": 10}
MARKERS = "osD^vP<>Xh"


def literal(text: object) -> str:
    """`text` as matplotlib must get it to show it as typed, and not as a formula."""
    parts = text if isinstance(text, tuple) else (text,)
    return ", ".join(f"{part:g}" if isinstance(part, float) else str(part) for part in parts).replace("$", r"\$")


def new_axes(ax: Axes | None = None, width: float = 6.4, height: float = 3.6) -> Axes:
    """`ax`, or the axes of a new figure of this size in inches, without the top and right frame."""
    if ax is None:
        _, ax = plt.subplots(figsize=(width, height), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def colours(labels: Iterable[Hashable]) -> dict[Any, Any]:
    """A colour for each distinct label. A well-known method has the same one everywhere; others take those left."""
    distinct = list(dict.fromkeys(labels))
    fixed: dict[Any, Any] = {"none": "#808080"} | {name: PALETTE[place] for name, place in METHODS.items()}
    others = [label for label in distinct if label not in fixed]
    left: Any = [colour for colour in PALETTE if colour not in map(fixed.get, distinct)]
    fixed |= dict(
        zip(others, left if len(others) <= len(left) else sns.color_palette("husl", len(others)), strict=False)
    )
    return {label: fixed[label] for label in distinct}


def plot_bars(values: pd.Series, label: str = "", highlight: ArrayLike | None = None, ax: Axes | None = None) -> Axes:
    """A horizontal bar per value, the first on top. Bars outside the mask `highlight` are grey."""
    ax = named_rows(ax, values.index, label)
    marked = np.ones(len(values), bool) if highlight is None else np.asarray(highlight, bool)
    ax.barh(range(len(values)), values.to_numpy(float), color=np.where(marked, BLUE, GREY).tolist())
    return ax


def plot_scores(selector: Any, top: int = 20, ax: Axes | None = None) -> Axes:
    """The scores of a fitted selector's `top` features, in rank order, kept against dropped."""
    ranked = selector.summary().dropna(subset="score").head(top)
    ax = plot_bars(ranked["score"], f"{type(selector).__name__} score", ranked["kept"], ax)
    if not ranked["kept"].all():
        _legend(ax, {"kept": Patch(color=BLUE), "dropped": Patch(color=GREY)})
    return ax


def plot_size_search(selector: Any, ax: Axes | None = None) -> Axes:
    """The cross-validated score at each size that a fitted `RankCV` or `AutoSelect` tried, and its choice."""
    if np.isnan(selector.cv_scores_).all():
        raise ValueError("No size was cross-validated. Fit the selector without n_features_to_select, or with sizes.")
    ax = new_axes(ax)
    ax.plot(selector.sizes_, selector.cv_scores_, color=BLUE, marker="o", markersize=3)
    chosen = ax.axvline(selector.n_features_, color=ORANGE, linestyle="--")
    _size_axis(ax, selector.sizes_)
    ax.set(xlabel="features kept", ylabel="cross-validated score")
    _legend(ax, {f"chosen: {selector.n_features_}": chosen})
    return ax


def plot_curves(
    frame: pd.DataFrame,
    x: str = "n_features",
    y: str = "mean",
    hue: str = "selector",
    band: tuple[str, str] | None = None,
    baseline: float | None = None,
    palette: Mapping[Any, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A line for each value of `hue`, shaded between the columns `band`; `baseline` is the level of all features.

    The x axis is logarithmic if it spans more than 30-fold.
    """
    ax = new_axes(ax)
    palette = palette or colours(frame[hue])
    entries: dict[Any, Any] = {}
    for name, own in frame.groupby(hue, sort=False):
        own = own.sort_values(x)
        marker = MARKERS[list(palette).index(name) % len(MARKERS)] if len(own) <= 15 else None
        (entries[name],) = ax.plot(own[x], own[y], color=palette[name], marker=marker, markersize=3.5, linewidth=1.3)
        if band:
            ax.fill_between(own[x], own[band[0]], own[band[1]], color=palette[name], alpha=0.13, linewidth=0)
    if baseline is not None:
        entries["all features"] = ax.axhline(baseline, color=INK, linestyle=":", linewidth=1.2)
    _size_axis(ax, frame[x])
    ax.set(xlabel="features kept" if x in ("n_features", "size") else literal(x), ylabel=literal(y))
    _legend(ax, entries)
    return ax


def plot_intervals(
    frame: pd.DataFrame, reference: float | None = None, label: str = "", ax: Axes | None = None
) -> Axes:
    """A dot at each row's `mean` and a whisker from `low` to `high`, with a vertical line at `reference`."""
    ax = named_rows(ax, frame.index, label)
    if reference is not None:
        ax.axvline(reference, color=INK, linestyle=":", linewidth=1)
    ax.hlines(range(len(frame)), frame["low"], frame["high"], color=BLUE)
    ax.plot(frame["mean"].to_numpy(), range(len(frame)), "o", color=BLUE, markersize=5)
    return ax


def plot_wins(frame: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Each row's `wins` to the right and `losses` to the left."""
    ax = named_rows(ax, frame.index, "← losses      wins →")
    for column, sign, colour in (("wins", 1, BLUE), ("losses", -1, ORANGE)):
        bars = ax.barh(range(len(frame)), sign * frame[column], color=colour)
        ax.bar_label(bars, [f"{count:.0f}" if count else "" for count in frame[column]], padding=2, fontsize="small")
    reach = 1.25 * max(1, frame[["wins", "losses"]].max(axis=None))
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set(xlim=(-reach, reach), xticks=[])
    return ax


def plot_agreement(
    frame: pd.DataFrame, x: str, y: str, hue: str, palette: Mapping[Any, Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Column `y` against column `x`, round the diagonal on which they would be equal."""
    ax = new_axes(ax, 5, 4.2)
    palette = palette or colours(frame[hue])
    ends = frame[[x, y]].min(axis=None), frame[[x, y]].max(axis=None)
    ax.plot(ends, ends, color=GREY, linewidth=1, zorder=0)
    entries = {}
    for name, own in frame.groupby(hue, sort=False):
        marker = MARKERS[list(palette).index(name) % len(MARKERS)]
        entries[name] = ax.scatter(own[x], own[y], s=28, color=palette[name], marker=marker, alpha=0.8, linewidth=0)
    ax.set(xlabel=literal(x), ylabel=literal(y))
    _legend(ax, entries)
    return ax


def plot_critical_difference(means: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Mean ranks of schemes (columns) over data sets (rows), 1 for the highest score.

    A bar joins the schemes that Nemenyi's test cannot tell apart at 5%.
    """
    import scikit_posthocs  # brings statsmodels, which takes a second

    ax = new_axes(ax, 7, 1 + 0.22 * means.shape[1])
    means = means.rename(columns=literal)
    ranks = means.rank(axis=1, ascending=False).mean()
    p_values = scikit_posthocs.posthoc_nemenyi_friedman(means.to_numpy())
    p_values = p_values.set_axis(means.columns, axis=0).set_axis(means.columns, axis=1)
    scikit_posthocs.critical_difference_diagram(
        ranks,
        p_values,
        alpha=0.05,
        ax=ax,
        label_fmt_left="{label} ({rank:.1f}) ",
        label_fmt_right=" ({rank:.1f}) {label}",
        color_palette=dict.fromkeys(means.columns, INK),
        elbow_props={"linewidth": 0.8},
        crossbar_props={"color": ORANGE, "linewidth": 2.5},
    )
    ax.spines["top"].set_visible(True)
    return ax


def named_rows(ax: Axes | None, names: pd.Index, label: str) -> Axes:
    """Axes with a named row for each of `names`, the first on top."""
    ax = new_axes(ax, height=0.9 + 0.24 * len(names))
    ax.set_yticks(range(len(names)), [literal(name) for name in names])
    ax.set(ylim=(max(len(names), 1) - 0.4, -0.6), xlabel=literal(label))
    ax.tick_params(axis="y", length=0)
    return ax


def _size_axis(ax: Axes, values: ArrayLike) -> None:
    """Whole ticks for whole numbers, on a log scale when they span more than 30-fold."""
    sizes = np.asarray(values, float)
    if len(sizes) and 0 < 30 * sizes.min() < sizes.max():
        ax.set_xscale("log")
        ax.xaxis.set(major_locator=LogLocator(subs=(1, 3) if sizes.max() < 400 * sizes.min() else (1,)))
        ax.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    elif (sizes % 1 == 0).all():
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def _legend(ax: Axes, entries: Mapping[Any, Any]) -> None:
    """Handles and labels are passed together, since matplotlib would skip a label that starts with `_`."""
    ax.legend(list(entries.values()), [literal(name) for name in entries], frameon=False, fontsize="small")
