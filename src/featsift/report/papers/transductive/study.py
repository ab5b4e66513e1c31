"""The study's results as paired differences between two selectors."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from featsift.evaluation.significance import intervals, paired
from featsift.report.papers.paper import Paper, need

KINDS = {"classes": "classification", "numeric": "regression"}


@dataclass(frozen=True)
class Transduction(Paper):
    """The results of `transductive_mrmr`."""

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Each set's first metric in points (hundredths of accuracy or of correlation), and the set's `kind`."""
        scores = self.results.scores
        scores = scores[scores["metric"] == scores.groupby("dataset")["metric"].transform("first")]
        kinds = self.sets["target_type"].map(KINDS)
        return scores.assign(score=100 * scores["score"], kind=scores["dataset"].map(kinds))

    @property
    def shares(self) -> list[float]:
        return sorted(self.scores["labelled_share"].unique())

    def gains(self, of: str = "TmRMR", over: str = "mRMR") -> pd.DataFrame:
        """`score` is `of` minus `over`, for each fold, share and size."""
        both = need(self.scores, selector=[of, over])
        return need(paired(both, over, ["dataset", "learner", "labelled_share", "size"]))


def by_set(gains: pd.DataFrame) -> pd.DataFrame:
    """Each set's mean gain and corrected interval. Sizes and shares meet the same folds, so they are averaged first."""
    folds = gains.groupby(["kind", "dataset", "repeat", "fold"], sort=False)[["score", "n_train", "n_test"]].mean()
    return intervals(folds.reset_index(), ["kind", "dataset"]).reset_index("kind")


def across_sets(gains: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The mean gain for each value of `by`, with an interval that takes each data set as one observation."""
    sets = gains.groupby([*by, "dataset"], sort=False)["score"].mean().reset_index()
    return intervals(sets, by, corrected=False)
