"""What `params.yaml` may say. Nothing here imports the estimators or reads the data: `checks` does."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import BeforeValidator, ConfigDict, Field, PlainValidator, PositiveInt, field_validator, model_validator
from ruamel.yaml import YAML, YAMLError

from featsift.datasets.catalogue import CATALOGUE
from featsift.table.names import nearest

FORMAT = 1
PARAMS = Path("params.yaml")
OWN_NOTEBOOK = "study.ipynb"
GUIDES = ("index", "tour")  # rendered beside the studies


def unknown(kind: str, word: Any, choices: Any) -> ValueError:
    choices = list(choices)
    hint = nearest(str(word), choices) or (f" Choose from: {', '.join(choices)}." if 0 < len(choices) <= 25 else "")
    return ValueError(f"there is no {kind} {word!r}.{hint}")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _sizes(value: Any) -> Any:
    if value in ("cv", "own"):
        return value
    if isinstance(value, str):
        raise unknown("way to choose a size called", value, ["cv", "own"])
    sizes = _listed(value)
    if not sizes or not all(type(size) is int and size > 0 for size in sizes):
        raise ValueError("give cv, own, or a list of whole numbers above 0.")
    return sorted(set(sizes))


def _one_of(*words: str) -> BeforeValidator:
    def check(word: Any) -> Any:
        if word not in words:
            raise unknown("choice", word, words)
        return word

    return BeforeValidator(check)


def existing(path: str) -> str:
    if not Path(path).is_file():
        # The nearest path differs in its first part that does not exist.
        parts = Path(path).parts
        depth = next((n for n in range(len(parts)) if not Path(*parts[: n + 1]).exists()), len(parts) - 1)
        folder = Path(*parts[:depth])
        others = [Path(other, *parts[depth + 1 :]) for other in folder.glob("*")]
        raise ValueError(f"there is no file {path!r}.{nearest(path, [file for file in others if file.is_file()])}")
    return path


Sizes = Annotated[Any, PlainValidator(_sizes)]
Words = Annotated[list[str], BeforeValidator(_listed)]
File = Annotated[str, pydantic.AfterValidator(existing)]
Share = Annotated[float, Field(gt=0, le=1)]


class Section(pydantic.BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict | None):
            raise ValueError(f"expected keys and values, such as {{{next(iter(cls.model_fields))}: ...}}.")
        for key in given or {}:
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return given or {}


class Estimator(pydantic.BaseModel):
    """A class and its arguments, which are the keys that are not named here. A bare word is the class."""

    model_config = ConfigDict(extra="allow", frozen=True)

    name: str = Field(alias="class")

    @model_validator(mode="before")
    @classmethod
    def _has_class(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"class": given}
        if isinstance(given, dict) and "class" not in given:
            near = [key for key in given if nearest(str(key), ["class"])]
            raise unknown("key", near[0], ["class"]) if near else ValueError("the key 'class' is missing.")
        return given

    @property
    def call(self) -> dict[str, Any]:
        return {"class": self.name, **(self.model_extra or {})}


class Selector(Estimator):
    sizes: Sizes = None


class Learner(Estimator):
    scale: bool = False
    cv_sizes: list[PositiveInt] = []


class Data(Section):
    """A user's file and how to read it, or a set of the catalogue, by default the one that its label names."""

    path: File | None = None
    target: str | None = None
    test: File | None = None
    unlabeled: File | None = None
    labels: File | None = None
    samples_in_columns: bool = False
    group: str | None = None
    ignore: Words = []
    categorical: Words = []
    missing: Words = []
    target_type: Annotated[str, _one_of("auto", "classes", "numeric")] = "auto"
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    always_keep: Words = []
    catalogue: str | None = None
    sizes: Sizes = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.path and self.catalogue:
            raise ValueError("give a path or a set of the catalogue, not both.")
        if self.path and self.target is None:
            raise ValueError("the key 'target' is missing: it names the column to predict.")
        if not self.path and (stray := self.model_fields_set & self.reading.keys()):
            raise ValueError(f"{min(stray)!r} says how to read a file, and the key 'path' is missing.")
        if self.catalogue is not None and self.catalogue not in CATALOGUE:
            raise unknown("path given, and no set of the catalogue called", self.catalogue, CATALOGUE)
        return self

    @property
    def reading(self) -> dict[str, Any]:
        """The arguments of `read_dataset`."""
        return self.model_dump(exclude={"always_keep", "catalogue", "sizes"})

    @property
    def files(self) -> list[Path]:
        return [Path(path) for path in (self.path, self.test, self.unlabeled, self.labels) if path]


class Split(Section):
    """Cross-validation with `folds`, or one split per repeat with `test_share` or the data set's own test rows."""

    folds: Annotated[int, Field(ge=2)] | None = None
    test_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    repeats: PositiveInt | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.folds and self.test_share:
            raise ValueError("give folds or test_share, not both.")
        return self


class Cells(Section):
    """The cells of these data sets, selectors and learners; what is left out means any."""

    dataset: Words = []
    selector: Words = []
    learner: Words = []

    def covers(self, *labels: str) -> bool:
        wanted = self.dataset, self.selector, self.learner
        return all(not these or label in these for label, these in zip(labels, wanted, strict=True))


class Study(Section):
    datasets: dict[str, Data] = Field(min_length=1)
    selectors: dict[str, Selector | None] = {}
    learners: dict[str, Learner] = {}
    with_defaults: bool = False
    split: Split = Split()
    sizes: Sizes = None
    cv: int = Field(10, ge=2)
    labelled_shares: Annotated[list[Share], BeforeValidator(_listed), Field(min_length=1)] = [1.0]
    metrics: Words = []
    seed: int = Field(0, ge=0, lt=2**31)
    set_aside: bool = True
    skip: list[Cells] = []
    slow: list[Cells] = []
    run_slow: bool = False
    notebook: str = OWN_NOTEBOOK

    @field_validator("datasets", mode="before")
    @classmethod
    def _label_names_the_set(cls, given: Any) -> Any:
        def complete(label: Any, data: Any) -> Any:
            own = not isinstance(data, dict | None) or (data or {}).keys() - {"always_keep", "sizes", "catalogue"}
            return data if own else {"catalogue": label, **(data or {})}

        return {label: complete(label, data) for label, data in given.items()} if isinstance(given, dict) else given

    @property
    def calls(self) -> list[dict[str, Any]]:
        return [spec.call for spec in (*self.selectors.values(), *self.learners.values()) if spec]


class Execution(Section):
    """Where cells run. No result depends on it."""

    workers: PositiveInt | None = None
    dask: str | None = None


class Params(Section):
    studies: dict[str, Study]
    format: PositiveInt = FORMAT
    execution: Execution = Execution()

    @field_validator("studies")
    @classmethod
    def _plain_names(cls, studies: dict[str, Study]) -> dict[str, Study]:
        for name in studies:
            if not re.fullmatch(r"\w[\w-]*", name):
                raise ValueError(f"{name!r} also names files and stages, so use only letters, digits, _ and -.")
            if name in GUIDES:
                raise ValueError(f"{name!r} is the name of a notebook of the project. Give the study another.")
        return studies


def first_mistake(error: pydantic.ValidationError) -> tuple[tuple[int | str, ...], str]:
    """Where a mistake is, and a sentence about it."""
    mistake = error.errors()[0]
    if mistake["type"] == "missing":
        return mistake["loc"][:-1], f"the key {mistake['loc'][-1]!r} is missing."
    if mistake["type"] == "value_error":
        return mistake["loc"], str(mistake["ctx"]["error"])
    return mistake["loc"], f"{mistake['msg']}, not {mistake['input']!r}."


def read_params(path: Path = PARAMS) -> Params:
    """The file, checked. A mistake raises a ValueError that names its place."""
    try:
        given = YAML(typ="safe").load(path)  # DVC's parser, so that both read the same values
    except YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from None
    version = given.get("format") if isinstance(given, dict) else None
    if isinstance(version, int | float) and version > FORMAT:
        raise ValueError(f"{path} has format {version}, and this featsift reads up to {FORMAT}. Upgrade featsift.")
    try:
        return Params.model_validate(given)
    except pydantic.ValidationError as error:
        place, sentence = first_mistake(error)
        raise ValueError(f"{path}: {'.'.join(map(str, place)) or 'at the top'}: {sentence}") from None


def study_called(name: str) -> tuple[Study, Execution]:
    params = read_params()
    if name not in params.studies:
        raise ValueError(f"{PARAMS}: studies: {unknown('study', name, params.studies)}")
    return params.studies[name], params.execution
