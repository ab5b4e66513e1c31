"""Writing files so that nothing half-written is ever read, and no input is lost."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any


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
        move(draft, path)
    except OSError as error:
        if error.errno and (not error.filename or draft.name in str(error.filename)):  # a full disk names no file
            error.filename = str(path)
        raise
    finally:
        _remove(draft)


def move(source: Path, target: Path) -> None:
    """Put a file or folder in the place of another."""
    if source.is_dir():
        _remove(target)
    source.replace(target)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
