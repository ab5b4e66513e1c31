"""Shortcuts through numba's compiler, which take a third off the wait for a first fit."""

import gc
from typing import Any

from numba.core import codegen, compiler


class KernelCompiler(compiler.Compiler):
    """Compiles with the garbage collector paused: it would walk the whole heap many times, for little."""

    def compile_extra(self, func: Any) -> Any:
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(func)
        finally:
            if collecting:
                gc.enable()


class _LinkOnly(codegen.JITCodeLibrary):
    """Code that is linked into its callers as it is.

    numba optimises each function and makes machine code of it, and does both again in every function above it. A
    routine is never run alone, so that work is left to the kernel at the top.
    """

    def _optimize_final_module(self) -> None:
        """Left to the kernel."""

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        """numba asks this only for `set_env`."""
        return self

    def set_env(self, *_: Any) -> None:
        """There is no machine code to point at its Python environment."""


class RoutineCompiler(compiler.Compiler):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.state.library = _LinkOnly(self.state.targetctx.codegen(), "routine")
