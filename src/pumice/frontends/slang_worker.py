"""A program that runs the Slang library, whose path is its argument.

It reads requests from standard input, and writes a reply to each on standard output. They are in `marshal`'s format,
since both ends run the same Python and every import here delays the first compile.
"""

from __future__ import annotations

import marshal
import os
import sys
from ctypes import CDLL, Structure, byref, c_bool, c_char_p, c_int, c_size_t, c_uint32, c_void_p, sizeof, string_at

TYPE_CHECKING = False
if TYPE_CHECKING:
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


def start_session(slang: CDLL) -> c_void_p:
    session = c_void_p()
    slang.spCreateCompileRequest.restype = slang.spGetCompileRequestCode.restype = c_void_p
    slang.spGetDiagnosticOutput.restype = slang.spGetDependencyFilePath.restype = c_char_p
    options = _SessionOptions(size=sizeof(_SessionOptions), api=0, language=2025, glsl=True)
    if slang.slang_createGlobalSession2(byref(options), byref(session)):
        sys.exit("cannot start a session")
    return session


def compile(slang: CDLL, job: c_void_p, request: dict[str, Any]) -> dict[str, Any]:
    os.chdir(request["folder"])
    flags = [flag.encode() for flag in request["flags"]]
    failed = slang.spProcessCommandLineArguments(job, (c_char_p * len(flags))(*flags), len(flags)) < 0
    for name, value in request["defines"].items():
        slang.spAddPreprocessorDefine(job, os.fsencode(name), os.fsencode(value))
    for folder in request["folders"]:
        slang.spAddSearchPath(job, os.fsencode(folder))
    unit = c_int(slang.spAddTranslationUnit(job, _SOURCE_LANGUAGE_SLANG, None))
    slang.spAddTranslationUnitSourceString(job, unit, os.fsencode(request["name"]), request["text"])
    if request["entry"]:
        name, stage = request["entry"]
        slang.spAddEntryPoint(job, unit, name.encode(), stage)
    failed = failed or slang.spCompile(job) < 0
    size = c_size_t()
    code = None if failed else slang.spGetCompileRequestCode(job, byref(size))
    return {
        "failed": failed,
        "diagnostics": (slang.spGetDiagnosticOutput(job) or b"").decode(errors="replace"),
        "code": string_at(code, size.value) if code else b"",
        "files": [
            os.fsdecode(slang.spGetDependencyFilePath(job, at))
            for at in range(0 if failed else slang.spGetDependencyFileCount(job))
        ],
    }


def main() -> None:
    # Whatever the library prints must not mix with the replies.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    slang = CDLL(sys.argv[1])
    session = start_session(slang)
    requests = os.fdopen(sys.stdin.fileno(), "rb")
    while requests.peek():
        request = marshal.load(requests)
        job = c_void_p(slang.spCreateCompileRequest(session))
        marshal.dump(compile(slang, job, request), replies)
        replies.flush()
        slang.spDestroyCompileRequest(job)


if __name__ == "__main__":
    main()
    os._exit(0)
