import subprocess

import av
import numpy as np
import pytest

from pipeline.opening import open_source
from pipeline.sources.base import Damaged, SourceError
from pipeline.sources.files.video import VideoSource
from pipeline.urls import public_url, url_key
from tests.media import picture_number, write_video
from tests.pipeline.sources.contract import SourceContract
from tests.systems import program

CONTAINERS = [("mp4", "libx264"), ("mkv", "libx264"), ("ts", "libx264"), ("avi", "mjpeg")]


def read_all(source):
    """The frames, and the damage reported on the way."""
    frames, reports = [], []
    while True:
        try:
            frames.extend(source)
            return frames, reports
        except Damaged as damage:
            reports.append(str(damage))


def ffmpeg(*arguments):
    subprocess.run([program("ffmpeg"), "-loglevel", "error", *map(str, arguments)], check=True)


class TestFile(SourceContract):
    @pytest.fixture(params=CONTAINERS, ids=lambda pair: pair[0])
    def source(self, request, tmp_path):
        suffix, codec = request.param
        return VideoSource(write_video(tmp_path / f"café 東京 clip.{suffix}", codec=codec))


class TestDemo(SourceContract):
    @pytest.fixture
    def source(self):
        from pipeline.sources.demo import DemoSource

        return DemoSource()


@pytest.mark.parametrize(("suffix", "codec"), CONTAINERS)
def test_every_frame_comes_once_and_a_seek_finds_its_frame(tmp_path, suffix, codec):
    with open_source(write_video(tmp_path / f"clip.{suffix}", frames=200, codec=codec)) as source:
        assert [picture_number(frame.color_rgb) for frame in source] == list(range(200))
        for number in (150, 13, 199, 12, 11, 0, 97):
            source.seek(number / 30)
            frame = source.read()
            assert (picture_number(frame.color_rgb), frame.index) == (number, number)
            assert frame.time_s == pytest.approx(number / 30, abs=1e-3)


def test_times_come_from_timestamps_at_a_variable_rate(tmp_path):
    times_s = [0, 0.02, 0.1, 0.13, 3.13, 3.2, 3.21]
    with open_source(write_video(tmp_path / "uneven.mkv", times_s=times_s)) as source:
        assert [frame.time_s for frame in source] == pytest.approx(times_s, abs=1e-3)


def test_a_raw_stream_without_timestamps_plays_at_its_stated_rate(tmp_path):
    with open_source(write_video(tmp_path / "raw.h264", frames=10, fps=25)) as source:
        assert [frame.time_s for frame in source] == pytest.approx([index / 25 for index in range(10)])


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_phone_video_is_upright_as_ffmpeg_shows_it(tmp_path, degrees):
    plain, turned = write_video(tmp_path / "plain.mp4", frames=2), tmp_path / "turned.mp4"
    ffmpeg("-i", plain, "-c", "copy", "-metadata:s:v", f"rotate={degrees}", turned)
    ffmpeg("-i", turned, "-frames:v", 1, tmp_path / "shown.png")
    with open_source(turned) as video, open_source(tmp_path / "shown.png") as shown:
        assert video.info.size_wh == shown.info.size_wh
        assert np.abs(video.read().color_rgb.astype(int) - shown.read().color_rgb).mean() < 3


@pytest.mark.parametrize("degrees", [0, 90])
def test_video_that_is_marked_as_mirrored_is_shown_as_ffmpeg_shows_it(tmp_path, degrees):
    plain, marked = write_video(tmp_path / "plain.mp4", frames=2), tmp_path / "marked.mp4"
    with av.open(str(plain)) as before, av.open(str(marked), "w") as after:
        stream = after.add_stream_from_template(before.streams.video[0])
        stream.set_display_rotation(degrees, hflip=True)
        for packet in before.demux():
            if packet.size:
                packet.stream = stream
                after.mux(packet)
    ffmpeg("-i", marked, "-frames:v", 1, tmp_path / "shown.png")
    with open_source(marked) as video, open_source(tmp_path / "shown.png") as shown:
        assert np.abs(video.read().color_rgb.astype(int) - shown.read().color_rgb).mean() < 3


def test_a_packet_that_the_decoder_refuses_costs_only_its_own_frame(tmp_path):
    path = write_video(tmp_path / "clip.avi", codec="mjpeg")
    with av.open(str(path)) as container:
        jpeg = [bytes(packet) for packet in container.demux()][9]
    # FFmpeg answers such a sampling of colour with "not implemented", and not with "invalid data".
    at = jpeg.index(b"\xff\xc0") + 14
    path.write_bytes(path.read_bytes().replace(jpeg, jpeg[:at] + b"\x33" + jpeg[at + 1 :]))
    with open_source(path) as source:
        frames, reports = read_all(source)
    assert [picture_number(frame.color_rgb) for frame in frames] == [*range(9), *range(10, 30)]
    assert len(reports) == 1


def test_sound_that_outlasts_the_picture_is_no_cut(tmp_path):
    plain, sounding = write_video(tmp_path / "plain.mkv"), tmp_path / "sounding.mkv"
    ffmpeg("-i", plain, "-f", "lavfi", "-i", "sine=duration=4", "-c:v", "copy", "-c:a", "flac", sounding)
    with open_source(sounding) as source:
        frames, reports = read_all(source)
    assert (len(frames), reports) == (30, [])


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", None)])
def test_a_file_cut_short_gives_its_good_frames_and_one_report(tmp_path, name, options):
    path = write_video(tmp_path / name, frames=300, options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with open_source(path) as source:
        frames, reports = read_all(source)
    assert [picture_number(frame.color_rgb) for frame in frames[:100]] == list(range(100))
    assert len(frames) < 300
    assert len(reports) == 1 and "cut short" in reports[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.mp4", None, "does not exist"),
        ("empty.mp4", b"", "is empty"),
        ("page.mp4", b"<html>Not found</html>" * 50, "not a video"),
        ("notes.txt", b"Some notes.\n" * 500, "no video|not a video"),
        ("table.csv", b"a,b\n1,2\n", "not a video"),
    ],
)
def test_a_file_that_is_no_video_is_refused_with_the_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(SourceError, match=f"{name}.*({cause})"):
        open_source(tmp_path / name)


def test_sound_alone_is_refused(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "sine=duration=0.1", tmp_path / "tone.wav")
    with pytest.raises(SourceError, match="holds no video"):
        open_source(tmp_path / "tone.wav")


def test_a_frame_past_the_size_limit_is_refused(tmp_path):
    with pytest.raises(SourceError, match=r"8200×16.*8192"):
        open_source(write_video(tmp_path / "wide.avi", frames=1, size_wh=(8200, 16), codec="mjpeg"))


@pytest.mark.parametrize("address", ["admin:secret@cam/h264", "cam/video.cgi?user=admin&pwd=secret"])
def test_an_address_without_its_scheme_is_refused_without_its_password(address):
    with pytest.raises(SourceError, match=r"^cam[/\\][\w.]+ does not exist"):
        open_source(address)


def test_each_channel_of_a_recorder_has_its_own_key_whatever_the_login():
    first = url_key("rtsp://admin:secret@recorder/cam?channel=1")
    assert first == url_key("rtsp://guest:other@recorder/cam?channel=1")
    assert first != url_key("rtsp://admin:secret@recorder/cam?channel=2")


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://admin:secret@cam:554/h264", "rtsp://cam:554/h264"),
        ("rtsp://admin:se@c/r#et@cam/h264", "rtsp://cam/h264"),
        ("http://cam/video.cgi?user=admin&pwd=secret", "http://cam/video.cgi"),
        ("rtsp://cam/user=admin&password=secret&channel=1", "rtsp://cam/"),
        ("http://cam/video.cgi?user=admin&pwd=my@secret", "http://cam/video.cgi"),
        ("rtsp://cam/user=admin&password=my@secret", "rtsp://cam/"),
        ("https://example.org/clips/cars.mp4", "https://example.org/clips/cars.mp4"),
    ],
)
def test_public_url_drops_every_secret(url, shown):
    assert public_url(url) == shown
