"""The `openni` package, mended so that it imports on every Python that Kinesight runs on.

It makes the members of its enumerations in a metaclass's `__new__`. From Python 3.13 on, a ctypes class can
have no instance before `__init__`, so that work is moved there.
"""

import ctypes
from importlib import import_module
from typing import Any

from openni.utils import CEnumMeta, OpenNIError

__all__ = ["OpenNIError", "c_api", "openni2"]

_CTYPES_META: Any = type(ctypes.c_int)


def _make_members(enumeration: Any, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> None:
    _CTYPES_META.__init__(enumeration, name, bases, namespace)
    numbers = {member: namespace[member] for member in namespace["_names_"]}
    enumeration._names_ = numbers
    enumeration._values_ = {number: member for member, number in numbers.items()}
    for member, number in numbers.items():
        setattr(enumeration, member, enumeration(number))


CEnumMeta.__new__ = staticmethod(_CTYPES_META.__new__)
CEnumMeta.__init__ = _make_members
c_api: Any = import_module("openni._openni2")
openni2: Any = import_module("openni.openni2")
