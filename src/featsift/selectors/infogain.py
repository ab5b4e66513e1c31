"""Information gain ranking (Hall and Holmes, 2003, section 2.1)."""

from featsift.selectors.base import MDLSelector, Ranking, Task, by_score
from featsift.selectors.docstrings import with_shared_docs


@with_shared_docs
class InfoGain(MDLSelector):
    """Rank each feature by H(class) − H(class | feature), in bits, and by default keep the better half.

    A gain that chance could have given counts as none, and such features follow in order of evidence.

    Parameters
    ----------
    $size
    $parameters

    Attributes
    ----------
    scores_ : ndarray
        By column: the gain.
    $attributes

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsift import InfoGain
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> InfoGain(3).fit(X, y).get_feature_names_out().tolist()
    ['flavanoids', 'color_intensity', 'proline']
    """

    def _rank(self, task: Task) -> Ranking:
        information = task.information(self.discretizer)
        return by_score(task, information.gain(), information)

    def _why(self, j: int) -> str:
        return (
            f"tells {self.scores_[j]:.3g} bits about the target" if self.scores_[j] else "no information beyond chance"
        )
