"""A session's folder while it is in use, which the user may rename, move or delete."""

import os
import weakref
from contextlib import suppress
from pathlib import Path

from pipeline.sessions.format import SessionError


class FolderGone(SessionError):
    """The folder is no longer in the place where it was, under any name."""


class HeldFolder:
    """Knows the folder by its identity on disk, so a name that it has left is never used."""

    def __init__(self, path: Path) -> None:
        self.path = path  # where it was last seen
        self._identity: os.stat_result | None = None
        with suppress(OSError):  # it is still to be made
            self._hold()

    def create(self) -> Path:
        """Makes the folder, unless it has existed before. Returns where it is."""
        if self._identity is None:
            self.path.mkdir(parents=True, exist_ok=True)
            self._hold()
        return self.locate()

    def locate(self) -> Path:
        """Where it is now, also after a change of name. Raises FolderGone."""
        if self._identity is None or self._is_at(self.path):
            return self.path
        with suppress(OSError, StopIteration):
            self.path = next(filter(self._is_at, self.path.parent.iterdir()))
            return self.path
        raise FolderGone(f"{self.path} was moved or deleted.")

    def _hold(self) -> None:
        self._identity = self.path.stat()
        # While it is open, no new folder can get its inode number. Windows opens no folder, and reuses none.
        with suppress(OSError):
            weakref.finalize(self, os.close, os.open(self.path, os.O_RDONLY))

    def _is_at(self, path: Path) -> bool:
        try:
            return self._identity is not None and os.path.samestat(path.stat(), self._identity)
        except OSError:
            return False
