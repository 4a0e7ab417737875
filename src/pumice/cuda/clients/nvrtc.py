"""A stand-in for NVRTC that passes every call on, but answers with PTX when asked for machine code."""

from __future__ import annotations

import re

from pumice.cuda.loader.table import address_of, serve
from pumice.errors import UnsupportedError
from pumice.frontends.nvrtc import installation, load


def names_in(library: str) -> list[str]:
    try:
        header = installation() / "include/nvrtc.h"
    except UnsupportedError:
        return []
    return sorted(set(re.findall(r"\b(nvrtc[A-Z]\w+)\s*\(", header.read_text())))


def attach(library: str) -> None:
    real = load()
    serve(library, names_in(library), lambda name: address_of(getattr(real, name.replace("GetCUBIN", "GetPTX"))))
