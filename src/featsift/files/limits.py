"""How large a file may be, and reading its bytes within that limit."""

import bz2
import gzip
import lzma
import math
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

MAX_BYTES = 2_000_000_000  # after unpacking
MAX_EXPANSION = 500  # tables of mostly zeros unpack to a few hundred times their size
MAX_COLUMNS = 1_000_000
MAX_CELLS = 500_000_000
WAY_OUT = "Load it in Python as an array or a sparse matrix, which every selector takes, or read a part of it."
UNPACKERS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_UNPACKED_ON_TRUST = 100_000_000
_MEMORY_PER_BYTE, _MEMORY_PER_CELL = 4, 16  # no reader needs less


def check_size(n_bytes: int, n_packed: int) -> None:
    """Refuse a file that holds too many bytes."""
    if n_bytes > max(_UNPACKED_ON_TRUST, MAX_EXPANSION * n_packed):
        raise ValueError(f"it unpacks to over {MAX_EXPANSION} times its size. If it is a table, unpack it yourself.")
    if n_bytes > MAX_BYTES:
        raise ValueError(f"it holds more than the limit of {MAX_BYTES:,} bytes once unpacked. {WAY_OUT}")
    _check_memory(_MEMORY_PER_BYTE * n_bytes)


def check_shape(n_rows: int, n_columns: int, n_sparse: int = 0, way_out: str = WAY_OUT) -> None:
    """Refuse a table that has too many columns or cells. The cells of its `n_sparse` sparse columns do not count."""
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"it has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}. {WAY_OUT}")
    n_dense = n_columns - n_sparse
    if n_rows * n_dense > MAX_CELLS:
        raise ValueError(f"it has {n_rows:,} × {n_dense:,} cells, and the limit is {MAX_CELLS:,}. {way_out}")
    _check_memory(_MEMORY_PER_CELL * n_rows * n_dense, way_out)


def _check_memory(needed: int, way_out: str = WAY_OUT) -> None:
    if needed > (memory := _memory()):
        raise ValueError(f"it needs more than the {memory / 1e9:.1f} GB of memory that there is. {way_out}")


def _memory() -> float:
    """The machine's memory in bytes, or the cap on this process or its container if that is lower."""
    if sys.platform == "win32":
        return math.inf
    import resource

    cap, _ = resource.getrlimit(resource.RLIMIT_AS)
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min(physical, cap if cap > 0 else math.inf, *_container_limits())


def _container_limits() -> Iterator[int]:
    """The limits of Linux's control groups, which Docker and Slurm set: on this process's group, and those above."""
    for line in _OWN_CGROUPS.read_text(encoding="utf-8").splitlines() if _OWN_CGROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if not controllers:  # version 2
            root, name = _CGROUPS, "memory.max"
        elif "memory" in controllers.split(","):
            root, name = _CGROUPS / "memory", "memory.limit_in_bytes"
        else:
            continue
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(OSError, ValueError):  # a container sees only a part of the tree, and no limit is "max"
                yield int((root / folder / name).read_bytes())


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if its name ends in .gz, .bz2 or .xz. A large one is measured before it is held."""
    n_packed = path.stat().st_size
    check_size(n_packed, n_packed)
    if (ending := path.suffix.lower()) not in UNPACKERS:
        return path.read_bytes()
    try:
        with UNPACKERS[ending](path) as stream:
            start = stream.read(_UNPACKED_ON_TRUST)
            if len(start) < _UNPACKED_ON_TRUST:
                return start
            del start
            while stream.read(_UNPACKED_ON_TRUST // 10):
                check_size(stream.tell(), n_packed)
            stream.seek(0)
            return stream.read()
    except PermissionError:
        raise
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise ValueError(f"it is damaged, cut off or not a {ending} file ({error}).") from None
