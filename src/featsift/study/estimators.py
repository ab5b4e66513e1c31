"""From a study's entry to an estimator that is ready for a cell."""

import importlib
import inspect
import pkgutil
import sys
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle
from sklearn.base import clone

from featsift.evaluation.cache import digest
from featsift.evaluation.foreign import as_learner, as_selector, is_ours
from featsift.learners.encoded import Encoded
from featsift.learners.models import MODEL_NAMES, default_model
from featsift.study.fingerprints import own_file, source_files, split_reference
from featsift.study.schema import LearnerEntry, SelectorEntry, Study, existing, unknown

SIZE_ARGUMENTS = {"n_features_to_select", "k", "percentile", "max_features", "threshold", "n_components"}
CHOOSE_A_SIZE = {"AutoSelect", "FDRSelect", "RankCV", "RFECV"}


@cache
def resolve(reference: str) -> Any:
    """The class or function that `InfoGain`, `sklearn.svm.SVC` or `mine.py:Mine` names."""
    module_name, name = split_reference(reference)
    path = own_file(module_name)
    folder = Path(existing(str(path))).resolve().parent if path else Path.cwd()
    if module_name != "featsift" and str(folder) not in sys.path:
        sys.path.append(str(folder))
    # Bytecode is matched by size and whole seconds, so it would hide a quick edit to a user's file.
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        module = _run_file(path.resolve()) if path else _import(module_name)
    finally:
        sys.dont_write_bytecode = writes_bytecode
    if not hasattr(module, name):
        names = [word for word in dir(module) if word[0] != "_"]
        raise unknown(f"class in {module_name} called", name, names)
    _send_by_value(source_files(reference))
    return getattr(module, name)


@cache
def _run_file(path: Path) -> ModuleType:
    """Under a name of its own, so that a user's `selectors.py` does not collide with Python's."""
    spec: Any = spec_from_file_location(f"{path.stem}_{digest(str(path))[:8]}", path)
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise ValueError(f"{path.name} cannot be run: {type(error).__name__}: {error}") from error
    return module


def _import(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        parent = (error.name or name).rpartition(".")[0]
        within = getattr(sys.modules.get(parent), "__path__", []) if parent else None
        others = [module.name for module in pkgutil.iter_modules(within, f"{parent}." if parent else "")]
        ours = [] if parent else importlib.import_module("featsift").__all__  # "C4.5" reads as an import path
        raise unknown("module", error.name, [*ours, *others]) from None


def _send_by_value(files: list[Path]) -> None:
    """Have the user's modules travel with each job, since a worker may not see the project's folder."""
    names = {str(file) for file in files}
    for name, module in list(sys.modules.items()):
        if isinstance(module, ModuleType) and vars(module).get("__file__") in names and module.__name__ == name:
            cloudpickle.register_pickle_by_value(module)


def build(call: Any, **fallbacks: Any) -> Any:
    """The value of an entry, in which `{class: ..., argument: ...}` is an instance and `{function: ...}` a function.

    Each of `fallbacks` goes to every class that takes it and is not given it.
    """
    if isinstance(call, list):
        return [build(item, **fallbacks) for item in call]
    if hasattr(call, "get_params") and not isinstance(call, type):
        return _copied(call, fallbacks)
    if not isinstance(call, dict):
        return call
    if call.keys() == {"function"}:
        return resolve(call["function"])
    arguments = {key: build(value, **fallbacks) for key, value in call.items() if key != "class"}
    if "class" not in call:
        return arguments
    kind = resolve(call["class"]) if isinstance(call["class"], str) else call["class"]
    if not isinstance(kind, type) and not inspect.isfunction(kind):
        return _copied(_demand(kind), fallbacks).set_params(**arguments)
    accepted = inspect.signature(kind).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        for key in arguments:
            if key not in accepted:
                raise unknown(f"argument of {kind.__name__} called", key, [*accepted, "sizes", "scale", "cv_sizes"])
    if kind.__module__.startswith("sklearn."):  # its default is one job, and some of its classes warn if given any
        fallbacks = {key: value for key, value in fallbacks.items() if key != "n_jobs"}
    try:
        return kind(**{key: value for key, value in fallbacks.items() if key in accepted} | arguments)
    except TypeError as error:
        raise ValueError(f"{error}.") from None


def _copied(estimator: Any, fallbacks: dict[str, Any]) -> Any:
    """An estimator from Python keeps its arguments. It only gets a seed where it has none, and `as_published`."""
    copy = clone(estimator)
    for key, value in copy.get_params().items():
        name = key.rpartition("__")[2]
        if name in fallbacks and (name == "as_published" or (name == "random_state" and value is None)):
            copy.set_params(**{key: fallbacks[name]})
    if is_ours(copy):
        quiet = {"n_jobs": 1, "progress": False}
        copy.set_params(**{key: value for key, value in quiet.items() if key in copy.get_params()})
    return copy


def _from_the_study(study: Study) -> dict[str, Any]:
    """Cells run side by side and must repeat exactly."""
    published = {"as_published": True} if study.as_published else {}
    return {"n_jobs": 1, "progress": False, "random_state": study.seed, **published}


def _demand(estimator: Any, *methods: str) -> Any:
    for method in ("get_params", *methods):
        if not hasattr(estimator, method):
            name = type(estimator).__name__
            raise ValueError(f"{name} has no {method}(). It must be a scikit-learn estimator of the right kind.")
    return estimator


def is_model_name(entry: LearnerEntry) -> bool:
    return isinstance(entry.kind, str) and entry.kind in MODEL_NAMES


def build_learner(entry: LearnerEntry, study: Study, numeric: bool, n_rows: int) -> Any:
    """A report scales the columns for another library's learner, unless told not to."""
    if is_model_name(entry):
        if entry.model_extra or entry.scale:
            raise ValueError(f"{entry.kind} takes no arguments. For other settings, name a class of scikit-learn.")
        return default_model(entry.kind, numeric=numeric, n_rows=n_rows)
    learner = _demand(build(entry.call, **_from_the_study(study)), "fit", "predict")
    unsaid = study.is_report and "scale" not in entry.model_fields_set and not is_ours(learner)
    return as_learner(learner, entry.scale or unsaid)


class Built(NamedTuple):
    selector: Any
    has_own_size: bool
    uses_learner: bool  # so that its ranking serves no other


def build_selector(entry: SelectorEntry, learner: Any, scorer: Any, study: Study) -> Built:
    """A class that takes an `estimator` and is given none, as a wrapper, gets the learner and the metric."""
    fallbacks = {"estimator": learner, "scoring": scorer, **_from_the_study(study)}
    estimator = _demand(build(entry.call, **fallbacks), "fit")
    uses_learner = any(value is learner for value in estimator.get_params().values())
    if not is_ours(estimator) and isinstance(getattr(estimator, "estimator", None), Encoded):
        estimator.estimator = estimator.estimator.estimator  # its rows are encoded already, and it may look for `coef_`
    return Built(as_selector(estimator), _has_own_size(entry, estimator), uses_learner)


def _has_own_size(entry: SelectorEntry, estimator: Any) -> bool:
    """Whether the class exists to choose a size, or is given one.

    Only what can keep a subset has a size: the `max_features` of a forest means something else.
    """
    defaults = inspect.signature(type(estimator)).parameters
    arguments = estimator.get_params(deep=False)
    changed = {
        key for key in SIZE_ARGUMENTS & arguments.keys() & defaults.keys() if arguments[key] != defaults[key].default
    }
    given = SIZE_ARGUMENTS & entry.call.keys() | changed
    keeps = hasattr(estimator, "get_support") or hasattr(estimator, "transform")
    return type(estimator).__name__ in CHOOSE_A_SIZE or (keeps and bool(given))
