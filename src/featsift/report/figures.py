"""The figures of `Results`. Each takes a summary and returns a matplotlib figure, which shows itself in a notebook."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from featsift.report import plots
from featsift.report.plots import colours, literal

MOST_COLUMNS = 3


def curves(table: pd.DataFrame) -> Figure:
    palette, groups = colours(table["selector"]), table.groupby(["dataset", "learner"], sort=False)
    figure, panels = _panels([key for key, _ in groups], height=2.7, columns=_even(table["learner"].nunique()))
    for ax, (_, own) in zip(panels, groups, strict=True):
        everything = own["selector"] == "none"
        baseline = own.loc[everything, "mean"].mean() if everything.any() else None
        plots.plot_curves(own[~everything], baseline=baseline, palette=palette, ax=ax)
        ax.set_ylabel(literal(own["metric"].iloc[0]))
    return _one_legend(figure, panels)


def wins(table: pd.DataFrame) -> Figure:
    learners = table.groupby("learner", sort=False)
    figure, panels = _panels([key for key, _ in learners], 4.6, 1 + 0.26 * learners.size().max(), columns=2)
    for ax, (_, own) in zip(panels, learners, strict=True):
        plots.plot_wins(own.droplevel("learner"), ax)
    return figure


def can_rank(means: pd.DataFrame) -> bool:
    return means.shape[0] >= 2 and means.shape[1] >= 3


def critical_differences(means: Mapping[str, pd.DataFrame]) -> Figure:
    ranked = {f"{learner}, on {len(own)} data sets": own for learner, own in means.items() if can_rank(own)}
    if not ranked:
        raise ValueError("A diagram of critical differences needs three selectors that all ran on two data sets.")
    figure, panels = _panels(ranked, 8, 1.4 + 0.2 * max(own.shape[1] for own in ranked.values()), columns=1)
    for ax, own in zip(panels, ranked.values(), strict=True):
        plots.plot_critical_difference(own, ax=ax)
    return figure


def sweeps(table: pd.DataFrame, arguments: Sequence[str], methods: Mapping[tuple[str, str], str]) -> Figure:
    """`methods` gives the label that was swept, by role and label. A line is one method with all else fixed."""
    if table.empty:
        raise ValueError("This study has no sweep. Give an argument as {sweep: [1, 2, 3]}.")

    def line(row: pd.Series, argument: str) -> str:
        names = " + ".join(methods.get((role, row[role]), row[role]) for role in ("selector", "learner"))
        return ", ".join(
            [names, *(f"{other}={literal(row[other])}" for other in row[arguments].dropna().index.drop(argument))]
        )

    parts: dict[tuple[Any, str], pd.DataFrame] = {}
    for argument in arguments:
        swept = table[table[argument].notna()]
        swept = swept.assign(line=[line(row, argument) for _, row in swept.iterrows()])
        parts |= {(dataset, argument): own for dataset, own in swept.groupby("dataset", sort=False)}
    palette = colours(name for own in parts.values() for name in own["line"])
    figure, panels = _panels([dataset for dataset, _ in parts], height=2.7, columns=_even(table["dataset"].nunique()))
    for ax, ((_, argument), own) in zip(panels, parts.items(), strict=True):
        _draw_sweep(ax, own, argument, palette)
    return _one_legend(figure, panels)


def _draw_sweep(ax: Axes, table: pd.DataFrame, argument: str, palette: Mapping[str, Any]) -> None:
    """Numbers are joined by lines, in a band of their interval. Other values are evenly spaced, with whiskers."""
    values = table[argument].infer_objects()
    if values.dtype.kind in "iuf":
        plots.plot_curves(
            table.assign(**{argument: values}), argument, "mean", "line", ("low", "high"), None, palette, ax
        )
    else:
        places, names = pd.factorize(values)
        lines = table.assign(place=places).groupby("line", sort=False)
        for shift, (name, own) in zip(
            (np.arange(len(lines)) - (len(lines) - 1) / 2) * 0.4 / len(lines), lines, strict=True
        ):
            errors = own["high"] - own["mean"]
            ax.errorbar(own["place"] + shift, own["mean"], errors, fmt="o", color=palette[name], label=literal(name))
        ax.set_xticks(range(len(names)), [literal(name) for name in names])
        ax.set_xlim(-0.5, len(names) - 0.5)
        ax.legend()
    ax.set(xlabel=literal(argument), ylabel=literal(table["metric"].iloc[0]))


def times(table: pd.DataFrame) -> Figure:
    """A dot for each data set."""
    learners, palette = table.groupby("learner", sort=False), colours(table.columns)
    figure, panels = _panels([key for key, _ in learners], 4.6, 1.1 + 0.26 * table.shape[1], columns=2)
    for ax, (_, own) in zip(panels, learners, strict=True):
        plots.named_rows(ax, table.columns, "processor seconds a fold (a dot for each data set)")
        for place, (selector, seconds) in enumerate(own.items()):
            ax.plot(seconds, np.full(len(seconds), place), "o", color=palette[selector], alpha=0.7, markersize=5)
        ax.set_xscale("log")
    return figure


def _even(n_in_a_row: int) -> int:
    """A number of columns that keeps related panels in one row, where they fit."""
    return n_in_a_row if 1 < n_in_a_row <= MOST_COLUMNS + 1 else MOST_COLUMNS


def _panels(
    titles: Iterable[Any], width: float = 3.6, height: float = 3, columns: int = 1
) -> tuple[Figure, list[Axes]]:
    """A titled panel of this size in inches for each of `titles`."""
    names = list(titles)
    columns = min(columns, len(names))
    rows = math.ceil(len(names) / columns)
    inches = max(width * columns, 5), height * rows + 0.3
    figure, grid = plt.subplots(rows, columns, figsize=inches, dpi=150, layout="constrained", squeeze=False)
    plt.close(figure)  # or a notebook would show it twice
    for spare in grid.flat[len(names) :]:
        spare.remove()
    for ax, name in zip(grid.flat, names, strict=False):
        plots.new_axes(ax).set_title(literal(name), fontsize="medium")
    return figure, list(grid.flat[: len(names)])


def _one_legend(figure: Figure, panels: list[Axes]) -> Figure:
    entries: dict[str, Any] = {}
    for ax in panels:
        if legend := ax.get_legend():
            entries |= dict(zip((text.get_text() for text in legend.get_texts()), legend.legend_handles, strict=True))
            legend.remove()
    widest = 0.7 + 0.07 * max(map(len, entries))  # inches
    columns = max(1, min(len(entries), int(figure.get_figwidth() / widest)))
    figure.set_figheight(figure.get_figheight() + 0.22 * math.ceil(len(entries) / columns))
    figure.legend(entries.values(), entries, loc="outside upper center", ncols=columns, frameon=False, fontsize="small")
    return figure
