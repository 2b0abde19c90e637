"""Whole pictures from interlaced video, at its frame rate and with its own timestamps."""

from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, groupby

import av
from av.filter import Graph


def deinterlaced(pictures: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """Pictures that are not marked as interlaced pass untouched."""
    for picture in pictures:
        if picture.interlaced_frame:
            rest = chain([picture], pictures)
            for _, alike in groupby(rest, lambda each: (each.width, each.height, each.format.name)):
                yield from _bwdif(alike)
            return
        yield picture


def _bwdif(pictures: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    first = next(pictures)
    graph = Graph()
    graph.link_nodes(
        graph.add_buffer(width=first.width, height=first.height, format=first.format, time_base=Fraction(1)),
        graph.add("bwdif", "mode=send_frame:deint=interlaced"),
        graph.add("buffersink"),
    ).configure()
    waiting: deque[tuple[int | None, int]] = (
        deque()
    )  # the filter has a clock of its own, and is a frame behind
    for number, picture in enumerate(chain([first], pictures, [None])):
        if picture is not None:
            waiting.append((picture.pts, picture.duration))
            picture.pts = number
        graph.vpush(picture)
        while len(waiting) > (picture is not None):
            whole = graph.vpull()
            whole.pts, whole.duration = waiting.popleft()
            yield whole
