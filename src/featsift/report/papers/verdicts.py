"""A paper's claims, each with a rule that turns the results into a verdict."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from featsift.report.display import listing, say
from featsift.report.papers.paper import NotRun, Paper, exhibit, introduce

HOLDS, PARTLY, FAILS, UNTESTED = "holds", "holds in part", "does not hold", "not tested"
SIGNS = {HOLDS: "✓", PARTLY: "◐", FAILS: "✗", UNTESTED: "–"}
TALLIES = {
    HOLDS: (HOLDS, "hold"),
    PARTLY: (PARTLY, "hold in part"),
    FAILS: (FAILS, "do not hold"),
    UNTESTED: ("is not tested", "are not tested"),
}

Finding = tuple[Iterable[Any], str]
"""Whether each part of a rule is met, and the evidence in words."""


class Claim(NamedTuple):
    """What a paper says, and what must be true of our results for it to hold."""

    text: str
    rule: str
    test: Callable[[Any], Finding]

    def judge(self, paper: Paper) -> tuple[str, str]:
        """The verdict and its evidence. A claim holds if every part of its rule is met, and in part if some are."""
        if paper.results.empty:
            return UNTESTED, "The study has no results."
        try:
            parts, evidence = self.test(paper)
        except NotRun as lack:
            parts, evidence = [], str(lack)
        met = list(parts)
        verdict = UNTESTED if not met else HOLDS if all(met) else PARTLY if any(met) else FAILS
        return verdict, f"{evidence[:1].upper()}{evidence[1:]}."


def claim(text: str, rule: str) -> Callable[[Callable[[Any], Finding]], Claim]:
    """Make a `Claim` of the function that applies its rule."""
    return lambda test: Claim(text, rule, test)


def badge(verdict: str) -> Markup:
    return Markup("<b>{}</b>").format(f"{SIGNS[verdict]} {verdict}".replace(" ", "\N{NO-BREAK SPACE}"))


def verdict_table(paper: Paper, claims: Sequence[Claim]) -> pd.DataFrame:
    """A row for each claim: its text and rule, what we found, and the verdict."""
    rows = []
    for one in claims:
        verdict, evidence = one.judge(paper)
        rows.append((Markup("{}<br><small>Rule: {}</small>").format(one.text, one.rule), evidence, badge(verdict)))
    return pd.DataFrame(rows, columns=["Claim", "What we found", "Verdict"], dtype=object)


@exhibit
def show_verdicts(paper: Paper, claims: Sequence[Claim]) -> None:
    paper.show(verdict_table(paper, claims), "Verdicts", note="A claim holds in part if some of its rule is met.")


def abstract(paper: Paper, claims: Sequence[Claim], headline: Callable[[Any], str]) -> None:
    """Open a notebook with any notice, its `headline` in Markdown, and the count of each verdict."""
    introduce(paper)
    if paper.results.empty:
        return
    try:
        opening = headline(paper)
    except NotRun:
        opening = ""
    verdicts = [one.judge(paper)[0] for one in claims]
    tally = ((verdicts.count(verdict), wordings) for verdict, wordings in TALLIES.items())
    counts = listing(f"{count} {one if count == 1 else several}" for count, (one, several) in tally if count)
    say(f"**In short.** {opening} Of [the {len(claims)} claims](#Verdicts), {counts}.")
