"""A program that runs the Slang library once: a request in JSON on standard input, and a reply on standard output."""

from __future__ import annotations

import json
import os
import sys
from ctypes import CDLL, Structure, byref, c_bool, c_char_p, c_int, c_size_t, c_uint32, c_void_p, sizeof, string_at
from typing import Any

# Pumice gives HLSL to Slang as Slang too, since Slang's HLSL mode lets a loop's variable outlive the loop.
_SOURCE_LANGUAGE_SLANG = 1


class _SessionOptions(Structure):
    """`SlangGlobalSessionDesc` in slang.h."""

    _fields_ = (
        ("size", c_uint32),
        ("api", c_uint32),
        ("language", c_uint32),
        ("glsl", c_bool),
        ("spare", c_uint32 * 16),
    )


def compile(request: dict[str, Any]) -> dict[str, Any]:
    slang = CDLL(request["library"])
    session = c_void_p()
    slang.spCreateCompileRequest.restype = slang.spGetCompileRequestCode.restype = c_void_p
    slang.spGetDiagnosticOutput.restype = slang.spGetDependencyFilePath.restype = c_char_p
    options = _SessionOptions(size=sizeof(_SessionOptions), api=0, language=2025, glsl=True)
    if slang.slang_createGlobalSession2(byref(options), byref(session)):
        sys.exit("cannot start a session")
    job = c_void_p(slang.spCreateCompileRequest(session))
    flags = [flag.encode() for flag in request["flags"]]
    failed = slang.spProcessCommandLineArguments(job, (c_char_p * len(flags))(*flags), len(flags)) < 0
    for name, value in request["defines"].items():
        slang.spAddPreprocessorDefine(job, os.fsencode(name), os.fsencode(value))
    for folder in request["folders"]:
        slang.spAddSearchPath(job, os.fsencode(folder))
    unit = c_int(slang.spAddTranslationUnit(job, _SOURCE_LANGUAGE_SLANG, None))
    slang.spAddTranslationUnitSourceString(job, unit, os.fsencode(request["name"]), request["text"].encode("latin-1"))
    if request["entry"]:
        name, stage = request["entry"]
        slang.spAddEntryPoint(job, unit, name.encode(), stage)
    failed = failed or slang.spCompile(job) < 0
    size = c_size_t()
    code = None if failed else slang.spGetCompileRequestCode(job, byref(size))
    return {
        "failed": failed,
        "diagnostics": (slang.spGetDiagnosticOutput(job) or b"").decode(errors="replace"),
        "code": string_at(code, size.value).hex() if code else "",
        "files": [
            os.fsdecode(slang.spGetDependencyFilePath(job, at))
            for at in range(0 if failed else slang.spGetDependencyFileCount(job))
        ],
    }


if __name__ == "__main__":
    print(f"\n{json.dumps(compile(json.load(sys.stdin)))}", flush=True)
    os._exit(0)
