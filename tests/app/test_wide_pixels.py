"""Pixels that are not square change how a picture is shown, and no coordinate."""

from fractions import Fraction

import av
import pytest
from PySide6.QtCore import QPointF, QRectF

from app.features.sessions.painting import ExportPainter
from pipeline.opening import open_source
from pipeline.sessions.export.run import export_session
from pipeline.sessions.session import open_session
from tests.media import numbered_picture, picture_number
from tests.pipeline.sessions.scripted import record
from tests.recorders import encode, remux


def squeezed(path, size_wh, aspect):
    return encode(path, [numbered_picture(5, size_wh)] * 3, sample_aspect_ratio=aspect)


@pytest.mark.parametrize(
    ("name", "size_wh", "aspect", "shown_wh"),
    [
        ("a.mp4", (320, 360), Fraction(2), (640, 360)),
        ("a.ts", (352, 288), Fraction(12, 11), (384, 288)),
        ("a.mkv", (704, 240), Fraction(5, 11), (704, 528)),
    ],
)
def test_a_recording_keeps_the_stored_pixels_and_its_export_has_the_true_shape(
    qapp, tmp_path, name, size_wh, aspect, shown_wh
):
    record(tmp_path / "session", open_source(squeezed(tmp_path / name, size_wh, aspect)))
    with open_source(tmp_path / "session") as replay, av.open(tmp_path / "session/color.mkv") as recorded:
        frame = replay.read()
        assert (frame.size_wh, frame.shown_wh) == (size_wh, shown_wh)
        assert recorded.streams.video[0].sample_aspect_ratio == aspect
    export_session(open_session(tmp_path / "session"), tmp_path / "out.mp4", "mp4", paint=ExportPainter())
    with open_source(tmp_path / "out.mp4") as exported:
        frame = exported.read()
    assert (frame.size_wh, frame.pixel_aspect, picture_number(frame.color_rgb)) == (shown_wh, 1, 5)


def test_a_quarter_turn_makes_wide_pixels_tall(tmp_path):
    turned = remux(squeezed(tmp_path / "a.mp4", (80, 90), Fraction(2)), tmp_path / "b.mp4", degrees=90)
    with open_source(turned) as source:
        assert source.read().shown_wh == (90, 160)


def test_the_window_shows_the_true_shape_and_maps_clicks_to_stored_pixels(open_window, tmp_path):
    view = open_window(squeezed(tmp_path / "a.mp4", (320, 360), Fraction(2)), models=()).view
    area = view.to_view().mapRect(QRectF(0, 0, 320, 360))
    assert area.width() / area.height() == pytest.approx(16 / 9)
    assert area.center() == QRectF(view.rect()).center()
    assert view._to_frame(area.topLeft() + QPointF(area.width() / 4, area.height() / 2), 0) == pytest.approx(
        (80, 180)
    )
