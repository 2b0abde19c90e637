"""The real face that the application's tests follow."""

import numpy as np

DAVID_XYXY = (128, 79, 192, 157)


def david(data):
    """The video's path, and its true boxes as xyxy."""
    truth = np.loadtxt(data / "faces/david/groundtruth.txt", delimiter=",")
    truth[:, 2:] += truth[:, :2]
    return data / "faces/david/video.mp4", truth


def iou(a, b):
    if a is None:
        return 0.0
    shared = np.prod(np.clip(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0, None))
    return shared / (sum((box[2] - box[0]) * (box[3] - box[1]) for box in (a, b)) - shared)
