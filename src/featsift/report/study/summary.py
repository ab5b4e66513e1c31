"""The top of the report: what was assumed, warnings, and the answers in short."""

from featsift.report.display import escape
from featsift.report.study.files import Findings
from featsift.report.study.outputs import Outputs, text
from featsift.report.study.words import (
    against_baselines,
    against_headline,
    agreement,
    beyond_covariates,
    count,
    headline_metric,
    listing,
    model_name,
    n_training_rows,
    probability,
    span,
    steadiness,
    with_options,
)


def in_short(found: Findings) -> Outputs:
    facts, read = found.facts, found.facts["read"]
    source = "" if found.name == "the table" else f" of {listing([found.name])}"
    yield text(
        f"Predicting {listing([read['target']])} with {model_name(facts['final']['learner'])}, from "
        f"{count(len(found.candidates), 'feature')} in {count(n_training_rows(found), 'row')}{source}."
        + (f" Every model and test is adjusted for {listing(read['covariates'])}." if read["covariates"] else "")
    )
    if read["assumed"]:
        yield text(f"> **Assumed about the rows.** {with_options(found, ' '.join(read['assumed']))}")
    if facts["leaks"]:
        yield text(_leaks(found))
    if "ConvergenceWarning" in facts["warnings"]:
        yield text(
            "> **The model did not converge in some of its fits**, so its scores may be too low, and the list may "
            "differ from a converged model's. Give it more iterations or a stronger penalty."
        )
    if not facts["signal"]["found"]:
        yield text(
            f"> **No signal was found{beyond_covariates(found)}** ({probability(facts['signal']['p_value'])}). The "
            "features do not predict the true labels clearly better than shuffled ones. Any method still returns a "
            "list, and the one below may well be chance: do not act on it."
        )
    yield text("\n".join(f"- {line}" for line in _answers(found)))


def _leaks(found: Findings) -> str:
    leaks = found.facts["leaks"]
    metric = "a balanced accuracy" if found.facts["read"]["classes"] else "an R² of the ranks"
    subject = "It alone predicts" if len(leaks) == 1 else "Each alone predicts"
    return (
        f"> **Check {listing(leaks)} first: {'it' if len(leaks) == 1 else 'each'} nearly gives the target away.** "
        f"{subject} held-out rows with {metric} of {min(leaks.values()):.2f}{' or more' * (len(leaks) > 1)}. "
        "If such a column is recorded after the outcome, or worked out from it, the scores below are too good: "
        + with_options(found, "leave it out with `ignore` and run again. Nothing was removed for this.")
    )


def _answers(found: Findings) -> list[str]:
    facts, kept = found.facts, found.kept["feature"]
    headline, signal = facts["headline"], facts["signal"]
    lines = [f"**There is a signal{beyond_covariates(found)}** ({probability(signal['p_value'])})."] * signal["found"]
    advice = "Keep" if signal["found"] else "The list has"
    names = f": {listing(kept, 12)}." if len(kept) else "."
    lines.append(f"**{advice} {len(kept):,} of the {count(len(found.candidates), 'feature')}**{names}")
    if headline["mean"] is not None:
        name, score = escape(headline_metric(found)), f"{headline['mean']:.3f}"
        guess = "" if headline["guess"] is None else f"; guessing scores {headline['guess']:.3f}"
        opening = (
            f"**Held-out {name}: {score}**" if signal["found"] else f"Held-out {name}, not to be relied on: {score}"
        )
        lines.append(f"{opening} (approximate 95% interval {span(found.estimate)}{guess}). {against_baselines(found)}")
    if facts["test_score"] is not None:
        rows = count(facts["read"]["test_rows"], "test row")
        lines.append(f"**On the {rows}** the final list scores {facts['test_score']:.3f}.{against_headline(found)}")
    if facts["stability"] is not None:
        lines.append(f"{steadiness(found)}. {agreement(found)}")
    return lines
