"""From an entry of `params.yaml` to an estimator that is ready for a cell."""

import importlib
import inspect
import pkgutil
import sys
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from featsift.evaluation.foreign import Encoded, is_ours
from featsift.pipeline.fingerprints import digest, own_file, source_files, split_reference
from featsift.pipeline.params import Learner, Selector, existing, unknown
from featsift.pipeline.storage import PACKAGE

SIZE_ARGUMENTS = {"n_features_to_select", "k", "percentile", "max_features", "threshold", "n_components"}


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
    _send_by_value({file for file in source_files(reference) if not file.is_relative_to(PACKAGE)})
    return getattr(module, name)


@cache
def _run_file(path: Path) -> ModuleType:
    """Under a name of its own, so that a user's `selectors.py` does not collide with Python's."""
    spec: Any = spec_from_file_location(f"{path.stem}_{digest(path)[:8]}", path)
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


def _send_by_value(files: set[Path]) -> None:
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
    if not isinstance(call, dict):
        return call
    if call.keys() == {"function"}:
        return resolve(call["function"])
    arguments = {key: build(value, **fallbacks) for key, value in call.items() if key != "class"}
    if "class" not in call:
        return arguments
    kind = resolve(call["class"])
    accepted = inspect.signature(kind).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        for key in arguments:
            if key not in accepted:
                raise unknown(f"argument of {kind.__name__} called", key, [*accepted, "sizes", "scale", "cv_sizes"])
    try:
        return kind(**{key: value for key, value in fallbacks.items() if key in accepted} | arguments)
    except TypeError as error:
        raise ValueError(f"{error}.") from None


def _in_a_cell(seed: int) -> dict[str, Any]:
    """Cells run side by side and must repeat exactly."""
    return {"n_jobs": 1, "progress": False, "random_state": seed}


def _demand(estimator: Any, *methods: str) -> Any:
    for method in ("get_params", *methods):
        if not hasattr(estimator, method):
            name = type(estimator).__name__
            raise ValueError(f"{name} has no {method}(). It must be a scikit-learn estimator of the right kind.")
    return estimator


def build_learner(spec: Learner, seed: int) -> Any:
    learner = _demand(build(spec.call, **_in_a_cell(seed)), "fit", "predict")
    if is_ours(learner) and spec.scale:
        raise ValueError(f"{spec.name} needs no scaling: take out the key 'scale'.")
    return learner if is_ours(learner) else Encoded(learner, spec.scale)


def build_selector(spec: Selector, learner: Any, seed: int, scoring: Any) -> Any:
    """A selector that takes an `estimator` and is given none, as a wrapper, gets the learner and the metric."""
    selector = _demand(build(spec.call, estimator=learner, scoring=scoring, **_in_a_cell(seed)), "fit")
    if not is_ours(selector) and isinstance(getattr(selector, "estimator", None), Encoded):
        selector.estimator = learner.estimator  # its rows are encoded already, and it may look for `coef_`
    return selector


def uses(selector: Any, learner: Any) -> bool:
    """Whether the selector holds this learner, so that its ranking serves no other."""
    bare = getattr(learner, "estimator", learner)
    return any(value is learner or value is bare for value in selector.get_params().values())


def has_own_size(spec: Selector, selector: Any) -> bool:
    """Whether the entry gives a size, or the class exists to choose one."""
    chooses = type(selector).__name__ in ("AutoSelect", "RankCV", "RFECV")
    return chooses or bool(SIZE_ARGUMENTS & spec.call.keys())
