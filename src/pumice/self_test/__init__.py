"""The checks behind `pumice devices --test`. Each runs on a device and on the CPU, and the results must agree."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pumice.runtime.device import Device

Numbers = NDArray[Any]


class Check(NamedTuple):
    """`run` returns a row for each case: the result, and then any operands. A tolerance of 0 asks for the same bits."""

    name: str
    run: Callable[[Device], Numbers]
    # It is relative, and absolute for results under 1.
    tolerance: float = 0
    # The type as which the results' low bytes are floats. Any two NaNs of it agree.
    floats: type[np.floating[Any]] | None = None

    def difference(self, device: Device, reference: Device) -> str | None:
        """Describes the first case that differs, if one does."""
        rows = self.run(device)
        got = rows[:, 0]
        wanted = self.run(reference)[:, 0]
        agrees = got == wanted
        if self.floats:
            bits = f"u{np.dtype(self.floats).itemsize}"
            x, y = (results.astype(bits).view(self.floats) for results in (got, wanted))
            with np.errstate(all="ignore"):
                agrees |= np.isnan(x) & np.isnan(y)
                if self.tolerance:
                    agrees |= np.isfinite(y) & (abs(x - y) <= self.tolerance * np.maximum(abs(y), 1))
        wrong = np.flatnonzero(~agrees)
        if not len(wrong):
            return None
        first = wrong[0]
        operands = "".join(f" {operand:#x}" for operand in rows[first, 1:])
        case = f"operands{operands}" if operands else f"element {first}"
        return (
            f"{len(wrong)} of {len(got)} differ, first at {case}: {got[first]:#x}, and the CPU has {wanted[first]:#x}"
        )
