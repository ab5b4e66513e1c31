"""The mistakes in a study that its schema cannot see: in a method, an argument, a metric or a column."""

from featsift.datasets import make_corral
from featsift.diagnostics.inquiry import check_folds
from featsift.evaluation.folds import Fold
from featsift.evaluation.metrics import metric_names
from featsift.learners.bayes import NaiveBayes
from featsift.pipeline.estimators import build, build_learner, build_selector
from featsift.pipeline.params import OWN_NOTEBOOK, Study, unknown
from featsift.pipeline.plan import Plan, at, make_plan
from featsift.pipeline.storage import Cache

ABOUT_THE_DATA = ("always_keep", "categorical_features", "scoring", "target_type")


def check_study(study: Study, cache: Cache, place: str = "") -> None:
    """Build every estimator and read the user's own files, which stay in the cache. Nothing is downloaded or fitted."""
    for metric in study.metrics:
        if metric not in metric_names():
            raise ValueError(f"{place}metrics: {unknown('metric', metric, metric_names())}")
    for label, learner in study.learners.items():
        with at(f"{place}learners.{label}"):
            build_learner(learner, study.seed)
    for label, selector in study.selectors.items():
        with at(f"{place}selectors.{label}"):
            if selector:
                build_selector(selector, NaiveBayes(), study.seed, None)
    for key in "skip", "slow":
        for rule in getattr(study, key):
            for kind, words in rule:
                known = getattr(study, f"{kind}s")
                for word in words if known and not study.with_defaults else []:
                    if word not in known:
                        raise ValueError(f"{place}{key}: {unknown(kind, word, known)}")
    for label, data in study.datasets.items():
        if data.path:
            plan = make_plan(study, label, cache, place)
            with at(f"{place}split"):
                folds = plan.folds()
            with at(f"{place}datasets.{label}"):
                _check_rows(plan, folds)


def _check_rows(plan: Plan, folds: list[Fold]) -> None:
    """Refuse a target with so few rows of a class that some fold would have nothing to learn."""
    y, groups = plan.loaded.dataset.y, plan.loaded.dataset.groups
    try:
        if plan.entries and plan.study.notebook == OWN_NOTEBOOK:
            share = max(plan.study.labelled_shares)
            splits = [(fold.train, fold.test) for fold in folds if fold.labelled_share == share]
            check_folds(splits, y.array, groups, plan.problem.table.shape[1], plan.study.seed)
        if plan.entries and y.dtype == "category" and any(y.iloc[fold.train].nunique() < 2 for fold in folds):
            raise ValueError("The training rows of a fold hold one class only, so there is nothing to learn from them.")
    except ValueError as error:
        if y.dtype != "category":
            raise
        first, second = (f"{count:,} of {name!r}" for name, count in y.value_counts().head(2).items())
        raise ValueError(f"{error} The two largest classes of {y.name!r} have these rows: {first}, {second}.") from None


def try_words(study: Study, place: str = "") -> None:
    """Our selectors look at an argument's value only in `fit`. So fit each that is given a word, on a tiny table."""
    for label, spec in study.selectors.items():
        words = {key: value for key, value in spec.call.items() if isinstance(value, str)} if spec else {}
        words = {key: word for key, word in words.items() if key not in ABOUT_THE_DATA}
        if len(words) > 1 and words["class"].isidentifier():
            with at(f"{place}selectors.{label}"):
                tiny = make_corral(32)
                build(words, estimator=NaiveBayes(), ranker=build({"class": "InfoGain"})).fit(tiny.X, tiny.y)
