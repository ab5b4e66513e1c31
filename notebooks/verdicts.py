"""The five verdicts, and how a notebook records them for the index. Each claim's rule is in its notebook."""

import inspect
from pathlib import Path
from typing import NamedTuple

import nbformat
import pandas as pd
from IPython.display import HTML, display
from markupsafe import Markup
from reporting import not_in_study, not_on_disk

from featsift.report.display import listing, table_html

HOLDS, PARTLY, FAILS = "holds", "holds in part", "does not hold"
INCONCLUSIVE, UNTESTED = "inconclusive", "not tested"
SIGNS = {HOLDS: "✓", PARTLY: "◐", FAILS: "✗", INCONCLUSIVE: "?", UNTESTED: "–"}


def met(condition):
    """The outcome of a part of a rule that leaves no room for doubt."""
    return HOLDS if condition else FAILS


def above(threshold, low, high):
    """Whether a quantity known to lie from `low` to `high` is above `threshold`. The range may not settle it."""
    return HOLDS if low > threshold else FAILS if high < threshold else INCONCLUSIVE


def below(threshold, low, high):
    """As `above`, the other way round."""
    return above(-threshold, -high, -low)


def combine(parts):
    """A claim holds if all its parts do, and in part if some do. Otherwise one part that fails refutes it."""
    outcomes = set(parts)
    if not outcomes or outcomes - {HOLDS, FAILS, INCONCLUSIVE}:
        raise ValueError(f"A rule must give one outcome or more, each HOLDS, FAILS or INCONCLUSIVE, not {outcomes}.")
    if HOLDS in outcomes:
        return HOLDS if outcomes == {HOLDS} else PARTLY
    return FAILS if FAILS in outcomes else INCONCLUSIVE


class Verdict(NamedTuple):
    claim: str
    rule: str
    evidence: str
    verdict: str


class Verdicts:
    """The verdicts of one notebook, by the name of their rule. Running a rule's cell again replaces its verdict."""

    def __init__(self, study):
        self.study, self.given = study, {}

    def claim(self, text, needs=(), loads=()):
        """Decorate a rule: run it at once, and show its verdict.

        A rule's docstring says it in words. It returns the outcome of each of its parts, and the evidence. It is not
        run if the study lacks a data set that it `needs`, or if one that it `loads` has not been downloaded.
        """

        def judge(rule):
            if absent := not_in_study(self.study, needs) + not_on_disk(loads):
                verdict, evidence = UNTESTED, f"Absent: {listing(dict.fromkeys(absent))}."
            else:
                parts, evidence = rule()
                verdict = combine(parts)
            self.given[rule.__name__] = Verdict(text, " ".join((inspect.getdoc(rule) or "").split()), evidence, verdict)
            line = Markup('<blockquote class="mathjax_ignore">{} <i>{}</i><br>{}</blockquote>')
            display(HTML(line.format(_badge(verdict) + ":", text, evidence)))
            return rule

        return judge

    def table(self):
        """All the verdicts as a table. The output's metadata holds them as data too, for `read_verdicts`."""
        given = list(self.given.values())
        data = {"verdicts": [verdict._asdict() for verdict in given]}
        display(HTML(verdict_table(given, tally(given))), metadata=data)


def read_verdicts(notebook):
    """The verdicts that a rendered notebook left in its outputs, if it has been rendered."""
    cells = nbformat.read(notebook, as_version=4).cells if Path(notebook).exists() else []
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return [Verdict(**fields) for output in outputs for fields in output.get("metadata", {}).get("verdicts", [])]


def tally(verdicts):
    """How many claims got each verdict."""
    counts = pd.Series([one.verdict for one in verdicts]).value_counts()
    return " · ".join(f"{sign} {name}: {counts[name]}" for name, sign in SIGNS.items() if name in counts)


def verdict_table(verdicts, caption):
    """HTML with a row for each claim: its verdict, its text and rule, and the evidence."""
    claim = Markup('{}<br><small style="color:gray">Rule: {}</small>')
    rows = [(_badge(one.verdict), claim.format(one.claim, one.rule), one.evidence) for one in verdicts]
    return table_html(pd.DataFrame(rows, columns=["Verdict", "Claim", "Evidence"], dtype=object), caption)


def _badge(verdict):
    return Markup("<b>{}</b>").format(f"{SIGNS[verdict]} {verdict}".replace(" ", "\N{NO-BREAK SPACE}"))
