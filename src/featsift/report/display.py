"""Tables and sentences in a notebook, in which a user's text stays text."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import markupsafe
import pandas as pd
from IPython.display import HTML, Markdown, display

Formats = str | Mapping[Any, str]


def escape(text: object) -> str:
    """`text` for use in Markdown, where it then shows as typed."""
    coded = re.sub(r"[^\w ,]|_", lambda match: f"&#{ord(match[0])};", " ".join(str(text).split()))
    return coded.replace("&#36;", "<span>&#36;</span>")  # MathJax pairs dollars only within one element


def listing(items: Iterable[object]) -> str:
    """`a, b and c`."""
    *first, last = [str(item) for item in items] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def say(markdown: str) -> None:
    """Display our own Markdown. Pass a user's text through `escape` first."""
    display(Markdown(markdown))


def table_html(frame: pd.DataFrame, caption: str, formats: Formats = "{:.1f}", note: str = "") -> str:
    """A captioned table. `formats` is for all the floats, or by column. All text but `Markup` is escaped."""

    def cell(value: Any, column: Any) -> str:
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return ""
        if isinstance(value, str):
            return markupsafe.escape(value)
        default = "{:g}" if isinstance(value, float) else "{}"
        if isinstance(formats, str):
            return markupsafe.escape((formats if isinstance(value, float) else default).format(value))
        return markupsafe.escape(formats.get(column, default).format(value))

    def label(value: Any) -> Any:
        return None if value is None else str(markupsafe.escape(value))

    rows = [list(map(cell, row, frame.columns)) for row in frame.astype(object).to_numpy()]
    cells = pd.DataFrame(rows, frame.index, frame.columns, dtype=object).rename(index=label, columns=label)
    cells = cells.rename_axis(index=list(map(label, frame.index.names)), columns=[None] * frame.columns.nlevels)
    numbered = isinstance(frame.index, pd.RangeIndex) and frame.index.name is None
    body = cells.to_html(escape=False, border=0, index=not numbered)
    body = body.replace('halign="left"', 'style="text-align:center"')  # a heading that spans several columns
    prose = any(len(markupsafe.Markup(text).striptags()) > 40 for row in rows for text in row)
    if prose:
        body = re.sub(r"<(t[dh])\b", r'<\1 style="text-align:left;vertical-align:top"', body)
    body = re.sub(r">\n\s*<", "><", body)
    footer = f"<p><small>{markupsafe.escape(note)}</small></p>" if note else ""
    return f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{markupsafe.escape(caption)}</b></p>{body}{footer}</div>'


def show_table(frame: pd.DataFrame, caption: str, formats: Formats = "{:.1f}", note: str = "") -> None:
    """Display `table_html`."""
    display(HTML(table_html(frame, caption, formats, note)))
