"""Binary formats are not checked as they are read, so their damage shows as Python's own errors."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager

from pumice.errors import CompileError, Error, UnsupportedError
from pumice.ir.verifier import InvalidIR

_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, AssertionError, ArithmeticError, StopIteration)


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except UnsupportedError as error:
        raise error if error.location or str(error).startswith(name) else UnsupportedError(f"{name}: {error}") from None
    except OSError as error:
        raise Error(f"cannot read {error.filename}: {error.strerror}") from None
    except (*_DAMAGE, struct.error, RecursionError, InvalidIR) as error:
        raise CompileError(f"{name} is damaged: {error or type(error).__name__}") from error
