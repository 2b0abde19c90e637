"""The one way in which this package compiles its loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy"}


def kernel(signature: str) -> Callable[[Function], Function]:
    """Compile at import for exactly this signature, so that no frame ever waits for the compiler.

    numba caches beside the source, or in the user's cache folder when the install is read-only. It does not
    notice edits to other files, so a kernel calls only kernels of its own file.
    """

    def compile_now(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(signature, cache=True, **_OPTIONS)(function))
        except (RuntimeError, OSError):  # No folder is writable, or the disk is full.
            return cast(Function, numba.njit(signature, **_OPTIONS)(function))

    return compile_now
