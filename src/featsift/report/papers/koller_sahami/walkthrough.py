"""Backward elimination drawn step by step, for a table small enough to follow."""

import pandas as pd

from featsift import MarkovBlanket
from featsift.measures.information import Information
from featsift.report.papers.paper import figure, label_once
from featsift.report.plots import BLUE, ORANGE, literal, plot_bars
from featsift.table.encode import encode


def steps(X: pd.DataFrame, y: pd.Series, blanket_size: int) -> pd.DataFrame:
    """Every remaining feature's `blanket` and `loss` at each `step`, and whether `MarkovBlanket` `dropped` it then.

    The selector keeps only the winner of each step, so the others are scored here. `X` must be binary.
    """
    order = MarkovBlanket(blanket_size=blanket_size, n_features_to_select="all").fit(X, y).order_
    information = Information(encode(X), y)
    closeness = pd.DataFrame(X.to_numpy(float)).corr().abs()
    rows = []
    for step in range(len(order) - 1):
        remaining = sorted(order[: len(order) - step])
        for column in remaining:
            blanket = list(closeness.loc[remaining, column].drop(column).nlargest(blanket_size).index)
            loss = float(information.conditional(column, blanket))
            rows.append(
                (step + 1, X.columns[column], tuple(X.columns[sorted(blanket)]), loss, column == order[-1 - step])
            )
    return pd.DataFrame(rows, columns=["step", "feature", "blanket", "loss", "dropped"])


def elimination(X: pd.DataFrame, y: pd.Series, blanket_size: int, n_steps: int = 3) -> None:
    """A panel per step: what dropping each feature would lose, given the blanket that is written beside it."""
    shown = steps(X, y, blanket_size).query(f"step <= {n_steps}")
    titles = [f"Step {row.step}: drop {row.feature}" for row in shown[shown["dropped"]].itertuples()]
    caption = f"Backward elimination with K = {blanket_size}. Beside each bar is that feature's blanket."
    with figure(caption, titles, n_steps, (3.5, 2.3), sharex=True, sharey=True) as panels:
        for ax, (_, own) in zip(panels, shown.groupby("step"), strict=True):
            own = own.set_index("feature").reindex(X.columns)
            plot_bars(own["loss"], ax=ax).set_xlim(0, 2.1 * shown["loss"].max())
            for place, (bar, row) in enumerate(zip(ax.patches, own.itertuples(), strict=True)):
                if pd.notna(row.loss):
                    colour = ORANGE if row.dropped else BLUE
                    bar.set_color(colour)
                    names = " ".join(literal(name if len(name) <= 4 else f"{name[:3]}.") for name in row.blanket)
                    ax.text(row.loss, place, f"  {names}", va="center", fontsize="small", color=colour)
        label_once(panels, "information about the class that would be lost, bits", "")
