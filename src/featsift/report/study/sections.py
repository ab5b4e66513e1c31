"""The report as its notebook calls it: each section, for every data set of the study."""

from collections.abc import Sequence
from functools import partialmethod
from pathlib import Path

from IPython.display import display

from featsift.report.display import escape
from featsift.report.study import data, features, scores, summary
from featsift.report.study.files import Findings, read_findings
from featsift.report.study.outputs import Outputs, text

SECTIONS = {
    "in_short": summary.in_short,
    "what_was_read": data.what_was_read,
    "any_signal": data.any_signal,
    "what_to_keep": features.what_to_keep,
    "how_good": scores.how_good,
    "how_stable": features.how_stable,
    "how_methods_compare": scores.how_methods_compare,
}
HOW_METHODS_COMPARE = (
    "<small>**How.** Every method meets the same folds, and keeps its own number of features or the listed one nearest "
    "to the final list's. Two methods are compared fold by fold with the corrected resampled t-test, and the p-values "
    "of all the pairs with one learner are adjusted by Holm's method. A difference is called clear at 5%. One that is "
    "not clear may still be real. The curves are held-out scores too, but their highest point flatters.</small>"
)


def section(name: str, findings: Sequence[Findings]) -> Outputs:
    """The methods are compared only where some were named, so that section brings its own heading."""
    compares = name == "how_methods_compare"
    shown = [found for found in findings if not compares or found.facts["methods"]]
    if name == "in_short" and not findings:
        yield text("> There are no results to report: the study has not run, or none of its data sets could be had.")
    if compares and shown:
        yield text("## 6. How the methods compare")
        yield from scores.across_data_sets(shown) if len(shown) > 1 else ()
    for found in shown:
        if len(findings) > 1:
            yield text(f"### {escape(found.name)}")
        yield from SECTIONS[name](found)
    if compares and shown:
        yield text(HOW_METHODS_COMPARE)


class Report:
    """The report on a results folder. Each method displays a section, and `findings` has what they show."""

    def __init__(self, results: str | Path) -> None:
        self.findings = read_findings(results)

    def show(self, name: str) -> None:
        for output in section(name, self.findings):
            display(output, raw=True)

    in_short = partialmethod(show, "in_short")
    what_was_read = partialmethod(show, "what_was_read")
    any_signal = partialmethod(show, "any_signal")
    what_to_keep = partialmethod(show, "what_to_keep")
    how_good = partialmethod(show, "how_good")
    how_stable = partialmethod(show, "how_stable")
    how_methods_compare = partialmethod(show, "how_methods_compare")
