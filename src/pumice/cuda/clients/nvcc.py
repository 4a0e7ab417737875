"""Runs nvcc so that its output has the PTX of each architecture that the build names, and of no other.

It runs as a script, and imports nothing of Pumice. Usage: nvcc.py NVCC ARCHITECTURES DEFAULT ARGUMENT..., where
ARCHITECTURES are the numbers of those that Pumice can present, and DEFAULT is one of them.
"""

import os
import re
import shlex
import signal
import sys
from collections.abc import Iterator

_ARCH = ("-arch", "--gpu-architecture")
_CODE = ("-code", "--gpu-code")
_GENCODE = ("-gencode", "--generate-code")
_OPTIONS_FILE = ("-optf", "--options-file")
# The word after one of these belongs to another tool, even if it looks like an option of nvcc's.
_FORWARDING = re.compile(r"-X[a-z]+|--[a-z]+-options|-+run-args")
# Link-time optimisation leaves only machine code. Pumice links PTX itself, and inlines across files as it does so.
_LINK_TIME_OPTIMISATION = ("-dlto", "--dlink-time-opt", "-lto", "--lto")
# These write one image, so nvcc refuses a second.
_SINGLE_IMAGE = re.compile(r"--?(ptx|cubin|optix-ir|ltoir)")
_ABOUT_ARCHITECTURES = re.compile(r"(^|\s)--?(arch|gpu-|code|gencode|generate-code|d?lto|dlink-time-opt)")
# The stand-ins for these are shared libraries. The device's linker would not read a linker script that says so.
_STATIC_LIBRARY = re.compile(
    r"(?:-l|.*/lib)(cublas|cublasLt|cufft|curand|cusolver|cusparse)_static(?:_nocallback)?(?:\.a)?"
)
_FLAG_VARIABLES = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")


def _words_of_options_file(path: str) -> list[str]:
    """A file that has nothing to rewrite, or that cannot be read, is left to nvcc."""
    try:
        with open(path, errors="surrogateescape") as file:
            text = file.read()
        if _ABOUT_ARCHITECTURES.search(text) or any(map(_STATIC_LIBRARY.fullmatch, text.split())):
            return shlex.split(text)
    except (OSError, ValueError):
        pass
    return ["--options-file", path]


class Build:
    """Rewrites nvcc's arguments, and notes which virtual architectures they name."""

    def __init__(self, presentable: list[str], presented: str) -> None:
        self.presentable = presentable
        self.presented = presented
        self.virtual_architectures: list[str] = []
        self.has_single_image = False

    def rewrite(self, arguments: list[str]) -> Iterator[str]:
        words = iter(arguments)
        for word in words:
            option, has_value, value = word.partition("=")
            if option in (*_ARCH, *_CODE, *_GENCODE, *_OPTIONS_FILE):
                yield from self._rewrite_option(option, value if has_value else next(words, ""))
            elif word in _LINK_TIME_OPTIMISATION:
                yield "-rdc=true"  # which the option implies
            elif library := _STATIC_LIBRARY.fullmatch(word):
                yield f"-l{library[1]}"
            else:
                yield word
                if _SINGLE_IMAGE.fullmatch(word):
                    self.has_single_image = True
                if _FORWARDING.fullmatch(word) and (forwarded := next(words, None)) is not None:
                    yield forwarded

    def _rewrite_option(self, option: str, value: str) -> Iterator[str]:
        if option in _OPTIONS_FILE:
            for path in value.split(","):
                words = _words_of_options_file(path)
                yield from words if words == ["--options-file", path] else self.rewrite(words)
            return
        value = value.replace("lto_", "sm_")
        if value == "native":
            value = f"sm_{self.presented}"  # unlike `native`, this comes with its PTX
        elif value == "all":
            self.virtual_architectures += [f"compute_{number}" for number in self.presentable]
        elif value == "all-major":
            earliest, *later = self.presentable
            majors = [earliest, *(number for number in later if number.endswith("0"))]
            self.virtual_architectures += [f"compute_{number}" for number in majors]
        elif option not in _CODE:
            self.virtual_architectures += re.findall(r"compute_\w+", value)
        yield f"{option}={value}"

    def flags_that_keep_ptx(self) -> list[str]:
        if self.has_single_image:
            return []
        return [f"-gencode=arch={name},code={name}" for name in dict.fromkeys(self.virtual_architectures)]


def main(nvcc: str, presentable: str, default: str, *given: str) -> None:
    build = Build(presentable.split(","), os.environ.get("PUMICE_ARCH", "").replace(".", "") or default)
    arguments = list(build.rewrite(list(given)))
    for variable in _FLAG_VARIABLES:
        if _ABOUT_ARCHITECTURES.search(os.environ.get(variable, "")):
            os.environ[variable] = " ".join(build.rewrite(os.environ[variable].split()))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(nvcc, [nvcc, *build.flags_that_keep_ptx(), *arguments])


if __name__ == "__main__":
    main(*sys.argv[1:])
