"""The parts of `help()` that the information-based selectors share."""

import inspect
from string import Template
from typing import TypeVar

T = TypeVar("T", bound=type)

SIZE = """\
n_features_to_select : int, float, "all" or None, default=None
    A count, a fraction of the columns, a full ranking, or the method's own stopping rule."""

PARAMETERS = """\
discretizer : "mdl", "mdl_published", "bins", int or transformer, default="{discretizer}"
    How numeric columns are cut: by a rule, into that many equal-frequency bins, or by a transformer that has
    `cut_points_` or `bin_edges_`.
target_type : "auto", "classes" or "numeric", default="auto"
    The kind of the target. A numeric one is cut into equal-frequency bins.
as_published : bool, default=False
    Follow the paper exactly. By default scores are measured against chance, missing is a value, and evidence
    breaks ties.
categorical_features : "from_dtype", "all", or column names, numbers or a mask, default="from_dtype"
    Columns of numbers to take as categories. Text, booleans and Categoricals always are.
always_keep : column names, numbers or a mask, default=None
    Ranked first, and counted in the size.
n_jobs : int or None, default=None
    Threads. None uses every core; the result is the same for any number.
progress : bool, default=True
    Whether a fit that passes two seconds shows a bar."""

ATTRIBUTES = """\
order_ : ndarray
    Column numbers, best first, as far as the method ranked.
n_features_ : int
    How many of `order_` are kept.
n_features_in_ : int
    The number of columns seen in `fit`.
feature_names_in_ : ndarray
    Their names, if they all were text."""


def with_shared_docs(selector: T) -> T:
    """Fill in `$size`, `$parameters` and `$attributes` in a selector's docstring."""
    parameters = PARAMETERS.format(discretizer=inspect.signature(selector).parameters["discretizer"].default)
    template = Template(inspect.cleandoc(selector.__doc__ or ""))
    selector.__doc__ = template.substitute(size=SIZE, parameters=parameters, attributes=ATTRIBUTES)
    return selector
