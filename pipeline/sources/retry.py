"""How often a live source that is away is asked again."""

from collections.abc import Callable, Iterator
from itertools import chain, repeat

Sleep = Callable[[float], bool]  # waits that many seconds; False to give up


def retries(sleep: Sleep) -> Iterator[None]:
    """Yields when the next attempt is due, until `sleep` gives up."""
    for wait_s in chain((0.25, 0.5, 1.0), repeat(2.0)):
        if not sleep(wait_s):
            return
        yield
