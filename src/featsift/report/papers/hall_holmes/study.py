"""The benchmark's results in the terms of the paper: means by data set, gaps to its tables, wins and losses."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import pandas as pd

from featsift.evaluation.significance import wins_and_losses
from featsift.report.papers.paper import NotRun, Paper, need
from featsift.report.results import where

LEARNERS = ["NB", "C4.5"]
SUPERVISED = ["IG", "RLF", "CNS", "CFS", "WRP"]
PROJECTIONS = ["PC-old", "PC"]
ALPHA = 0.01
NEAR = 2.0  # points of accuracy
PUBLISHED_REPEATS = 10


@dataclass(frozen=True)
class Benchmark(Paper):
    """The results of `hall_holmes`. `corrected` makes `wins` use the corrected resampled t-test."""

    corrected: bool = False

    @cached_property
    def tables(self) -> pd.DataFrame:
        """The paper's accuracies and tree sizes. Its PC columns stand beside both of our projections."""
        tables = self.published("hall-holmes").replace({"measure": {"accuracy": "score"}})
        return pd.concat([tables, where(tables, selector="PC").assign(selector="PC-old")])

    @cached_property
    def comparable(self) -> bool:
        """Whether totals over our data sets are totals over the paper's."""
        return set(self.sets.index) == set(self.tables["dataset"])

    def require_comparable(self) -> None:
        if not self.comparable:
            raise NotRun("this needs totals over exactly the paper's data sets")

    @property
    def tests(self) -> dict[str, Self]:
        """These results as each test of significance sees them. The paper's needs more than one repetition."""
        corrected = {"corrected test": replace(self, corrected=True)}
        return {"paper's test": self, **corrected} if self.repeats > 1 else corrected

    def present(self, projection: str) -> list[str]:
        """Those of the paper's `schemes` that this run has."""
        return [name for name in schemes(projection) if name in self.results.study["selectors"]]

    def means(self, learner: str, value: str = "score") -> pd.DataFrame:
        """Our mean `value` by data set and selector."""
        return self.arrange(need(self.scores, learner=learner).groupby(["dataset", "selector"])[value].mean())

    def shares(self, learner: str) -> pd.Series:
        """The percentage of the features that each selector keeps, averaged over the data sets."""
        kept = self.means(learner, "n_features")
        return 100 * kept.div(self.sets["features"].loc[kept.index], axis=0).mean()

    def gaps(self, value: str = "score") -> pd.DataFrame:
        """A row for each published `value` that we have too: `ours`, `paper`, and their `gap`."""
        keys = ["dataset", "learner", "selector"]
        ours = self.scores.groupby(keys, sort=False)[value].mean().rename("ours").reset_index()
        both = ours.merge(where(self.tables, measure=value).rename(columns={"value": "paper"}), on=keys)
        return need(both.assign(gap=both["ours"] - both["paper"]))

    def quoted(self, measure: str, learner: str) -> pd.Series:
        """By selector, the totals that the paper's text gives, if ours can be set against them."""
        quoted = where(self.published("hall-holmes-text"), dataset="all", measure=measure, learner=learner)
        values = quoted.set_index("selector")["value"]
        return values if self.comparable else values.iloc[:0]

    def wins(self, learner: str, value: str = "score", selectors: list[str] | None = None) -> pd.DataFrame:
        """Wins and losses on `value` at the paper's level, among its schemes unless `selectors` are given.

        The paper's schemes have `PC-old` for its PC. No selection is among them for accuracy and tree size only.
        """
        if self.repeats < 2 and not self.corrected:
            raise NotRun("the paper's t-test needs at least two repetitions")
        rows = self.results.timings if value == "seconds" else self.scores
        selectors = selectors or schemes("PC-old", baseline=value in ("score", "tree_size"))
        rows = need(rows, learner=learner, selector=selectors)
        return wins_and_losses(rows, value, self.corrected, ALPHA, greater_is_better=value == "score")


def schemes(projection: str, baseline: bool = True) -> list[str]:
    """The paper's schemes, with one of the two projections."""
    return ["none"] * baseline + [*SUPERVISED, projection]


def agreement(gaps: pd.Series) -> tuple[int, int, float]:
    """How many gaps are within `NEAR` points, of how many, and their mean size."""
    return int((gaps.abs() <= NEAR).sum()), len(gaps), float(gaps.abs().mean())
