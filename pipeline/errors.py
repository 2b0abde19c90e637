"""Failures that users can act on, and how any failure is put into words."""

import logging
import re

from calibration.errors import CalibrationError
from models_onnx.errors import ModelError
from pipeline.urls import without_secrets

log = logging.getLogger("kinesight")

# In the words of Python's import, of ctypes and of llvmlite, which Windows does not translate.
_DLL_FAILURE = r"DLL load failed|Could not find module '.*\.dll'|shared object file '?\w+\.dll"
_INSTALL_RUNTIME = (
    "the Microsoft Visual C++ runtime is missing or too old. Install it, and start again:\n"
    "winget install Microsoft.VCRedist.2015+.x64, or https://aka.ms/vs/17/release/vc_redist.x64.exe"
)


class KinesightError(Exception):
    """What failed, on which input, and what to do about it."""


def lacks_runtime(error: BaseException) -> bool:
    """Whether Windows could not load a wheel's library, as when the Visual C++ runtime is missing or old."""
    return isinstance(error, ImportError | OSError) and re.search(_DLL_FAILURE, str(error)) is not None


def describe(error: BaseException) -> str:
    """One message for any failure. The traceback goes to the debug log."""
    log.debug("failure", exc_info=error)
    return without_secrets(_words(error))


def _words(error: BaseException) -> str:
    if isinstance(error, KinesightError | ModelError | CalibrationError):
        return str(error)
    if lacks_runtime(error):
        return f"{_INSTALL_RUNTIME}\n({error})"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return f"unexpected {type(error).__name__}: {error}. Run with --debug to see where."
