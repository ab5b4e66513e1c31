"""Information gain ranking (Hall and Holmes, 2003, section 2.1)."""

from featsift.selectors.base import MDLSelector, Ranking, Task, by_score


class InfoGain(MDLSelector):
    """Rank each feature by H(class) − H(class | feature), in bits, and by default keep the better half.

    Numeric columns are cut by MDL. Gaps are shared among the values in proportion to their frequencies.
    """

    def _rank(self, task: Task) -> Ranking:
        return by_score(task, task.information(self.discretizer).shared_gain())

    def _why(self, j: int) -> str:
        return f"tells {self.scores_[j]:.3g} bits about the target" if self.scores_[j] else "no information"
