"""What the papers' notebooks share: a study's results, and exhibits that cope with what it lacks."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import Formatter

from featsift.report.display import Formats, escape, listing, say, show_table
from featsift.report.plots import literal
from featsift.report.results import Results, where

Arguments = ParamSpec("Arguments")
AnyPaper = TypeVar("AnyPaper", bound="Paper")
DPI = 84


class NotRun(Exception):
    """The study lacks what an exhibit or a verdict needs: a data set was absent, or `params.yaml` left it out."""


@dataclass(frozen=True)
class Paper:
    """A study's results, and the folder of the published numbers that they are set against."""

    results: Results
    published_folder: Path

    @classmethod
    def read(cls, results: str | Path, published: str | Path) -> Self:
        return cls(Results.read(results), Path(published))

    def published(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self.published_folder / f"{name}.csv")

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Accuracies in percent, a row per fold, with as many labels as the study ever gives."""
        scores = need(self.results.scores, metric="accuracy")
        scores = where(scores, labelled_share=scores["labelled_share"].max())
        return scores.assign(score=100 * scores["score"])

    @cached_property
    def sets(self) -> pd.DataFrame:
        """The `rows` and `features` of each data set that is present."""
        return pd.DataFrame.from_dict(self.results.study["datasets"], orient="index")

    @property
    def repeats(self) -> int:
        return self.scores["repeat"].nunique()

    @property
    def absent_note(self) -> str:
        return f"Absent, so not included: {listing(self.results.absent)}." if self.results.absent else ""

    def show(self, frame: pd.DataFrame, caption: str, formats: Formats = "{:.1f}", note: str = "") -> None:
        """Display a table, which names the absent sets."""
        show_table(frame, caption, formats, f"{note} {self.absent_note}".strip())

    def arrange(self, values: pd.Series) -> pd.DataFrame:
        """Values by data set and selector as a table, both in the order of `params.yaml`."""
        table = values.unstack()
        rows = self.sets.index.intersection(table.index, sort=False)
        return table.loc[rows, pd.Index(self.results.study["selectors"]).intersection(table.columns, sort=False)]


def need(frame: pd.DataFrame, **equal: Any) -> pd.DataFrame:
    """`where`, but every value that is asked for must be there."""
    for column, value in equal.items():
        frame = where(frame, **{column: value})
        found = set(frame[column].unique())
        if lacking := [wanted for wanted in (value if isinstance(value, list) else [value]) if wanted not in found]:
            raise NotRun(f"this run has no results for {column.replace('dataset', 'data set')} {listing(lacking)}")
    if frame.empty:
        raise NotRun("this run has no such results")
    return frame


def exhibit(show: Callable[Concatenate[AnyPaper, Arguments], None]) -> Callable[Concatenate[AnyPaper, Arguments], None]:
    """Make `show` say in one line what it lacks, and stay silent after `introduce` has found no results at all."""

    @wraps(show)
    def guarded(paper: AnyPaper, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        try:
            if not paper.results.empty:
                show(paper, *args, **kwargs)
        except NotRun as lack:
            say(f"*Not shown: {escape(lack)}.*")

    return guarded


def introduce(paper: Paper) -> None:
    """Say so if the results are partial or missing."""
    absent = escape(listing(paper.results.absent))
    if paper.results.empty:
        cause = f"None of its data sets could be fetched ({absent})" if absent else "It has not been run"
        say(f"> **This study has no results**, so only the worked examples follow. {cause}. `make repro` completes it.")
    elif absent:
        say(
            f"> **These results are partial.** Absent: {absent}. Totals over the other sets are not set against "
            "the paper's. `make repro` with a network completes them."
        )


@contextmanager
def figure(
    caption: str, titles: Iterable[Any] = ("",), columns: int = 1, size: tuple[float, float] = (6.4, 3.4), **shared: Any
) -> Iterator[list[Axes]]:
    """Yield a titled panel of `size` inches for each of `titles`, then display the caption and the figure."""
    names = list(titles)
    columns = min(columns, len(names))
    rows = math.ceil(len(names) / columns)
    inches = size[0] * columns, size[1] * rows + 0.4
    canvas, grid = plt.subplots(rows, columns, figsize=inches, dpi=DPI, layout="constrained", squeeze=False, **shared)
    plt.close(canvas)  # shown below, in its place among the cell's text, and not again when the cell ends
    for spare in grid.flat[len(names) :]:
        spare.remove()
    for ax, name in zip(grid.flat, names, strict=False):
        ax.set_title(literal(name), fontsize="medium")
    yield list(grid.flat[: len(names)])
    say(f"**{escape(caption)}**")
    display(canvas)


def label_once(panels: list[Axes], x: str, y: str, ticks: Formatter | None = None) -> None:
    """Replace the panels' legends and axis labels by one of each for the whole figure."""
    entries: dict[str, Any] = {}
    for ax in panels:
        if legend := ax.get_legend():
            entries |= dict(zip((text.get_text() for text in legend.get_texts()), legend.legend_handles, strict=True))
            legend.remove()
        ax.set(xlabel="", ylabel="")
        if ticks:
            ax.xaxis.set_major_formatter(ticks)
    canvas: Any = panels[0].figure
    canvas.supxlabel(x, fontsize="medium")
    canvas.supylabel(y, fontsize="medium")
    if entries:
        columns = min(len(entries), int(canvas.bbox.width / DPI))
        canvas.legend(entries.values(), entries, loc="outside upper center", ncols=columns, frameon=False)


def beside(ours: float, theirs: float = math.nan, style: str = ".1f", far: bool = False, mark: str = "") -> Markup:
    """A cell with our number, bold if it is `far` off, and the published one in grey brackets."""
    if pd.isna(ours):
        return Markup()
    cell = Markup("<b>{}</b>" if far else "{}").format(mark + signed(ours, style))
    if pd.notna(theirs):
        cell += Markup('&nbsp;<small style="color:gray">({})</small>').format(signed(theirs, style))
    return cell


def signed(value: float, style: str = "+.1f") -> str:
    """`value` with a real minus sign, and with no sign if it rounds to zero."""
    text = format(value, style)
    return text.replace("-", "−") if text.strip("+-0.%") else text.lstrip("+-")


def duration(seconds: float) -> str:
    """A time to two or three figures, in the unit that suits it."""
    for unit, length, limit in (("ms", 1e-3, 1), ("s", 1, 120), ("min", 60, 7200)):
        if seconds < limit:
            return f"{seconds / length:.{int(seconds < 10 * length)}f}\N{NO-BREAK SPACE}{unit}"
    return f"{seconds / 3600:.1f}\N{NO-BREAK SPACE}h"
