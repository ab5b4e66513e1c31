"""The top of the report: warnings, and the answers in short."""

from featsift.report.display import escape, say
from featsift.report.study.files import Case
from featsift.report.study.words import against_baselines, count, headline_metric, listing, p_value, span, steadiness


def in_short(case: Case) -> None:
    """Columns that give the target away, then a line for each main answer."""
    facts, read = case.facts, case.facts["read"]
    say(
        f"Predicting {listing([read['target']])} from {count(len(case.candidates), 'feature')} "
        f"in {count(read['rows'], 'row')} of {listing([case.name])}."
    )
    if facts["leaks"]:
        _warn_of_leaks(case)
    if not facts["signal"]["found"]:
        say(
            f"> **No signal was found** ({p_value(case)}). The features do not predict the true labels clearly better "
            "than shuffled ones. Any method still returns a list, and the one below may well be chance: do not act "
            "on it."
        )
    say("\n".join(f"- {line}" for line in _answers(case)))


def _warn_of_leaks(case: Case) -> None:
    leaks = case.facts["leaks"]
    metric = "a balanced accuracy" if case.facts["read"]["classes"] else "an R²"
    subject = "It alone predicts" if len(leaks) == 1 else "Each alone predicts"
    say(
        f"> **Check {listing(leaks)} first: {'it' if len(leaks) == 1 else 'each'} nearly gives the target away.** "
        f"{subject} held-out rows with {metric} of {min(leaks.values()):.2f}{' or more' * (len(leaks) > 1)}. "
        "If such a column is recorded after the outcome, or worked out from it, the scores below are too good: "
        "leave it out with `--ignore` (`ignore` in `params.yaml`) and run again. Nothing was removed for this."
    )


def _answers(case: Case) -> list[str]:
    facts, kept = case.facts, case.kept["feature"]
    headline = facts["headline"]
    lines = [f"**There is a signal** ({p_value(case)})."] if facts["signal"]["found"] else []
    advice = "Keep" if facts["signal"]["found"] else "The list has"
    names = f": {listing(kept, 12)}." if len(kept) else "."
    lines.append(f"**{advice} {len(kept):,} of the {count(len(case.candidates), 'feature')}**{names}")
    if headline["mean"] is not None:
        guess = "" if headline["guess"] is None else f"; guessing scores {headline['guess']:.3f}"
        interval = span(case.estimate)
        lines.append(
            f"**Held-out {escape(headline_metric(case))}: {headline['mean']:.3f}** "
            f"(approximate interval {interval}{guess}). "
            f"{against_baselines(case)}"
        )
    if facts["test_score"] is not None:
        lines.append(f"**On the {count(facts['read']['test_rows'], 'test row')}** it scores {facts['test_score']:.3f}.")
    if facts["stability"] is not None:
        lines.append(f"**The list is {steadiness(facts['stability'])}** (index {facts['stability']:.2f}; 1 is best).")
    return lines
