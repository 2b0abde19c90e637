"""What a test needs of the system. On Linux every test runs; elsewhere, one that cannot says why."""

import shutil
import sys
from importlib.util import find_spec

import pytest


def needs_linux(reason):
    """A mark for a test, a class, a parameter or a module's `pytestmark`."""
    return pytest.mark.skipif(sys.platform != "linux", reason=f"needs Linux: {reason}")


sends_signals = needs_linux("it sends a signal, and Windows would just kill the process")
moves_open_files = needs_linux("Windows refuses to rename or delete a folder that has open files")
needs_openni = needs_linux("it uses Debian's OpenNI2")
needs_torch = pytest.mark.skipif(find_spec("torch") is None, reason="needs PyTorch, from the `train` extra")


def program(name):
    """The name of a program that `make test` installs, to run it by."""
    if sys.platform != "linux" and shutil.which(name) is None:
        pytest.skip(f"needs Linux, or {name} on the PATH")
    return name
