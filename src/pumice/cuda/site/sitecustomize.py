"""Every Python under `pumice exec` imports this. It costs nothing more until a CUDA client is imported."""

from __future__ import annotations

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_ABOVE_PUMICE = os.path.dirname(os.path.dirname(os.path.dirname(_HERE)))
_CLIENTS = ("cuda", "numba_cuda", "cupy_backends", "cupy", "pycuda", "triton", "torch")


class _Watcher:
    """The watcher stays in `sys.meta_path`, because the import that wakes it is walking that list."""

    woken = False

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> object:
        if not cls.woken and name.partition(".")[0] in _CLIENTS:
            cls.woken = True
            sys.path.append(_ABOVE_PUMICE)  # this Python may not have Pumice installed
            from pumice.cuda.clients.hooks import install

            install()
            # The walk has passed the place of the finder that `install` has just put first.
            return sys.meta_path[0].find_spec(name, path, target)  # type: ignore[arg-type]
        return None


def _import_hidden_sitecustomize() -> None:
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ModuleNotFoundError as error:
        sys.modules[__name__] = this
        if error.name != __name__:
            raise


sys.meta_path.insert(0, _Watcher)  # type: ignore[arg-type]
_import_hidden_sitecustomize()
