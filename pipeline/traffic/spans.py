"""Sets of time, as lists of spans."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

Span = tuple[float, float]  # start and end, in seconds

_TOUCHING_S = 0.002


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that touch made one."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1] + _TOUCHING_S:
            result[-1] = result[-1][0], max(end, result[-1][1])
        elif end > start:
            result.append((start, end))
    return result


def within(spans: Sequence[Span], start_s: float, end_s: float) -> list[Span]:
    """The parts of merged spans that lie between two times."""
    first = bisect_right(spans, start_s, key=lambda span: span[1])
    last = bisect_right(spans, end_s, key=lambda span: span[0])
    return [(max(a, start_s), min(b, end_s)) for a, b in spans[first:last] if a < end_s]


def without(spans: Sequence[Span], holes: Sequence[Span]) -> list[Span]:
    """Both are merged spans."""
    result = []
    for start, end in spans:
        edges = [start, *(edge for hole in within(holes, start, end) for edge in hole), end]
        result += [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if b - a > _TOUCHING_S]
    return result


def length_s(spans: Iterable[Span]) -> float:
    return sum(end - start for start, end in spans)
