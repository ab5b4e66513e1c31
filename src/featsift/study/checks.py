"""The mistakes in a study that its schema cannot see: in a method, an argument, a metric or a column."""

import inspect
import warnings
from typing import Any

import numpy as np
import pandas as pd

from featsift.evaluation.cache import Cache
from featsift.evaluation.metrics import metric_names
from featsift.learners.bayes import NaiveBayes
from featsift.study.estimators import build, build_learner, build_selector, resolve
from featsift.study.plan import Plan, at, make_plan
from featsift.study.schema import Study, labels_of, unknown

ABOUT_THE_DATA = ("always_keep", "categorical_features", "scoring", "target_type")


def check_methods(study: Study, place: str = "") -> None:
    """Build every estimator. Nothing is read or fitted."""
    for metric in study.metrics:
        if metric not in metric_names():
            raise ValueError(f"{place}metrics: {unknown('metric', metric, metric_names())}")
    for label, learner in study.learners.items():
        with at(f"{place}learners.{label}"):
            build_learner(learner, study, numeric=False, n_rows=1)
    for label, selector in study.selectors.items():
        with at(f"{place}selectors.{label}"):
            if selector:
                build_selector(selector, NaiveBayes(), None, study)
    known = {"dataset": set(study.datasets)}
    for kind, entries in (
        () if study.with_defaults or study.is_report else (("selector", study.selectors), ("learner", study.learners))
    ):
        known[kind] = set().union(*map(labels_of, entries, entries.values()))
    for key in "skip", "slow":
        for kind, words in (pair for rule in getattr(study, key) for pair in rule):
            if known.get(kind) and (stray := [word for word in words if word not in known[kind]]):
                raise ValueError(f"{place}{key}: {unknown(kind, stray[0], sorted(known[kind]))}")


def check_own_files(study: Study, cache: Cache, place: str = "") -> None:
    """Read the user's files, which stay in the cache. Nothing is downloaded."""
    for label, data in study.datasets.items():
        if data.path:
            plan = make_plan(study, label, cache, place)
            with at(f"{place}datasets.{label}"):
                check_rows(study, plan)


def check_rows(study: Study, plan: Plan) -> None:
    """Refuse a target with so few rows of a class that some fold would have nothing to learn."""
    problem, y = plan.experiment.problem, plan.dataset.y
    if problem.target.is_numeric or not plan.experiment.schemes:
        return
    rows = plan.holdout[0] if plan.holdout else np.arange(len(y))
    units = pd.Series(rows if problem.groups is None else problem.groups[rows]).groupby(problem.target.codes[rows])
    kind = "rows" if problem.groups is None else "groups"
    if study.is_report and (units.nunique() >= 3).sum() < 2:
        cause = (
            f"Too few {kind}: a report needs folds within its folds, so at least three {kind} of each of two classes."
        )
    elif any(problem.target.take(fold.train).n_classes < 2 for fold in [*plan.experiment.folds, *plan.report_folds]):
        cause = "The training rows of a fold hold one class only, so there is nothing to learn from them."
    else:
        return
    first, second = (f"{count:,} of {name!r}" for name, count in y.value_counts().head(2).items())
    raise ValueError(f"{cause} The two largest classes of {y.name!r} have these rows: {first}, {second}.")


def try_arguments(study: Study, place: str = "") -> None:
    """An estimator looks at its arguments only in `fit`. So fit those with a doubtful one, on a small table."""
    for key in "selectors", "learners":
        for label, entry in getattr(study, key).items():
            with at(f"{place}{key}.{label}"):
                _try(entry.call if entry else None)


def _try(call: Any) -> None:
    """Try each word that one of our classes is given, and each list where one value is the default."""
    if not isinstance(call, dict) or "class" not in call or len(call) == 1:
        return
    for value in call.values():
        _try(value)
    given = {key: value for key, value in call.items() if key not in ABOUT_THE_DATA}
    words = {key: value for key, value in given.items() if isinstance(value, str)}
    if len(words) > 1 and words.get("class", "").isidentifier() and (error := _failure(words)):
        raise ValueError(error)
    kind = resolve(call["class"]) if isinstance(call["class"], str) else call["class"]
    defaults = inspect.signature(kind if callable(kind) else type(kind)).parameters
    single = {key: value for key, value in given.items() if not isinstance(value, list)}
    for key in [key for key in given if key not in single and key in defaults]:
        several = isinstance(defaults[key].default, list | tuple) or not _failure(single | {key: given[key]})
        if not several and any(not _failure(single | {key: value}) for value in given[key]):
            raise ValueError(f"{key} takes one value. To try each of these, write {key}: {{sweep: {given[key]}}}.")


def _failure(call: dict[str, Any]) -> Exception | None:
    y = np.arange(64) % 2
    X = np.random.default_rng(0).integers(3, size=(len(y), 41)) + y[:, None] * 1.0
    try:
        with warnings.catch_warnings(action="ignore"):
            build(call, estimator=NaiveBayes(), ranker=build({"class": "InfoGain"}), progress=False).fit(X, y)
    except Exception as error:
        return error
    return None
