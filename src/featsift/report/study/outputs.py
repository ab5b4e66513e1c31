"""What a section is made of: text, tables and figures, each as the data of a notebook's output."""

import io
import warnings
from collections.abc import Iterator
from typing import cast

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from featsift.report.display import Formats, table_html
from featsift.report.plots import literal

Output = dict[str, str]  # by media type
Outputs = Iterator[Output]


def text(*paragraphs: str) -> Output:
    """Our own Markdown. Pass a user's text through `escape` first."""
    return {"text/markdown": "\n\n".join(filter(None, paragraphs))}


def table(frame: pd.DataFrame, caption: str, formats: Formats = "{:.3f}", note: str = "") -> Output:
    return {"text/html": table_html(frame, caption, formats, note)}


def figure(ax: Axes, title: str) -> Output:
    """An SVG whose text stays text, so that the reader's fonts draw names in any script.

    Its plain text, which the page gives to those who cannot see it, is the title and what the axes measure.
    """
    canvas = cast(Figure, ax.figure)
    canvas.set_figheight(canvas.get_figheight() + 0.25)
    canvas.suptitle(literal(title), x=0.01, ha="left", fontsize="medium", fontweight="bold")
    drawing = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": "featsift"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        canvas.savefig(drawing, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    plt.close(canvas)
    axes = "; ".join(filter(None, [ax.get_ylabel(), ax.get_xlabel()])).replace(r"\$", "$")
    return {"image/svg+xml": drawing.getvalue(), "text/plain": f"{title}. Axes: {axes}."}
