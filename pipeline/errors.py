"""Failures that users can act on, and how any failure is put into words."""

import logging

from calibration.errors import CalibrationError
from models_onnx.errors import ModelError
from pipeline.urls import without_secrets

log = logging.getLogger("kinesight")


class KinesightError(Exception):
    """What failed, on which input, and what to do about it."""


def describe(error: BaseException) -> str:
    """One message for any failure. The traceback goes to the debug log."""
    log.debug("failure", exc_info=error)
    return without_secrets(_words(error))


def _words(error: BaseException) -> str:
    if isinstance(error, KinesightError | ModelError | CalibrationError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return f"unexpected {type(error).__name__}: {error}. Run with --debug to see where."
