"""How kernels are compiled, cached and announced.

Kernels are serial, release the GIL and allocate nothing: the caller passes the outputs and the scratch space. That
lets them run without numba's reference counting, which otherwise costs more than a small kernel's own work.
"""

import contextlib
import functools
import hashlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import event

_OPTIONS: Any = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_jit: Any = functools.partial(numba.njit, **_OPTIONS)


@functools.cache
def _digest(subject: Path) -> str:
    """Of all the source that a subject's kernels can call: their own folder, and the modules that all subjects share.

    import-linter keeps the subjects from importing each other.
    """
    files = sorted({*Path(__file__).parent.glob("*.py"), *subject.glob("*.py")})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep its machine code on disk."""
    # numba watches only the function's own file, but names the cache entry after __qualname__. With a digest of the
    # sources in that name, an edit to a callee in another file is noticed too.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    compiled = _jit(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable, so every process compiles
        compiled.enable_caching()
    return compiled


def routine(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that only other kernels call."""
    return _jit(function, **options)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a small routine into each of its callers."""
    return routine(function, forceinline=True)


def pasted(function: Callable[..., Any]) -> Any:
    """Paste a function's source into its callers.

    A function that returns part of an array needs this, there being no reference counts. It also compiles faster than
    `inline` for a large step with one caller.
    """
    return routine(function, inline="always")


def reduction(function: Callable[..., Any]) -> Any:
    """Compile a routine whose floating-point sums may be added in any order, so that they vectorise."""
    return routine(function, fastmath={"reassoc", "nsz", "contract"})


class _Stopwatch(event.Listener):
    """Adds up the time under numba's compiler lock, which covers compiling and loading from the cache."""

    depth = 0
    seconds = 0.0

    def on_start(self, _: event.Event) -> None:
        if self.depth == 0:
            self.started = time.process_time()
        self.depth += 1

    def on_end(self, _: event.Event) -> None:
        self.depth -= 1
        if self.depth == 0:
            self.seconds += time.process_time() - self.started


class _Notice(event.Listener):
    """Explains the wait, once in a process."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and str(started.data["dispatcher"].py_func.__module__).startswith(__package__):
            self.given = True
            print("featsift: compiling for this machine; later runs load the result.", file=sys.stderr)

    def on_end(self, _: event.Event) -> None:
        """Nothing more needs saying."""


_stopwatch = _Stopwatch()
event.register("numba:compiler_lock", _stopwatch)
event.register("numba:compile", _Notice())


def compile_seconds() -> float:
    """Return the processor seconds that this process has spent compiling or loading kernels."""
    return _stopwatch.seconds
