import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QFileDialog

from app.features.calibration.dialog import GuidedDialog
from app.features.calibration.menu import CalibrateMenu
from app.features.calibration.road_dialog import DISTANCES
from calibration.road import RoadPlane
from pipeline import calibration_files as files
from tests.media import write_video

WAIT_MS = 40_000
CORNERS = [(80, 440), (560, 440), (400, 160), (240, 160)]


def entry(window, text):
    return next(action for action in window.findChild(CalibrateMenu).menu.actions() if action.text() == text)


def open_dialog(window, text):
    entry(window, text).trigger()
    return next(dialog for dialog in window.findChildren(GuidedDialog) if dialog.isVisible())


def click(qtbot, window, xy):
    qtbot.mouseClick(
        window.view, Qt.MouseButton.LeftButton, pos=window.view.to_view().map(QPointF(*xy)).toPoint()
    )


def use(qtbot, window, dialog):
    """The calibration that the source has after the dialog's result is taken."""
    qtbot.waitUntil(dialog.use.isEnabled, timeout=WAIT_MS)
    window.view.repaint()
    with qtbot.waitSignal(window.player.started, timeout=WAIT_MS):
        dialog.use.click()
    return window.player.info.calibration


@pytest.fixture
def street(open_window, tmp_path):
    return open_window(write_video(tmp_path / "street.mp4", frames=2, size_wh=(640, 480)), models=())


def test_a_road_is_clicked_typed_saved_and_used(qtbot, street, tmp_path, monkeypatch):
    assert not entry(street, "Floor…").isEnabled()
    street.view.set_mirrored(True)
    dialog = open_dialog(street, "Road…")
    for xy in CORNERS:
        click(qtbot, street, xy)
    dialog.table.item(0, 0).setText("seven")
    assert "not a number" in dialog.status.text()
    dialog.table.item(0, 0).setText("7,5")
    dialog.table.item(1, 0).setText("30 m")
    qtbot.waitUntil(dialog.save.isEnabled, timeout=WAIT_MS)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(tmp_path / "road"), ""))
    dialog.save.click()
    calibration = use(qtbot, street, dialog)
    assert RoadPlane.of(calibration).to_metres(CORNERS[1:3]) == pytest.approx(
        np.array([(7.5, 0), (7.5, 30)]), abs=0.4
    )
    assert files.load(tmp_path / "road.json") == calibration
    assert not street.view.cancel()  # the mouse was given back

    qtbot.waitUntil(lambda: street.view.scene is not None, timeout=WAIT_MS)
    assert len(open_dialog(street, "Road…").points) == 4
    with qtbot.waitSignal(street.player.started, timeout=WAIT_MS):
        entry(street, "Forget it").trigger()
    assert street.player.info.calibration is None


def test_points_on_a_line_are_refused_in_the_dialog(qtbot, street):
    dialog = open_dialog(street, "Road…")
    dialog.mode.setCurrentText(DISTANCES)
    for i in range(4):
        click(qtbot, street, (100 + 100 * i, 100 + 80 * i))
    for row in range(5):
        dialog.table.item(row, 0).setText("5")
    qtbot.waitUntil(lambda: "on one line" in dialog.status.text(), timeout=WAIT_MS)
    assert not dialog.use.isEnabled()


def test_the_floor_is_found_by_itself(qtbot, open_window):
    window = open_window("demo", models=())
    assert use(qtbot, window, open_dialog(window, "Floor…")).floor.height_m == pytest.approx(1.4, abs=0.02)


def test_a_camera_is_calibrated_live_with_each_views_error(qtbot, open_window, kinect_with_a_board):
    window = open_window("kinect", models=())
    dialog = open_dialog(window, "Camera…")
    dialog.start.click()
    qtbot.waitUntil(lambda: "Still to cover" in dialog.status.text(), timeout=WAIT_MS)
    qtbot.waitUntil(lambda: dialog.live is None or len(dialog.live.collector.views) >= 11, timeout=120_000)
    dialog.finish.click()
    qtbot.waitUntil(dialog.use.isEnabled, timeout=WAIT_MS)
    assert dialog.table.topLevelItemCount() >= 11 and "px" in dialog.table.topLevelItem(0).text(1)
    assert use(qtbot, window, dialog).color.focal_xy == pytest.approx((540, 540), rel=0.01)


def test_a_folder_without_pairs_is_explained(qtbot, street, board_folder):
    dialog = open_dialog(street, "Depth…")
    assert not dialog.start.isEnabled()
    dialog.calibrate_folder(board_folder)
    qtbot.waitUntil(lambda: "holds no pairs" in dialog.status.text(), timeout=WAIT_MS)
    assert not dialog.use.isEnabled()
