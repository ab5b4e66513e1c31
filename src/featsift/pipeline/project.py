"""`featsift init` makes a DVC project with the papers' studies, and `featsift upgrade` brings one up to date.

A project's `RECORD` says what the template held when its files were copied, which tells an edit from an old version.
"""

import hashlib
import itertools
import json
import shutil
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML, YAMLError

from featsift.files.writing import read_json, replacing, write_json
from featsift.pipeline.layout import NOTEBOOKS
from featsift.report.template import TEMPLATE

PARAMS, IGNORE = "params.yaml", ".gitignore"
FOR_DVC = "dvc.yaml", ".dvcignore", ".dvc/config", ".dvc/.gitignore", ".dvc/plots/*"
FILES = PARAMS, IGNORE, *FOR_DVC, "notebooks/*.ipynb", "notebooks/*.py", "data/published/*"
RECORD = ".featsift.json"
FIRST_RECORD = Path(__file__).with_name("released.json")  # stands in for the projects made before there was one
KEPT = "before-upgrade"


class Record(NamedTuple):
    """A version of the template."""

    files: dict[str, str]  # the `fingerprint` of each, by path
    ignored: list[str]  # the lines of .gitignore
    studies: list[str]


def init(folder: Path) -> None:
    """Copy the template into `folder`, and make that a git repository. No file is overwritten."""
    record = record_of(TEMPLATE)
    if taken := [folder / file for file in [*record.files, RECORD] if (folder / file).exists()]:
        raise ValueError(
            f"{taken[0]} exists already, so nothing was written. Give a new folder, or run `featsift upgrade` on a "
            "project."
        )
    if not shutil.which("git"):
        raise OSError("DVC needs git, which is not installed.")
    for file in record.files:
        _write(folder / file, _read(TEMPLATE / file))
    write_json(folder / RECORD, record._asdict())
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    print(f"Made {folder}. In it, add your study to params.yaml and run: dvc repro")


def upgrade(folder: Path = Path()) -> None:
    """Bring the files that `init` copied up to date, and say what was done. Results are not touched.

    A file that was never edited is replaced. An edited one stays if the template's has not changed, and is otherwise
    kept beside the new one as `NAME.before-upgrade.EXT`. An edited params.yaml or .gitignore is changed in place.
    """
    if not (folder / PARAMS).is_file() or not (folder / "dvc.yaml").is_file():
        raise ValueError(f"{folder} is not a project: it lacks params.yaml or dvc.yaml. `featsift init` makes one.")
    old, new = _read_record(folder), record_of(TEMPLATE)
    done, texts = [], {}
    for file, latest in new.files.items():
        path, text = folder / file, _read(TEMPLATE / file)
        found = fingerprint(path) if path.exists() else None
        edited = found not in (None, old.files.get(file))
        if found == latest:
            continue
        if file == IGNORE and edited:
            text = _merge_ignored(_read(path), old.ignored, new.ignored)
        elif file == PARAMS and edited:
            text = _with_as_published(path)
        elif edited and old.files.get(file) == latest:
            continue
        elif edited:
            texts[kept := _free_name(path)] = _read(path)
            done.append(f"Kept your edited {file} as {kept.relative_to(folder).as_posix()}. Carry your changes over.")
        if found is None or text != _read(path):
            texts[path] = text
            done.append(f"{'Added' if found is None else 'Updated'} {file}")
    for path, text in texts.items():  # only now, so that a refusal changes nothing; a kept copy precedes its file
        _write(path, text)
    write_json(folder / RECORD, new._asdict())
    print("\n".join([*done, "Now run: dvc repro"]) if done else f"{folder} is up to date.")
    _advise(folder, [name for name in new.studies if name not in old.studies])


def record_of(folder: Path) -> Record:
    """The record of the template's files, as they are in `folder`."""
    paths = sorted(path for pattern in FILES for path in folder.glob(pattern))
    files = {path.relative_to(folder).as_posix(): fingerprint(path) for path in paths}
    return Record(files, _read(folder / IGNORE).splitlines(), list(_studies(folder / PARAMS)))


def fingerprint(path: Path) -> str:
    """A hash of what a user would call the file's content: not its line endings, nor a notebook's outputs."""
    text = _read(path).replace("\r\n", "\n")
    if path.suffix == ".ipynb":
        try:
            text = json.dumps([[cell["cell_type"], "".join(cell["source"])] for cell in json.loads(text)["cells"]])
        except (ValueError, KeyError, TypeError):
            text = f"not a notebook: {text}"
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def _read(path: Path) -> str:
    """The text, such that `_write` gives the same bytes back whatever the encoding and line endings."""
    return path.read_bytes().decode(errors="surrogateescape")


def _write(path: Path, text: str) -> None:
    with replacing(path.resolve()) as draft:
        draft.write_bytes(text.encode(errors="surrogateescape"))


def _read_record(folder: Path) -> Record:
    path = folder / RECORD if (folder / RECORD).exists() else FIRST_RECORD
    try:
        return Record(**read_json(path))
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path} is damaged, so nothing was changed. Restore it from git, or delete it.") from error


def _free_name(path: Path) -> Path:
    numbers = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    names = (path.with_name(f"{path.stem}.{KEPT}{number}{path.suffix}") for number in numbers)
    return next(name for name in names if not name.exists())


def _studies(params: Path) -> dict[str, dict[str, Any]]:
    try:
        studies = YAML(typ="safe", pure=True).load(_read(params))["studies"]
        return {name: dict(study) for name, study in studies.items()}
    except (YAMLError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(
            f"The studies of {params} cannot be read, so nothing was changed. `featsift check` says what is wrong."
        ) from error


def _with_as_published(params: Path) -> str:
    """The text of params.yaml, with the key in each study that a paper's notebook shows and that does not set it.

    The key is inserted as text, since writing the YAML out again would change the user's layout.
    """
    papers = {study["notebook"] for study in _studies(TEMPLATE / PARAMS).values() if study.get("as_published")}
    studies, text = _studies(params), _read(params)
    lacking = {name for name, own in studies.items() if own.get("notebook") in papers and "as_published" not in own}
    top = {key.value: node for key, node in YAML(typ="safe", pure=True).compose(text).value}
    nodes = {node for key, node in top["studies"].value if key.value in lacking}  # an alias repeats a node
    newline = "\r\n" if "\r\n" in text else "\n"
    for node in sorted(nodes, key=lambda node: node.start_mark.index, reverse=True):
        first_key = node.value[0][0].start_mark
        separator = ", " if node.flow_style else newline + " " * first_key.column
        text = f"{text[: first_key.index]}as_published: true{separator}{text[first_key.index :]}"
    return text


def _merge_ignored(own: str, old: list[str], new: list[str]) -> str:
    """The user's .gitignore, less the lines that the template has lost, and then those that it has gained.

    So their own lines stay, and a line that they removed stays out.
    """
    lost = set(old) - set(new)
    kept = "".join(line for line in own.splitlines(keepends=True) if line.rstrip("\r\n") not in lost)
    gained = "".join(f"{line}\n" for line in new if line not in {*old, *own.splitlines()})
    return f"{kept.rstrip()}\n\n{gained}" if gained else kept


def _advise(folder: Path, new_studies: list[str]) -> None:
    """Name what only the user can do."""
    for name in new_studies:
        if name not in _studies(folder / PARAMS):
            print(f"There is a new study, {name}. To run it too, copy it from {TEMPLATE / PARAMS}")
    for path in sorted([*(folder / NOTEBOOKS).glob("*.ipynb"), *(folder / NOTEBOOKS).glob("*.py")]):
        if KEPT not in path.name and "featsift.report.papers" in _read(path):
            print(f"{path} imports featsift.report.papers, which is gone. That code is now in the papers' notebooks.")
