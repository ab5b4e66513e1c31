"""Short hashes of whatever a result depends on: files, whole folders of code, and library versions.

They are coarse, so that they cannot miss an edit. Code is read and never imported, which is quick enough for every run.
"""

import os
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from featsift.datasets.download import fingerprint as catalogue_fingerprint
from featsift.datasets.download import sha256_of
from featsift.evaluation.cache import digest
from featsift.study.schema import FILE_KEYS, Data

PACKAGE = Path(__file__).parents[1]
AFTER_THE_CELLS = ("report", "pipeline")  # the packages that no cell runs
LIBRARIES = ("llvmlite", "numba", "numpy", "pandas", "scikit-learn", "scipy")


def of_files(paths: Iterable[Path]) -> str:
    """Of the files' contents in order, wherever they lie."""
    return digest([sha256_of(path) for path in paths])


def of_data(data: Data) -> str:
    """Of a data set's files and how they are read, but not of the folders in which they lie."""
    content = catalogue_fingerprint(data.catalogue) if data.catalogue else of_files(data.files)
    names = {key: Path(path).name for key in FILE_KEYS if (path := getattr(data, key))}
    return digest(content, data.model_dump(exclude={"sizes"}) | names)


@cache
def of_package(without: tuple[str, ...] = ()) -> str:
    """Of featsift's code, `without` some of its packages, and of the libraries that it computes with."""
    files = [file for file in _python_files(PACKAGE) if file.relative_to(PACKAGE).parts[0] not in without]
    return digest(of_files(files), [metadata.version(name) for name in LIBRARIES])


def references(call: Any) -> Iterator[str]:
    """The classes and functions that an estimator's entry names, at any depth."""
    if isinstance(call, dict):
        yield from (call[key] for key in ("class", "function") if isinstance(call.get(key), str))
        call = list(call.values())
    if isinstance(call, list):
        for value in call:
            yield from references(value)


def split_reference(reference: str) -> tuple[str, str]:
    """The module or file, and the name in it, of `InfoGain`, `sklearn.svm.SVC` or `mine.py:Mine`."""
    module, _, name = reference.rpartition(":" if ":" in reference else ".")
    return module or "featsift", name


def own_file(module: str) -> Path | None:
    """The user's file that a reference starts with. As in a script, the folder comes before what is installed."""
    path = Path(module if module.endswith(".py") else f"{module}.py")
    return path if module.endswith(".py") or path.is_file() else None


@cache
def of_reference(reference: str) -> str:
    """Of the code behind a class or function beyond featsift's: the user's files, or else its library's version."""
    if files := source_files(reference):
        return of_files(files)
    top = split_reference(reference)[0].partition(".")[0]
    # Searching every distribution takes a second, and these two are part of each fingerprint anyway.
    owners = [] if top in ("featsift", "sklearn") else metadata.packages_distributions().get(top, [])
    return digest([metadata.version(owner) for owner in owners])


@cache
def source_files(reference: str) -> list[Path]:
    """For code of the user's, all the Python files of its folder and of the project. For a library's, none."""
    module = split_reference(reference)[0]
    file, top = own_file(module), module.partition(".")[0]
    if top == "featsift" and not file:
        return []
    folder = file.parent if file else Path(top) if Path(top).is_dir() else _editable_folder(top)
    return sorted({*_python_files(folder.resolve()), *_python_files(Path.cwd())}) if folder else []


def _editable_folder(top: str) -> Path | None:
    """The folder of a top-level module's source, unless it is an installed library or Python's own."""
    spec = find_spec(top) if top.isidentifier() else None
    if spec is None or not spec.has_location or not spec.origin:
        return None
    folder = Path(spec.origin).parent
    installed = {"site-packages", "dist-packages"} & set(folder.parts)
    return None if installed or folder.is_relative_to(sysconfig.get_path("stdlib")) else folder


def _python_files(top: Path) -> list[Path]:
    """Those below a folder, outside hidden folders, environments, notebooks' figure code, and featsift itself."""
    files = []
    for folder, below, names in os.walk(top):
        below[:] = [name for name in below if not _holds_other_code(Path(folder, name))]
        files += [Path(folder, name) for name in names if name.endswith((".py", ".pyi"))]
    return sorted(file for file in files if file.is_file())


def _holds_other_code(folder: Path) -> bool:
    environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
    return environment or folder.name.startswith(".") or folder.name == "notebooks" or folder == PACKAGE
