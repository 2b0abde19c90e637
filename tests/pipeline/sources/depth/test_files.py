from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from calibration.defaults import KINECT_V1
from calibration.model import Calibration, Intrinsics, Road
from pipeline import calibration_files as files
from pipeline.memory import content_key
from pipeline.opening import open_source
from pipeline.options import Options
from pipeline.sources.base import Damaged, SourceError
from pipeline.sources.depth.calibrated import CalibratedSource
from pipeline.sources.depth.files import depth_file_source, is_depth_file
from pipeline.sources.depth.paired import PairedSource
from pipeline.sources.files.video import VideoSource
from tests.media import picture_number, write_video
from tests.pipeline.sources.contract import SourceContract


def depth_picture(number, size_wh=(160, 120)):
    picture = np.full(size_wh[::-1], 1000 + number, np.uint16)
    picture[0, :2] = 0, 65535
    return picture


def depth_folder(folder, frames=12, size_wh=(160, 120)):
    folder.mkdir()
    for number in range(frames):
        cv2.imencode(".png", depth_picture(number, size_wh))[1].tofile(folder / f"{number}.png")
    return folder


def depth_video(path, frames=12, fps=30):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", rate=fps)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 160, 120, "gray16le"
        for number in range(frames):
            frame = av.VideoFrame.from_ndarray(depth_picture(number), format="gray16le")
            frame.pts, frame.time_base = number, Fraction(1, fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def depth_numbers(source):
    return [int(frame.depth_mm[60, 80]) - 1000 for frame in source]


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "color.mp4", frames=12)


class TestDepthVideo(SourceContract):
    @pytest.fixture
    def source(self, tmp_path):
        return depth_file_source(depth_video(tmp_path / "d.mkv"))


class TestDepthFolder(SourceContract):
    @pytest.fixture
    def source(self, tmp_path):
        return depth_file_source(depth_folder(tmp_path / "d"))


class TestPairedAndRegistered(SourceContract):
    @pytest.fixture(params=[depth_folder, depth_video])
    def source(self, request, tmp_path, video):
        depth = depth_file_source(request.param(tmp_path / "d.mkv"))
        return CalibratedSource(PairedSource(VideoSource(video), depth), KINECT_V1)


@pytest.mark.parametrize("write", [depth_folder, depth_video])
def test_depth_alone_is_a_source_and_loses_nothing(tmp_path, write):
    with open_source(write(tmp_path / "深度 é.mkv")) as source:
        frames = list(source)
    assert not source.info.has_color and len(frames) == 12
    assert all(np.array_equal(frame.depth_mm, depth_picture(frame.index)) for frame in frames)


def test_depth_at_another_rate_is_paired_by_time(tmp_path, video):
    with open_source(video, Options(depth=depth_video(tmp_path / "d.mkv", frames=4, fps=10))) as source:
        assert depth_numbers(source) == [0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 3]
    assert source.info.depth_registered and not source.info.warnings


def test_depth_images_go_frame_by_frame_with_a_video_of_any_rate(tmp_path):
    video = write_video(tmp_path / "v.mp4", times_s=[0, 0.2, 0.25, 0.7, 1.0])
    with open_source(video, Options(depth=depth_folder(tmp_path / "d", frames=5))) as source:
        assert [(picture_number(f.color_rgb), f.depth_mm[60, 80] - 1000) for f in source] == [
            (n, n) for n in range(5)
        ]


@pytest.mark.parametrize("write", [depth_folder, depth_video])
def test_depth_that_ends_early_turns_to_holes_with_a_warning(tmp_path, write):
    video = write_video(tmp_path / "v.mp4", frames=40)
    with open_source(video, Options(depth=write(tmp_path / "d.mkv", frames=5))) as source:
        frames = list(source)
    assert len(frames) == 40 and frames[4].depth_mm.any() and not frames[10].depth_mm.any()
    assert "may not belong together" in source.info.warnings[0]


def test_a_damaged_depth_image_costs_no_colour_frame(tmp_path, video):
    folder = depth_folder(tmp_path / "d")
    (folder / "1.png").write_bytes(b"broken")
    with open_source(video, Options(depth=folder)) as source:
        assert [source.read().depth_mm.any() for _ in range(2)] == [True, False]
        with pytest.raises(Damaged, match=r"1\.png"):
            source.read()
        assert depth_numbers(source) == list(range(2, 12))


def test_eight_bit_depth_is_refused(tmp_path, video):
    cv2.imwrite(str(tmp_path / "grey.png"), np.full((120, 160), 9, np.uint8))
    for path in (video, tmp_path / "grey.png"):
        assert not is_depth_file(path)
        with pytest.raises(SourceError, match=r"not depth.*8-bit"):
            open_source(video, Options(depth=path))


def test_a_calibration_is_rescaled_and_registers_paired_depth(tmp_path, video):
    files.save(KINECT_V1, tmp_path / "c.json")
    with open_source(
        video, Options(depth=depth_folder(tmp_path / "d"), calibration=tmp_path / "c.json")
    ) as source:
        frame = source.read()
    assert source.info.calibration.color.focal_xy == (131.25, 131.25)
    assert frame.index == 0 and frame.depth_mm[60, 80] == 1000
    assert not frame.depth_mm[:, -8:].any()  # colour sees wider than depth


def test_a_given_calibration_of_another_shape_is_refused(tmp_path, video):
    files.save(Calibration(color=Intrinsics.pinhole((1280, 720), 900)), tmp_path / "c.json")
    with pytest.raises(SourceError, match=r"1280×720.*160×120.*aspect ratio"):
        open_source(video, Options(calibration=tmp_path / "c.json"))


def test_remembered_parts_join_given_ones_unless_they_do_not_fit(tmp_path, video):
    road = Road(((10, 100), (150, 100), (100, 40), (60, 40)), ((0, 0), (7, 0), (7, 30), (0, 30)), (160, 120))
    files.save(Calibration(road=road), tmp_path / "c.json")
    key, options = content_key(video), Options(calibration=tmp_path / "c.json")
    files.remember(key, Calibration(color=KINECT_V1.color))
    with open_source(video, options) as source:
        assert source.info.calibration.parts == ("color", "road")
    files.remember(key, Calibration(color=Intrinsics.pinhole((1280, 720), 900)))
    with open_source(video, options) as source:
        assert source.info.calibration.parts == ("road",)
        assert "aspect ratio" in source.info.warnings[0]
