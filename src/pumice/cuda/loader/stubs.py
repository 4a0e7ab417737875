"""A library of stubs. Each asks Python, on its first call, for the function to jump to.

The first call of all joins the process's interpreter or, in a native program, starts one. That interpreter
runs `attach`, which stores a resolver in the library.
"""

from __future__ import annotations

import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

import llvmlite.binding as llvm

import pumice
from pumice.cuda.loader import elf
from pumice.runtime.cpu.jit import start_llvm

_IMPORTS = ["dlopen", "dlsym", "pthread_once", "dprintf", "_exit"]

_BOOTSTRAP = """
define internal ptr @python(ptr %name) nounwind {
  %dlsym = load volatile ptr, ptr @import.dlsym
  %found = call ptr %dlsym(ptr null, ptr %name)
  ret ptr %found
}

define internal void @fail(ptr %message) nounwind {
  %dprintf = load volatile ptr, ptr @import.dprintf
  call i32 (i32, ptr, ...) %dprintf(i32 2, ptr @format, ptr %message)
  %exit = load volatile ptr, ptr @import._exit
  call void %exit(i32 70)
  unreachable
}

define internal void @start() nounwind {
  %present = call ptr @python(ptr @Py_InitializeEx)
  %absent = icmp eq ptr %present, null
  br i1 %absent, label %load, label %check
load:
  %dlopen = load volatile ptr, ptr @import.dlopen
  %library = call ptr %dlopen(ptr @libpython, i32 258)  ; RTLD_NOW | RTLD_GLOBAL
  %missing = icmp eq ptr %library, null
  br i1 %missing, label %fail, label %check
fail:
  call void @fail(ptr @no_libpython)
  unreachable
check:
  %Py_IsInitialized = call ptr @python(ptr @Py_IsInitialized)
  %running = call i32 %Py_IsInitialized()
  %stopped = icmp eq i32 %running, 0
  br i1 %stopped, label %initialize, label %done
initialize:
  %Py_SetProgramName = call ptr @python(ptr @Py_SetProgramName)
  call void %Py_SetProgramName(ptr @executable)
  %Py_InitializeEx = call ptr @python(ptr @Py_InitializeEx)
  call void %Py_InitializeEx(i32 0)
  %PyEval_SaveThread = call ptr @python(ptr @PyEval_SaveThread)
  call ptr %PyEval_SaveThread()
  br label %done
done:
  ret void
}

define internal ptr @resolve(ptr %slot, i64 %index) nounwind noinline {
entry:
  %known = load volatile ptr, ptr %slot
  %first = icmp eq ptr %known, null
  br i1 %first, label %ask, label %done
done:
  ret ptr %known
ask:
  %resolver = load volatile ptr, ptr @table
  %alone = icmp eq ptr %resolver, null
  br i1 %alone, label %attach, label %call
attach:
  %pthread_once = load volatile ptr, ptr @import.pthread_once
  call i32 %pthread_once(ptr @once, ptr @start)
  %PyGILState_Ensure = call ptr @python(ptr @PyGILState_Ensure)
  %state = call i32 %PyGILState_Ensure()
  %PyRun_SimpleString = call ptr @python(ptr @PyRun_SimpleString)
  %status = call i32 %PyRun_SimpleString(ptr @script)
  %PyGILState_Release = call ptr @python(ptr @PyGILState_Release)
  call void %PyGILState_Release(i32 %state)
  %attached = icmp eq i32 %status, 0
  br i1 %attached, label %call, label %fail
fail:
  call void @fail(ptr @no_pumice)
  unreachable
call:
  %function = load volatile ptr, ptr @table
  %target = call ptr %function(i64 %index)
  store volatile ptr %target, ptr %slot
  ret ptr %target
}

; The resolver, then a slot for each stub.
define ptr @pumice_table() nounwind {
  ret ptr @table
}

; For the calls that come after Python has ended.
define i32 @pumice_success() nounwind {
  ret i32 0
}
define i32 @pumice_deinitialized() nounwind {
  ret i32 4
}
"""
_STUB = """
define void @{name}(...) nounwind "thunk" {{
  %target = call ptr @resolve(ptr getelementptr (ptr, ptr @table, i64 {slot}), i64 {index})
  musttail call void (...) %target(...)
  ret void
}}
"""
_PYTHON_API = "Py_IsInitialized Py_SetProgramName Py_InitializeEx PyEval_SaveThread PyRun_SimpleString"


def _variable(name: str, data: bytes) -> str:
    escaped = "".join(f"\\{byte:02x}" for byte in data)
    return f'@{name} = internal global [{len(data)} x i8] c"{escaped}", align 8\n'


def build(library: str, names: Sequence[str], server: str) -> bytes:
    """`server` is the module whose `attach` serves this library."""
    libpython = Path(sysconfig.get_config_var("LIBDIR"), f"libpython{sysconfig.get_config_var('LDVERSION')}.so.1.0")
    home = str(Path(pumice.__file__).parent.parent)
    script = f"import sys; sys.path.append({home!a}); import {server} as server; server.attach({library!a})"
    strings = {
        **{name: name for name in f"{_PYTHON_API} PyGILState_Ensure PyGILState_Release".split()},
        "libpython": str(libpython),
        "script": f"exec({script!a}, {{}})",
        "format": "pumice: %s\n",
        "no_libpython": f"native programs need a Python that has a shared library, and {libpython} cannot be loaded",
        "no_pumice": "the Python in this process cannot import Pumice: install Pumice in its environment",
    }
    parts = [_variable(name, text.encode(errors="surrogateescape") + b"\0") for name, text in strings.items()]
    parts += [_variable(f"import.{name}", bytes(8)) for name in _IMPORTS]
    parts += [_variable("executable", f"{sys.executable}\0".encode("utf-32-le", "surrogatepass"))]
    parts += [_variable("once", bytes(8)), _variable("table", bytes(8 + 8 * len(names))), _BOOTSTRAP]
    parts += [_STUB.format(name=name, slot=index + 1, index=index) for index, name in enumerate(names)]
    start_llvm()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        opt=1, reloc="pic", codemodel="small"
    )
    source = elf.read_object(machine.emit_object(llvm.parse_assembly("".join(parts))))
    exports = {
        name: source.symbols[name] for name in (*names, "pumice_table", "pumice_success", "pumice_deinitialized")
    }
    return elf.link(Path(library).name, source, exports, {name: source.symbols[f"import.{name}"] for name in _IMPORTS})
