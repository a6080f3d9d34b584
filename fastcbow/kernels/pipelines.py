"""Shorter ways through Numba's compiler, since a first run waits for it.

They rest on Numba's private parts. Without those they do nothing, and kernels only take longer to compile.
"""

from typing import Any

from llvmlite import binding
from numba.core import compiler


def _new_library(pipeline: compiler.Compiler, *parts: str) -> Any:
    """Make the library that this pipeline compiles into, if Numba's has these private parts."""
    library = pipeline.state.targetctx.codegen().create_library(pipeline.__class__.__name__)
    if not all(hasattr(library, part) for part in ("_final_module", "_optimize_functions", *parts)):
        return None
    library._optimize_functions = lambda _: None  # the whole kernel's pass does that too
    pipeline.state.library = library
    return library


def _without_code(module: Any) -> Any:
    """Return a module with only the variables that Numba sets for each function that it has compiled."""
    names = [variable.name for variable in module.global_variables if "NumbaEnv" in variable.name]
    empty = binding.parse_assembly("".join(f'@"{name}" = common global i8* null\n' for name in names))
    empty.triple = module.triple
    empty.data_layout = module.data_layout
    return empty


class InlinedOnly(compiler.Compiler):
    """Only translates a function, for its callers to take in. Numba would optimise and assemble it at each level."""

    def define_pipelines(self) -> Any:
        library = _new_library(self, "_shared_module")

        def keep_for_linking() -> None:
            module = library._final_module
            for function in module.functions:
                if not function.is_declaration:
                    function.linkage = "linkonce_odr"
            library._shared_module = module
            library._final_module = _without_code(module)

        if library is not None:
            library._optimize_final_module = keep_for_linking
        return super().define_pipelines()


class AsWritten(compiler.Compiler):
    """Optimises a kernel once, and neither unrolls nor vectorises its loops. Numba would optimise it three times."""

    def define_pipelines(self) -> Any:
        library: Any = _new_library(self) if hasattr(binding, "create_pass_builder") else None

        def optimise() -> None:
            tuning = binding.create_pipeline_tuning_options(speed_level=1)
            tuning.loop_vectorization = False
            tuning.slp_vectorization = False
            tuning.loop_unrolling = False
            passes = binding.create_pass_builder(library.codegen._tm, tuning)
            passes.getModulePassManager().run(library._final_module, passes)

        if library is not None and hasattr(library.codegen, "_tm"):
            library.enable_object_caching()
            library._optimize_final_module = optimise
        return super().define_pipelines()
