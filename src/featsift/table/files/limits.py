"""How large a file may be, and reading its bytes within that limit."""

import gzip
import zlib
from pathlib import Path

MAX_BYTES = 2_000_000_000  # after unpacking
MAX_COLUMNS = 1_000_000
MAX_CELLS = 500_000_000
WAY_OUT = "Load it in Python as an array or a sparse matrix, which every selector takes, or read a part of it."

_UNPACKED_ON_TRUST = 200_000_000


def check_size(n_bytes: int) -> None:
    """Refuse a file that holds too many bytes."""
    if n_bytes > MAX_BYTES:
        raise ValueError(f"it holds more than the limit of {MAX_BYTES:,} bytes once unpacked. {WAY_OUT}")


def check_shape(n_rows: int, n_columns: int) -> None:
    """Refuse a table that has too many columns or cells."""
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"it has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}. {WAY_OUT}")
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(f"it has {n_rows:,} × {n_columns:,} cells, and the limit is {MAX_CELLS:,}. {WAY_OUT}")


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if its name ends in .gz. A large one is measured before it is held in memory."""
    check_size(path.stat().st_size)
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    try:
        with gzip.open(path) as stream:
            start = stream.read(_UNPACKED_ON_TRUST)
            if len(start) < _UNPACKED_ON_TRUST:
                return start
            del start
            check_size(stream.seek(MAX_BYTES + 1))
            stream.seek(0)
            return stream.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"it is damaged, cut off or not a gzip file ({error}).") from None
