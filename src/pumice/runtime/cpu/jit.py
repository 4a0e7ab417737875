"""From LLVM IR text to machine code in this process."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import Any

import llvmlite

from pumice.runtime.cpu.llvm_library import llvm
from pumice.runtime.cpu.processor import chosen_processor

_LIBRARIES_PER_LINKER = 32  # a linker never forgets a library altogether, so each serves a few and goes with the last
_library_numbers = count()


@lru_cache(maxsize=1)
def _linker(generation: int) -> Any:
    """JITLink keeps an object's sections together. MCJIT may put the constants out of the code's reach."""
    return llvm.create_lljit_compiler(use_jit_link=True)


class LoadedCode(dict[str, int]):
    """The addresses of an object file's functions, by name. The code lives as long as this does."""


def _unload(library: Any, linker: Any) -> None:
    """The linker is an argument so that it outlives the library. The garbage collector might close it first."""
    library.close()


class Jit:
    def __init__(self) -> None:
        self.processor = chosen_processor()
        self.identity = (llvmlite.__version__, llvm.get_process_triple(), *self.processor)

    def machine(self, level: int = 2) -> Any:
        target = llvm.Target.from_triple(llvm.get_process_triple())
        return target.create_target_machine(
            self.processor.name, self.processor.features, opt=level, reloc="pic", codemodel="small"
        )

    def parse(self, text: str, machine: Any) -> Any:
        module = llvm.parse_assembly(text, llvm.create_context())
        module.triple = machine.triple
        module.data_layout = str(machine.target_data)
        return module

    def optimize(self, text: str, machine: Any) -> Any:
        module = self.parse(text, machine)
        passes = llvm.create_new_module_pass_manager()
        passes.add_simplify_cfg_pass()
        passes.add_loop_unroll_pass()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2)))
        return module

    def compile(self, text: str) -> bytes:
        machine = self.machine()
        code: bytes = machine.emit_object(self.optimize(text, machine))
        return code

    def compile_hastily(self, text: str, level: int = 0) -> bytes:
        """Runs none of LLVM's passes. Level 0 is for code that spends its time in the functions that it calls."""
        machine = self.machine(level)
        code: bytes = machine.emit_object(self.parse(text, machine))
        return code

    def load(self, objects: Sequence[bytes], *names: str) -> LoadedCode:
        builder = llvm.JITLibraryBuilder().add_current_process()
        for code in objects:
            builder.add_object_img(code)
        for name in names:
            builder.export_symbol(name)
        number = next(_library_numbers)
        linker = _linker(number // _LIBRARIES_PER_LINKER)
        library = builder.link(linker, f"kernel{number}")
        loaded = LoadedCode({name: library[name] for name in names})
        weakref.finalize(loaded, _unload, library, linker).atexit = False
        return loaded
