"""Where the pipeline keeps things, and how it writes them so that nothing half-written is ever read."""

import json
import os
import pickle
import shutil
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
WORK = Path("data/work")
CELLS = WORK / ".cells"
RESULTS = Path("data/results")
METRICS = Path("data/metrics")
PUBLISHED = Path("data/published")
NOTEBOOKS = Path("notebooks")
RENDERED = NOTEBOOKS / "rendered"


def refuse_overwriting(inputs: Iterable[Path], outputs: Sequence[Path]) -> None:
    for file in inputs:
        for output in outputs:
            if file.resolve().is_relative_to(output.resolve()):
                raise ValueError(f"{file} is an input, and featsift would write over {output}. Keep them apart.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name for a file or folder, which takes the place of `path` once the block has ended well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    _remove(draft)  # a killed run may have had the same process id
    try:
        yield draft
        if draft.is_dir():
            _remove(path)
        draft.replace(path)
    except OSError as error:
        if error.errno and not error.filename:  # a full disk names no file
            error.filename = str(path)
        raise
    finally:
        _remove(draft)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def save(path: Path, value: Any) -> None:
    """Pickle a value behind its checksum, since a pickle with a damaged number in it still loads."""
    data = pickle.dumps(value, protocol=5)
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines([zlib.crc32(data).to_bytes(4), data])


def restore(path: Path) -> Any:
    data = memoryview(path.read_bytes())
    if len(data) <= 4 or data[:4] != zlib.crc32(data[4:]).to_bytes(4):
        raise OSError(f"{path} is damaged. Run `dvc repro` to make it again.")
    return pickle.loads(data[4:])


@dataclass(frozen=True)
class Cache:
    """Finished work by key. Only the main process uses it, so workers need no shared folder."""

    folder: Path = CELLS

    def get(self, key: str) -> Any:
        """The value, or None if it is not there or is damaged."""
        try:
            return restore(self.folder / key)
        except OSError:
            return None

    def put(self, key: str, value: Any) -> None:
        save(self.folder / key, value)
