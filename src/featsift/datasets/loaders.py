"""From a data set's files, as their authors published them, to a `Dataset`."""

import csv
import re
import warnings
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import loadmat

from featsift.datasets.catalogue import look_up
from featsift.datasets.dataset import Dataset, categorical_frame, classes
from featsift.datasets.download import fetch
from featsift.datasets.generators import make_planted
from featsift.datasets.reuters import load_reuters
from featsift.files import read_table
from featsift.table.names import require


def load(name: str) -> Dataset:
    """A data set of the catalogue, such as "credit-g". One that is not bundled is downloaded once."""
    entry = look_up(name)
    return LOADERS[entry.loader](fetch(name), *entry.arguments)


def _class_last(frame: pd.DataFrame, n_train: int | None = None) -> Dataset:
    return Dataset(frame.iloc[:, :-1], frame.iloc[:, -1], n_train)


def _arff(paths: list[Path]) -> Dataset:
    return _class_last(read_table(paths[0]))


def _amounts(paths: list[Path]) -> Dataset:
    """ARFF with a numeric target, which may be whole numbers."""
    data = _arff(paths)
    return replace(data, y=data.y.astype(float))


def _arrhythmia(paths: list[Path]) -> Dataset:
    """Without the columns in which at most two known values differ from the most frequent."""
    data = _arff(paths)
    varied = [column.count() - column.value_counts().max() > 2 for _, column in data.X.items()]
    return replace(data, X=data.X.loc[:, varied])


def _msweb(paths: list[Path], target: str) -> Dataset:
    """A line `A` declares an area of the site, `C` starts a user, and `V` is that user's visit to an area."""
    train, test = (list(csv.reader(path.read_text(encoding="latin-1").splitlines())) for path in paths)
    areas = dict(sorted((line[1], line[4]) for line in train if line[0] == "A"))
    column = {area: j for j, area in enumerate(areas)}
    n_train, n_test = (sum(line[0] == "C" for line in lines) for lines in (train, test))
    visited, user = np.zeros((n_train + n_test, len(areas)), np.int8, order="F"), -1
    for kind, area, *_ in train + test:
        user += kind == "C"
        if kind == "V":
            visited[user, column[area]] = 1
    frame = categorical_frame(visited, [f"{area} {address}" for area, address in areas.items()])
    y = frame.pop(frame.columns[column[target]])
    return Dataset(frame, y, n_train)


def _ads(paths: list[Path]) -> Dataset:
    """C4.5's pair of files: three continuous columns, then binary ones, then the class with a full stop."""
    with zipfile.ZipFile(paths[0]) as archive, archive.open("ad.data") as rows:
        names = re.findall(r"^([^|\n].*): (?:continuous|0,1)\.", archive.read("ad.names").decode("latin-1"), re.M)
        table = pd.read_csv(rows, header=None, na_values="?", skipinitialspace=True, low_memory=False)
    sizes = table.iloc[:, :3].set_axis(names[:3], axis=1)
    bits = categorical_frame(table.iloc[:, 3:-1].fillna(-1).to_numpy(np.int8), names[3:])
    return Dataset(pd.concat([sizes, bits], axis=1), classes(table.iloc[:, -1].str.rstrip(".")))


def _pmlb(paths: list[Path], n_train: int) -> Dataset:
    return _class_last(pd.read_csv(paths[0], sep="\t").astype("category"), n_train)


def _pmlb_numbers(paths: list[Path], drop: tuple[str, ...], codes: tuple[str, ...]) -> Dataset:
    """Columns of numbers, less the identifiers in `drop`. Those in `codes` are numbered categories."""
    frame = pd.read_csv(paths[0], sep="\t").drop(columns=list(drop))
    return _class_last(frame.astype(dict.fromkeys([*codes, "target"], "category")))


def _matlab(paths: list[Path]) -> Dataset:
    """A matrix `X` with no column names, and the classes `Y`."""
    arrays = loadmat(paths[0])
    return Dataset(pd.DataFrame(arrays["X"]).add_prefix("x"), classes(arrays["Y"].ravel()))


def _indicators(paths: list[Path], n_train: int) -> Dataset:
    data = _pmlb(paths, n_train)
    indicators = pd.get_dummies(data.X, prefix_sep="=")
    return replace(data, X=categorical_frame(indicators.to_numpy(), list(indicators.columns)))


def _dna(paths: list[Path]) -> Dataset:
    train, test = map(pd.read_csv, paths)
    table = pd.concat([train, test])
    y = classes(table.pop("Class"))
    return Dataset(categorical_frame(table.to_numpy(), list(table.columns)), y, len(train))


def _microarray(paths: list[Path]) -> Dataset:
    """The class comes first, and a gene's three states are -2, 0 and 2."""
    header, *rows = paths[0].read_text(encoding="ascii").splitlines()
    table = np.loadtxt(rows, delimiter=",", dtype=np.int8)
    return Dataset(categorical_frame(table[:, 1:] // 2 + 1, header.split(",")[1:], (-2, 0, 2)), classes(table[:, 0]))


def _read_r(path: Path) -> dict[str, Any]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Unknown encoding")  # these files predate R's record of one
        return require("rdata", "files").read_rda(path)


def _markers(genotypes: Any, trait: Any, name: str) -> Dataset:
    """Counts of an allele, kept as numbers for the regression that follows."""
    names = genotypes.coords[genotypes.dims[1]].to_numpy().tolist()
    X = pd.DataFrame(np.asarray(genotypes).astype(np.int8), columns=names)
    return Dataset(X, pd.Series(np.asarray(trait, dtype=float), name=name))


def _wheat(paths: list[Path], trait: int) -> Dataset:
    objects = _read_r(paths[0])
    return _markers(objects["wheat.X"], objects["wheat.Y"][:, trait], "yield")


def _mice(paths: list[Path]) -> Dataset:
    objects = _read_r(paths[0])
    return _markers(objects["mice.X"], objects["mice.pheno"]["Obesity.BMI"], "Obesity.BMI")


LOADERS: dict[str, Callable[..., Dataset]] = {
    "ads": _ads,
    "amounts": _amounts,
    "arff": _arff,
    "arrhythmia": _arrhythmia,
    "dna": _dna,
    "indicators": _indicators,
    "matlab": _matlab,
    "mice": _mice,
    "microarray": _microarray,
    "msweb": _msweb,
    "planted": lambda _: make_planted(),
    "pmlb": _pmlb,
    "pmlb_numbers": _pmlb_numbers,
    "reuters": load_reuters,
    "wheat": _wheat,
}
