"""Reading `params.yaml`."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import pydantic
from pydantic import PositiveInt, field_validator
from ruamel.yaml import YAML, SafeConstructor, YAMLError

from featsift.pipeline.layout import GUIDES, NOTEBOOKS, PARAMS, workspace
from featsift.report.template import TEMPLATE
from featsift.study.schema import (
    BENCHMARK,
    FILE_KEYS,
    REPORT,
    Execution,
    Section,
    Study,
    existing,
    first_mistake,
    unknown,
)

FORMAT = 1
_LABELLED = {"datasets", "selectors", "learners"}
_NAMES = {
    *FILE_KEYS,
    "target",
    "group",
    "time",
    "weight",
    "adjust_for",
    "ignore",
    "categorical",
    "missing",
    "always_keep",
    "sheet",
}


class Params(Section):
    studies: dict[str, Study]
    format: PositiveInt = FORMAT
    execution: Execution = Execution()

    @field_validator("studies", mode="before")
    @classmethod
    def _plain_names(cls, studies: Any) -> Any:
        for name in studies if isinstance(studies, dict) else ():
            if not isinstance(name, str):
                raise ValueError(f"DVC would skip a study whose name is not text. Write it in quotes: '{name}'.")
            if not re.fullmatch(r"\w[\w-]*", name):
                raise ValueError(f"{name!r} also names files and stages, so use only letters, digits, _ and -.")
            if name in GUIDES:
                raise ValueError(f"{name!r} is the name of a notebook of the project. Give the study another.")
        return studies


class _Scalar(NamedTuple):
    """A number, truth value or date, with the text that it was read from."""

    value: Any
    text: str


class _KeepingText(SafeConstructor):
    def construct_object(self, node: Any, deep: bool = False) -> Any:
        value = super().construct_object(node, deep)
        converted = isinstance(node.value, str) and not isinstance(value, str | None)
        return _Scalar(value, node.value) if converted else value


def _plain(value: Any, place: tuple[Any, ...] = ()) -> Any:
    """The parsed file, with labels and columns' names as they were typed: YAML alone makes 1.10 the number 1.1."""
    match value, place:
        case dict(), ("studies", _, part) if part in _LABELLED:
            labels = (key.text if isinstance(key, _Scalar) else key for key in value)
            return {label: _plain(item, (*place, label)) for label, item in zip(labels, value.values(), strict=True)}
        case dict(), _:
            return {_plain(key): _plain(item, (*place, key)) for key, item in value.items()}
        case list(), _:
            return [_plain(item, place) for item in value]
        case _Scalar(), ("studies", _, "datasets", _, key) if key in _NAMES:
            return value.text
        case _Scalar(), ("studies", _, "skip" | "slow", _):
            return value.text
    return value.value if isinstance(value, _Scalar) else value


def read_params() -> Params:
    """The file, checked. A mistake raises a ValueError that names its place."""
    parser = YAML(typ="safe")  # DVC's, so that both read the same values
    parser.Constructor = _KeepingText
    try:
        given = _plain(parser.load(PARAMS))
    except YAMLError as error:
        raise ValueError(f"{PARAMS} is not valid YAML: {error}") from None
    version = given.get("format") if isinstance(given, dict) else None
    if isinstance(version, int | float) and version > FORMAT:
        raise ValueError(f"{PARAMS} has format {version}, and this featsift reads up to {FORMAT}. Upgrade featsift.")
    try:
        return Params.model_validate(given, context={"elsewhere": workspace()})
    except pydantic.ValidationError as error:
        place, sentence = first_mistake(error)
        raise ValueError(f"{PARAMS}: {'.'.join(map(str, place)) or 'at the top'}: {sentence}") from None


def study_called(name: str) -> tuple[Study, Execution]:
    params = read_params()
    if name not in params.studies:
        raise ValueError(f"{PARAMS}: studies: {unknown('study', name, params.studies)}")
    return params.studies[name], params.execution


def notebook_of(name: str, study: Study) -> Path:
    """The study's notebook in the project. Of a default notebook that the project lacks, featsift's own copy."""
    path = NOTEBOOKS / study.shown_by
    if not path.exists() and study.shown_by in (REPORT, BENCHMARK):
        return TEMPLATE / path
    try:
        return Path(existing(str(path)))
    except ValueError as error:
        raise ValueError(f"{PARAMS}: studies.{name}.notebook: {error}") from None
