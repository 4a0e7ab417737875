"""Binary formats are not checked as they are read, so their damage shows as Python's own errors."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager

from pumice.errors import CompileError, Error, UnsupportedError
from pumice.ir.verifier import InvalidIR

_DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    AssertionError,
    ArithmeticError,
    StopIteration,
    struct.error,
    RecursionError,
    InvalidIR,
)


@contextmanager
def reading(name: str, is_intact: bool = False) -> Iterator[None]:
    """Turns whatever goes wrong while a binary file is read into one of Pumice's errors, which names the file.

    `is_intact` says that a checksum or a compiler vouches for the file, so that any failure is Pumice's own.
    """
    try:
        yield
    except UnsupportedError as error:
        if error.location or str(error).startswith(name):
            raise
        raise UnsupportedError(f"{name}: {error}") from None
    except OSError as error:
        raise Error(f"cannot read {error.filename}: {error.strerror}") from None
    except _DAMAGE as error:
        detail = str(error) or type(error).__name__
        if is_intact:
            raise UnsupportedError(f"{name} has something that Pumice fails to translate ({detail})") from error
        raise CompileError(f"{name} is damaged, or has something that Pumice fails to translate ({detail})") from error
