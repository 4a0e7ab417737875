"""Every version of a served function is served."""

import re
import sys

from test_exec import CLIENTS, execute, succeeded

from pumice.cuda import abi, server
from pumice.cuda.exports import EXPORTS


def test_the_first_versions():
    done = succeeded(execute(sys.executable, CLIENTS / "use_older_versions.py"))
    assert "cuMemAlloc_v2 is served, but cuMemAlloc, whose device addresses have 32 bits, is not" in done.stderr


def test_no_version_is_left_out():
    def plain(name):
        return re.sub(r"_v\d$", "", name)

    names = {name for name in server.names_in("libcuda.so.1") if not name.endswith(("_ptsz", "_ptds"))} | {*abi.RUNTIME}
    served = {plain(name) for name in EXPORTS}
    assert sorted(name for name in names if plain(name) in served and name not in EXPORTS) == []
