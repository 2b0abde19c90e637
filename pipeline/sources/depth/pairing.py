"""Pairs two streams of pictures by their timestamps."""

from collections.abc import Callable
from typing import Generic, Protocol, TypeVar


class Timed(Protocol):
    @property
    def time_s(self) -> float: ...


T = TypeVar("T", bound=Timed)


class Follower(Generic[T]):
    """Walks along one stream, to give its picture nearest to each of another stream's times.

    A picture within ``close_s`` is taken without looking at the next one, which a live camera would have
    to wait for. Half its frame period loses nothing.
    """

    def __init__(self, read: Callable[[], T | None], close_s: float = 0.0) -> None:
        self._read, self._close_s = read, close_s
        self._current: T | None = None
        self._ahead: T | None = None

    def nearest(self, time_s: float) -> T | None:
        """``None`` only if the stream has no pictures at all. Times must not go back."""
        self._current = self._current or self._read()
        while self._current and self._current.time_s < time_s - self._close_s:
            self._ahead = self._ahead or self._read()
            if self._ahead is None or self._ahead.time_s - time_s > time_s - self._current.time_s:
                break
            self._current, self._ahead = self._ahead, None
        return self._current
