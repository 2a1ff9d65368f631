"""Compile a kernel that other kernels call only as far as they need it.

Numba gives every function wrappers for Python and C, optimises it together with all that it calls,
and makes machine code of it. Each caller then does the same again with a copy. So a loop five calls
deep would be optimised and assembled six times, and only the last result would ever run.
"""

import gc
from collections.abc import Callable
from copy import copy
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher


class _Whole(JITCodeLibrary):
    """The code that Python calls. It links in each part once, however deep that lies."""

    def add_linking_library(self, library: Any) -> None:
        # The linker drops what nothing has asked for yet, so a callee goes after all its callers.
        if library in self._linking_libraries:
            self._linking_libraries.remove(library)
        super().add_linking_library(library)
        if isinstance(library, _Part):
            for each in dict.fromkeys(library._linking_libraries):
                self.add_linking_library(each)


class _Part(JITCodeLibrary):
    """Code that is simplified, and then left for a whole to link, vectorise and assemble."""

    @property
    def codegen(self) -> Any:
        # Numba would write to a variable in the machine code, for the sake of Python objects.
        codegen = copy(self._codegen)
        codegen.set_env = lambda *_: None
        return codegen

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, _name: str) -> int:
        self._ensure_finalized()
        return 0


class _SeparatePart(_Part):
    """A part that is never inlined.

    In a caller's loop, LLVM would check the arrays for overlap once for all turns. Rows of one
    array then seem to overlap, and get scalar code.
    """

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if not function.is_declaration and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
        super().add_ir_module(module)


class _WholeCompiler(Compiler):
    library_class: Any = _Whole

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()


class _PartCompiler(_WholeCompiler):
    library_class = _Part


class _SeparatePartCompiler(_WholeCompiler):
    library_class = _SeparatePart


class _Kernel(CPUDispatcher):
    """Python calls this function, and kernels call its `part`."""

    part: Any

    @property
    def _numba_type_(self) -> Any:
        return self.part._numba_type_

    def compile(self, signature: Any) -> Any:
        # The compiler makes so many objects that looking for garbage takes a tenth of its time.
        collects = gc.isenabled()
        gc.disable()
        try:
            return super().compile(signature)
        finally:
            if collects:
                gc.enable()


def compiled(function: Callable[..., Any], *, cache: bool, **options: Any) -> Any:
    """Return what `numba.njit` does. With `forceinline=False`, no caller inlines it."""
    options["no_cfunc_wrapper"] = True
    whole = numba.njit(function, cache=cache, pipeline_class=_WholeCompiler, **options)
    if isinstance(whole, CPUDispatcher):  # With NUMBA_DISABLE_JIT it is not.
        whole.__class__ = _Kernel
        options["no_cpython_wrapper"] = True
        compiler = _SeparatePartCompiler if options.get("forceinline") is False else _PartCompiler
        whole.part = numba.njit(function, pipeline_class=compiler, **options)
    return whole
