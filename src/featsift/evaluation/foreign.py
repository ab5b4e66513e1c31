"""Fitting other people's estimators beside ours."""

from typing import Any

from featsift.learners.encoded import Encoded
from featsift.selectors.adapters import Adapted


def is_ours(estimator: Any) -> bool:
    """Whether the estimator takes a `Table`, as ours and their subclasses do."""
    return any(base.__module__.startswith("featsift.") for base in type(estimator).__mro__)


def projects(selector: Any) -> bool:
    """Whether it makes new columns, as principal components do, instead of choosing among the old."""
    selector = getattr(selector, "ranker", selector)
    return hasattr(selector, "transform") and not hasattr(selector, "get_support")


def as_selector(estimator: Any) -> Any:
    return estimator if is_ours(estimator) or projects(estimator) else Adapted(estimator, n_jobs=1, progress=False)


def as_learner(estimator: Any, scale: bool) -> Any:
    if is_ours(estimator) and scale:
        raise ValueError(f"{type(estimator).__name__} needs no scaling: take out the key 'scale'.")
    return estimator if is_ours(estimator) else Encoded(estimator, scale=scale)
