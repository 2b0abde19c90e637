"""The frames' own order and timing, against what headers and recorders' clocks say."""

import struct
from datetime import UTC, datetime

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.opening import open_source
from pipeline.options import Options
from pipeline.sources.files.timestamps import Timeline, _Packet
from tests.media import numbered_picture, picture_number
from tests.pipeline.sources.files.test_video import read_all
from tests.recorders import QUIET_X265, encode, join, remux

FRAMES = 40
TENTHS = [number / 10 for number in range(FRAMES)]
EIGHT = datetime(2026, 5, 4, 8, tzinfo=UTC)


def numbered(path, numbers=range(FRAMES), **settings):
    return encode(path, [numbered_picture(number, (80, 48)) for number in numbers], **settings)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """Four seconds at 10 fps, with B-frames."""
    return numbered(tmp_path_factory.mktemp("plain") / "plain.mp4")


def check(path, times_s, numbers=None, fps=None, has_length=True):
    """Reads the file through without a report, and seeks in it before and after. Returns its info."""
    wanted = [
        (number, pytest.approx(t, abs=2e-3))
        for number, t in zip(numbers or range(len(times_s)), times_s, strict=True)
    ]

    def seek(index):
        source.seek(times_s[index])
        frame = source.read()
        assert (picture_number(frame.color_rgb), frame.time_s) == wanted[index]

    with open_source(path, Options(fps=fps)) as source:
        for index in (-3, 0):
            seek(index)
        source.seek(0)
        frames, reports = read_all(source)
        assert ([(picture_number(f.color_rgb), f.time_s) for f in frames], reports) == (wanted, [])
        for index in (-1, 14, len(times_s) * 2 // 3, 1):
            seek(index)
    if has_length:
        assert source.info.duration_s == pytest.approx(2 * times_s[-1] - times_s[-2], abs=0.06)
        assert source.info.frame_count == len(times_s)
    return source.info


@pytest.mark.parametrize(
    ("name", "codec"), [("a.h264", "libx264"), ("a.hevc", "libx265"), ("a.m2v", "mpeg2video")]
)
def test_a_raw_stream_plays_at_the_rate_in_its_frames(tmp_path, name, codec):
    options = {"g": "12"} | (QUIET_X265 if codec == "libx265" else {})
    info = check(numbered(tmp_path / name, codec=codec, options=options), TENTHS)
    assert (info.fps, info.warnings) == (10, ())


def test_a_raw_stream_without_a_rate_asks_for_one(tmp_path):
    path = numbered(tmp_path / "a.mjpeg", codec="mjpeg", options={}, pix_fmt="yuvj420p")
    assert "--fps" in check(path, [number / 25 for number in range(FRAMES)]).warnings[0]
    assert check(path, TENTHS, fps=10).warnings == ()


@pytest.mark.parametrize("name", ["a.h264", "a.mp4", "a.avi", "a.ts"])
@pytest.mark.parametrize("fps", [0.5, 50])
def test_fps_overrides_a_files_rate(tmp_path, name, fps):
    assert check(numbered(tmp_path / name), [number / fps for number in range(FRAMES)], fps=fps).fps == fps


def test_beside_depth_images_fps_is_theirs_alone(tmp_path, plain):
    cv2.imwrite(str(tmp_path / "0.png"), np.ones((48, 80), np.uint16))
    with open_source(plain, Options(depth=tmp_path, fps=5)) as source:
        assert source.info.fps == 10


@pytest.mark.parametrize("codec", ["libx264", "mpeg4"])
def test_an_avi_with_b_frames_has_even_times(tmp_path, codec):
    check(numbered(tmp_path / "a.avi", codec=codec), TENTHS)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_frames_that_are_stamped_as_they_are_decoded_get_their_own_times(tmp_path, plain, name):
    check(remux(plain, tmp_path / name, lambda number, *_: (number / 10, number / 10)), TENTHS)


def test_an_avi_whose_header_has_a_muxers_default_rate_plays_at_that_of_its_frames(tmp_path):
    content = bytearray((path := numbered(tmp_path / "a.avi")).read_bytes())
    struct.pack_into("<2I", content, content.index(b"strh") + 28, 1, 25)
    path.write_bytes(content)
    assert "10 fps of its frames, not the 25" in check(path, TENTHS).warnings[0]


def test_a_matroska_headers_rate_yields_to_the_timestamps(tmp_path):
    fast = numbered(tmp_path / "fast.mp4", fps=50)
    assert (
        check(
            remux(fast, tmp_path / "a.mkv", lambda _, pts, dts: (5 * pts, 5 * dts)), TENTHS, has_length=False
        ).fps
        == 10
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mkv", None),
        ("a.ts", None),
        ("a.mp4", None),
        (
            "a.mp4",
            {
                "movflags": "frag_keyframe+empty_moov+frag_discont",
                "avoid_negative_ts": "disabled",
                "use_editlist": "0",
            },
        ),
    ],
)
def test_a_clock_that_starts_late_starts_at_zero(tmp_path, plain, name, options):
    check(
        remux(plain, tmp_path / name, lambda _, pts, dts: (pts + 3600, dts + 3600), options=options), TENTHS
    )


def test_an_mpeg_clock_that_wraps_round_goes_on(tmp_path, plain):
    late_s = 2**33 // 90_000 - 2
    check(remux(plain, tmp_path / "a.ts", lambda _, pts, dts: (pts + late_s, dts + late_s)), TENTHS)


def test_what_an_edit_list_cuts_is_left_out(tmp_path, plain):
    trimmed = remux(plain, tmp_path / "a.mp4", lambda _, pts, dts: (pts - 0.7, dts - 0.7))
    check(trimmed, TENTHS[:-7], numbers=range(7, FRAMES))


@pytest.mark.parametrize("suffix", ["ts", "h264"])
def test_joined_parts_each_keep_their_own_rate(tmp_path, suffix):
    first = numbered(tmp_path / f"1.{suffix}", range(20), fps=25)
    second = numbered(tmp_path / f"2.{suffix}", range(20, 60))
    times_s = [number / 25 for number in range(20)] + [0.8 + time_s for time_s in TENTHS]
    check(join(tmp_path / f"a.{suffix}", first, second), times_s)


def test_joined_matroska_files_play_through(tmp_path):
    parts = (numbered(tmp_path / f"{start}.mkv", range(start, start + 20)) for start in (0, 20))
    with open_source(join(tmp_path / "a.mkv", *parts)) as source:
        assert [frame.time_s for frame in source] == pytest.approx(TENTHS)
        source.seek(3.0)
        assert picture_number(source.read().color_rgb) == 30


def test_joined_avis_play_through(tmp_path):
    parts = (numbered(tmp_path / f"{start}.avi", range(start, start + 20)) for start in (0, 20))
    check(join(tmp_path / "a.avi", *parts), TENTHS, has_length=False)


@pytest.mark.parametrize("suffix", ["mp4", "flv"])
def test_joined_files_that_cannot_be_read_through_say_so(tmp_path, suffix):
    part = numbered(tmp_path / f"1.{suffix}")
    with open_source(join(tmp_path / f"a.{suffix}", part, part)) as source:
        frames, (report,) = read_all(source)
    assert len(frames) == FRAMES and "only the first can be read" in report


def test_a_second_video_track_is_not_passed_over_in_silence(tmp_path, plain):
    assert "2 video tracks" in check(remux(plain, tmp_path / "a.mp4", tracks=2), TENTHS).warnings[0]


def rising(stamps):
    return [each.pts for each in Timeline(0.001, 100).rising(_Packet(pts, 10, None) for pts in stamps)]


@pytest.mark.parametrize(
    ("stated", "true"),
    [
        ([0, 10, 9000, 9010], [0, 10, 9000, 9010]),  # a recorder that waits for motion
        ([0, 10, 9000, 30, 40], [0, 10, 20, 30, 40]),
        ([500, 510, 0, 530], [500, 510, 520, 530]),
        ([0, 0, 0, 30, 30, 30, 60], [0, 10, 20, 30, 40, 50, 60]),
        ([0, None, 20, 0, 5, 100], [0, 10, 20, 30, 35, 130]),
    ],
)
def test_gaps_stay_and_stray_timestamps_do_not(stated, true):
    assert rising(stated) == true


@given(st.lists(st.none() | st.integers(-100, 100)))
def test_time_rises_whatever_the_timestamps(stated):
    times = rising(stated)
    assert len(times) == len(stated) and times == sorted(set(times))


@pytest.mark.parametrize(
    ("name", "tags"),
    [
        ("a.mp4", {"creation_time": "2026-05-04T08:00:00Z"}),
        ("a.mp4", {"creation_time": "2026-05-04T08:00:04Z", "com.android.version": "14"}),
        ("a.mkv", {"creation_time": "2026-05-04T08:00:04Z", "com.android.version": "9"}),
        (
            "a.mp4",
            {
                "creation_time": "2026-05-04T08:00:40Z",
                "com.android.version": "14",
                "com.android.capture.fps": "1.0",
            },
        ),
        (
            "a.mov",
            {
                "creation_time": "2026-06-01T12:00:00Z",
                "com.apple.quicktime.creationdate": "2026-05-04T10:00:00+0200",
            },
        ),
    ],
)
def test_a_video_starts_when_it_was_filmed(tmp_path, plain, name, tags):
    with open_source(remux(plain, tmp_path / name, tags=tags)) as source:
        assert source.info.started_at == EIGHT
    assert any("--fps 1." in warning for warning in source.info.warnings) == (
        "com.android.capture.fps" in tags
    )


def test_a_camera_without_a_clock_gives_no_start(tmp_path, plain):
    with open_source(
        remux(plain, tmp_path / "a.mkv", tags={"creation_time": "1970-01-01T00:00:09Z"})
    ) as source:
        assert source.info.started_at is None
