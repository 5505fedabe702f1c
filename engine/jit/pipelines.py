"""Optimising each kernel once, which makes a first launch several times quicker.

Numba optimises every function twice and makes machine code of it, and does so again in each caller.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """Without Numba's first round, which is for reference counts that kernels do not have."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _JitableLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever merged into a kernel, and so is never run as it stands."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager(opt=0)
        passes.run(self._final_module, builder)

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class KernelPipeline(Compiler):  # type: ignore[misc]
    LIBRARY: type = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.LIBRARY(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class JitablePipeline(KernelPipeline):
    LIBRARY = _JitableLibrary
