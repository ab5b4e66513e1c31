"""The papers' figures. Each function takes a table that its notebook has computed, and returns the figure.

A method has the colour that `featsift.report.plots.colours` gives it. Other series are in greys, or differ by line.
"""

import math

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import NullFormatter, StrMethodFormatter
from reporting import duration

from featsift.report.plots import (
    colours,
    literal,
    new_axes,
    plot_agreement,
    plot_critical_difference,
    plot_intervals,
)

INK, GREY, PALE = "#222222", "#8c8c8c", "#d4d4d4"
DASHES = ["-", "--", ":", "-."]
MARKERS = "osD^vP<>"


def panels(titles, columns=3, size=(3.2, 2.4), **shared):
    """A figure with a titled panel of `size` inches for each of `titles`, and the list of those panels."""
    titles = list(titles)
    columns = min(columns, len(titles))
    rows = math.ceil(len(titles) / columns)
    inches = size[0] * columns, size[1] * rows + 0.5
    figure, grid = plt.subplots(rows, columns, figsize=inches, dpi=84, layout="constrained", squeeze=False, **shared)
    plt.close(figure)  # the notebook shows the figure that is returned, and should not show it twice
    for unused in grid.flat[len(titles) :]:
        unused.remove()
    for ax, title in zip(grid.flat, titles, strict=False):
        new_axes(ax).set_title(literal(title), fontsize="medium")
    return figure, figure.axes


def finish(figure, x, y=""):
    """Give the figure one legend and one label for each axis, in place of its panels' own."""
    entries = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        if legend := ax.get_legend():
            handles, labels = legend.legend_handles, [text.get_text() for text in legend.get_texts()]
            legend.remove()
        entries |= dict(zip(labels, handles, strict=True))
        ax.set(xlabel="", ylabel="")
    figure.supxlabel(x, fontsize="medium")
    figure.supylabel(y, fontsize="medium")
    if len(entries) > 1 or "all features" in entries:
        figure.legend(entries.values(), entries, loc="outside upper center", ncols=min(len(entries), 8), frameon=False)
    return figure


def log_sizes(ax):
    """A logarithmic x axis with plain numbers on it."""
    ax.set_xscale("log")
    low, high = ax.get_xlim()
    steps = (1, 2, 5) if high < 60 * low else (1, 3) if high < 500 * low else (1,)
    ax.set_xticks([tick for power in range(6) for step in steps if low <= (tick := step * 10**power) <= high])
    ax.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())


def lines(table, x, y, baselines=None, log=False, styles=None, columns=3, size=(3.2, 2.4), **shared):
    """A line for each column of `table`, whose index has two levels: the panel, and the place on the x axis.

    `baselines` has each panel's score with all the features. `styles` has keywords of `plot`, by column.
    """
    names = table.index.unique(0)
    figure, axes = panels(names, columns, size, **shared)
    styles = styles or {name: {"color": colour} for name, colour in colours(table.columns).items()}
    for ax, name in zip(axes, names, strict=True):
        for number, (label, line) in enumerate(table.loc[name].sort_index().items()):
            line = line.dropna()
            marker = MARKERS[number % len(MARKERS)] if len(table.loc[name]) <= 7 else None
            ax.plot(line, label=literal(label), marker=marker, markersize=3.5, linewidth=1.4, **styles[label])
        if baselines is not None:
            ax.axhline(baselines[name], color=INK, linestyle=":", linewidth=1, label="all features")
        if log:
            log_sizes(ax)
        elif len(places := table.loc[name].index) <= 7:
            ax.set_xticks(places)
    return finish(figure, x, y)


def greys(labels):
    """`styles` for series that are not methods, and so get no method's colour."""
    shades = [INK, GREY]
    return {label: {"color": shades[k % 2], "linestyle": DASHES[k // 2 % 4]} for k, label in enumerate(labels)}


def forest(tables, x, published=None, width=3.4, **shared):
    """A panel of intervals for each table of `mean`, `low` and `high`. A row called "all ..." is a pooled one."""
    n_rows = max(map(len, tables.values()))
    figure, axes = panels(tables, len(tables), (width, 0.5 + 0.22 * n_rows), sharey=True, **shared)
    for ax, (name, table) in zip(axes, tables.items(), strict=True):
        plot_intervals(table, reference=0, ax=ax)
        ax.collections[-1].set_color(INK)
        ax.lines[-1].set_color(INK)
        for place, label in enumerate(table.index):
            if str(label).startswith("all "):
                ax.axhspan(place - 0.5, place + 0.5, color=PALE, alpha=0.6, linewidth=0, zorder=0)
        if published:
            ax.lines[-1].set_label("ours, with its 95% interval")
            ax.scatter(published[name], range(len(table)), marker="x", color=GREY, s=28, label="the paper's one split")
    return finish(figure, x)


def strips(tables, x, marks=None, size=(4.6, 2.0)):
    """A panel for each table, with a row of scattered dots for each of its columns. `marks` has a bar for each row."""
    figure, axes = panels(tables, 2, size, sharex=True, sharey=True)
    random = np.random.default_rng(0)
    for ax, (name, table) in zip(axes, tables.items(), strict=True):
        rows = dict(table.items())
        for place, (label, values) in enumerate(rows.items()):
            heights = place + random.uniform(-0.22, 0.22, len(values))
            ax.scatter(values, heights, s=12, color=GREY, alpha=0.6, linewidth=0)
            if marks:
                ax.vlines(marks[name][label], place - 0.36, place + 0.36, color=INK)
        ax.set_yticks(range(len(rows)), [literal(label) for label in rows])
        ax.set_ylim(len(rows) - 0.5, -0.5)
    return finish(figure, x)


def agreement(parts):
    """Our accuracy against the paper's, a panel for each table of `paper`, `ours` and `selector`."""
    palette = colours(name for part in parts.values() for name in part["selector"])
    figure, axes = panels(parts, 3, (3.4, 3.1), sharex=True, sharey=True)
    for ax, part in zip(axes, parts.values(), strict=True):
        plot_agreement(part, "paper", "ours", "selector", palette, ax)
    return finish(figure, "published accuracy, %", "our accuracy, %")


def one_at_a_time(table, baseline, y):
    """A panel for each column of `table`: its curve in colour, over the others in grey."""
    figure, axes = panels(table.columns, 6, (1.7, 2.1), sharex=True, sharey=True)
    for ax, (name, colour) in zip(axes, colours(table.columns).items(), strict=True):
        ax.plot(table, color=PALE, linewidth=1)
        ax.plot(table[name].dropna(), color=colour, linewidth=2)
        ax.axhline(baseline, color=INK, linestyle=":", linewidth=1, label="all features")
        log_sizes(ax)
    return finish(figure, "features kept", y)


def critical_difference(means):
    """A diagram of mean ranks for each learner's table of data sets by schemes."""
    figure, axes = panels(means, 2, (5, 1.9))
    for ax, table in zip(axes, means.values(), strict=True):
        plot_critical_difference(table, ax=ax)
        for line in ax.lines:
            line.set_color(INK)  # the bar's own colour is a method's
    figure.supxlabel("mean rank by accuracy; 1 is best, and a bar joins schemes that do not differ", fontsize="medium")
    return figure


def times(seconds):
    """A panel of dots for each column of `seconds`. A row is named by its selector, before any comma."""
    methods = [name.split(",")[0] for name in seconds.index]
    palette = colours(methods)
    figure, axes = panels(seconds.columns, 3, (3.3, 2.3), sharex=True, sharey=True)
    for ax, (_, own) in zip(axes, seconds.items(), strict=True):
        ax.scatter(own, range(len(own)), color=[palette[name] for name in methods], zorder=2)
        for place, value in own.reset_index(drop=True).dropna().items():
            ax.annotate(duration(value), (value, place), (6, 0), textcoords="offset points", va="center", size="small")
        ax.set_yticks(range(len(own)), [literal(name) for name in own.index])
        ax.set(xscale="log", xlim=(seconds.min(axis=None) / 2, seconds.max(axis=None) * 12))
        ax.set_ylim(len(own) - 0.5, -0.5)
    return finish(figure, "processor seconds for the ranking alone")


def elimination(steps):
    """A panel for each `step`: every remaining `feature`'s `delta`, with its `blanket`. The one `dropped` is dark."""
    features = list(steps["feature"].unique())
    titles = [f"Step {row.step}: drop {row.feature}" for row in steps[steps["dropped"]].itertuples()]
    figure, axes = panels(titles, len(titles), (3.5, 2.0), sharex=True, sharey=True)
    for ax, (_, own) in zip(axes, steps.groupby("step"), strict=True):
        for row in own.itertuples():
            place, colour = features.index(row.feature), INK if row.dropped else "#666666"
            ax.barh(place, row.delta, color=INK if row.dropped else PALE)
            names = " ".join(literal(name if len(name) <= 4 else f"{name[:3]}.") for name in row.blanket)
            weight = "bold" if row.dropped else "normal"
            ax.text(row.delta, place, f"  {names}", va="center", size="small", color=colour, weight=weight)
        ax.set_yticks(range(len(features)), [literal(name) for name in features])
        ax.set(xlim=(0, 2.1 * steps["delta"].max()), ylim=(len(features) - 0.4, -0.6))
    return finish(figure, "δ in bits; beside each bar is that feature's blanket")
