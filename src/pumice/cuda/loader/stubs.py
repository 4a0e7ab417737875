"""Builds the libraries of stubs. Each stub asks Python, on its first call, for the function that serves it.

`bootstrap.ll` and `gil_loans.ll` have the code that the stubs share, and `without_python.ll` the few functions that are
no stubs.
LLVM compiles all that once. The libraries are copies of the result, which differ in their data and their symbols.
"""

from __future__ import annotations

import ctypes
import os
import re
import signal
import sys
import sysconfig
import time
from collections.abc import Mapping, Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import pumice
from pumice.cuda.abi import CUresult
from pumice.cuda.loader import elf
from pumice.cuda.loader.handlers import FLOAT_REGISTERS, WORDS
from pumice.cuda.loader.machines import THIS_MACHINE
from pumice.cuda.loader.table import State
from pumice.float_mode import ENVIRONMENT_BYTES, FE_DEFAULT
from pumice.runtime.cpu.llvm_library import llvm
from pumice.runtime.cpu.processor import start_llvm
from pumice.runtime.cpu.templates import fill_in

_STUB = """
define void @stub.{index}(ptr nest %unused, ...) nounwind "thunk" {{
  musttail call void (ptr, ...) @dispatch(ptr nest inttoptr (i64 {index} to ptr), ...)
  ret void
}}
"""
_WITHOUT_PYTHON = Path(__file__).with_name("without_python.ll")
_SOURCES = Path(__file__).with_name("bootstrap.ll"), Path(__file__).with_name("gil_loans.ll"), _WITHOUT_PYTHON
_DECLARATION = re.compile(r"^declare (\w+) @(\w+)\((.*)\)$", re.MULTILINE)
_PUBLIC_DEFINITION = re.compile(r"^define \w+ @(\w+)\(", re.MULTILINE)
_ERROR_MISSING_CONFIGURATION = 52  # cudaErrorMissingConfiguration
_SA_RESTART = 0x10000000
_SA_SIGINFO = 4
_STDERR_FILENO = 2
# A blocked thread lends the GIL for this long at a time, which is the most that its own waking is delayed.
_LOAN_MICROSECONDS = 10_000
# Running Python hands the GIL over within 5 ms, so a thread that keeps it for this long may be blocked.
_FIRST_PATIENCE_NANOSECONDS = 25_000_000
# After a loan, the holder is most likely blocked still.
_PATIENCE_NANOSECONDS = 2_000_000
_MOST_FRAMES = 16  # enough for a signal handler's, the C library's and one more
_ROOM_BYTES = 128  # for each of Python's structures PyPreConfig and PyStatus, which have about 40


class PyPreConfig(ctypes.Structure):
    """The start of the structure in Python's <cpython/initconfig.h>."""

    _fields_ = [
        (name, ctypes.c_int)
        for name in (
            "_config_init parse_argv isolated use_environment configure_locale coerce_c_locale coerce_c_locale_warn "
            "utf8_mode"
        ).split()
    ]


class Interface(NamedTuple):
    names: Sequence[str]
    server: str  # the module whose `attach` serves the library


class _Answer(IntEnum):
    """What a function does when Python cannot serve it."""

    FAIL = 0
    SUCCEED = 1
    RETURN_TEXT = 2
    STORE_TEXT = 3


# The process is ending then, so there is nothing left to undo or to wait for.
_ANSWERS = {
    _Answer.SUCCEED: re.compile(
        "Free|Destroy|Detach|Unload|Release|Unregister|DeviceReset|CtxPush|CtxPop|SetCurrent|Synchronize|LastError"
    ),
    _Answer.RETURN_TEXT: re.compile("cudaGetError"),
    _Answer.STORE_TEXT: re.compile("cuGetError"),
}


def _answer_of(name: str) -> _Answer:
    return next((answer for answer, pattern in _ANSWERS.items() if pattern.search(name)), _Answer.FAIL)


def _variable(name: str, data: bytes) -> str:
    escaped = "".join(f"\\{byte:02x}" for byte in data)
    return f'@{name} = internal global [{len(data)} x i8] c"{escaped}", align 8\n'


def _forwarder(declaration: re.Match[str]) -> str:
    """Return a definition that calls the pointer `@address.NAME`, since `elf` links no undefined function."""
    result, name, types = declaration.groups()
    parameters = ", ".join(f"{kind} %argument{index}" for index, kind in enumerate(re.findall(r"\w+", types)))
    call = f"tail call {result} %function({parameters})"
    body = f"{call}\nret void" if result == "void" else f"%result = {call}\nret {result} %result"
    return (
        f"@address.{name} = internal global ptr null\n"
        f"define internal {result} @{name}({parameters}) #0 {{\n"
        f"%function = load volatile ptr, ptr @address.{name}\n{body}\n}}"
    )


def _script(module: str, call: str) -> str:
    """Return Python that calls a function of a module of Pumice, and leaves no names in `__main__`."""
    home = str(Path(pumice.__file__).parent.parent)
    return f"exec({f'import sys; sys.path.append({home!a}); import {module} as module; module.{call}'!a}, {{}})"


def _texts() -> dict[str, str]:
    libpython = Path(sysconfig.get_config_var("LIBDIR"), f"libpython{sysconfig.get_config_var('LDVERSION')}.so.1.0")
    return {
        "libpython": str(libpython),
        "_signal": "_signal",
        "threads_folder": "/proc/self/task",
        "syscall_file": "syscall",
        "embedding_script": _script("pumice.cuda.loader.embedding", "prepare()"),
        "deinitialized": "driver shutting down",
        "no_libpython": f"pumice: native programs need a Python that has a shared library; cannot load {libpython}\n",
        "no_pumice": "pumice: the Python in this process cannot import Pumice: install Pumice in its environment\n",
    }


def _shared_code(stub_count: int, python_functions: Sequence[str]) -> str:
    arguments = [f"i64 %word{index}" for index in range(WORDS)]
    arguments += [f"double %float{index}" for index in range(FLOAT_REGISTERS)]
    bindings = [
        f"%{name} = call ptr @dlsym(ptr null, ptr @text.{name})\nstore volatile ptr %{name}, ptr @address.{name}"
        for name in python_functions
    ]
    stores = [
        f"%place{index} = getelementptr i64, ptr %frame, i64 {index}\nstore {argument}, ptr %place{index}"
        for index, argument in enumerate(arguments)
    ]
    instruction = THIS_MACHINE.system_call_instruction
    constants = dict(
        STORE_ARGUMENTS="\n".join(stores),
        FRAME_BYTES=len(arguments) * ctypes.sizeof(ctypes.c_uint64),
        ERROR_UNKNOWN=CUresult.CUDA_ERROR_UNKNOWN,
        **{f"SYS_{name}": number for name, number in THIS_MACHINE.system_calls.items()},
        SYSTEM_CALL=int.from_bytes(instruction, "little", signed=True),
        SYSTEM_CALL_TYPE=f"i{8 * len(instruction)}",
        PROGRAM_COUNTER_OFFSET=THIS_MACHINE.program_counter_offset,
        SA_RESTART_AND_SIGINFO=_SA_RESTART | _SA_SIGINFO,
        O_RDONLY_AND_CLOEXEC=os.O_RDONLY | os.O_CLOEXEC,
        CLOCK_REALTIME=time.CLOCK_REALTIME,
        ARGUMENTS=", ".join(arguments),
        BIND_PYTHON="\n".join(bindings),
        STUB_COUNT=stub_count,
        STATE_BYTES=ctypes.sizeof(State),
        PRECONFIG_BYTES=_ROOM_BYTES,
        STATUS_BYTES=_ROOM_BYTES,
        ENVIRONMENT_BYTES=ENVIRONMENT_BYTES,
        FE_DEFAULT=FE_DEFAULT,
        ERROR_DEINITIALIZED=CUresult.CUDA_ERROR_DEINITIALIZED,
        ERROR_OUT_OF_MEMORY=CUresult.CUDA_ERROR_OUT_OF_MEMORY,
        ERROR_MISSING_CONFIGURATION=_ERROR_MISSING_CONFIGURATION,
        RTLD_NOW_AND_GLOBAL=os.RTLD_NOW | os.RTLD_GLOBAL,
        EX_SOFTWARE=os.EX_SOFTWARE,
        STDERR_FILENO=_STDERR_FILENO,
        LOAN_MICROSECONDS=_LOAN_MICROSECONDS,
        FIRST_PATIENCE_NANOSECONDS=_FIRST_PATIENCE_NANOSECONDS,
        PATIENCE_NANOSECONDS=_PATIENCE_NANOSECONDS,
        MOST_FRAMES=_MOST_FRAMES,
        SA_RESTART=_SA_RESTART,
        **{name: int(getattr(signal, name)) for name in ("SIGINT", "SIGURG", "SIG_IGN", "SIG_BLOCK", "SIG_SETMASK")},
        **{answer.name: answer.value for answer in _Answer},
    )
    text = "".join(fill_in(path, State, PyPreConfig, **constants) for path in _SOURCES)
    return _DECLARATION.sub(_forwarder, text)


def served_without_python() -> list[str]:
    return _PUBLIC_DEFINITION.findall(_WITHOUT_PYTHON.read_text())


def _own_data(library: str, interface: Interface) -> dict[str, bytes]:
    """Return the variables in which one library differs from another."""
    return {
        "text.attach_script": _script(interface.server, f"attach({library!a})").encode() + b"\0",
        "answers": bytes(map(_answer_of, interface.names)),
    }


def _compile(stub_count: int, python_functions: Sequence[str], room: Mapping[str, int]) -> elf.Object:
    """`room` has the bytes of each variable that is filled in later."""
    texts = _texts() | {name: name for name in python_functions}
    parts = [
        _shared_code(stub_count, python_functions),
        *(_variable(f"text.{name}", os.fsencode(text) + b"\0") for name, text in texts.items()),
        _variable("executable", f"{sys.executable}\0".encode("utf-32-le", "surrogatepass")),  # as wchar_t
        *(_variable(name, bytes(size)) for name, size in room.items()),
        *(_STUB.format(index=index) for index in range(stub_count)),
    ]
    start_llvm()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    machine = target.create_target_machine(opt=1, reloc="pic", codemodel="small")
    return elf.read_object(machine.emit_object(llvm.parse_assembly("".join(parts))))


def build(interfaces: Mapping[str, Interface]) -> dict[str, bytes]:
    """Return the file of each library."""
    declared = [name for path in _SOURCES for _, name, _ in _DECLARATION.findall(path.read_text())]
    python_functions = [name for name in declared if name.startswith(("Py", "_Py"))]
    variables = {library: _own_data(library, interface) for library, interface in interfaces.items()}
    room: dict[str, int] = {}
    for own in variables.values():
        room |= {name: max(len(data), room.get(name, 0)) for name, data in own.items()}
    source = _compile(max(len(interface.names) for interface in interfaces.values()), python_functions, room)
    imports = {name: source.symbols[f"address.{name}"] for name in declared if name not in python_functions}
    files = {}
    for library, interface in interfaces.items():
        defined = ["pumice_state", *(served_without_python() if library.startswith("libcudart") else ())]
        exports = {name: source.symbols[f"stub.{index}"] for index, name in enumerate(interface.names)}
        exports |= {name: source.symbols[name] for name in defined}
        files[library] = elf.link(Path(library).name, source.with_data(variables[library]), exports, imports)
    return files
