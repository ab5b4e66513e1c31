"""How kernels are compiled, cached and announced.

Kernels are serial, release the GIL and allocate nothing: the caller passes the outputs and the scratch space. That
lets them run without numba's reference counting, which otherwise costs more than a small kernel's own work.

With `NUMBA_DISABLE_JIT=1` they run as Python, for a debugger: see `interpreted.py`.
"""

import functools
import hashlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba import extending
from numba.core import event

from featsift.kernels.cache import keep_on_disk
from featsift.kernels.interpreted import interpret

INTERPRETED = bool(numba.config.DISABLE_JIT)  # type: ignore[attr-defined]
NOT_COMPILED = ("cache.py", "interpreted.py", "work.py")  # no machine code depends on these modules

_counted_jit: Any = functools.partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
_jit: Any = functools.partial(_counted_jit, _nrt=False)  # without reference counts


@functools.cache
def _digest(subject: Path) -> str:
    """Hash all the source that a subject's kernels can call: their own folder, and the modules that all subjects share.

    import-linter keeps the subjects from importing each other.
    """
    shared = Path(__file__).parent
    files = {*shared.glob("*.py"), *subject.glob("*.py")} - {shared / name for name in NOT_COMPILED}
    sources = b"".join(file.read_bytes() for file in sorted(files))
    return hashlib.sha256(numba.__version__.encode() + sources).hexdigest()[:12]


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep its machine code on disk."""
    if INTERPRETED:
        return interpret(function)
    # numba watches only the function's own file, but names the cache entry after __qualname__. With a digest of the
    # sources in that name, an edit to a callee in another file is noticed too.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    compiled = _jit(function)
    keep_on_disk(compiled, functools.cache(lambda: _jit(function)))
    return compiled


def routine(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function that kernels call. It has no cache entry of its own."""
    return _jit(function, **options)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a small routine into each of its callers."""
    return routine(function, forceinline=True)


def pasted(function: Callable[..., Any]) -> Any:
    """Paste a function's source into its callers, whose options it then has.

    A function that returns part of an array needs this, there being no reference counts in a kernel. It also compiles
    faster than `inline` for a large step with one caller.
    """
    return _counted_jit(function, inline="always")


def reduction(function: Callable[..., Any]) -> Any:
    """Compile a routine whose floating-point sums may be added in any order, so that they vectorise."""
    return routine(function, fastmath={"reassoc", "nsz", "contract"})


def intrinsic(plain: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """As numba's `intrinsic`, for a function written in LLVM. `plain` does the same when kernels run as Python."""
    return lambda definition: plain if INTERPRETED else extending.intrinsic(definition)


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
