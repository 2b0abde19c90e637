"""What every source promises. Subclass `SourceContract` with a `source` fixture that is not yet open."""

import time
from itertools import islice, pairwise

import numpy as np
import pytest

from pipeline.sources.base import SourceError


class SourceContract:
    @pytest.fixture
    def opened(self, source):
        source.open()
        yield source
        source.close()

    def test_frames_count_from_zero_and_time_rises(self, opened):
        frames = list(islice(opened, 6))
        assert [frame.index for frame in frames] == list(range(len(frames)))
        assert frames[0].time_s == 0
        assert all(a.time_s < b.time_s for a, b in pairwise(frames))

    def test_frames_are_what_the_info_says(self, opened):
        info, frame = opened.info, opened.read()
        assert info.name and info.key and info.fps > 0
        assert frame.size_wh == info.size_wh
        assert (frame.color_rgb is not None, frame.depth_mm is not None) == (info.has_color, info.has_depth)
        if info.has_color:
            assert (frame.color_rgb.dtype, frame.color_rgb.shape[2]) == (np.uint8, 3)
        if info.has_depth:
            assert (frame.depth_mm.dtype, frame.depth_mm.ndim) == (np.uint16, 2)

    def test_a_frame_is_read_only_and_outlives_the_source(self, opened):
        frame = opened.read()
        arrays = [array for array in (frame.color_rgb, frame.depth_mm) if array is not None]
        copies = [array.copy() for array in arrays]
        list(islice(opened, 5))
        opened.close()
        for array, copy in zip(arrays, copies, strict=True):
            assert array.flags.c_contiguous and not array.flags.writeable
            assert np.array_equal(array, copy)

    def test_it_closes_quickly_twice_and_opens_again(self, opened):
        opened.read()
        started = time.monotonic()
        opened.close()
        opened.close()
        assert time.monotonic() - started < 2
        opened.open()
        assert opened.read().index == 0

    def test_it_seeks_unless_it_is_live(self, opened):
        if opened.info.live:
            with pytest.raises(SourceError, match="cannot seek"):
                opened.seek(0)
            return
        frames = list(islice(opened, 8))
        for wanted in (frames[len(frames) // 2], frames[0], frames[-1]):
            opened.seek(wanted.time_s)
            found = opened.read()
            assert (found.index, found.time_s) == (wanted.index, pytest.approx(wanted.time_s))
            assert np.array_equal(found.color_rgb, wanted.color_rgb)
            assert np.array_equal(found.depth_mm, wanted.depth_mm)

    def test_a_seek_past_the_end_finds_the_last_frame_and_then_the_end(self, opened):
        if opened.info.live:
            assert opened.info.duration_s is None
            return
        opened.seek(opened.info.duration_s + 10)
        assert opened.read().index == opened.info.frame_count - 1
        assert opened.read() is None
        assert opened.read() is None
