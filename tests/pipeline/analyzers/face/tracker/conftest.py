from functools import cache, partial

import pytest

from benchmarks.tracker.clips import load_clip


@pytest.fixture(scope="package")
def clip(data):
    """Gives a labelled clip by name."""
    return cache(partial(load_clip, data))
