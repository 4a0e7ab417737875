"""Run a kernel on .npy files and numbers.

Each argument is one of:
  42, 2.5               a number
  x.npy                 an array that is only read; the file never changes
  x.npy:y.npy           an array that starts as x.npy, and is saved as y.npy
  float32[8,8]:y.npy    an array that starts as zeros, and is saved as y.npy
  float32[8,8]          zeros that are not saved

  pumice run saxpy.cu 1000 2.5 x.npy y.npy:result.npy --grid 4 --block 256
"""

from __future__ import annotations

import argparse
import io
import re
import sys
from contextlib import suppress
from typing import Any

import pumice
from pumice.cli.common import CHECK_HELP, add_source_options, open_sources, size, write_file

_ZEROS = re.compile(r"(\w+)\[(\d+(?:, ?\d+)*)\]")
_SAVED = re.compile(r"(.*?(?:\.npy|\])):(.+)", re.IGNORECASE)


def configure(parser: argparse.ArgumentParser) -> None:
    add_source_options(parser)
    parser.add_argument("arguments", nargs="*", metavar="ARGUMENT")
    parser.add_argument("-k", "--kernel", help="needed if the file has several")
    extent = parser.add_mutually_exclusive_group()
    extent.add_argument("--grid", type=size, default=1, metavar="X[,Y[,Z]]", help="the blocks (default: 1)")
    extent.add_argument("--threads", type=size, metavar="X[,Y[,Z]]", help="for Metal, the threads of the whole grid")
    parser.add_argument("--device", help="cpu, vulkan or vulkan:N")
    parser.add_argument("--check", action="store_true", default=None, help=CHECK_HELP)


def _value(text: str) -> Any:
    import numpy as np

    for parse in (int, lambda text: int(text, 0), float):
        with suppress(ValueError):
            return parse(text)
    try:
        if zeros := _ZEROS.fullmatch(text):
            return np.zeros(size(zeros[2]), zeros[1])
        with open(text, "rb") as file:
            return np.lib.format.read_array(file)
    except (OSError, ValueError, TypeError, EOFError, MemoryError) as error:
        raise pumice.Error(f"the argument {text!r} is not a number, a .npy file or DTYPE[SHAPE]: {error}") from None


def execute(options: argparse.Namespace) -> None:
    import numpy as np

    from pumice.frontends.library import some_of

    pairs = [saved.groups() if (saved := _SAVED.fullmatch(text)) else (text, None) for text in options.arguments]
    values = [_value(source) for source, _ in pairs]
    module = pumice.Module(
        pumice.Device(options.device, exact=None if options.exact else False, check=options.check),
        open_sources(options),
    )
    if not options.kernel and len(module.kernel_names) != 1:
        raise pumice.Error(f"choose a kernel with --kernel: {options.file} has {some_of(module.kernel_names)}")
    kernel = module.kernel(options.kernel or module.kernel_names[0], dict(options.constants))
    launch = kernel.dispatch_threads if options.threads else kernel
    launch(options.threads or options.grid, options.block, values, options.shared_bytes or 0)
    module.device.synchronize()
    for value, (_, output) in zip(values, pairs, strict=True):
        if output:
            buffer = io.BytesIO()
            np.save(buffer, value)
            write_file(output, buffer.getvalue())
    if kernel.signature.written and not any(output for _, output in pairs):
        print("note: nothing was saved; write an array as IN.npy:OUT.npy to keep it", file=sys.stderr)
