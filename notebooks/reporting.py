"""What the papers' notebooks share: reading a study, notices of absent data, and the layout of numbers."""

from pathlib import Path

import pandas as pd
from markupsafe import Markup

from featsift.datasets.download import Unavailable, fetch
from featsift.report.display import escape, listing, say
from featsift.report.results import Results, where


def read_study(folder):
    """The results of a paper's study. They must exist, and must have been made by the paper's own rules."""
    study, name = Results.read(folder), Path(folder).name
    if study.empty and not study.absent:
        raise FileNotFoundError(f"The study {name} has no results in {folder}. Run `dvc repro` first.")
    if not study.as_published:
        raise ValueError(
            f"The study {name} was run with the selectors' defaults, which are not the paper's rules, so its results "
            "cannot stand beside the published ones. Run `featsift upgrade`, or set `as_published: true` in that "
            "study in params.yaml. Then run `dvc repro`."
        )
    if study.absent:
        say(
            f"> **These results are partial.** Absent from every table and figure: {escape(listing(study.absent))}. "
            "The text describes the whole study, which `dvc repro` with a network completes."
        )
    return study


def need(frame, **equal):
    """`where`, but a value that is asked for and is not there is an error."""
    for column, value in equal.items():
        frame = where(frame, **{column: value})
        found = set(frame[column].unique())
        if missing := [wanted for wanted in (value if isinstance(value, list) else [value]) if wanted not in found]:
            raise LookupError(
                f"There is no result with {column} {listing(missing)}. "
                "Put it back in params.yaml and run `dvc repro`, or change this cell."
            )
    return frame


def not_in_study(study, names):
    """Those of the data sets that the study did not run on."""
    return [name for name in names if name not in study.study["datasets"]]


def not_on_disk(names):
    """Those of the catalogue's data sets that have not been downloaded. A notebook never downloads."""
    absent = []
    for name in names:
        try:
            fetch(name, online=False)
        except Unavailable:
            absent.append(name)
    return absent


def in_study(study, *names):
    """Whether the study ran on all these data sets. If not, say so."""
    if absent := not_in_study(study, names):
        say(f"*Not shown: the study did not run on {escape(listing(absent))}.*")
    return not absent


def on_disk(*names):
    """Whether all these data sets can be loaded. If not, say so."""
    if absent := not_on_disk(names):
        say(f"*Not run: this needs {escape(listing(absent))}, which `dvc repro` downloads.*")
    return not absent


def signed(value, style="+.1f"):
    """`value` with a real minus sign, and with no sign if it rounds to zero."""
    text = format(value, style)
    return text.replace("-", "−") if text.strip("+-0.%") else text.lstrip("+-")


def interval(estimate, style="+.1f"):
    """`mean (low to high)`, of anything that has those three attributes or keys."""
    mean, low, high = estimate[["mean", "low", "high"]] if isinstance(estimate, pd.Series) else estimate[:3]
    return signed(mean, style) + ("" if pd.isna(low) else f" ({signed(low, style)} to {signed(high, style)})")


def duration(seconds):
    """A time to two or three figures, in the unit that suits it."""
    for unit, length, limit in (("ms", 1e-3, 1), ("s", 1, 120), ("min", 60, 7200)):
        if seconds < limit:
            return f"{seconds / length:.{int(seconds < 10 * length)}f}\N{NO-BREAK SPACE}{unit}"
    return f"{seconds / 3600:.1f}\N{NO-BREAK SPACE}h"


def beside(ours, theirs, style=".1f", bold=None, marks=None):
    """A table of our numbers, each with the published one in grey brackets.

    `bold` is a table of booleans, and `marks` maps (row, column) to a sign that goes before our number.
    """
    theirs = theirs.reindex(index=ours.index, columns=ours.columns)

    def cell(row, column):
        our, their = ours.at[row, column], theirs.at[row, column]
        if pd.isna(our):
            return ""
        text = (marks or {}).get((row, column), "") + signed(our, style)
        shown = Markup("<b>{}</b>" if bold is not None and bold.at[row, column] else "{}").format(text)
        if pd.notna(their):
            shown += Markup('&nbsp;<small style="color:gray">({})</small>').format(signed(their, style))
        return shown

    cells = [[cell(row, column) for column in ours.columns] for row in ours.index]
    return pd.DataFrame(cells, ours.index, ours.columns, dtype=object)
