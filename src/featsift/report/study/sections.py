"""The report as the notebook calls it: each section, for every data set of the study."""

from collections.abc import Callable
from pathlib import Path

from featsift.report.display import escape, say
from featsift.report.study import features, scores, summary
from featsift.report.study.files import Case, read_findings


class Report:
    """The sections of the report on a results folder. `cases` has the findings on each data set."""

    def __init__(self, results: str | Path) -> None:
        self.cases = read_findings(results)

    def in_short(self) -> None:
        if not self.cases:
            say("> There are no results to report: the study has not run, or none of its data sets could be had.")
        self._each(summary.in_short)

    def what_was_read(self) -> None:
        self._each(features.what_was_read)

    def any_signal(self) -> None:
        self._each(features.any_signal)

    def what_to_keep(self) -> None:
        self._each(features.what_to_keep)

    def how_good(self) -> None:
        self._each(scores.how_good)

    def how_stable(self) -> None:
        self._each(features.how_stable)

    def how_methods_compare(self) -> None:
        scores.across_data_sets(self.cases)
        self._each(scores.how_methods_compare)

    def _each(self, section: Callable[[Case], None]) -> None:
        for case in self.cases:
            if len(self.cases) > 1:
                say(f"### {escape(case.name)}")
            section(case)
