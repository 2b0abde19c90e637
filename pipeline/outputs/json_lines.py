"""Writes events as JSON Lines."""

import errno
import os
import sys

from pipeline.events import encode_line
from pipeline.frame import Published

_PIPE_CLOSED = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


class JsonLines:
    """A consumer of results. It is unbuffered, so a stalled reader cannot hold up the exit."""

    def __init__(self, descriptor: int) -> None:
        self.reader_gone = False  # the pipe was closed, which is no failure
        self._descriptor = descriptor

    def __call__(self, published: Published) -> None:
        lines = b"".join(map(encode_line, published.result.events))
        try:
            while lines and not self.reader_gone:
                lines = lines[os.write(self._descriptor, lines) :]
        except OSError as error:
            if error.errno not in _PIPE_CLOSED:
                raise
            self.reader_gone = True
