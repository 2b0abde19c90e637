import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pipeline.analyzers.people.poses import pinch_of, pose_of

KNUCKLES_MM = [(25, -88), (3, -92), (-16, -86), (-33, -76)]
BONES_MM = [(38, 22, 20), (43, 26, 21), (40, 24, 21), (31, 18, 18)]
BENDS = {"|": (0, 0, 0), ".": (80, 100, 60), "c": (45, 55, 35)}  # degrees at each joint
THUMB_TIPS_MM = {"out": (95, -65, -10), "in": (-5, -65, -32), "ring": (27, -95, -62)}


def hand(fingers, thumb, turn=(0, 0, 0), left=False):
    """A jointed right hand, upright with its palm to the camera: its points in a picture, and in metres."""
    base, tip = np.array([25, -22, -5]), np.array(THUMB_TIPS_MM[thumb])
    points = [(0, 0, 0), *(base + share * (tip - base) for share in (0, 0.4, 0.75, 1))]
    for finger, knuckle, bones in zip(fingers, KNUCKLES_MM, BONES_MM, strict=True):
        points.append(np.array([*knuckle, 0.0]))
        for angle, length in zip(np.radians(np.cumsum(BENDS[finger])), bones, strict=True):
            points.append(points[-1] + length * np.array([0, -np.cos(angle), -np.sin(angle)]))
    world_m = Rotation.from_euler("xyz", turn, degrees=True).apply(np.array(points) / 1000)
    world_m = (world_m * (-1 if left else 1, 1, 1)).astype(np.float32)
    return world_m * 900 + np.float32([300, 200, 0]), world_m


@pytest.mark.parametrize("left", [False, True])
@pytest.mark.parametrize(
    ("fingers", "thumb", "roll", "pose"),
    [
        ("||||", "out", 0, "palm"),
        ("||||", "in", 0, None),
        ("....", "in", 0, "fist"),
        ("....", "in", -90, "fist"),
        ("|...", "in", 70, "point"),
        ("||..", "in", 20, "victory"),
        ("||..", "out", 0, None),
        ("|||.", "in", 0, None),
        ("|..|", "in", 0, None),
        ("c|||", "ring", 0, "ok"),
        ("....", "out", -90, "thumb_up"),
        ("....", "out", 90, "thumb_down"),
        ("....", "out", 0, None),
    ],
)
def test_a_shape_gets_its_pose_with_either_hand_and_turned_aside(fingers, thumb, roll, pose, left):
    for yaw in (0, 35):
        assert pose_of(*hand(fingers, thumb, (0, yaw, roll), left)) == pose


def test_pinch_runs_from_open_to_closed():
    assert pinch_of(*hand("||||", "out")) == 0
    assert 0 < pinch_of(*hand("c|||", "in")) < pinch_of(*hand("c|||", "ring")) == 1
