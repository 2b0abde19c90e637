import csv
from dataclasses import replace

import cv2
import numpy as np
import platformdirs
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QPushButton

from app.features.sessions.painting import ExportPainter
from models_onnx.vehicles import encode_mask
from pipeline.analyzers.vehicles.events import Vehicle, VehiclesEvent
from pipeline.analyzers.vehicles.spec import LINES
from pipeline.events import Mask
from pipeline.frame import Frame, Result, Scene
from pipeline.options import Options
from pipeline.traffic.events import CrossingEvent
from tests.media import write_video

LEFT = Qt.MouseButton.LeftButton


def press(panel, text):
    next(button for button in panel.findChildren(QPushButton) if button.text() == text).click()


@pytest.fixture
def passing_car(data, tmp_path):
    """The first car of Intel's video, which drives up the picture, as a folder of frames."""
    video = cv2.VideoCapture(str(data / "vehicles/videos/intel-car-detection.mp4"))
    for index in range(104):
        picture = video.read()[1]
        if index >= 60 and index % 3 == 0:
            cv2.imwrite(str(tmp_path / f"{index}.jpg"), picture)
    return tmp_path


def test_a_line_drawn_with_the_mouse_is_remembered_and_can_be_removed(open_window, qtbot, tmp_path):
    video = write_video(tmp_path / "road.mp4")
    window = open_window(video)
    panel, view = window.panels["vehicles"], window.view
    press(panel, "Draw line")
    start, end = (view.to_view().map(QPointF(*xy)).toPoint() for xy in ((20, 60), (140, 70)))
    qtbot.mousePress(view, LEFT, pos=start)
    qtbot.mouseRelease(view, LEFT, pos=end)
    assert panel.lines == ((20, 60, 140, 70),)
    assert "vehicles" in window.player.models
    window.close()

    panel = open_window(video, models=()).panels["vehicles"]
    assert panel.lines == ((20, 60, 140, 70),)
    panel.refresh()
    press(panel, "Remove line")
    assert open_window(video, models=()).panels["vehicles"].lines == ()


def test_an_analysis_fills_the_table_and_the_csv(open_window, qtbot, passing_car):
    options = Options(fps=12.5 / 3).set(LINES, ((0, 216, 768, 216),))
    window = open_window(passing_car, options=options, models=("vehicles",))
    panel = window.panels["vehicles"]
    window.analysis.start.trigger()
    qtbot.waitUntil(window.analysis.save.isEnabled, timeout=120_000)
    window.player.deliver_results()
    panel.refresh()
    cells = [
        [panel.table.item(row, column).text() for column in (0, 1, 2, panel.table.columnCount() - 1)]
        for row in range(2)
    ]
    assert cells == [["0", "0", "0", "0"], ["1", "0", "0", "1"]]
    panel.save_to(passing_car / "counts.csv")
    with (passing_car / "counts.csv").open(newline="") as file:
        assert [(row["start_s"], row["car_out"], row["total"]) for row in csv.DictReader(file)] == [
            ("0", "1", "1")
        ]


def test_a_cameras_unsaved_counts_are_saved_when_the_window_closes(open_window, tmp_path):
    line = (0, 60, 160, 60)
    window = open_window(write_video(tmp_path / "road.mp4"), options=Options().set(LINES, (line,)), models=())
    window.player.info = replace(window.player.info, live=True)
    frame = Frame(0, 1.0)
    crossing = CrossingEvent(**frame.stamp(), line=0, id=1, label="bus", direction="in")
    result = Result.of(frame, VehiclesEvent(**frame.stamp(), objects=(), lines=(line,)), crossing)
    window.player.resulted.emit("vehicles", result)
    window.close()
    (saved,) = platformdirs.user_documents_path().rglob("counts-*.csv")
    assert next(csv.DictReader(saved.read_text().splitlines()))["bus_in"] == "1"


def test_the_overlay_moves_a_mask_on_between_detections_until_it_is_stale(qapp):
    paint, black = ExportPainter(), np.zeros((100, 300, 3), np.uint8)

    def result_at(time_s):
        xyxy = (round(20 + 200 * time_s), 60, round(40 + 200 * time_s), 80)
        mask = Mask((100, 300), encode_mask(np.ones((28, 28), np.float32), np.array(xyxy), (300, 100)))
        frame = Frame(0, time_s, black)
        return Result.of(frame, VehiclesEvent(**frame.stamp(), objects=(Vehicle(1, "car", xyxy, 0.9, mask),)))

    def painted_columns(time_s, result):
        picture = paint(Scene(Frame(0, time_s, black), {"vehicles": result}), [], (300, 100))
        return np.flatnonzero(picture[76].any(1))

    assert painted_columns(0, result_at(0)).mean() == pytest.approx(30, abs=1)
    last = result_at(0.1)
    assert painted_columns(0.3, last).mean() == pytest.approx(90, abs=1)
    assert not len(painted_columns(1.0, last))
