"""Optimising each kernel once, which makes a first launch much quicker.

Numba optimises every function twice and makes machine code of it, and does so again in each caller.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite import binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# Unrolling a loop of unknown length is slow to compile, and slows the many that are short.
llvm.set_option("", "-unroll-runtime=false")


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def add_ir_module(self, module: Any) -> None:
        """The way in from Python is long, and runs once a call: it is not worth optimising."""
        for function in module.functions:
            if function.name.startswith("_ZN7cpython"):
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        """One round: Numba's first is for reference counts, which kernels do not have."""
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        tuning.loop_interleaving = False  # slow to compile, for no gain
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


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
