"""numba's disk cache, made safe to share between processes and to find damaged.

numba keeps an index file for each kernel, which names a data file for each signature. It takes no lock, so two
processes can give one data file to two signatures, and it lets any error in reading or writing reach the caller.
"""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError
from numba.core.sigutils import normalize_signature

LOCK_SECONDS = 600  # far longer than any kernel takes to compile, so whoever still holds the lock has been suspended


def keep_on_disk(dispatcher: Any, uncached: Callable[[], Any]) -> None:
    """Cache a dispatcher's machine code. `uncached` returns a dispatcher of the same function that has no cache.

    One process at a time loads or compiles a kernel, so the others wait and then load what it wrote. An entry that
    cannot be read is deleted and written again. Where the cache cannot be used at all, each process compiles.
    """
    try:
        dispatcher.enable_caching()
    except RuntimeError:  # no folder is writable
        return
    load_or_compile, folder, function = dispatcher.compile, Path(dispatcher.stats.cache_path), dispatcher.py_func
    module = Path(function.__code__.co_filename).stem

    def through_cache(signature: Any, arguments: tuple[Any, ...]) -> None:
        with FileLock(folder / f"{module}.{function.__name__}.lock", timeout=LOCK_SECONDS):
            for _ in range(2):
                try:
                    load_or_compile(signature)
                    if arguments in dispatcher.overloads:  # or else the data file held another signature
                        return
                except NumbaError:  # the fault is in the kernel
                    raise
                except Exception:  # unpickling a damaged file can raise anything
                    pass
                for file in folder.glob(f"{module}.{function.__qualname__}-*"):
                    file.unlink(missing_ok=True)

    def compile_safely(signature: Any) -> Any:
        arguments = tuple(normalize_signature(signature)[0])
        with global_compiler_lock:  # always before the file's lock, as when one kernel is compiled for another
            if arguments not in dispatcher.overloads:
                with contextlib.suppress(OSError):  # the lock's timeout is one
                    through_cache(signature, arguments)
            if arguments not in dispatcher.overloads:
                uncached().compile(signature)
                dispatcher.add_overload(uncached().overloads[arguments])
            return dispatcher.overloads[arguments].entry_point

    dispatcher.compile = compile_safely
