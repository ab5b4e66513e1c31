"""Finished work on disk, by key."""

import hashlib
import json
import pickle
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from featsift.files.writing import replacing


def digest(*values: Any) -> str:
    """A short hash of plain values, in which the order of a dictionary counts."""
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:32]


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
    """Only the main process uses the folder, so workers need not share it."""

    folder: Path

    def get(self, key: str) -> Any:
        """The value, or None if it is not there or is damaged."""
        try:
            return restore(self.folder / key)
        except OSError:
            return None

    def put(self, key: str, value: Any) -> None:
        save(self.folder / key, value)
