"""numba, with what kernels do not need left out. It halves the first compilation, and the time to load a kernel.

This is the only module that goes outside numba's manual, and it is why numba's version has an upper bound.
"""
# mypy: allow-untyped-calls

import inspect
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core import caching, codegen, compiler, event


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """A function that is compiled on its first call, without reference counts."""
    options |= {"_nrt": False, "no_cfunc_wrapper": True, "pipeline_class": _Compiler}
    return numba.njit(nogil=True, error_model="numpy", **options)(function)


class _Compiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        state = self.state
        library = _StepLibrary if state.flags.no_cpython_wrapper else _KernelLibrary
        state.library = library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()


class _KernelLibrary(codegen.JITCodeLibrary):
    """A kernel and its steps, optimised as one. numba would do so twice over, at each level of calls."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.run(ll_module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"  # so that a step is passed only the arrays that it reads
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization = True
        tuning.loop_unrolling = tuning.loop_interleaving = False  # the loops are short
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _StepLibrary(_KernelLibrary):
    """A step is set aside for kernels to link, and gets no machine code of its own."""

    def _optimize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"


class Cache(caching.FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Load machine code without setting up the compiler, which numba would spend a quarter of a second on."""
        try:
            return self._load_overload(sig, target_context)
        except (EOFError, UnpicklingError):  # a file was cut short
            return self.flush()

    def save_overload(self, sig: Any, data: Any) -> None:
        """Also delete the kernel's files from other versions of the code."""
        function = self._py_func
        for file in Path(self.cache_path).glob(f"{Path(inspect.getfile(function)).stem}.{function.__name__}-*.nb[ic]"):
            if function.__qualname__ not in file.name:
                with suppress(OSError):  # another process may be doing the same
                    file.unlink()
        super().save_overload(sig, data)


class _CompilationNotice(event.Listener):
    """Tells the user, once, why the first run is slow."""

    given = False

    def on_start(self, event: Any) -> None:
        if not self.given and event.data["dispatcher"].py_func.__module__.startswith("rulegen."):
            self.given = True
            logging.getLogger("rulegen").warning("Compiling the learner for this machine: some seconds, once only.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
