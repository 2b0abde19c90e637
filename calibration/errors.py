"""The one error that calibration raises."""


class CalibrationError(Exception):
    """A calibration cannot be measured, read or used. The message gives users the cause and the fix."""
