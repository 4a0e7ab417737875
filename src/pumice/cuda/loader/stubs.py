"""A library of stubs. Each asks Python, on its first call, for the function that serves it.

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
from pumice.cuda.loader.table import AFTER_EXIT
from pumice.runtime.cpu.processor import start_llvm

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
  FIND_ALL
  ret void
}

; The table's slot for a stub, filled if this is its first call. The caller holds the GIL.
define internal ptr @resolve(ptr %slot, i64 %index) nounwind {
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
  %PyRun_SimpleString = call ptr @python(ptr @PyRun_SimpleString)
  %status = call i32 %PyRun_SimpleString(ptr @script)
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

define internal void @dispatch(ptr nest %number, ...) nounwind noinline "thunk" {
entry:
  %index = ptrtoint ptr %number to i64
  %slots = getelementptr ptr, ptr @table, i64 1
  %slot = getelementptr ptr, ptr %slots, i64 %index
  %known = load volatile ptr, ptr %slot
  %resolver = load volatile i64, ptr @table
  %ended = icmp eq i64 %resolver, 1
  br i1 %ended, label %jump, label %check
check:
  %pthread_once = load volatile ptr, ptr @import.pthread_once
  call i32 %pthread_once(ptr @once, ptr @start)
  %lock = load volatile ptr, ptr @found.PyGILState_Ensure
  %unlock = load volatile ptr, ptr @found.PyGILState_Release
  %occurred = load volatile ptr, ptr @found.PyErr_Occurred
  %state = call i32 %lock()
  %exception = call ptr %occurred()
  %clear = icmp eq ptr %exception, null
  br i1 %clear, label %resolve, label %checked
resolve:
  %resolved = call ptr @resolve(ptr %slot, i64 %index)
  br label %checked
checked:
  %chosen = phi ptr [%resolved, %resolve], [@dispatch_past_exception, %check]
  call void %unlock(i32 %state)
  br label %jump
jump:
  %target = phi ptr [%known, %entry], [%chosen, %checked]
  musttail call void (ptr, ...) %target(ptr nest %number, ...)
  ret void
}

; Clients' destructors call while an exception is on its way out. No Python can run until that is set aside.
define internal i64 @dispatch_past_exception(ptr nest %number, ARGUMENTS) nounwind {
  %type.slot = alloca ptr
  %value.slot = alloca ptr
  %traceback.slot = alloca ptr
  %lock = load volatile ptr, ptr @found.PyGILState_Ensure
  %unlock = load volatile ptr, ptr @found.PyGILState_Release
  %fetch = load volatile ptr, ptr @found.PyErr_Fetch
  %restore = load volatile ptr, ptr @found.PyErr_Restore
  %state = call i32 %lock()
  call void %fetch(ptr %type.slot, ptr %value.slot, ptr %traceback.slot)
  %result = call i64 (ptr, ...) @dispatch(ptr nest %number, ARGUMENTS)
  %type = load ptr, ptr %type.slot
  %value = load ptr, ptr %value.slot
  %traceback = load ptr, ptr %traceback.slot
  call void %restore(ptr %type, ptr %value, ptr %traceback)
  call void %unlock(i32 %state)
  ret i64 %result
}

; The resolver (1 once Python has ended), then a slot for each stub.
define ptr @pumice_table() nounwind {
  ret ptr @table
}

; For the calls that come after Python has ended.
define i64 @pumice_success() nounwind {
  ret i64 0
}
define i64 @pumice_deinitialized() nounwind {
  ret i64 4
}
define ptr @pumice_return_text() nounwind {
  ret ptr @ended
}
define i64 @pumice_store_text(i64 %error, ptr %text) nounwind {
  store ptr @ended, ptr %text
  ret i64 0
}
"""
# `nest` is a register that no argument uses.
_STUB = """
define void @{name}(ptr nest %unused, ...) nounwind "thunk" {{
  musttail call void (ptr, ...) @dispatch(ptr nest inttoptr (i64 {index} to ptr), ...)
  ret void
}}
"""
# Words in registers, then on the stack. No function that is served takes a float, or more than these.
_ARGUMENTS = ", ".join(f"i64 %word{index}" for index in range(24))
_USED_ONCE = ["Py_IsInitialized", "Py_SetProgramName", "Py_InitializeEx", "PyEval_SaveThread", "PyRun_SimpleString"]
_USED_OFTEN = ["PyGILState_Ensure", "PyGILState_Release", "PyErr_Occurred", "PyErr_Fetch", "PyErr_Restore"]
_FIND = "%{0} = call ptr @python(ptr @{0})\n  store volatile ptr %{0}, ptr @found.{0}\n"


def _variable(name: str, data: bytes) -> str:
    escaped = "".join(f"\\{byte:02x}" for byte in data)
    return f'@{name} = internal global [{len(data)} x i8] c"{escaped}", align 8\n'


def build(library: str, names: Sequence[str], server: str) -> bytes:
    """`server` is the module whose `attach` serves this library."""
    libpython = Path(sysconfig.get_config_var("LIBDIR"), f"libpython{sysconfig.get_config_var('LDVERSION')}.so.1.0")
    home = str(Path(pumice.__file__).parent.parent)
    script = f"import sys; sys.path.append({home!a}); import {server} as server; server.attach({library!a})"
    strings = {
        **{name: name for name in _USED_ONCE + _USED_OFTEN},
        "libpython": str(libpython),
        "script": f"exec({script!a}, {{}})",
        "ended": "driver shutting down",
        "format": "pumice: %s\n",
        "no_libpython": f"native programs need a Python that has a shared library, and {libpython} cannot be loaded",
        "no_pumice": "the Python in this process cannot import Pumice: install Pumice in its environment",
    }
    parts = [_variable(name, text.encode(errors="surrogateescape") + b"\0") for name, text in strings.items()]
    parts += [_variable(f"import.{name}", bytes(8)) for name in _IMPORTS]
    parts += [_variable("executable", f"{sys.executable}\0".encode("utf-32-le", "surrogatepass"))]
    parts += [_variable("once", bytes(8)), _variable("table", bytes(8 + 8 * len(names)))]
    parts += [_variable(f"found.{name}", bytes(8)) for name in _USED_OFTEN]
    parts += [_BOOTSTRAP.replace("ARGUMENTS", _ARGUMENTS).replace("FIND_ALL", "".join(map(_FIND.format, _USED_OFTEN)))]
    parts += [_STUB.format(name=name, index=index) for index, name in enumerate(names)]
    start_llvm()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        opt=1, reloc="pic", codemodel="small"
    )
    source = elf.read_object(machine.emit_object(llvm.parse_assembly("".join(parts))))
    exports = {name: source.symbols[name] for name in (*names, "pumice_table", *AFTER_EXIT)}
    return elf.link(Path(library).name, source, exports, {name: source.symbols[f"import.{name}"] for name in _IMPORTS})
