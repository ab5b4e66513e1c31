"""Running kernels as Python, under `NUMBA_DISABLE_JIT=1`, so that a debugger can step through them.

Compiled code treats an array's elements differently from NumPy. It reads a record's fields as attributes, does
arithmetic on small integers in 64 bits, wraps round when it stores one, and never warns. A kernel is given views of its
arrays that do the same. One difference is left to the kernels: NumPy makes a float of `np.int64(a) + np.uint64(b)`.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np


class KernelArray(np.ndarray):
    """An array whose elements are read and written as in compiled code."""

    def __getitem__(self, index: Any) -> Any:
        return _as_in_kernel(super().__getitem__(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, _stored(value, self.dtype))

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))


class KernelRecord:
    """An element of a structured array, whose fields are attributes. Writing to one writes to the array."""

    def __init__(self, element: np.void) -> None:
        vars(self)["_element"] = element

    def __getitem__(self, field: str) -> Any:
        return _as_in_kernel(self._element[field])

    def __setitem__(self, field: str, value: Any) -> None:
        self._element[field] = _stored(value, self._element.dtype[field])

    def __getattr__(self, field: str) -> Any:
        if field not in self._element.dtype.names:
            raise AttributeError(field)
        return self[field]

    __setattr__ = __setitem__

    def __repr__(self) -> str:
        return repr({field: self[field] for field in self._element.dtype.names})


def _as_in_kernel(value: Any) -> Any:
    """Integers and booleans become Python's, which mix with any other; but uint64 stays, since hashes must overflow."""
    if isinstance(value, np.generic):
        if isinstance(value, np.void):
            return KernelRecord(value)
        return value.item() if value.dtype.kind in "biu" and value.dtype != np.uint64 else value
    if isinstance(value, np.ndarray):
        return value.view(KernelArray)
    if isinstance(value, tuple):
        fields = map(_as_in_kernel, value)
        return tuple(fields) if type(value) is tuple else type(value)(*fields)
    return np.float64(value) if isinstance(value, float) else value  # which may be divided by 0


def _stored(value: Any, dtype: np.dtype) -> Any:
    return value._element if isinstance(value, KernelRecord) else np.asarray(value).astype(dtype)


def interpret(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a kernel that runs as Python."""

    @functools.wraps(function)
    def run(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*map(_as_in_kernel, arguments))

    return run
