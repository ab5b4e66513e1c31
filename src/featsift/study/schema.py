"""The keys of a study. Nothing here imports the estimators or reads the data: `checks` does."""

from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import BeforeValidator, ConfigDict, Field, PlainValidator, PositiveInt, field_validator, model_validator

from featsift.datasets.catalogue import CATALOGUE
from featsift.study.sweeps import Swept, expand
from featsift.table.names import nearest

REPORT, BENCHMARK = "study.ipynb", "benchmark.ipynb"
ANY_SOURCE = {"catalogue", "always_keep", "sizes", "max_rows"}  # the keys of a data set that need no file
FILE_KEYS = ("path", "test", "unlabeled", "labels")


def unknown(kind: str, word: Any, choices: Any) -> ValueError:
    choices = list(choices)
    hint = nearest(str(word), choices) or (f" Choose from: {', '.join(choices)}." if 0 < len(choices) <= 25 else "")
    return ValueError(f"there is no {kind} {word!r}.{hint}")


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | dict) else [value]


def _sizes(value: Any) -> Any:
    if isinstance(value, str) and value not in ("cv", "own"):
        raise unknown("way to choose a size called", value, ["cv", "own"])
    if value is None or isinstance(value, str):
        return value
    sizes = _listed(value)
    if not sizes or not all(isinstance(size, Integral) and size is not True and int(size) > 0 for size in sizes):
        raise ValueError("give cv, own, or a list of whole numbers above 0.")
    return sorted(set(map(int, sizes)))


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


def _found(path: str, info: pydantic.ValidationInfo) -> str:
    """A file's path. One that is not here may be in the folder that the context gives as `elsewhere`."""
    other = Path((info.context or {}).get("elsewhere", "."), path)
    return str(other) if other.is_file() and not Path(path).is_file() else existing(path)


SizesKey = Annotated[Any, PlainValidator(_sizes)]
Words = Annotated[list[str], BeforeValidator(_listed)]
File = Annotated[str, BeforeValidator(str), pydantic.AfterValidator(_found)]
Share = Annotated[float, Field(gt=0, le=1)]


class Section(pydantic.BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, cls):
            return given
        if not isinstance(given, dict | None):
            raise ValueError(f"expected keys and values, such as {{{next(iter(cls.model_fields))}: ...}}.")
        for key in given or {}:
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return given or {}


class Entry(pydantic.BaseModel):
    """A class and its arguments, which are the keys that are not named here. A bare word is the class.

    From Python, a class or an estimator may stand for the name of a class.
    """

    model_config = ConfigDict(extra="allow", frozen=True)

    kind: Any = Field(alias="class")
    swept: Swept | None = Field(None, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _has_class(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {"class": given}
        if "class" not in given:
            near = [key for key in given if nearest(str(key), ["class"])]
            raise unknown("key", near[0], ["class"]) if near else ValueError("the key 'class' is missing.")
        return given

    @property
    def call(self) -> dict[str, Any]:
        return {"class": self.kind, **(self.model_extra or {})}


class SelectorEntry(Entry):
    sizes: SizesKey = None


class LearnerEntry(Entry):
    scale: bool = False
    cv_sizes: list[PositiveInt] = []


class Data(Section):
    """A user's file and how to read it, or a set of the catalogue, by default the one that its label names."""

    path: File | None = None
    target: str | None = None
    test: File | None = None
    unlabeled: File | None = None
    labels: File | None = None
    header: bool | None = None
    samples_in_columns: bool = False
    group: str | None = None
    time: str | None = None
    independent: bool = False
    weight: str | None = None
    adjust_for: Words = []
    ignore: Words = []
    categorical: Words = []
    missing: Words = []
    target_type: Annotated[str, _one_of("auto", "classes", "numeric")] = "auto"
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    always_keep: Words = []
    catalogue: str | None = None
    sizes: SizesKey = None
    max_rows: Annotated[int, Field(ge=2)] | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.path is not None and self.catalogue:
            raise ValueError("give a path or a set of the catalogue, not both.")
        if self.path is not None and self.target is None:
            raise ValueError("the key 'target' is missing: it names the column to predict.")
        if self.path is None and (stray := self.model_fields_set - ANY_SOURCE - {"dataset"}):
            raise ValueError(f"{min(stray)!r} says how to read a file, and the key 'path' is missing.")
        if self.independent and (self.group or self.time):
            raise ValueError("rows are not `independent` if they have a `group` or a `time`. Give one or the other.")
        if self.catalogue is not None and self.catalogue not in CATALOGUE:
            raise unknown("path given, and no set of the catalogue called", self.catalogue, CATALOGUE)
        return self

    @property
    def reading(self) -> dict[str, Any]:
        """The arguments of `read_dataset`."""
        others = {*ANY_SOURCE, "dataset", "time", "independent", "weight", "adjust_for"}
        extra = [name for name in (*self.adjust_for, self.weight, self.time) if name is not None]
        return {key: value for key, value in self if key not in others} | {"extra": extra}

    @property
    def files(self) -> list[Path]:
        return [Path(path) for key in FILE_KEYS if isinstance(path := getattr(self, key), str | Path)]


class InMemory(Data):
    """From Python: a `Dataset`, or tables that may stand in the place of files."""

    dataset: Any = None
    path: Any = None
    test: Any = None
    unlabeled: Any = None
    labels: Any = None


class SplitKeys(Section):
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

    def covers(self, *labels: set[str]) -> bool:
        """Whether it covers a cell, given the labels by which its data set, selector and learner are known."""
        wanted = self.dataset, self.selector, self.learner
        return all(not these or known.intersection(these) for known, these in zip(labels, wanted, strict=True))


class Study(Section):
    datasets: dict[str, Data] = Field(min_length=1)
    selectors: dict[str, SelectorEntry | None] = {}
    learners: dict[str, LearnerEntry] = {}
    with_defaults: bool = False
    split: SplitKeys = SplitKeys()
    sizes: SizesKey = None
    cv: int = Field(10, ge=2)
    labelled_shares: Annotated[list[Share], BeforeValidator(_listed), Field(min_length=1)] = [1.0]
    metrics: Words = []
    seed: int = Field(0, ge=0, lt=2**31)
    as_published: bool = False
    set_aside: bool = True
    skip: list[Cells] = []
    slow: list[Cells] = []
    run_slow: bool = False
    notebook: str | None = None
    export: bool = False

    @field_validator("datasets", mode="before")
    @classmethod
    def _label_names_the_set(cls, given: Any) -> Any:
        def complete(label: Any, data: Any) -> Any:
            own = not isinstance(data, dict | None) or (data or {}).keys() - ANY_SOURCE
            return data if own else {"catalogue": label, **(data or {})}

        return {label: complete(label, data) for label, data in given.items()} if isinstance(given, dict) else given

    @field_validator("selectors", "learners", mode="before")
    @classmethod
    def _sweeps_expanded(cls, given: Any) -> Any:
        return expand(given) if isinstance(given, dict) else given

    @property
    def is_public(self) -> bool:
        """Whether all its data are from the catalogue, so that its results may be committed in full."""
        return all(data.catalogue for data in self.datasets.values())

    @property
    def shown_by(self) -> str:
        """The name of its notebook."""
        return self.notebook or (BENCHMARK if self.is_public else REPORT)

    @property
    def is_report(self) -> bool:
        return self.shown_by == REPORT

    @property
    def calls(self) -> list[dict[str, Any]]:
        return [spec.call for spec in (*self.selectors.values(), *self.learners.values()) if spec]


def labels_of(label: str, entry: Entry | None) -> set[str]:
    """The labels by which `skip` and `slow` can name an entry: its own, and that of its sweep."""
    return {label, entry.swept.method} if entry and entry.swept else {label}


class Execution(Section):
    """Where cells run. No result depends on it."""

    workers: PositiveInt | None = None
    dask: str | None = None


def first_mistake(error: pydantic.ValidationError) -> tuple[tuple[int | str, ...], str]:
    """Where a mistake is, and a sentence about it."""
    mistake = error.errors()[0]
    if mistake["type"] == "missing":
        return mistake["loc"][:-1], f"the key {mistake['loc'][-1]!r} is missing."
    if mistake["type"] == "value_error":
        return mistake["loc"], str(mistake["ctx"]["error"])
    return mistake["loc"], f"{mistake['msg']}, not {mistake['input']!r}."
