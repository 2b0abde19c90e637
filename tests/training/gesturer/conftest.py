import cv2
import numpy as np
import pytest

from models_onnx.gesturer import downsample_depth
from pipeline.sources.demo.figure import Figure
from pipeline.sources.demo.looks import LOOKS
from pipeline.sources.demo.skeleton import Pose, gesture_angles
from pipeline.sources.demo.stage import Stage
from training.gesturer.data import training_data


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    """A user's folders of 16-bit pictures, with the stray files that real folders have."""
    root, room, figure = tmp_path_factory.mktemp("données"), Stage().room_depth_mm, Figure(LOOKS[1])
    times_s = np.arange(40) / 30
    scripts = {
        "gestures/wave": [
            Pose(0, 2.6, arms=(gesture_angles("wave", t),) * 2, raised=(1, 0)) for t in times_s
        ],
        "bystanders/walk": [Pose(t - 0.6, 2.6, 1.2, gait_phase=6 * t, gait=1) for t in times_s],
        "rooms/lounge": [None],
    }
    for name, poses in scripts.items():
        (root / name).mkdir(parents=True)
        for i, pose in enumerate(poses):
            depth_mm = room.copy()
            if pose:
                figure.draw(pose, False, np.zeros((480, 640, 4), np.uint8), depth_mm)
            cv2.imencode(".png", downsample_depth(depth_mm))[1].tofile(root / name / f"{i}.png")
    (root / "gestures" / "notes.txt").write_text("Tuesday")
    (root / "gestures" / "._wave.mkv").write_bytes(b"\0")
    return root


@pytest.fixture(scope="session")
def own_data(recordings):
    return training_data([recordings])
