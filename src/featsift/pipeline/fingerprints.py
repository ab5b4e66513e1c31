"""Short hashes of whatever a result depends on: files, the code that a module reaches, and library versions.

Code is read, never imported, so this is quick enough to do on every run.
"""

import ast
import hashlib
import json
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from featsift.datasets.download import fingerprint as catalogue_fingerprint
from featsift.pipeline.params import Data
from featsift.pipeline.storage import PACKAGE

LIBRARIES = ("llvmlite", "numba", "numpy", "pandas", "scikit-learn", "scipy")


def digest(*values: Any) -> str:
    """Of plain values, in which the order of a dictionary counts."""
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:32]


def of_files(paths: Iterable[Path]) -> str:
    """Of the files' contents in order, wherever they lie."""
    hashes = []
    for path in paths:
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(hashes)


def of_data(data: Data) -> str:
    return catalogue_fingerprint(data.catalogue) if data.catalogue else of_files(data.files)


@cache
def of_libraries() -> str:
    return digest([metadata.version(name) for name in LIBRARIES])


def of_package() -> dict[str, str]:
    """Of the code that computes results, and of the code that only shows them."""
    files = {path for pattern in ("*.py", "*.pyi") for path in PACKAGE.rglob(pattern)}
    showing = {path for path in files if path.is_relative_to(PACKAGE / "report")}
    computing = files - showing | {PACKAGE / "report/study/files.py"}
    return {"computing": digest(of_files(sorted(computing)), of_libraries()), "showing": of_files(sorted(showing))}


def references(call: Any) -> Iterator[str]:
    """The classes and functions that an estimator's entry in `params.yaml` names, at any depth."""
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
    """Of the code behind a class or function: its sources if they can be edited, or else its library's version."""
    module, name = split_reference(reference)
    if files := source_files(reference):
        return of_files(files)
    top = module.partition(".")[0]
    # Searching every distribution takes a second, and scikit-learn's version is part of each fingerprint anyway.
    owners = [] if top == "sklearn" else metadata.packages_distributions().get(top, [])
    return digest(name, [metadata.version(owner) for owner in owners])


@cache
def source_files(reference: str) -> list[Path]:
    """The file that defines the name, and all that it imports, directly or not, from featsift or the user's code."""
    module, name = split_reference(reference)
    path = own_file(module)
    waiting = [path.resolve()] if path else _files_of(module, name, Path.cwd())
    reached: dict[Path, None] = {}
    while waiting:
        if (path := waiting.pop()) not in reached and path.is_file():
            reached[path] = None
            waiting += _imported_by(path)
    return list(reached)


@cache
def _imported_by(path: Path) -> list[Path]:
    return [file for module, name, _ in _imports(path.read_bytes()) for file in _files_of(module, name, path.parent)]


@cache
def _imports(source: bytes) -> list[tuple[str, str, str]]:
    """Each import of a file, those inside functions too, as (module, name, the name that it gets)."""
    try:
        tree = ast.parse(source)
    except SyntaxError:  # `check` reports it, with the place in params.yaml
        return []
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found += [(alias.name, "*", "") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            found += [(module, alias.name, alias.asname or alias.name) for alias in node.names]
    return found


@cache
def _files_of(module: str, name: str, folder: Path) -> list[Path]:
    """The editable files that `from module import name` runs, in a file of that folder."""
    parts = [part for part in module.split(".") if part]
    if level := len(module) - len(module.lstrip(".")):
        roots = [[folder, *folder.parents][level - 1]]
    elif parts[0] == "featsift":
        roots = [PACKAGE.parent]
    else:
        roots = [] if folder.is_relative_to(PACKAGE) else [folder, Path.cwd(), *_editable_root(parts[0])]
    files = []
    for base in (root.joinpath(*parts) for root in roots):
        files += [base.with_suffix(".py"), base / "__init__.py", base / f"{name}.py", base / name / "__init__.py"]
        # A lazy package lists its names in a stub. Following just this one keeps selectors apart.
        if (stub := base / "__init__.pyi").is_file():
            for inner, original, exported in _imports(stub.read_bytes()):
                files += _files_of(inner, original, base) if name in (exported, "*") else []
    return [file for file in files if file.is_file()]


@cache
def _editable_root(top: str) -> list[Path]:
    """The folder that holds a top-level module, unless that is an installed library or Python's own."""
    spec = find_spec(top) if top.isidentifier() else None
    if spec is None or not spec.has_location or not spec.origin:
        return []
    root = Path(spec.origin).parents[1 if spec.submodule_search_locations else 0]
    installed = root.name in ("site-packages", "dist-packages") or root.is_relative_to(sysconfig.get_path("stdlib"))
    return [] if installed else [root]
