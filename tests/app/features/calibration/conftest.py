import cv2
import pytest

from tests.calibration.scenes import board_disparity, board_picture, board_poses
from tests.pipeline.sources.drivers import plug_in_fakenect, write_fakenect


@pytest.fixture(scope="session")
def board_shots():
    return [(board_picture(pose), board_disparity(pose)) for pose in board_poses()]


@pytest.fixture
def board_folder(board_shots, tmp_path):
    folder = tmp_path / "棋盘 é"
    folder.mkdir()
    for number, (rgb, _) in enumerate(board_shots):
        cv2.imencode(".png", rgb)[1].tofile(folder / f"IMG_{number}.PNG")
    return folder


@pytest.fixture
def kinect_with_a_board(board_shots, tmp_path, monkeypatch):
    """A Kinect v1 before which somebody holds a board still in fifteen places, three times round."""
    plug_in_fakenect(write_fakenect(tmp_path / "kinect", board_shots * 3, frames_each=9), monkeypatch)
