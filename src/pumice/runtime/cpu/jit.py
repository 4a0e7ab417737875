"""From LLVM IR text to machine code in this process."""

from __future__ import annotations

import os
import weakref
from functools import cache, lru_cache
from itertools import count
from typing import Any

import llvmlite
import llvmlite.binding as llvm

_NUMBERS = count()
_MOST_BLOCKS = 3500  # unrolling, and the good register allocator, take time that grows with their square


@cache
def start_llvm() -> None:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()


@lru_cache(maxsize=1)
def _linker(generation: int) -> Any:
    """JITLink keeps an object's sections together. MCJIT may put the constants out of the code's reach.

    A linker never forgets a library altogether, so each serves only a few, and goes with the last of them.
    """
    return llvm.create_lljit_compiler(use_jit_link=True)


class _Addresses(dict[str, int]):
    owners: tuple[Any, Any]


class Jit:
    """PUMICE_CPU names a processor to compile for in place of the host's, such as x86-64-v3."""

    def __init__(self) -> None:
        start_llvm()
        chosen = os.environ.get("PUMICE_CPU")
        self.cpu: str = chosen or llvm.get_host_cpu_name()
        self.features: str = "" if chosen else llvm.get_host_cpu_features().flatten()
        self.identity = (llvmlite.__version__, llvm.get_process_triple(), self.cpu, self.features)

    def machine(self, level: int = 2) -> Any:
        target = llvm.Target.from_triple(llvm.get_process_triple())
        return target.create_target_machine(self.cpu, self.features, opt=level, reloc="pic", codemodel="small")

    def optimize(self, text: str, machine: Any) -> Any:
        module = llvm.parse_assembly(text, llvm.create_context())
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        passes = llvm.create_new_module_pass_manager()
        passes.add_simplify_cfg_pass()
        if text.count("\nbr ") < _MOST_BLOCKS:
            passes.add_loop_unroll_pass()
            passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2)))
        return module

    def compile(self, text: str) -> bytes:
        machine = self.machine()
        module = self.optimize(text, machine)
        is_huge = sum(1 for function in module.functions for _ in function.blocks) > _MOST_BLOCKS
        code: bytes = (self.machine(0) if is_huge else machine).emit_object(module)
        return code

    def load(self, code: bytes, *names: str) -> dict[str, int]:
        """The addresses of an object file's functions, by name. The code lives as long as the result does."""
        builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
        for name in names:
            builder.export_symbol(name)
        number = next(_NUMBERS)
        library = builder.link(linker := _linker(number // 32), f"kernel{number}")
        addresses = _Addresses({name: library[name] for name in names})
        addresses.owners = library, linker
        # The collector might otherwise close the linker first.
        weakref.finalize(addresses, lambda library, linker: library.close(), library, linker).atexit = False
        return addresses
