"""A file that is written in memory until it is worth having on disk."""

import io
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO


class LateFile:
    def __init__(self, name: str) -> None:
        self._name = name
        self.closed = False
        self._memory = io.BytesIO()
        self._file: BinaryIO = self._memory

    def land(self, folder: Path) -> None:
        """Creates the file, which must not exist, with what was written so far. Writing goes on there."""
        self._file = (folder / self._name).open("xb")
        self.write(self._memory.getvalue())
        self._file.seek(self._memory.tell())
        self._memory.close()
        if self.closed:
            self._file.close()

    def write(self, content: bytes) -> int:
        """Hands the bytes to the system at once, so that they outlive the process."""
        count = self._file.write(content)
        self._file.flush()
        return count

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def sync(self) -> None:
        with suppress(OSError, ValueError):  # it is not on disk yet, or was closed meanwhile
            os.fsync(self._file.fileno())

    def close(self) -> None:
        self.closed = True
        if self._file is not self._memory:
            self._file.close()
